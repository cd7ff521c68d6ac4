"""Checks a model against the data's neighbours, by the parametric bootstrap."""

import math
from dataclasses import replace

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.sample import Sample
from mutuality.estimators.auto.choice import CLEARLY, Contest, Offer, assured, best
from mutuality.estimators.auto.counting import information_of_labels
from mutuality.estimators.auto.densities import Model, best_model, overcount, pointwise
from mutuality.estimators.auto.neighbours import corrected, ksg
from mutuality.estimators.auto.reduction import fits_mixtures, narrowed
from mutuality.estimators.finding import Finding
from mutuality.kernels.column import reordered, sort_column
from mutuality.kernels.shrinkage import NEGLIGIBLE
from mutuality.models.bootstrap import Bootstrap, Replicate, parametric_bootstrap
from mutuality.models.views import labels_in, numbers_in

_K = 3  # few neighbours have the least bias, and the model supplies the precision
_SIMULATED_ROWS, _REPLICATES = 4000, (2, 6)  # in all; the fewest and the most
_SEARCH_WORK = 1e9  # comparisons of coordinates that one neighbour search may take
_VISITS = 100  # rows that a search visits for each row, doubling with every column
_MOST_IN_SIGHT = 6  # columns, in which neighbours would notice what a model misses
_LEAST_SEEN = 0.75  # of the model's information: neighbours that see less cannot find all the rest


def by_density(sample: Sample, contest: Contest) -> Offer | None:
    """Of the columns, or of their leading components if they are too many, which gives a bound."""
    if fits_mixtures(sample):
        return _checked(sample, contest.rivals if len(sample.joint) == 2 else [])
    few = narrowed(sample)
    offer = _checked(few, []) if few else None
    return offer and Offer(offer.finding._replace(lower_bound=True))


def _checked(sample: Sample, rivals: list[Finding]) -> Offer | None:
    """The best density's value, calibrated by neighbours, and doubted as far as it fits badly.

    The `rivals` are those of a pair, with the neighbours first. Calibration weighs the density
    against the neighbours, so it cannot catch up with a rival that beats both.
    """
    bar = max(map(assured, rivals[1:]), default=-math.inf)
    model, labels = best_model(sample, bar), information_of_labels(sample)
    claimed = pointwise(model.density, model.points, sample) + labels.local
    if bar > claimed.mean() and bar > rivals[0].value:
        return None
    n, searched = sample.n, _rows_to_search(sample)
    seen = ksg(searched, _K, searched)
    count = min(max(_SIMULATED_ROWS // n, _REPLICATES[0]), _REPLICATES[1])
    known = parametric_bootstrap(lambda: _replicate(model, sample, searched, labels.local), count)
    noise = math.hypot(math.sqrt(max(known.optimism, 1 / n) / n), labels.noise)
    fitted = Finding(claimed - known.optimism, model.name, labels.lower_bound, noise)
    found = _with_shortfall(_calibrated(fitted, seen, known), fitted, known, model, sample)

    # A model that is right finds as much in the data as in its own samples.
    held = float(known.truths.mean())
    misfit = max(abs(held - claimed.mean()) - CLEARLY * claimed.std() / math.sqrt(n), 0)
    doubt = misfit / 4 + overcount(model, sample)
    is_in_sight = len(sample.joint) <= _MOST_IN_SIGHT
    is_thin = model.is_mixture and is_in_sight and -known.bias > held / 2
    if is_thin and sample.given and not labels_in(sample.given):
        # Strands too thin for neighbours may be how each side follows the condition.
        doubt += max(found.value - seen.mean(), 0) / CLEARLY
    found = found._replace(noise=math.hypot(found.noise, doubt), shortfall=found.shortfall + misfit)
    if doubt < known.noise * CLEARLY:
        is_resolved = -known.bias < (1 - _LEAST_SEEN) * held + NEGLIGIBLE / 3
        is_simple = not (model.is_mixture or found.lower_bound)
        return Offer(found, is_in_sight and is_resolved and is_simple)
    uncalibrated = Finding(np.resize(seen, n), "neighbours", True, CLEARLY * known.noise)
    return Offer(best([found, uncalibrated]))


def _with_shortfall(
    found: Finding, fitted: Finding, known: Bootstrap, model: Model, sample: Sample
) -> Finding:
    """Neighbours see only part of what a model missed, and less of it beyond the plane."""
    missed, is_pair = max(found.value - fitted.value, 0), len(sample.joint) == 2
    is_resolved = is_pair and -known.bias < (1 - _LEAST_SEEN) * fitted.value
    of_size = 2 * max(known.optimism, 0) * model.is_mixture  # a larger one might have found more
    return found._replace(
        lower_bound=found.lower_bound or (missed > CLEARLY * found.noise and not is_resolved),
        noise=found.noise if is_pair else math.hypot(found.noise, missed / 2),
        shortfall=max(found.shortfall, missed / 2 if is_pair else missed) + of_size,
    )


def _calibrated(fitted: Finding, seen: Floats, known: Bootstrap) -> Finding:
    """The model's information, corrected by what neighbours have `seen`, less their known bias."""
    (count, n), held = known.truths.shape, float(known.truths.mean())
    gap = float(np.mean(seen - fitted.local[: len(seen)])) - known.bias
    # The model's samples can hold more dependence than it finds in the data, if only by its
    # optimism. What neighbours miss of that surplus says nothing about the data.
    surplus = held - fitted.value - CLEARLY * float(known.truths.std()) / math.sqrt(n)
    blindness = min(max(-known.bias / max(held, 1e-9), 0) / (1 - _LEAST_SEEN), 1)
    gap -= min(max(gap, 0), max(known.optimism, surplus, 0) * blindness)
    shape = seen if len(seen) == n else fitted.local
    measured = shape + (fitted.value + gap - shape.mean())
    return corrected(fitted, measured, known.noise * math.sqrt(1 + 1 / count))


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
