"""A table with sparse columns, of which only those that are taken are ever unpacked."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mutuality.arrays import Flags, Floats, Integers, Rows
from mutuality.data.dataset import Dataset, facts_of, most_columns, require_room_to_sort
from mutuality.data.handling import Handling
from mutuality.data.ordering import in_order
from mutuality.data.variables import Variable
from mutuality.kernels.unpacking import unpack_sorted
from mutuality.lazy import cached_property


@dataclass(eq=False)
class SparseDataset:
    """Stands in for a `Dataset` outside the engine's tasks, which get a real one from `take`."""

    n: int
    names: list[str]
    is_category: Flags
    bounds: Integers  # of each column's entries
    rows: Rows
    values: Floats  # ascending within a column, with NaN last
    fills: Floats  # each column's value on the rows that it does not list

    handling: Handling
    notes: tuple[str, ...]
    problems: dict[int, str]
    groups: Integers | None
    fits: dict[bytes, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, variables: Sequence[Variable], handling: Handling, **rest: Any) -> "SparseDataset":
        """A dense column beside the sparse ones lists all of its rows."""
        n = variables[0].n
        every = np.arange(n)
        listed = [every if one.packed is None else one.packed.rows for one in variables]
        bounds = np.cumsum([0, *map(len, listed)])
        rows, values = np.empty(bounds[-1], np.uint32), np.empty(bounds[-1])
        for variable, own, start in zip(variables, listed, bounds.tolist(), strict=False):
            order, span = variable.values[: len(own)].argsort(), slice(start, start + len(own))
            rows[span], values[span] = own[order], variable.values[order]
        names, fills = [one.label for one in variables], [one.values[-1] for one in variables]
        is_category = np.array([one.is_category for one in variables])
        return cls(n, names, is_category, bounds, rows, values, np.array(fills), handling, **rest)

    @cached_property
    def level_counts(self) -> Integers:
        columns, step = np.arange(len(self.names)), most_columns(self.n)
        parts = np.split(columns, columns[step::step])
        return np.concatenate([self.take(part).level_counts for part in parts])

    def take(self, columns: Integers) -> Dataset:
        """Only these columns, unpacked."""
        columns = np.array(columns, np.int64)
        shape = len(columns), self.n
        require_room_to_sort(*shape)
        unpacked = np.empty(shape, np.uint32), np.empty(shape), np.empty(len(columns), np.int64)
        unpack_sorted(self.bounds, self.rows, self.values, self.fills, columns, *unpacked)
        facts = facts_of(columns, self.names, self.problems)
        facts |= {"handling": self.handling, "notes": self.notes, "fits": self.fits}
        facts["groups"] = self.groups
        return in_order(Dataset.of_sorted(self.is_category[columns], *unpacked, **facts), None)
