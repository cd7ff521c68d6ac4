"""Tells a table that is sorted, swept or traced from a series, where there are no times to say.

Its rows are smooth too, but its trend is the relation that is to be measured.
"""

import math
from functools import lru_cache

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.trends import is_compound, is_negligible, polynomial_basis, stands_out
from mutuality.kernels.series import autocorrelation, drifts_under_noise

_LEAST_ROWS, _MOST_ROWS = 20, 2000
_CHANCE = 2.5  # standard errors of a correlation

# Rows that only scatter are hardly further from the fifth row on than from the next.
_FAR_LAG, _AS_FAR = 5, 1.25
# A gentle curve is a polynomial of low degree. One that winds needs more, for about ten turns.
_GENTLE, _WINDING = (10, 13), (4, 64)  # the rows for each degree, and the highest degree
# From some degree to twice that, what a curve leaves falls by more than this. A walk's halves.
_CLIFF, _LOWEST_CLIFF = 20, 6

# These are shares of the variance of a line.
_LEAST_NOISE = 0.01
_S_SHAPE = 0.01  # in the cubic term, where sorted normal values have 0.035


def is_swept(x: Floats, y: Floats, are_stationary: bool) -> bool:
    """A stationary series may be as smooth as a formula, if it is an oscillation."""
    if len(x) < _LEAST_ROWS:
        return True
    x, y = (u / np.abs(u).max() for u in (x, y))
    if not are_stationary and (_is_formula(x) or _is_formula(y)):
        return True
    if _only_scatters(x) or _only_scatters(y):
        return True
    return (_is_curve(x) and _is_curve(y)) or _jump_together(x, y)


def is_noisy_line(values: Floats) -> bool:
    """Whether it scatters around a straight line in the row number, as a series in time may.

    A table that is sorted by another column is steeper at its ends, or has steps. A sweep's
    control variable is straight too, but has hardly any noise.
    """
    if len(values) < _LEAST_ROWS:
        return False
    terms, residuals = _fit(_where_changes_add(_thinned(values)), *_GENTLE)
    line, *bends = np.square(terms[1:])
    if residuals @ residuals <= _LEAST_NOISE * line or bends[1] >= _S_SHAPE * line:
        return False
    memory, freedom = max(autocorrelation(residuals, 1), 0), len(residuals) - len(terms)
    noise = residuals @ residuals / freedom * (1 + memory) / (1 - memory)
    is_bent = stands_out(float(sum(bends) / noise), len(bends), freedom)
    return stands_out(line / noise, 1, freedom) and not is_bent


def _is_formula(values: Floats) -> bool:
    """Whether it is a smooth curve, or made of straight lines, with no noise at all."""
    is_straight = np.median(np.abs(np.diff(values, 2))) < 1e-12
    values = _thinned(values)
    return bool(is_straight) or is_negligible(_fit(values, *_WINDING)[1], values)


def _only_scatters(values: Floats) -> bool:
    """Whether the rows lie independently around a few levels or a gentle curve."""
    if is_noisy_line(values):
        return False
    near, far = (np.median(np.abs(values[lag:] - values[:-lag])) for lag in (1, _FAR_LAG))
    if far <= _AS_FAR * near and not _drifts(values):
        return True
    return _leaves_no_memory(*_fit(values[:_MOST_ROWS], *_GENTLE))


def _is_curve(values: Floats) -> bool:
    """Whether polynomials fit it all at once, where they would fit a series bit by bit."""
    values = _thinned(values)
    terms, residuals = _fit(values, *_WINDING)
    if is_negligible(residuals, values):
        return True
    left = np.square(terms)[::-1].cumsum()[::-1] + residuals @ residuals
    degrees = np.arange(_LOWEST_CLIFF, (len(terms) + 1) // 2)
    has_cliff = (left[degrees] > _CLIFF * left[2 * degrees]).any()
    return bool(has_cliff) and _leaves_no_memory(terms, residuals)


def _jump_together(x: Floats, y: Floats) -> bool:
    """Whether both take their long steps together, more than their directions explain."""
    changes = np.diff([_where_changes_add(x), _where_changes_add(y)])
    # A spread that grows in both would also make their lengths alike, but not from row to row.
    alike = min(_correlation(np.abs(changes)), _correlation(np.diff(np.abs(changes))))
    return alike - _correlation(changes) ** 2 > _CHANCE / math.sqrt(len(x))


def _drifts(values: Floats) -> bool:
    levels, codes = np.unique(values, return_inverse=True)
    return drifts_under_noise(codes.astype(np.int32), len(levels))


def _thinned(values: Floats) -> Floats:
    return values[:: math.ceil(len(values) / _MOST_ROWS)]


def _where_changes_add(values: Floats) -> Floats:
    if is_compound(values, np.zeros(len(values), np.int64)):
        return np.log(values)
    return np.asarray(values / np.abs(values).max(initial=1e-300))


def _fit(values: Floats, rows_per_degree: int, highest: int) -> tuple[Floats, Floats]:
    """The terms of a polynomial in the row number, at least a cubic, and what it leaves."""
    basis = _even_basis(len(values), min(max(len(values) // rows_per_degree, 3), highest))
    terms = values @ basis
    return terms, values - basis @ terms


@lru_cache(maxsize=2)
def _even_basis(n: int, degree: int) -> Floats:
    return polynomial_basis(np.arange(n, dtype=np.float64), degree)


def _leaves_no_memory(terms: Floats, residuals: Floats) -> bool:
    n = len(residuals)
    return autocorrelation(residuals, 1) + len(terms) / n < _CHANCE / math.sqrt(n)


def _correlation(pair: Floats) -> float:
    x, y = pair - pair.mean(axis=1, keepdims=True)
    return float(x @ y / (math.sqrt((x @ x) * (y @ y)) or 1))
