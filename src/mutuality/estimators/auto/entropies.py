"""Entropy as that of each column alone, less the information that the columns share."""

import math

import numpy as np

from mutuality.data.sample import Sample
from mutuality.estimators.auto.features import build_table, is_countable
from mutuality.estimators.auto.neighbours import corrected, line_entropy, noise_of
from mutuality.estimators.auto.steps import information
from mutuality.estimators.auto.table import Feature, Table
from mutuality.estimators.counts import Counts
from mutuality.estimators.finding import Finding, total
from mutuality.estimators.gaussian import gaussian_entropy
from mutuality.kernels.column import Column, sort_column

_SIMULATED_ROWS = 4000  # in all, so that the bias is known better than the estimate


def joint_entropy(sample: Sample) -> Finding:
    table, rows = build_table(sample)
    alone = [_alone(sample, axis, table) for axis in range(len(sample.x))]
    shared = _shared(table.features, table)
    local = np.empty(sample.n)
    local[rows] = -shared.local
    # Missed information leaves an entropy too high, so its flag would point the wrong way.
    return total([*alone, Finding(local, shared.path, False, shared.noise, shared.leaning)])


def _alone(sample: Sample, axis: int, table: Table) -> Finding:
    levels, is_category, log_cells = sample.origins[axis]
    if levels and (is_category or is_countable(levels)):
        counted = Counts().entropy(levels.of_row)
        return counted._replace(local=counted.local + log_cells)
    return _of_numbers(sample.x[axis], table)


def _of_numbers(column: Column, table: Table) -> Finding:
    """A Gaussian's entropy, corrected by neighbours whose bias on Gaussians is known."""
    rng = np.random.default_rng(table.n)
    errors = []
    for normal in rng.standard_normal((math.ceil(_SIMULATED_ROWS / table.n), table.n)):
        errors.append(line_entropy(sort_column(normal), table) - gaussian_entropy(normal[None]))
    model = Finding(gaussian_entropy(column.values[None]), "Gaussian")
    return corrected(model, line_entropy(column, table) - np.mean(errors), noise_of(errors[0]))


def _shared(features: list[Feature], table: Table) -> Finding:
    """Total correlation, by the chain rule: between two halves, then within each."""
    if len(features) == 1:
        return Finding(np.zeros(table.n), "")
    halves = features[: len(features) // 2], features[len(features) // 2 :]
    return total([information(table.between(*halves)), *(_shared(half, table) for half in halves)])
