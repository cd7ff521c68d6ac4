"""Piecewise polynomial regression on one input, with a spread of its own on each piece.

The sorted rows are halved again and again, and the halves are kept wherever they pay for
themselves. That follows a smooth curve to any precision, and also kinks, jumps and changing noise.
"""

import math
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats
from mutuality.numerics.column import Column
from mutuality.numerics.jit import kernel

_HIGHEST_DEGREE = 5
_LEAST_ROWS = 14
_COST_PER_PARAMETER = 2.0  # there are many choices to make, so chance must rarely win one
_ROUNDING = 1e-14  # of the target's size: no residual is known more finely
_DEEPEST = 8  # halvings; more pieces would cost time and follow nothing more


class Curve(NamedTuple):
    residuals: Floats  # over their piece's spread
    log_spreads: Floats
    is_straight: bool  # one piece, and a line at that
    is_exact: bool  # what is left is rounding, or more curve, and not noise


def fit_pieces(inputs: Column, target: Floats) -> Curve:
    n = len(target)
    sorted_fit, by_row = np.empty((2, 2, n))
    parameters, floored = _fit(inputs.ascending, target.take(inputs.order), *sorted_fit)
    by_row[:, inputs.order] = sorted_fit
    is_smooth = sorted_fit[0, 1:] @ sorted_fit[0, :-1] > n * (0.25 + 2 / math.sqrt(n))
    return Curve(by_row[0], by_row[1], parameters <= 3, bool(is_smooth or floored > n / 10))


@kernel
def _fit(x: Floats, y: Floats, residuals: Floats, log_spreads: Floats) -> tuple[int, int]:
    """Returns the number of parameters, and of rows that were fitted to within rounding."""
    n, depth = len(x), 0
    while depth < _DEEPEST and n >> (depth + 1) >= _LEAST_ROWS:
        depth += 1
    costs = np.empty(2 << depth)  # a heap: node 1 is everything, and 2i and 2i + 1 halve node i
    degrees = np.empty(2 << depth, np.int64)
    scratch = np.empty((4, n))
    for level in range(depth, -1, -1):
        for piece in range(1 << level):
            node, start, stop = (1 << level) + piece, n * piece >> level, n * (piece + 1) >> level
            costs[node], degrees[node], _ = _polynomial(
                x, y, start, stop, _HIGHEST_DEGREE, residuals, scratch
            )
            if level < depth and costs[2 * node] + costs[2 * node + 1] + 1 < costs[node]:
                costs[node], degrees[node] = costs[2 * node] + costs[2 * node + 1] + 1, -1
    parameters = floored = 0
    for level in range(depth + 1):
        for piece in range(1 << level):
            node, start, stop = (1 << level) + piece, n * piece >> level, n * (piece + 1) >> level
            if level and degrees[node // 2] != -1:
                degrees[node] = -2  # inside a piece that was kept whole
            if degrees[node] < 0:
                continue
            floor = _polynomial(x, y, start, stop, degrees[node], residuals, scratch)[2]
            freedom, squares = stop - start - degrees[node] - 1, 0.0
            for row in range(start, stop):
                squares += residuals[row] ** 2
            spread = math.sqrt(max(squares, floor) / freedom)
            for row in range(start, stop):
                residuals[row] /= spread * math.sqrt(max(1 - scratch[3, row], 1e-6))
                log_spreads[row] = math.log(spread) + 0.5 / freedom  # a log spread is biased low
            parameters += degrees[node] + 2
            floored += (stop - start) * (squares < floor)
    return parameters, floored


@kernel
def _polynomial(
    x: Floats, y: Floats, start: int, stop: int, degree: int, residuals: Floats, scratch: Floats
) -> tuple[float, int, float]:
    """Fit orthogonal polynomials up to `degree`, leaving the leverages in the last scratch row.

    Returns the least cost, the degree that has it, and the sum of squares due to rounding.
    """
    size, rest = stop - start, residuals[start:stop]
    place, older = scratch[0, start:stop], scratch[1, start:stop]
    basis, leverage = scratch[2, start:stop], scratch[3, start:stop]
    middle, width = x[start + size // 2], x[stop - 1] - x[start]
    floor = 1e-300
    for row in range(size):
        place[row], rest[row] = (x[start + row] - middle) / width, y[start + row]
        older[row], basis[row], leverage[row] = 0.0, 1.0, 0.0
        floor += (_ROUNDING * rest[row]) ** 2
    best_cost, best_degree, older_norm = np.inf, 0, 1.0
    for power in range(degree + 1):
        norm, along, centre, squares = 1e-300, 0.0, 0.0, 0.0
        for row in range(size):
            norm += basis[row] ** 2
            along += basis[row] * rest[row]
            centre += basis[row] ** 2 * place[row]
        along, centre, shrink, inverse = along / norm, centre / norm, norm / older_norm, 1 / norm
        for row in range(size):
            rest[row] -= along * basis[row]
            leverage[row] += basis[row] ** 2 * inverse
            older[row], basis[row] = (
                basis[row],
                (place[row] - centre) * basis[row] - shrink * older[row],
            )
        for row in range(size):
            squares += rest[row] ** 2
        older_norm, parameters = norm, power + 2
        cost = size / 2 * math.log(max(squares, floor) / size)
        cost += _COST_PER_PARAMETER * parameters * size / max(size - parameters - 1, 1e-9)
        if cost < best_cost:
            best_cost, best_degree = cost, power
    return best_cost, best_degree, floor
