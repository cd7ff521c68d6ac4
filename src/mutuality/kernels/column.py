"""A column of numbers together with its sort, which every neighbour search starts from."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from mutuality.arrays import Floats, Integers, Rows
from mutuality.kernels.sorting import sort_into


class Levels(NamedTuple):
    values: Floats  # distinct and ascending
    counts: Integers
    of_row: Integers

    def take(self, rows: Rows | Integers) -> "Levels":
        of_row = self.of_row.take(rows)
        occurs = np.zeros(len(self.counts), np.bool_)
        occurs[of_row] = True
        of_row = occurs.cumsum(dtype=np.int32).take(of_row).astype(np.int64) - 1
        return Levels(self.values[occurs], np.bincount(of_row), of_row)

    def midranks(self) -> Floats:
        """Of each level, as a share of the rows."""
        return np.asarray((self.counts.cumsum() - self.counts / 2) / len(self.of_row))


class Column(NamedTuple):
    values: Floats
    order: Rows
    ascending: Floats  # values[order]
    levels: Levels | None = None  # the values as they were, if ties were spread
    is_category: bool = False
    name: str = ""  # what messages call it
    log_unit: Floats | float = 0.0  # for an entropy: log(caller's length / length here), by row

    def as_levels(self) -> Levels:
        """Without ties, each value is a level of its own."""
        if self.levels:
            return self.levels
        ranks = np.empty(len(self.order), np.int64)
        ranks[self.order] = np.arange(len(ranks))
        return Levels(self.ascending, np.ones_like(ranks), ranks)

    def unspread(self) -> Floats:
        """The values with their ties as they were, in some unit."""
        return self.levels.values.take(self.levels.of_row) if self.levels else self.values

    def take(self, rows: Rows) -> "Column":
        return sort_column(self.values.take(rows))._replace(
            levels=self.levels and self.levels.take(rows),
            is_category=self.is_category,
            name=self.name,
            log_unit=self.log_unit if isinstance(self.log_unit, float) else self.log_unit[rows],
        )

    def section(self, start: int, stop: int) -> "Column":
        """One sample's rows, where several lie end to end. Its levels begin at its first row."""
        rows, levels = slice(start, stop), None
        if self.levels and self.levels.counts[start]:
            own = slice(start, start + self.levels.of_row[rows].max() + 1)
            levels = Levels(
                self.levels.values[own], self.levels.counts[own], self.levels.of_row[rows]
            )
        order = self.order[rows] - np.uint32(start) if start else self.order[rows]
        return Column(
            self.values[rows], order, self.ascending[rows], levels, self.is_category, self.name
        )


# Columns that are measured together, as the coordinates of one point per row.
Space: TypeAlias = Sequence[Column]


def sort_column(values: Floats) -> Column:
    """Sort finite values."""
    order, ascending = np.empty(len(values), np.uint32), np.empty(len(values))
    sort_into(values, order, ascending)
    return Column(values, order, ascending)


def reordered(ascending: Floats, order: Rows) -> Column:
    """The column that has these sorted values, in the rows that `order` lists."""
    values = np.empty(len(ascending))
    values[order] = ascending
    return Column(values, order, ascending)
