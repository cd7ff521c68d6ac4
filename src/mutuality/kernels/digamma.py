"""The digamma function ψ at whole numbers, which is all that neighbour counts need."""

import math

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.kernels.jit import brief_kernel, inlined, kernel

_TABLE_SIZE = 4096  # beyond it, three terms of the asymptotic series are exact to rounding
_TABLE = np.append([-np.inf, 0.0], np.cumsum(1 / np.arange(1, _TABLE_SIZE - 1))) - np.euler_gamma


@brief_kernel
def digamma(count: int) -> float:
    return float(_TABLE[count]) if count < _TABLE_SIZE else _asymptotic(count)


@kernel
def add_digamma(totals: Floats, sign: int, counts: Integers) -> None:
    """totals += sign · ψ(counts), for arrays of (set, row)."""
    for which in range(len(totals)):
        own, sums = counts[which], totals[which]
        for row in range(len(own)):
            count = own[row]
            sums[row] += sign * (
                _TABLE[np.uint64(count)] if count < _TABLE_SIZE else _asymptotic(count)
            )


@inlined
def _asymptotic(count: int) -> float:
    return math.log(count) - (0.5 + 1 / (12 * count)) / count
