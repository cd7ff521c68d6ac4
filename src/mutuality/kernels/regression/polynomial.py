"""Least-squares polynomials on a run of rows, for the fits that work piece by piece."""

import math

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.kernels.jit import inlined, kernel, summing_kernel

HIGHEST_DEGREE = 5  # beyond it, halving a piece does better
COST_PER_PARAMETER = 2.0  # there are many choices to make, so chance must rarely win one
SPLIT, INSIDE = -1, -2  # in place of a degree: a piece that is halved, or lies within a whole one
_LEAST_ROWS = 14  # two for each parameter of the highest degree
_DEEPEST = 8  # halvings; more pieces would cost time and follow nothing more
_ROUNDING = 1e-14  # of the target's size: no residual is known more finely


@inlined
def piece_count(n: int) -> int:
    """Pieces form a binary tree: 1 is all rows, and 2i and 2i + 1 are the halves of i."""
    depth = 0
    while depth < _DEEPEST and n >> (depth + 1) >= _LEAST_ROWS:
        depth += 1
    return 2 << depth


@inlined
def rows_of(piece: int, n: int) -> tuple[int, int]:
    level = 0
    while piece >> (level + 1):
        level += 1
    return n * (piece - (1 << level)) >> level, n * (piece + 1 - (1 << level)) >> level


@kernel
def prune(costs: Floats, degrees: Integers) -> None:
    """Keep halves only where they cost less than their whole. Kept pieces keep their degree."""
    for piece in range(len(costs) // 2 - 1, 0, -1):
        halves = costs[2 * piece] + costs[2 * piece + 1] + 1
        if halves < costs[piece]:
            costs[piece], degrees[piece] = halves, SPLIT
    for piece in range(2, len(costs)):
        if degrees[piece // 2] != SPLIT:
            degrees[piece] = INSIDE


@summing_kernel
def fit_polynomial(
    x: Floats, y: Floats, degree: int, residuals: Floats, scratch: Floats
) -> tuple[float, int]:
    """Fit orthogonal polynomials up to `degree`. Returns the least cost, and the degree with it.

    The leverages are left in the last of the four rows of `scratch`.
    """
    size = len(x)
    place, older, basis, leverage = scratch[0], scratch[1], scratch[2], scratch[3]
    low, high = extremes(x)
    for row in range(size):
        place[row], residuals[row] = (x[row] - low) / (high - low) - 0.5, y[row]
        older[row], basis[row], leverage[row] = 0.0, 1.0, 0.0
    floor, best_cost, best_degree, older_norm = _rounding_squares(y), np.inf, 0, 1.0
    for power in range(degree + 1):
        norm, along, centre, squares = 1e-300, 0.0, 0.0, 0.0
        for row in range(size):
            norm += basis[row] ** 2
            along += basis[row] * residuals[row]
            centre += basis[row] ** 2 * place[row]
        along, centre, shrink, inverse = along / norm, centre / norm, norm / older_norm, 1 / norm
        for row in range(size):
            residuals[row] -= along * basis[row]
            squares += residuals[row] ** 2
            leverage[row] += basis[row] ** 2 * inverse
            following = (place[row] - centre) * basis[row] - shrink * older[row]
            older[row], basis[row] = basis[row], following
        older_norm, parameters = norm, power + 2
        cost = size / 2 * math.log(max(squares, floor) / size)
        cost += COST_PER_PARAMETER * parameters * size / max(size - parameters - 1, 1e-9)
        if cost < best_cost:
            best_cost, best_degree = cost, power
    return best_cost, best_degree


@kernel
def standardise(
    x: Floats, y: Floats, degree: int, residuals: Floats, log_spreads: Floats, scratch: Floats
) -> bool:
    """Write residuals with the spread of new rows, over that spread. True if they are rounding."""
    fit_polynomial(x, y, degree, residuals, scratch)
    freedom, squares, floor = len(x) - degree - 1, 0.0, _rounding_squares(y)
    for row in range(len(x)):
        squares += residuals[row] ** 2
    spread = math.sqrt(max(squares, floor) / freedom)
    for row in range(len(x)):
        residuals[row] /= spread * math.sqrt(max(1 - scratch[3, row], 1e-6))
        log_spreads[row] = math.log(spread) + 0.5 / freedom  # the log of a spread is biased low
    return squares < floor


@inlined
def extremes(values: Floats) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for row in range(len(values)):
        low, high = min(low, values[row]), max(high, values[row])
    return low, high


@inlined
def _rounding_squares(y: Floats) -> float:
    squares = 1e-300
    for row in range(len(y)):
        squares += (_ROUNDING * y[row]) ** 2
    return squares
