"""Sorts a column, and carries that sort over to a choice of its rows."""

import numpy as np

from mutuality.arrays import Codes, Flags, Floats, Integers, Rows
from mutuality.kernels.jit import brief_kernel, inlined, kernel

SORT_SECONDS_PER_ROW = 20e-9
_EXPONENT_BITS = 0x7FF << 52
_FEW_ULPS = 2.0**-50
_MOVES_PER_ROW = 4  # beyond this, mending the order costs more than sorting afresh

# glibc hands freed memory back to the system unless it has seen a larger block come and go.
# Getting it back for every array took a quarter of an estimate on 100,000 rows.
np.empty(32_000_000, np.uint8)


def sort_into(values: Floats, order: Rows, ascending: Floats) -> int:
    """Sort the values that are not NaN into the first places, and return their number.

    NumPy sorts three times faster than it argsorts. So each row's number rides in the last bits
    of its value, and the few rows that this misplaces are put right afterwards.
    """
    row_bits, bits = (1 << len(values).bit_length()) - 1, ascending.view(np.int64)
    present = _tag_with_rows(values, row_bits, ascending, bits)
    tagged = ascending[:present]
    tagged.sort()
    if not _untag(values, row_bits, tagged, bits, order):
        order[:] = values.argsort()
        values.take(order, out=ascending, mode="clip")
    return present


@kernel
def _tag_with_rows(values: Floats, row_bits: int, tagged: Floats, bits: Integers) -> int:
    origin, gaps = 0.0, 0  # a large common offset would use up the bits that remain
    for row in range(len(values)):
        if not np.isnan(values[row]):
            origin = values[row] / 2
            break
    for row in range(len(values)):
        tagged[row] = values[row] / 2 - origin
        gaps += np.isnan(values[row])
    for row in range(len(values)):
        # Processors may flush a subnormal to zero, and its tag with it.
        normal = bits[row] if bits[row] & _EXPONENT_BITS else 1 << 52
        bits[row] = normal & ~row_bits | row
    present = 0
    for row in range(len(values) if gaps else 0):
        bits[np.uint64(present)] = bits[row]
        present += not np.isnan(values[row])
    return len(values) - gaps


@kernel
def _untag(values: Floats, row_bits: int, tagged: Floats, bits: Integers, order: Rows) -> bool:
    """Turn `tagged` into the sorted values, by insertion. False if too many are misplaced."""
    for place in range(len(tagged)):
        order[place] = bits[place] & row_bits
    for place in range(len(tagged)):
        tagged[place] = values[order[place]]
    moves_left = _MOVES_PER_ROW * len(tagged)
    for last_sorted in range(len(tagged) - 1):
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


@kernel
def number_complete_rows(
    codes: Codes, columns: Integers, allowed: Flags, new_rows: Codes, rows: Rows, bounds: Integers
) -> int:
    """Lay the rows without a gap end to end, for each query of `columns` (query, axis).

    `rows` gets the old row of each new one, and `new_rows` (query, row) the reverse, or -1.
    An empty `allowed` allows every row. It returns the fewest rows that any query has.
    """
    total = bounds[0] = 0
    fewest = codes.shape[1]
    for query in range(len(columns)):
        new = new_rows[query]
        for row in range(len(new)):
            new[row] = 0
        for row in range(len(allowed)):
            new[row] = allowed[row] - 1
        for axis in range(columns.shape[1]):
            own = codes[columns[query, axis]]
            for row in range(len(new)):
                new[row] |= own[row] >> 31  # -1 at a gap, else 0
        for row in range(len(new)):
            gap = new[row]
            new[row], rows[np.uint64(total)] = total | gap, row
            total += 1 + gap
        bounds[query + 1], fewest = total, min(fewest, total - bounds[query])
    return int(fewest)


@kernel
def restrict_queries(
    order: Rows,
    ascending: Floats,
    present: Integers,
    columns: Integers,
    new_rows: Codes,
    bounds: Integers,
    new_order: Rows,
    new_ascending: Floats,
    start: int,
    stop: int,
) -> None:
    """Sort the rows that `number_complete_rows` kept, as (axis, row). It runs over query × axis."""
    for item in range(start, stop):
        query, axis = divmod(item, columns.shape[1])
        column, own = columns[query, axis], slice(bounds[query], bounds[query + 1])
        old = order[column, : present[column]], ascending[column]
        if own.stop - own.start == order.shape[1]:
            _copy(*old, own.start, new_order[axis, own], new_ascending[axis, own])
        else:
            _restrict(*old, new_rows[query], new_order[axis, own], new_ascending[axis, own])


@kernel
def move_rows(
    order: Rows,
    ascending: Floats,
    present: Integers,
    columns: Integers,
    sources: Integers,
    new_order: Rows,
    new_ascending: Floats,
    new_present: Integers,
) -> None:
    """Sort each of `columns` with its rows taken from `sources` (column, row), none twice.

    A source of -1 makes a gap.
    """
    new_rows = np.empty(order.shape[1], np.int32)
    for new in range(len(columns)):
        for row in range(len(new_rows)):
            new_rows[row] = -1
        for row in range(sources.shape[1]):
            if sources[new, row] >= 0:
                new_rows[np.uint64(sources[new, row])] = row
        old = order[columns[new], : present[columns[new]]], ascending[columns[new]]
        new_present[new] = _restrict(*old, new_rows, new_order[new], new_ascending[new])


@inlined
def _copy(order: Rows, ascending: Floats, first: int, new_order: Rows, values: Floats) -> None:
    for place in range(len(order)):
        new_order[place], values[place] = order[place] + first, ascending[place]


@inlined
def _restrict(order: Rows, ascending: Floats, new_rows: Codes, new_order: Rows, out: Floats) -> int:
    kept = 0
    for place in range(len(order)):
        if kept == len(out):
            break
        new = new_rows[order[place]]
        new_order[np.uint64(kept)], out[np.uint64(kept)] = new, ascending[place]
        kept += new >= 0  # a row that is left out is overwritten, which spares a branch
    return kept
