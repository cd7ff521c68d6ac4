"""Checks a model against the data's neighbours, using samples from the model itself."""

import math

import numpy as np

from mutuality.estimators.auto.models import Model, pointwise
from mutuality.estimators.auto.neighbours import corrected, ksg, noise_of
from mutuality.estimators.auto.table import Table
from mutuality.estimators.finding import Finding
from mutuality.numerics.column import reordered, sort_column

_K = 3
_SIMULATED_ROWS, _SAMPLES = 4000, (2, 6)  # in all; the fewest and most samples
_SEARCH_WORK = 1e9  # comparisons of coordinates that one neighbour search may take
_LEAST_SEEN = 0.75  # of the model's information: neighbours that see less cannot find all the rest


def calibrated(model: Model, table: Table) -> Finding:
    """The model's information, less its optimism, corrected by neighbours less their bias."""
    density, points, name, is_copula = model
    labels = table.information_of_labels()
    searched = table.first(_rows_to_search(table))
    k = [min(_K, table.n - 1)]
    seen = ksg(searched, k)[0]

    optimisms, errors, truths = [], [], []
    for _ in range(min(max(_SIMULATED_ROWS // table.n, _SAMPLES[0]), _SAMPLES[1])):
        simulated = density.sample(table.n, table.rng)
        truth = pointwise(density, simulated, table)
        optimisms.append(np.mean(pointwise(density.refit(simulated), simulated, table) - truth))
        columns = [sort_column(axis) for axis in simulated[:, : searched.n]]
        if is_copula:  # dress its ranks in the data's own values
            pairs = zip(searched.columns, columns, strict=True)
            columns = [reordered(own.ascending, new.order) for own, new in pairs]
        found = ksg(searched.with_numbers(columns), k, like=searched)[0]
        truths.append(truth + labels.local)
        errors.append(found - truths[-1][: searched.n])
    optimism, bias = float(np.mean(optimisms)), float(np.mean(errors))

    local = pointwise(density, points, table) + labels.local - optimism
    noise = math.hypot(math.sqrt(max(optimism, 1 / table.n) / table.n), labels.noise)
    fitted = Finding(local, name, labels.lower_bound, noise)
    gap = float(np.mean(seen - local[: searched.n])) - bias
    # The model's samples can hold more dependence than it finds in the data, if only by its
    # optimism. What neighbours miss of that surplus says nothing about the data.
    surplus = np.mean(truths) - fitted.value - 2 * np.std(truths) / math.sqrt(table.n)
    gap -= min(max(gap, 0), max(optimism, float(surplus), 0))
    shape = seen if searched.n == table.n else local
    measured = shape + (fitted.value + gap - shape.mean())
    finding = corrected(fitted, measured, noise_of(errors[0]) * math.sqrt(1 + 1 / len(errors)))

    missed = finding.value - fitted.value
    is_unresolved = missed > 2 * finding.noise and -bias > (1 - _LEAST_SEEN) * fitted.value
    return finding._replace(lower_bound=labels.lower_bound or is_unresolved)


def _rows_to_search(table: Table) -> int:
    """All, unless a tree would prune too little for that."""
    work = _SEARCH_WORK / len(table.features)
    return min(table.n, int(max(work / (100 << min(len(table.features), 30)), math.sqrt(work))))
