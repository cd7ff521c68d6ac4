"""Unrolls a curve in the plane that is no function, such as a ring, a spiral or a cross.

The points are halved again and again across their longest direction. Each piece is turned to lie
flat and a polynomial is taken off, and the pieces are laid end to end. None of that changes area.
"""

import math

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.kernels.column import sort_column
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.quickselect import value_of_rank
from mutuality.kernels.regression import polynomial as poly
from mutuality.kernels.regression.pieces import Curve, looks_exact

_PLACING_PARAMETERS = 2  # a piece's direction and length


def unroll(points: Floats) -> Curve:
    """`points` is (2, row), in comparable units."""
    n = points.shape[1]
    rows, fit, by_row = np.arange(n), np.empty((3, n)), np.empty((3, n))
    pieces, floored = _unroll(points, rows, *fit)
    by_row[:, rows] = fit
    along = sort_column(by_row[0])
    return Curve(
        along,
        by_row[1],
        by_row[2],
        pieces,
        False,
        looks_exact(by_row[1].take(along.order), floored),
    )


@kernel
def _unroll(
    points: Floats, rows: Integers, along: Floats, residuals: Floats, log_spreads: Floats
) -> tuple[int, int]:
    n = len(rows)
    count, across, scratch = poly.piece_count(n), np.empty(n), np.empty((4, n))
    costs, degrees = np.empty(count), np.full(count, poly.HIGHEST_DEGREE)
    for piece in range(1, count):
        own = slice(*poly.rows_of(piece, n))
        size, length = len(rows[own]), _lay_flat(points, rows[own], along[own], across[own])
        costs[piece], degrees[piece] = poly.fit_polynomial(
            along[own], across[own], degrees[piece], residuals, scratch
        )
        costs[piece] += (
            size * math.log(length / size) + poly.COST_PER_PARAMETER * _PLACING_PARAMETERS
        )
        if 2 * piece < count:
            start, middle = poly.rows_of(2 * piece, n)
            _halve(rows[own], along[own], value_of_rank(along[own], middle - start, residuals[own]))
    poly.prune(costs, degrees)
    offset, pieces, floored = 0.0, 0, 0
    for piece in range(1, count):
        if degrees[piece] >= 0:
            own = slice(*poly.rows_of(piece, n))
            length = _lay_flat(points, rows[own], along[own], across[own])
            pieces += 1
            is_rounding = poly.standardise(
                along[own], across[own], degrees[piece], residuals[own], log_spreads[own], scratch
            )
            floored += len(rows[own]) * is_rounding
            for place in range(own.start, own.stop):
                along[place] += offset
            offset += length
    return pieces, floored


@kernel
def _lay_flat(points: Floats, rows: Integers, along: Floats, across: Floats) -> float:
    """Write coordinates along the principal axis, from 0, and across it. Returns the length."""
    size, xx, xy, yy, sum_x, sum_y = len(rows), 0.0, 0.0, 0.0, 0.0, 0.0
    for place in range(size):
        x, y = (
            points[0, rows[place]] - points[0, rows[0]],
            points[1, rows[place]] - points[1, rows[0]],
        )
        xx, xy, yy, sum_x, sum_y = xx + x * x, xy + x * y, yy + y * y, sum_x + x, sum_y + y
    tilt = xx - yy - (sum_x**2 - sum_y**2) / size
    angle = math.atan2(2 * (xy - sum_x * sum_y / size), tilt) / 2
    cosine, sine = math.cos(angle), math.sin(angle)
    for place in range(size):
        x, y = points[0, rows[place]], points[1, rows[place]]
        along[place], across[place] = cosine * x + sine * y, cosine * y - sine * x
    low, high = poly.extremes(along)
    spacing = (high - low) / (size - 1)  # the curve runs about this much past each end
    for place in range(size):
        along[place] += spacing - low
    return high - low + 2 * spacing


@inlined
def _halve(rows: Integers, along: Floats, limit: float) -> None:
    split = 0
    for place in range(len(rows)):
        rows[place], rows[split] = rows[split], rows[place]
        split += along[place] < limit
