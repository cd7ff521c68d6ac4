"""Questions about a dataset, each naming the columns of x, of y and of a condition."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mutuality.arrays import Flags, Integers


@dataclass(eq=False, slots=True)
class Batch:
    """Queries of one shape. A single call is a batch of one, and an entropy has no y."""

    columns: Integers  # (query, axis): x, then y, then the condition
    x_size: int
    y_size: int
    rows: Flags | None = None  # the only rows that the queries may use
    lags: Integers | None = None  # like `columns`: how many steps earlier to take each

    @classmethod
    def of(
        cls, x: ArrayLike, y: ArrayLike, given: ArrayLike = (), rows: Flags | None = None
    ) -> "Batch":
        """Each role is a list of columns that all queries share, or an array of (query, axis)."""
        roles = [np.array(role, np.int64, ndmin=2) for role in (x, y, given)]
        count = min((len(role) for role in roles if len(role) != 1), default=1)
        shared = [role if len(role) == count else role.repeat(count, axis=0) for role in roles]
        return cls(np.concatenate(shared, axis=1), roles[0].shape[1], roles[1].shape[1], rows)

    def __len__(self) -> int:
        return len(self.columns)

    def __getitem__(self, queries: slice | Integers) -> "Batch":
        lags = None if self.lags is None else self.lags[queries]
        return Batch(self.columns[queries], self.x_size, self.y_size, self.rows, lags)

    @property
    def dimensions(self) -> int:
        return int(self.columns.shape[1])

    def by_role(self, per_axis: list[Any]) -> tuple[list[Any], list[Any], list[Any]]:
        """One item for each axis, parted into those of x, y and the condition."""
        y_end = self.x_size + self.y_size
        return per_axis[: self.x_size], per_axis[self.x_size : y_end], per_axis[y_end:]
