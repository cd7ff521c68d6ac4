"""Finds what there is to know about each sorted column of a dataset."""

import numpy as np

from mutuality.arrays import Codes, Flags, Floats, Integers, Rows
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.scale import robust_spread
from mutuality.kernels.series import is_smooth
from mutuality.kernels.sorting import has_ties

# Values this close, for their size and for the column's spread, differ only by arithmetic,
# like 0.3 and 0.1 + 0.2.
_SAME_VALUE = 1e-11


@kernel
def describe_columns(
    order: Rows,
    ascending: Floats,
    present: Integers,
    is_category: Flags,
    codes: Codes,
    level_counts: Integers,
    tied: Flags,
    smooth: Flags,
    start: int,
    stop: int,
) -> None:
    """Number each column's levels, and judge whether it is smooth from row to row."""
    for column in range(start, stop):
        own = codes[column]
        for row in range(len(own) if present[column] < len(own) else 0):
            own[row] = -1
        values = ascending[column, : present[column]]
        is_tied = has_ties(values)
        tied[column] = is_tied or is_category[column]
        count = _number_levels(order[column], values, is_tied, own)
        level_counts[column], smooth[column] = count, is_smooth(own, count, is_category[column])


@inlined
def _number_levels(order: Rows, ascending: Floats, is_tied: bool, codes: Codes) -> int:
    """Values that count as one level are made equal."""
    if not is_tied:
        for place in range(len(ascending)):
            codes[order[place]] = place
        return len(ascending)
    level, first, spread = 0, ascending[0], robust_spread(ascending)
    for place in range(len(ascending)):
        value = ascending[place]
        is_new = value - first > _SAME_VALUE * min(abs(value), spread)
        level, first = level + is_new, value if is_new else first
        ascending[place], codes[order[place]] = first, level
    return level + 1


@kernel
def list_levels(ascending: Floats, values: Floats, counts: Integers) -> int:
    """Write the distinct values and how many rows have each, and return their number."""
    level, previous = 0, ascending[0]
    for place in range(len(ascending)):
        level += ascending[place] != previous
        values[np.uint64(level)] = previous = ascending[place]
        counts[np.uint64(level)] = place + 1
    for later in range(level, 0, -1):
        counts[np.uint64(later)] -= counts[np.uint64(later - 1)]
    return level + 1
