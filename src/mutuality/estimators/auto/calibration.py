"""Checks a model against the data's neighbours, using samples from the model itself."""

import math
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats
from mutuality.estimators.auto.models import Model, joint_tails, pointwise
from mutuality.estimators.auto.neighbours import corrected, ksg, noise_of
from mutuality.estimators.auto.table import Table, stacked
from mutuality.estimators.finding import Finding
from mutuality.kernels.column import reordered, sort_column

_K = 3  # few neighbours have the least bias, and the model supplies the precision
_LIGHT_TAILS = -1.2  # standard errors of joint kurtosis that suggest a bounded support
_SIMULATED_ROWS, _SAMPLES = 4000, (2, 6)  # in all; the fewest and most samples
_SEARCH_WORK = 1e9  # comparisons of coordinates that one neighbour search may take
_VISITS = 100  # rows that a search visits for each row, doubling with every column
_LEAST_SEEN = 0.75  # of the model's information: neighbours that see less cannot find all the rest


class _Rehearsal(NamedTuple):
    """How both estimates fare on one sample from the model, where the truth is known."""

    truth: Floats
    optimism: float  # of the model, refitted
    errors: Floats  # of the neighbours


def calibrated(model: Model, table: Table) -> Finding:
    """The model's information, less its optimism, corrected by neighbours less their bias."""
    labels = table.information_of_labels()
    searched = table.first(_rows_to_search(table))
    seen = ksg(searched, [_K])[0]
    count = min(max(_SIMULATED_ROWS // table.n, _SAMPLES[0]), _SAMPLES[1])
    rehearsals = [_rehearse(model, table, searched, labels.local) for _ in range(count)]
    truths, optimisms, errors = map(np.array, zip(*rehearsals, strict=True))
    optimism, bias = float(optimisms.mean()), float(errors.mean())

    local = pointwise(model.density, model.points, table) + labels.local - optimism
    noise = math.hypot(math.sqrt(max(optimism, 1 / table.n) / table.n), labels.noise)
    fitted = Finding(local, model.name, labels.lower_bound, noise)
    gap = float(np.mean(seen - local[: searched.n])) - bias
    # The model's samples can hold more dependence than it finds in the data, if only by its
    # optimism. What neighbours miss of that surplus says nothing about the data.
    surplus = float(truths.mean() - fitted.value - 2 * truths.std() / math.sqrt(table.n))
    blindness = min(max(-bias / max(float(truths.mean()), 1e-9), 0) / (1 - _LEAST_SEEN), 1)
    gap -= min(max(gap, 0), max(optimism, surplus, 0) * blindness)
    shape = seen if searched.n == table.n else local
    measured = shape + (fitted.value + gap - shape.mean())
    found = corrected(
        fitted, measured, noise_of(errors[0]) * math.sqrt(1 + 1 / count), _is_rough(model, table)
    )

    is_misfit = found.value - fitted.value > 2 * found.noise
    is_unresolved = is_misfit and -bias > (1 - _LEAST_SEEN) * fitted.value
    return found._replace(lower_bound=labels.lower_bound or is_unresolved)


def _is_rough(model: Model, table: Table) -> bool:
    """Whether a pair shows ties, hard edges or a bent copula, which no model here has exactly."""
    if len(table.features) > 2:  # then the neighbours are too noisy to lean on
        return False
    if table.has_many_ties or model.name == "mixture copula":
        return True
    return len(table.columns) == 2 and joint_tails(stacked(table.scores)) < _LIGHT_TAILS


def _rehearse(model: Model, table: Table, searched: Table, of_labels: Floats) -> _Rehearsal:
    simulated = model.density.sample(table.n, table.rng)
    truth = pointwise(model.density, simulated, table)
    optimism = float(np.mean(pointwise(model.density.refit(simulated), simulated, table) - truth))
    columns = [sort_column(axis) for axis in simulated[:, : searched.n]]
    if model.is_copula:  # dress its ranks in the data's own values
        pairs = zip(searched.columns, columns, strict=True)
        columns = [reordered(own.ascending, new.order) for own, new in pairs]
    seen = ksg(searched.with_numbers(columns), [_K], like=searched)[0]
    truth += of_labels
    return _Rehearsal(truth, optimism, seen - truth[: searched.n])


def _rows_to_search(table: Table) -> int:
    """All, unless a tree would prune too little for that."""
    work = _SEARCH_WORK / len(table.features)
    return min(table.n, int(max(work / (_VISITS << min(len(table.features), 30)), math.sqrt(work))))
