"""Puts the sorted columns of samples in comparable units."""

import math

from mutuality.arrays import Flags, Floats, Integers, Rows
from mutuality.kernels.jit import brief_kernel, inlined, kernel

NORMAL_IQR = 1.3489795003921634
ROBUST, STANDARD, AS_GIVEN = range(3)  # how the unit is chosen
TOO_WIDE, TOO_NARROW, BADLY_SCALED = range(1, 4)  # why a column cannot be used

_LARGEST = 1e100  # sums of squares must neither overflow nor vanish
_LOPSIDED = 10  # more than skew alone makes the quartiles exceed a half
_NARROWEST, _WIDEST = 1e-290, 1e300  # leaves room to spread ties


@brief_kernel
def robust_spread(ascending: Floats) -> float:
    """The interquartile range, in standard deviations of a normal.

    If a quartile lies in a far-off group, the width of the lower or upper half takes its place.
    """
    n = len(ascending)
    median, quarter, edge = ascending[n // 2], n // 4, n // 20
    halves = min(median - ascending[edge], ascending[-1 - edge] - median) if edge else math.inf
    quartiles = ascending[-1 - quarter] - ascending[quarter]
    return float(min(quartiles, _LOPSIDED * halves) / NORMAL_IQR)


@brief_kernel
def standard_deviation(ascending: Floats) -> float:
    """In units of the range, since squaring raw values could overflow."""
    low, extent, total, squares = ascending[0], ascending[-1] - ascending[0], 0.0, 0.0
    for place in range(len(ascending)):
        total += (ascending[place] - low) / extent
    for place in range(len(ascending)):
        squares += ((ascending[place] - low) / extent - total / len(ascending)) ** 2
    return float(extent * math.sqrt(squares / len(ascending)))


@kernel
def rescale(
    order: Rows,
    ascending: Floats,
    bounds: Integers,
    is_category: Flags,
    rule: int,
    units: Floats,
    values: Floats,
    faults: Integers,
    start: int,
    stop: int,
) -> None:
    """Divide `ascending` (axis, row) by its unit, and write `values`. It runs over query × axis.

    `units` and `faults` are (query, axis). The first is read under `AS_GIVEN`, and else written.
    """
    for item in range(start, stop):
        query, axis = divmod(item, len(order))
        rows = slice(bounds[query], bounds[query + 1])
        own, own_order, by_row = ascending[axis, rows], order[axis, rows], values[axis]
        if not is_category[axis]:
            if rule != AS_GIVEN:
                units[query, axis] = (
                    robust_spread(own) if rule == ROBUST else standard_deviation(own)
                )
            faults[query, axis] = _fault(own, units[query, axis])
        unit = units[query, axis]
        for place in range(len(own)):
            own[place] /= unit
        for place in range(len(own)):
            by_row[own_order[place]] = own[place]


@inlined
def _fault(ascending: Floats, unit: float) -> int:
    """Whether the range is out of reach of floating-point arithmetic."""
    extent, spread = ascending[-1] - ascending[0], robust_spread(ascending)
    if extent < _NARROWEST:
        return TOO_NARROW
    if not extent < min(spread * _LARGEST, _WIDEST):
        return TOO_WIDE
    return BADLY_SCALED * (spread / unit < 1 / _LARGEST or extent / unit > _LARGEST)
