"""Entropy as that of each column alone, less the information that the columns share."""

import math

import numpy as np

from mutuality.data.sample import Sample
from mutuality.estimators.auto.neighbours import corrected
from mutuality.estimators.auto.steps import find
from mutuality.estimators.counts import Counts
from mutuality.estimators.finding import Finding, chain_rule, total
from mutuality.estimators.gaussian import gaussian_entropy
from mutuality.kernels.column import Column, sort_column
from mutuality.kernels.intervals import log_intervals
from mutuality.kernels.trends import entropy_of
from mutuality.models.balls import line_entropy
from mutuality.models.bootstrap import Replicate, parametric_bootstrap
from mutuality.models.labels import is_countable
from mutuality.parallel import Workers

_FEW_VALUES = 20  # of a die, a rating or a dose: a measurement is seldom rounded so coarsely
_SIMULATED_ROWS = 4000  # in all, so that the bias is known better than the estimate


def joint_entropy(sample: Sample) -> Finding:
    alone = [_alone(column, sample.workers) for column in sample.x]
    if len(alone) == 1:
        return alone[0]
    ordered, rows = sample.canonical()
    shared = total(chain_rule(ordered.x, lambda x, y: find(ordered.holding(x, y, [])).only()))
    local = np.empty(sample.n)
    local[rows] = -shared.local
    # Missed information leaves an entropy too high, so its flag would point the wrong way.
    return total([*alone, shared._replace(local=local, lower_bound=False)])


def _alone(column: Column, workers: Workers) -> Finding:
    if not (levels := column.levels):
        return _of_numbers(column, workers)
    few = len(levels.counts) <= min(_FEW_VALUES, len(levels.of_row) / 2)
    if not (column.is_category or few or is_countable(levels)):
        return _of_numbers(column, workers)
    counted = Counts().entropy(levels.of_row)
    local = counted.local + (entropy_of(levels.counts, True, False, 1.0) - counted.value)
    if column.is_category or few:
        return counted._replace(local=local - column.log_unit)
    # Each value stands for its rounding step, in the caller's units.
    local += log_intervals(levels)[0] - column.log_unit
    return counted._replace(local=local, path="counts of rounding steps")


def _of_numbers(column: Column, workers: Workers) -> Finding:
    """A Gaussian's entropy, corrected by neighbours whose bias on Gaussians is known."""
    n = len(column.values)
    rng = np.random.default_rng(n)

    def replicate() -> Replicate:
        normal = rng.standard_normal(n)
        fitted = gaussian_entropy(normal[None])  # which has no bias
        return Replicate(fitted, fitted, line_entropy(sort_column(normal), workers))

    known = parametric_bootstrap(replicate, math.ceil(_SIMULATED_ROWS / n))
    model = Finding(gaussian_entropy(column.values[None]), "Gaussian")
    return corrected(model, line_entropy(column, workers) - known.bias, known.noise)
