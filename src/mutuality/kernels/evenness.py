"""Finds tables of counts that are far more even than chance would leave them."""

import math

import numpy as np

from mutuality.arrays import Codes, Flags, Integers
from mutuality.kernels.jit import inlined, kernel

_LEAST_EXPECTED = 0.25  # rows in a cell: with fewer, χ² is usually far below its mean
_BY_CHANCE = 0.01  # at most, by Chernoff's bound, which is about five times too cautious


@kernel
def find_balanced(
    codes: Codes, level_counts: Integers, pairs: Integers, strata: Codes, are_balanced: Flags
) -> None:
    """Judge each pair by its χ² within the `strata`, which are -1 on rows to leave out."""
    layers = 0
    for row in range(len(strata)):
        layers = max(layers, strata[row] + 1)
    for pair in range(len(pairs)):
        x, y = codes[pairs[pair, 0]], codes[pairs[pair, 1]]
        height, width = level_counts[pairs[pair, 0]], level_counts[pairs[pair, 1]]
        are_balanced[pair] = False
        if _LEAST_EXPECTED * layers * height * width > len(strata):
            continue
        table = np.zeros((layers, height + 1, width + 1), np.int32)  # with its margins last
        for row in range(len(strata)):
            if min(x[row], y[row], strata[row]) >= 0:
                table[strata[row], x[row], y[row]] += 1
        statistic = freedom = 0.0
        for layer in range(layers):
            own = _chi_squared(table[layer])
            statistic, freedom = statistic + own[0], freedom + own[1]
        if statistic < freedom:
            ratio = statistic / freedom
            are_balanced[pair] = (ratio * math.exp(1 - ratio)) ** (freedom / 2) < _BY_CHANCE


@inlined
def _chi_squared(table: Codes) -> tuple[float, float]:
    """With its degrees of freedom. It is infinite for a sparse table."""
    height, width = table.shape[0] - 1, table.shape[1] - 1
    n = rows = columns = 0
    for row in range(height):
        for column in range(width):
            table[row, width] += table[row, column]
            table[height, column] += table[row, column]
        n, rows = n + table[row, width], rows + (table[row, width] > 0)
    for column in range(width):
        columns += table[height, column] > 0
    statistic = 0.0
    for row in range(height if n else 0):
        for column in range(width):
            expected = float(table[row, width]) * table[height, column] / n
            if expected >= _LEAST_EXPECTED:
                statistic += (table[row, column] - expected) ** 2 / expected
            elif expected:
                statistic = math.inf
    return statistic, float(max(rows - 1, 0) * max(columns - 1, 0))
