"""Unpacks sparse columns whose entries are sorted, straight into sorted columns."""

import numpy as np

from mutuality.arrays import Floats, Integers, Rows
from mutuality.kernels.jit import kernel


@kernel
def unpack_sorted(
    bounds: Integers,
    rows: Rows,
    values: Floats,
    fills: Floats,
    columns: Integers,
    order: Rows,
    ascending: Floats,
    present: Integers,
) -> None:
    """A column's `values` ascend, with NaN last. The rows that it does not list hold its fill."""
    n = order.shape[1]
    is_free, free = np.empty(n, np.bool_), np.empty(n + 1, np.uint32)
    for new in range(len(columns)):
        start, stop, fill = bounds[columns[new]], bounds[columns[new] + 1], fills[columns[new]]
        own_rows, own_values = rows[start:stop], values[start:stop]
        for row in range(n):
            is_free[row] = True
        below, known = 0, 0
        for entry in range(len(own_rows)):
            is_free[own_rows[entry]] = False
            below += own_values[entry] < fill
            known += not np.isnan(own_values[entry])
        filled = 0
        for row in range(0 if np.isnan(fill) else n):
            free[np.uint64(filled)] = row
            filled += is_free[row]  # a listed row is overwritten, which spares a branch
        new_order, new_values = order[new], ascending[new]
        for entry in range(known):
            place = np.uint64(entry + filled * (entry >= below))
            new_order[place], new_values[place] = own_rows[entry], own_values[entry]
        new_order, new_values = new_order[below:], new_values[below:]
        for entry in range(filled):
            new_order[entry], new_values[entry] = free[entry], fill
        present[new] = known + filled
