"""Checks a model against the data's neighbours, using samples from the model itself."""

import math

import numpy as np

from mutuality.arrays import Floats
from mutuality.estimators.auto.models import best_model, pointwise
from mutuality.estimators.auto.neighbours import corrected, ksg, noise_of
from mutuality.estimators.auto.table import Table, stacked
from mutuality.estimators.counts import Counts
from mutuality.estimators.finding import Finding

_K = 4
_SIMULATED_ROWS, _SAMPLES = 4000, (2, 6)  # in all; the fewest and most samples
_SEARCH_WORK = 1e9  # comparisons of coordinates that one neighbour search may take
_LEAST_SEEN = 0.75  # of the model's information: neighbours that see less cannot find all the rest
_LEAST_ROWS_PER_COLUMN = 5


def modelled(table: Table) -> Finding:
    """The best model's information, less its optimism, corrected by calibrated neighbours."""
    density, points, name = best_model(table)
    samples = min(max(_SIMULATED_ROWS // table.n, _SAMPLES[0]), _SAMPLES[1])
    rows, k = _rows_to_search(table), min(_K, table.n - 1)
    of_labels = (
        Counts().information(*table.labels, table.n)
        if all(table.labels[:2])
        else Finding(np.zeros(table.n), "")
    )

    def neighbours(numbers: Floats) -> Floats:
        return ksg(table.with_numbers(numbers[:, :rows]), [k])[0]

    optimism, truths, errors = [], [], []
    for _ in range(samples):
        simulated = density.sample(table.n, table.rng)
        truth = pointwise(density, simulated, table) + of_labels.local
        refitted = pointwise(density.refit(simulated), simulated, table) + of_labels.local
        optimism.append(np.mean(refitted - truth))
        truths.append(truth.mean())
        errors.append(neighbours(simulated) - truth[:rows])
    local = pointwise(density, points, table) + of_labels.local - np.mean(optimism)
    noise = math.hypot(math.sqrt(max(np.mean(optimism), 1 / table.n) / table.n), of_labels.noise)
    model = Finding(local, name, of_labels.lower_bound, noise)

    bias = float(np.mean(errors))
    seen = neighbours(points) if rows < table.n else ksg(table, [k])[0]
    gap = float(np.mean(seen - local[:rows])) - bias
    # The fit's own samples hold its optimism as real dependence, which neighbours may not see.
    if gap > 0:
        gap = max(gap - max(np.mean(optimism), 0), 0)
    measured = local + gap if rows < table.n else seen + (model.value + gap - seen.mean())
    finding = corrected(model, measured, noise_of(errors[0]) * math.sqrt(1 + 1 / samples))
    missed = finding.value - model.value
    is_unresolved = missed > 2 * finding.noise and -bias > (1 - _LEAST_SEEN) * model.value
    is_short = table.n < _LEAST_ROWS_PER_COLUMN * len(table.features)
    return finding._replace(lower_bound=model.lower_bound or is_unresolved or is_short)


def _rows_to_search(table: Table) -> int:
    """All, unless a tree would prune too little for that."""
    dimensions = len(table.features)
    visited = min(table.n, 100 << dimensions)
    return min(
        table.n,
        max(int(_SEARCH_WORK / (dimensions * visited)), int((_SEARCH_WORK / dimensions) ** 0.5)),
    )
