"""A column of numbers together with its sort, which every neighbour search starts from."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from mutuality.arrays import Floats, Integers, Rows
from mutuality.kernels.jit import brief_kernel, kernel

SORT_SECONDS_PER_ROW = 20e-9
_EXPONENT_BITS = 0x7FF << 52
_FEW_ULPS = 2.0**-50
_MOVES_PER_ROW = 4  # beyond this, mending the order costs more than sorting afresh

# glibc hands freed memory back to the system unless it has seen a larger block come and go.
# Getting it back for every array took a quarter of an estimate on 100,000 rows.
np.empty(32_000_000, np.uint8)


class Column(NamedTuple):
    values: Floats
    order: Rows
    ascending: Floats  # values[order]


# Columns that are measured together, as the coordinates of one point per row.
Space: TypeAlias = Sequence[Column]


def sort_column(values: Floats) -> Column:
    """Sort finite values.

    NumPy sorts three times faster than it argsorts. So each row's number rides in the last bits
    of its value, and the few rows that this misplaces are put right afterwards.
    """
    n = len(values)
    row_bits = (1 << n.bit_length()) - 1
    tagged, order = np.empty(n), np.empty(n, np.uint32)
    bits = tagged.view(np.int64)
    _tag_with_rows(values, row_bits, tagged, bits)
    tagged.sort()
    if _untag(values, row_bits, tagged, bits, order):
        return Column(values, order, tagged)
    order[:] = values.argsort()
    return Column(values, order, values.take(order, out=tagged, mode="clip"))


def reordered(ascending: Floats, order: Rows) -> Column:
    """The column that has these sorted values, in the rows that `order` lists."""
    values = np.empty(len(ascending))
    values[order] = ascending
    return Column(values, order, ascending)


@kernel
def _tag_with_rows(values: Floats, row_bits: int, tagged: Floats, bits: Integers) -> None:
    origin = values[0] / 2  # a large common offset would use up the bits that remain
    for row in range(len(values)):
        tagged[row] = values[row] / 2 - origin
    for row in range(len(values)):
        # Processors may flush a subnormal to zero, and its tag with it.
        normal = bits[row] if bits[row] & _EXPONENT_BITS else 1 << 52
        bits[row] = normal & ~row_bits | row


@kernel
def _untag(values: Floats, row_bits: int, tagged: Floats, bits: Integers, order: Rows) -> bool:
    """Turn `tagged` into the sorted values, by insertion. False if too many are misplaced."""
    for place in range(len(values)):
        order[place] = bits[place] & row_bits
    for place in range(len(values)):
        tagged[place] = values[order[place]]
    moves_left = _MOVES_PER_ROW * len(values)
    for last_sorted in range(len(values) - 1):
        place = last_sorted
        while place >= 0 and tagged[place] > tagged[place + 1]:
            tagged[place], tagged[place + 1] = tagged[place + 1], tagged[place]
            order[place], order[place + 1] = order[place + 1], order[place]
            place -= 1
            moves_left -= 1
        if moves_left < 0:
            return False
    return True


@brief_kernel
def has_ties(ascending: Floats) -> bool:
    """Whether any values are equal, or so nearly that a division could make them so."""
    ties = 0
    for place in range(len(ascending) - 1):
        ties += ascending[place + 1] - ascending[place] <= _FEW_ULPS * abs(ascending[place])
    return ties > 0
