"""Correlations between the functions of two columns, summed in shells of growing waviness.

Under independence, n times a squared correlation is a χ² variable with one degree of freedom.
"""

import math

import numpy as np

from mutuality.arrays import Codes, Floats
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.lanes import broadcast, load, store
from mutuality.kernels.moments.functions import TIER_OF_NUMBER, TIERS, Functions

STATISTIC, FREEDOM, UNCOUNTED = range(3)  # the quantities of a shell

_LEAST_EVENTS = 4.0  # rows to expect where two functions are both large, for χ² to hold
_SMALL_JUMP = 1e-3  # below it, a series is more exact than the logarithm


@kernel
def correlate(
    table: Codes, rows: int, columns: int, functions: Functions, x: int, y: int, sums: Floats
) -> None:
    """Write the sums of products of functions, as (function of x, function of y)."""
    of_x, of_y = functions.values[x], functions.values[y]
    for function in range(functions.number[x]):
        store(sums, (function, 0), broadcast(0.0))
    for row in range(rows):
        within = broadcast(0.0)
        for column in range(columns):
            within = within + load(of_y, (column, 0)) * float(table[row, column])
        for function in range(functions.number[x]):
            store(sums, (function, 0), load(sums, (function, 0)) + within * of_x[row, function])


@kernel
def sum_shells(
    sums: Floats, n: int, functions: Functions, x: int, y: int, x_is_category: bool, shells: Floats
) -> None:
    """Write `shells` as (quantity, tier). A pair of functions belongs to the higher of its tiers.

    Beyond the first tier, one that rests on too few rows adds its excess to `UNCOUNTED` instead.
    """
    for tier in range(TIERS):
        shells[STATISTIC, tier] = shells[FREEDOM, tier] = shells[UNCOUNTED, tier] = 0.0
    per_root = math.sqrt(n - 1) / n
    for first in range(functions.number[x]):
        for second in range(functions.number[y]):
            tier = tier_of(first, second, x_is_category)
            skewness = functions.skewness[x, first] * functions.skewness[y, second]
            kurtosis = max(functions.kurtosis[x, first], 0.0) * max(
                functions.kurtosis[y, second], 0.0
            )
            square = deviance(sums[first, second] * per_root, skewness / math.sqrt(n), kurtosis / n)
            if tier == 0 or kurtosis * _LEAST_EVENTS <= n:
                shells[STATISTIC, tier] += square
                shells[FREEDOM, tier] += 1
            else:
                shells[UNCOUNTED, tier] += square - 1


@inlined
def tier_of(first: int, second: int, x_is_category: bool) -> int:
    return int(TIER_OF_NUMBER[np.uint64(second if x_is_category else max(first, second))])


@kernel
def deviance(score: float, skewness: float, kurtosis: float) -> float:
    """The square of a standard score, less what a heavy tail would make of it by chance.

    Where rare values of both columns must meet, the score is a count of rare events. So this is the
    deviance of a Poisson count with the same shape, corrected for continuity.
    """
    jump = (skewness if score > 0 else -skewness) + math.sqrt(max(kurtosis - skewness**2, 0.0))
    size = max(abs(score) - max(jump, 0.0) / 2, 0.0)
    ratio = max(jump, 0.0) * size
    if ratio < _SMALL_JUMP:
        return size * size * (1 - ratio / 3)
    return 2 * ((1 + ratio) * math.log1p(ratio) - ratio) / jump**2
