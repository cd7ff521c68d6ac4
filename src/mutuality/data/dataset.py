"""The prepared form of the caller's columns: each sorted once, with its levels and its gaps."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mutuality import limits
from mutuality.arrays import Codes, Flags, Floats, Integers, Rows
from mutuality.data.batch import Batch
from mutuality.data.clock import Clock
from mutuality.data.handling import Handling
from mutuality.data.variables import Variable
from mutuality.kernels.column import Levels
from mutuality.kernels.levels import describe_columns, list_levels
from mutuality.kernels.series import find_series, is_smooth
from mutuality.kernels.sorting import SORT_SECONDS_PER_ROW, move_rows, sort_into
from mutuality.parallel import Workers

_BYTES_PER_VALUE = 16
_MOST_VALUES = 2_000_000  # of the columns that are taken at a time
_PER_COLUMN = (
    "is_category",
    "order",
    "ascending",
    "present",
    "codes",
    "level_counts",
    "is_tied",
    "is_smooth",
)


@dataclass(eq=False)
class Dataset:
    """Arrays have one entry for each column, or are (column, row). Nothing modifies them."""

    names: list[str]  # what messages call the columns
    is_category: Flags
    order: Rows  # the rows that are no gaps, by value
    ascending: Floats  # their values
    present: Integers  # their number
    codes: Codes
    level_counts: Integers
    is_tied: Flags  # whether it holds categories, or numbers that are equal or nearly so
    is_smooth: Flags  # whether each row is much like the last

    handling: Handling
    notes: tuple[str, ...] = ()  # what was done to the data
    groups: Integers | None = None  # each row's subject or trial
    clock: Clock | None = None
    input_rows: Integers | None = None  # where the caller has each row, unless in the same place
    deviations: Floats | None = None  # of the whole series, where the columns are its lags
    copies: int = 0  # rows that `refine` counted with an earlier one
    problems: dict[int, str] = field(default_factory=dict)  # why a column has only gaps
    fits: dict[bytes, Any] = field(default_factory=dict)  # regressions that queries share

    @classmethod
    def of(
        cls, variables: Sequence[Variable], handling: Handling, workers: Workers, **rest: Any
    ) -> "Dataset":
        shape = len(variables), len(variables[0].values)
        require_room_to_sort(*shape)
        order, ascending = np.empty(shape, np.uint32), np.empty(shape)

        def sort(column: int) -> int:
            return sort_into(variables[column].values, order[column], ascending[column])

        present = np.array(workers.map_long(sort, range(shape[0]), shape[1] * SORT_SECONDS_PER_ROW))
        is_category = np.array([variable.is_category for variable in variables])
        rest |= {"names": [variable.label for variable in variables], "handling": handling}
        return cls.of_sorted(is_category, order, ascending, present, workers, **rest)

    @classmethod
    def of_sorted(
        cls,
        is_category: Flags,
        order: Rows,
        ascending: Floats,
        present: Integers,
        workers: Workers | None = None,
        *,
        names: list[str],
        **rest: Any,
    ) -> "Dataset":
        groups, workers = rest.get("groups"), workers or Workers(1)
        return cls(
            names, *_described(is_category, order, ascending, present, groups, workers), **rest
        )

    @property
    def n(self) -> int:
        return self.order.shape[1]  # type: ignore[no-any-return]

    @property
    def times(self) -> Integers:
        """Each row's step, with a long pause between trials."""
        return self.clock.steps if self.clock else np.arange(self.n)

    def count(self, rows: Flags | None) -> int:
        return self.n if rows is None else int(np.count_nonzero(rows))

    def rows(self, flags: Flags | None) -> Integers:
        return np.arange(self.n) if flags is None else np.flatnonzero(flags)

    def flags(self, rows: Rows | Integers) -> Flags:
        flags = np.zeros(self.n, np.bool_)
        flags[rows] = True
        return flags

    def is_continuous(self, column: int) -> bool:
        """Whether it holds numbers that hardly recur."""
        is_fine = 2 * self.level_counts[column] > self.present[column]
        return bool(is_fine and not self.is_category[column])

    def levels(self, column: int) -> Levels:
        """`of_row` is -1 at a gap."""
        count = self.level_counts[column]
        values, counts = np.empty(count), np.empty(count, np.int64)
        if count:
            list_levels(self.ascending[column, : self.present[column]], values, counts)
        return Levels(values, counts, self.codes[column].astype(np.int64))

    def values(self, column: int, rows: Flags | None) -> Floats:
        """On these rows, which must be no gaps."""
        values, present = np.empty(self.n), self.present[column]
        values[self.order[column, :present]] = self.ascending[column, :present]
        return values if rows is None else values[rows]

    def complete_rows(self, columns: Sequence[int], allowed: Flags | None = None) -> Flags | None:
        """The allowed rows on which none of these columns has a gap, or None for all rows."""
        gappy = [column for column in columns if self.present.item(column) < self.n]
        if not gappy:
            return allowed
        complete: Flags = self.codes[gappy].min(axis=0) >= 0
        return complete if allowed is None else complete & allowed

    def are_series(self, batch: Batch) -> Flags:
        """For each query, whether its rows follow each other in time."""
        if self.handling.serial != "auto":
            return np.full(len(batch), self.handling.serial)
        series, sizes = np.empty(len(batch.columns), np.bool_), (batch.x_size, batch.y_size)
        find_series(self.codes, self.is_smooth, batch.columns, *sizes, series)
        return series

    def take(self, columns: Integers) -> "Dataset":
        """Only these columns."""
        if len(columns) == len(self.names) and list(columns) == list(range(len(columns))):
            return self
        arrays = {name: getattr(self, name)[columns] for name in _PER_COLUMN}
        return replace(self, **arrays, **self._facts_of(columns))

    def beside(self, other: "Dataset") -> "Dataset":
        """With the columns of another on the same rows after its own."""
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), getattr(other, name)])
            for name in _PER_COLUMN
        }
        deviations = self.deviations
        if deviations is not None:
            deviations = np.append(deviations, np.ones(len(other.names)))
        names = self.names + other.names
        return replace(self, **arrays, names=names, deviations=deviations)

    def moved(
        self, columns: Sequence[int] | Integers, sources: Integers, **changes: Any
    ) -> "Dataset":
        """These columns with other rows, which needs no new sort.

        `sources` has the old row of each new one, for all columns alike or as (column, row).
        Groups and times stay where they are, unless `changes` replaces them.
        """
        columns = np.array(columns, np.int64)
        shape = len(columns), sources.shape[-1]
        order, ascending = np.empty(shape, np.uint32), np.empty(shape)
        present = np.empty(len(columns), np.int64)
        each = sources if sources.ndim == 2 else np.tile(sources, (len(columns), 1))
        each = np.ascontiguousarray(each, np.int64)
        move_rows(
            self.order, self.ascending, self.present, columns, each, order, ascending, present
        )
        groups, workers = changes.get("groups"), Workers(1)
        arrays = _described(self.is_category[columns], order, ascending, present, groups, workers)
        fields: dict[str, Any] = dict(zip(_PER_COLUMN, arrays, strict=True)) | self._facts_of(
            columns
        )
        return replace(self, **fields | changes)

    def on_rows(self, columns: Sequence[int] | Integers, rows: Integers) -> "Dataset":
        """These columns on these rows, with the rows' groups and times."""
        return self.moved(columns, rows, **self._facts_at(rows))

    def lagged(self, columns: Integers, lags: Integers, allowed: Flags | None) -> "Dataset":
        """Each column as it was so many steps earlier, on the rows that reach that far back."""
        assert self.clock
        rows, earlier = self.clock.line_up(set(lags.tolist()), allowed)
        sources = np.array([earlier[lag] for lag in lags])
        is_unbroken = len(rows) and rows[-1] - rows[0] < len(rows)  # then views will do
        kept = slice(rows[0], rows[-1] + 1) if is_unbroken else rows
        return self.moved(columns, sources, **self._facts_at(kept))

    def _facts_of(self, columns: Integers) -> dict[str, Any]:
        deviations = None if self.deviations is None else self.deviations[columns]
        return {"deviations": deviations} | facts_of(columns, self.names, self.problems)

    def _facts_at(self, rows: Integers | slice) -> dict[str, Any]:
        return {
            "groups": None if self.groups is None else self.groups[rows],
            "clock": self.clock and self.clock.take(rows),
            "input_rows": (self.rows(None) if self.input_rows is None else self.input_rows)[rows],
        }


def most_columns(rows: int) -> int:
    """That one side of a part of a job should take."""
    return max(_MOST_VALUES // max(rows, 1), 1)


def require_room_to_sort(columns: int, rows: int) -> None:
    limits.require_memory(_BYTES_PER_VALUE * columns * rows, "sorting the columns")


def facts_of(columns: Integers, names: list[str], problems: dict[int, str]) -> dict[str, Any]:
    """The names and problems of these columns, by their new places."""
    places = np.asarray(columns).tolist()
    own = {new: problems[old] for new, old in enumerate(places) if old in problems}
    return {"names": [names[old] for old in places], "problems": own}


def _described(
    is_category: Flags,
    order: Rows,
    ascending: Floats,
    present: Integers,
    groups: Integers | None,
    workers: Workers,
) -> tuple[Flags, Rows, Floats, Integers, Codes, Integers, Flags, Flags]:
    """The fields that `_PER_COLUMN` names."""
    codes, level_counts = np.empty(order.shape, np.int32), np.empty(len(order), np.int64)
    tied, smooth = np.empty(len(order), np.bool_), np.empty(len(order), np.bool_)
    arguments = order, ascending, present, is_category, codes, level_counts, tied, smooth
    workers.run(describe_columns, *arguments, size=len(order), seconds=order.size * 3e-9)
    if groups is not None:  # the rows of several groups may alternate
        by_group = groups.argsort(kind="stable")
        for column, count in enumerate(level_counts.tolist()):
            smooth[column] = is_smooth(codes[column, by_group], count, is_category[column])
    return is_category, order, ascending, present, codes, level_counts, tied, smooth
