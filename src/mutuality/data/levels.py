"""A column seen as its distinct values, for the steps that deal with ties."""

from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats, Integers, Rows
from mutuality.data.scale import robust_spread
from mutuality.kernels.column import Column
from mutuality.kernels.jit import kernel

# Values this close, for their size and for the column's spread, differ only by arithmetic,
# like 0.3 and 0.1 + 0.2.
_SAME_VALUE = 1e-11


class Levels(NamedTuple):
    values: Floats  # distinct and ascending
    counts: Integers
    of_row: Integers

    def take(self, rows: Rows) -> "Levels":
        of_row = self.of_row.take(rows)
        counts = np.bincount(of_row, minlength=len(self.counts))
        occurs = counts > 0
        return Levels(self.values[occurs], counts[occurs], (occurs.cumsum() - 1).take(of_row))


def find_levels(column: Column) -> Levels:
    n = len(column.values)
    values, counts, of_row = np.empty(n), np.zeros(n, np.int64), np.empty(n, np.int64)
    spread = robust_spread(column)
    found = _group(column.ascending, column.order, spread, values, counts, of_row)
    return Levels(values[:found], counts[:found], of_row)


@kernel
def _group(
    ascending: Floats,
    order: Rows,
    spread: float,
    values: Floats,
    counts: Integers,
    of_row: Integers,
) -> int:
    level = 0
    values[0] = ascending[0]
    for place in range(len(ascending)):
        value = ascending[place]
        if value - values[level] > _SAME_VALUE * min(abs(value), spread):
            level += 1
            values[level] = value
        counts[level] += 1
        of_row[order[place]] = level
    return level + 1
