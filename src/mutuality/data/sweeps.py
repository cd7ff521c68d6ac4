"""Tells a table that is sorted, swept or traced from a series, where there are no times to say.

Its rows are smooth too, but its trend is the relation that is to be measured.
"""

import math
from functools import lru_cache

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.trends import is_compound, polynomial_basis
from mutuality.kernels.series import autocorrelation, drifts_under_noise

_LEAST_ROWS, _MOST_ROWS = 20, 2000
_FAR_LAG, _AS_FAR = 5, 1.25  # rows, and times the median distance between next rows
_ROWS_PER_DEGREE, _HIGHEST_DEGREE = 10, 13
_SELDOM = 0.15  # of the rows
_CHANCE = 2.5  # standard errors of a correlation


def is_swept(x: Floats, y: Floats, are_stationary: bool) -> bool:
    """A stationary series may be as smooth as a formula, if it is an oscillation."""
    if len(x) < _LEAST_ROWS:
        return True
    x, y = (u / np.abs(u).max() for u in (x, y))
    if not are_stationary and (_is_formula(x) or _is_formula(y)):
        return True
    return _only_scatters(x) or _only_scatters(y) or _trace_a_path(x, y)


def _is_formula(values: Floats) -> bool:
    bends = np.diff(values, 2) > 0
    return bool(np.mean(bends[1:] != bends[:-1]) < _SELDOM)


def _only_scatters(values: Floats) -> bool:
    """Whether the rows lie independently around a few levels or a curve."""
    near, far = (np.median(np.abs(values[lag:] - values[:-lag])) for lag in (1, _FAR_LAG))
    if far <= _AS_FAR * near and not _drifts(values):
        return True
    values = values[:_MOST_ROWS]
    degree = min(len(values) // _ROWS_PER_DEGREE, _HIGHEST_DEGREE)
    basis = _even_basis(len(values), degree)
    memory = autocorrelation(values - basis @ (values @ basis), 1)
    return memory + (degree + 1) / len(values) < _CHANCE / math.sqrt(len(values))


def _drifts(values: Floats) -> bool:
    levels, codes = np.unique(values, return_inverse=True)
    return drifts_under_noise(codes.astype(np.int32), len(levels))


@lru_cache(maxsize=1)
def _even_basis(n: int, degree: int) -> Floats:
    return polynomial_basis(np.arange(n, dtype=np.float64), degree)


def _trace_a_path(x: Floats, y: Floats) -> bool:
    """Whether both take their long steps together, more than their directions explain."""
    one_trial = np.zeros(len(x), np.int64)
    changes = np.diff([np.log(u) if is_compound(u, one_trial) else u for u in (x, y)])
    # A spread that grows in both would also make their lengths alike, but not from row to row.
    alike = min(_correlation(np.abs(changes)), _correlation(np.diff(np.abs(changes))))
    return alike - _correlation(changes) ** 2 > _CHANCE / math.sqrt(len(x))


def _correlation(pair: Floats) -> float:
    x, y = pair - pair.mean(axis=1, keepdims=True)
    return float(x @ y / (math.sqrt((x @ x) * (y @ y)) or 1))
