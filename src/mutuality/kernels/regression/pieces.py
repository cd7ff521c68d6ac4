"""Piecewise polynomial regression on one input, with a spread of its own on each piece.

The sorted rows are halved again and again, and the halves are kept wherever they pay for
themselves. That follows a smooth curve to any precision, and also kinks, jumps and changing noise.
"""

import math
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats
from mutuality.kernels.column import Column
from mutuality.kernels.jit import kernel
from mutuality.kernels.regression import polynomial as poly
from mutuality.kernels.series import autocorrelation

_REACH = 4  # rows on each side that judge whether one is an outlier
_FENCE = 2.5  # in units of their middle range
_FLOORED_SHARE, _FOLLOWS_ON = 0.1, 0.25  # signs of no noise: of the rows; a lag-1 correlation


class Curve(NamedTuple):
    along: Column
    residuals: Floats  # over their piece's spread
    log_spreads: Floats
    pieces: int
    is_straight: bool  # one piece, and a line at that
    is_exact: bool  # the rows show no noise: they are monotone, or leave rounding or more curve


def fit_pieces(inputs: Column, target: Floats) -> Curve:
    y = target.take(inputs.order)
    tamed, sorted_fit, by_row = np.empty(len(y)), np.empty((2, len(y))), np.empty((2, len(y)))
    _tame_outliers(y, tamed)
    pieces, parameters, floored = _fit(inputs.ascending, tamed, *sorted_fit)
    is_monotone = np.count_nonzero(y[1:] > y[:-1]) in (0, len(y) - 1)
    is_exact = is_monotone or looks_exact(sorted_fit[0], floored)
    sorted_fit[0] += (y - tamed) / np.exp(sorted_fit[1])
    by_row[:, inputs.order] = sorted_fit
    return Curve(inputs, by_row[0], by_row[1], pieces, parameters <= 3, is_exact)


def looks_exact(residuals: Floats, floored: int) -> bool:
    """Noise would not follow on from row to row along the curve."""
    n = len(residuals)
    return floored > n * _FLOORED_SHARE or (
        autocorrelation(residuals, 1) > _FOLLOWS_ON + 2 / math.sqrt(n)
    )


@kernel
def _tame_outliers(y: Floats, tamed: Floats) -> None:
    """Pull each value in to a fence around its neighbours, so that it cannot steer the fit."""
    for row in range(len(y)):
        tamed[row] = y[row]
        if _REACH <= row < len(y) - _REACH:
            least = second = low = np.inf  # the three smallest, and then the three largest
            most = next_most = high = -np.inf
            for other in range(row - _REACH, row + _REACH + 1):
                value = y[np.uint64(other)]
                low, second = min(low, max(second, value)), min(second, max(least, value))
                high, next_most = max(high, min(next_most, value)), max(next_most, min(most, value))
                least, most = min(least, value), max(most, value)
            fence = _FENCE * (high - low)
            tamed[row] = min(max(y[row], min(low - fence, second)), max(high + fence, next_most))


@kernel
def _fit(x: Floats, y: Floats, residuals: Floats, log_spreads: Floats) -> tuple[int, int, int]:
    """Returns the numbers of pieces, of parameters, and of rows that fit to within rounding."""
    count, scratch = poly.piece_count(len(x)), np.empty((4, len(x)))
    costs, degrees = np.empty(count), np.full(count, poly.HIGHEST_DEGREE)
    for piece in range(1, count):
        start, stop = poly.rows_of(piece, len(x))
        costs[piece], degrees[piece] = poly.fit_polynomial(
            x[start:stop], y[start:stop], degrees[piece], residuals, scratch
        )
    poly.prune(costs, degrees)
    pieces = parameters = floored = 0
    for piece in range(1, count):
        if degrees[piece] >= 0:
            rows = slice(*poly.rows_of(piece, len(x)))
            is_rounding = poly.standardise(
                x[rows], y[rows], degrees[piece], residuals[rows], log_spreads[rows], scratch
            )
            floored += len(x[rows]) * is_rounding
            pieces, parameters = pieces + 1, parameters + degrees[piece] + 2
    return pieces, parameters, floored
