"""Checks a model against the data's neighbours, by the parametric bootstrap."""

import math
from dataclasses import replace

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.sample import Sample
from mutuality.estimators.auto.densities import Model, joint_tails, pointwise
from mutuality.estimators.auto.neighbours import corrected, ksg
from mutuality.estimators.counts import Counts
from mutuality.estimators.finding import Finding
from mutuality.kernels.column import reordered, sort_column
from mutuality.models.bootstrap import Replicate, parametric_bootstrap
from mutuality.models.views import has_many_ties, labels_in, numbers_in, scores_of, stacked

_K = 3  # few neighbours have the least bias, and the model supplies the precision
_LIGHT_TAILS = -1.2  # standard errors of joint kurtosis that suggest a bounded support
_SIMULATED_ROWS, _REPLICATES = 4000, (2, 6)  # in all; the fewest and the most
_SEARCH_WORK = 1e9  # comparisons of coordinates that one neighbour search may take
_VISITS = 100  # rows that a search visits for each row, doubling with every column
_LEAST_SEEN = 0.75  # of the model's information: neighbours that see less cannot find all the rest


def information_of_labels(sample: Sample) -> Finding:
    x, y, given = map(labels_in, sample.sides)
    return (
        Counts().information(x, y, given, sample.n) if x and y else Finding(np.zeros(sample.n), "")
    )


def calibrated(model: Model, sample: Sample) -> Finding:
    """The model's information, less its optimism, corrected by neighbours less their bias."""
    n, labels, searched = sample.n, information_of_labels(sample), _rows_to_search(sample)
    seen = ksg(searched, _K, searched)
    count = min(max(_SIMULATED_ROWS // n, _REPLICATES[0]), _REPLICATES[1])
    truths, optimism, bias, noise_of_neighbours = parametric_bootstrap(
        lambda: _replicate(model, sample, searched, labels.local), count
    )
    local = pointwise(model.density, model.points, sample) + labels.local - optimism
    noise = math.hypot(math.sqrt(max(optimism, 1 / n) / n), labels.noise)
    fitted = Finding(local, model.name, labels.lower_bound, noise)
    gap = float(np.mean(seen - local[: searched.n])) - bias
    # The model's samples can hold more dependence than it finds in the data, if only by its
    # optimism. What neighbours miss of that surplus says nothing about the data.
    surplus = float(truths.mean() - fitted.value - 2 * truths.std() / math.sqrt(n))
    blindness = min(max(-bias / max(float(truths.mean()), 1e-9), 0) / (1 - _LEAST_SEEN), 1)
    gap -= min(max(gap, 0), max(optimism, surplus, 0) * blindness)
    shape = seen if searched.n == n else local
    measured = shape + (fitted.value + gap - shape.mean())
    noise = noise_of_neighbours * math.sqrt(1 + 1 / count)
    found = corrected(fitted, measured, noise, _is_rough(model, sample))

    is_misfit = found.value - fitted.value > 2 * found.noise
    is_unresolved = is_misfit and -bias > (1 - _LEAST_SEEN) * fitted.value
    return found._replace(lower_bound=labels.lower_bound or is_unresolved)


def _is_rough(model: Model, sample: Sample) -> bool:
    """Whether a pair shows ties, hard edges or a bent copula, which no model here has exactly."""
    is_pair = all(len(numbers_in(side)) < 2 and len(labels_in(side)) < 2 for side in sample.sides)
    if sample.given or not is_pair:  # then the neighbours are too noisy to lean on
        return False
    if any(map(has_many_ties, sample.joint)) or model.name == "mixture copula":
        return True
    numbers = numbers_in(sample.joint)
    return len(numbers) == 2 and joint_tails(stacked(scores_of(numbers))) < _LIGHT_TAILS


def _replicate(model: Model, sample: Sample, searched: Sample, of_labels: Floats) -> Replicate:
    simulated = model.density.sample(sample.n, sample.rng)
    truth = pointwise(model.density, simulated, sample)
    refitted = pointwise(model.density.refit(simulated), simulated, sample)
    numbers = [sort_column(axis) for axis in simulated[:, : searched.n]]
    if model.is_copula:  # dress its ranks in the data's own values
        pairs = zip(numbers_in(searched.joint), numbers, strict=True)
        numbers = [reordered(own.ascending, new.order) for own, new in pairs]
    fresh = iter(numbers)
    x, y, given = ([c if c.is_category else next(fresh) for c in side] for side in searched.sides)
    # In a model's sample no row is like the last, so it needs no window.
    seen = ksg(replace(searched, x=x, y=y, given=given, timing=None), _K, searched)
    return Replicate(truth + of_labels, refitted + of_labels, seen)


def _rows_to_search(sample: Sample) -> Sample:
    """All, unless a tree would prune too little for that."""
    dimensions = len(sample.joint)
    work = _SEARCH_WORK / dimensions
    most = int(max(work / (_VISITS << min(dimensions, 30)), math.sqrt(work)))
    return sample if sample.n <= most else sample.take(np.arange(most, dtype=np.uint32))
