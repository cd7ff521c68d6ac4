"""Normal scores: each value replaced by the normal quantile of its rank."""

import math

import numpy as np

from mutuality.arrays import Floats
from mutuality.kernels.column import Column, reordered
from mutuality.kernels.jit import inlined, kernel

JITTER = 0.5  # of a rank

# Acklam's rational approximations, good to nine digits. The highest power comes first.
_TAIL = 0.02425
_CENTRE_ABOVE = (
    -39.69683028665376,
    220.9460984245205,
    -275.9285104469687,
    138.3577518672690,
    -30.66479806614716,
    2.506628277459239,
)
_CENTRE_BELOW = (
    -54.47609879822406,
    161.5858368580409,
    -155.6989798598866,
    66.80131188771972,
    -13.28068155288572,
    1.0,
)
_TAIL_ABOVE = (
    -7.784894002430293e-3,
    -0.3223964580411365,
    -2.400758277161838,
    -2.549732539343734,
    4.374664141464968,
    2.938163982698783,
)
_TAIL_BELOW = (
    0.0,
    7.784695709041462e-3,
    0.3224671290700398,
    2.445134137142996,
    3.754408661907416,
    1.0,
)


def normal_scores(column: Column, stream: int | None = None) -> Column:
    """Evenly spaced ranks can make a fit singular. A `stream` moves each a little, its own way."""
    n = len(column.values)
    ranks = np.arange(n) + 0.5
    if stream is not None:
        ranks += (np.random.default_rng(stream).random(n) - 0.5) * JITTER
    return reordered(normal_quantiles(ranks / n), column.order)


@kernel
def normal_quantiles(shares: Floats) -> Floats:
    """Of ascending shares. It is compiled, since with gaps each pair has ranks of its own."""
    quantiles, n = np.empty(len(shares)), len(shares)
    for place in range(n):
        centred = shares[place] - 0.5
        quantiles[place] = centred * _ratio(_CENTRE_ABOVE, _CENTRE_BELOW, centred * centred)
    low, high = 0, n - 1
    while low < n and shares[low] < _TAIL:
        quantiles[low] = _ratio(_TAIL_ABOVE, _TAIL_BELOW, math.sqrt(-2 * math.log(shares[low])))
        low += 1
    while high >= 0 and 1 - shares[high] < _TAIL:
        depth = math.sqrt(-2 * math.log(1 - shares[high]))
        quantiles[high] = -_ratio(_TAIL_ABOVE, _TAIL_BELOW, depth)
        high -= 1
    return quantiles


@inlined
def _ratio(above: tuple[float, ...], below: tuple[float, ...], u: float) -> float:
    top = ((((above[0] * u + above[1]) * u + above[2]) * u + above[3]) * u + above[4]) * u
    bottom = ((((below[0] * u + below[1]) * u + below[2]) * u + below[3]) * u + below[4]) * u
    return (top + above[5]) / (bottom + below[5])
