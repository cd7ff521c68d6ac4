"""A quick look at a few columns, which spares most queries the search for redundant ones."""

import math

import numpy as np

from mutuality.arrays import Codes, Flags, Floats, Integers, Rows
from mutuality.kernels.jit import inlined, kernel, summing_kernel

_LEAST_OWN = 1e-4  # of a column's variance: far more than rounding leaves of a linear combination


@kernel
def vary_freely(
    order: Rows,
    ascending: Floats,
    present: Integers,
    codes: Codes,
    is_category: Flags,
    columns: Integers,
    rows: Integers,
) -> bool:
    """Whether, on these rows, no column is nearly linear in the others or changes as one does."""
    points, by_row = np.empty((len(columns) + 1, len(rows))), np.empty(order.shape[1])
    for place in range(len(rows)):
        points[0, place] = 1 / math.sqrt(len(rows))
    for axis in range(len(columns)):
        column = columns[axis]
        for other in columns[:axis]:
            if _change_alike(codes[column], codes[other], is_category[column], rows):
                return False
        for place in range(present[column]):
            by_row[order[column, place]] = ascending[column, place]
        for place in range(len(rows)):
            points[axis + 1, place] = by_row[rows[place]] - by_row[rows[0]]
        if not _orthonormalise(points[axis + 1], points[: axis + 1]) > _LEAST_OWN:
            return False
    return True


@inlined
def _change_alike(first: Codes, second: Codes, are_labels: bool, rows: Integers) -> bool:
    """From row to row: always together, and always the same way or always the other way."""
    with_it = against_it = False
    for place in range(1, len(rows)):
        own = first[rows[place]] - first[rows[place - 1]]
        other = second[rows[place]] - second[rows[place - 1]]
        with_it, against_it = with_it or own * other > 0, against_it or own * other < 0
        if (own == 0) != (other == 0) or (with_it and against_it and not are_labels):
            return False
    return True


@summing_kernel
def _orthonormalise(values: Floats, basis: Floats) -> float:
    """By Gram and Schmidt. It returns the share of the squares that is left."""
    before = after = 0.0
    for place in range(len(values)):
        before += values[place] ** 2
    for axis in range(len(basis)):
        along = 0.0
        for place in range(len(values)):
            along += values[place] * basis[axis, place]
        for place in range(len(values)):
            values[place] -= along * basis[axis, place]
    for place in range(len(values)):
        after += values[place] ** 2
    for place in range(len(values)):
        values[place] /= math.sqrt(after)
    return after / before
