"""What an estimator is given."""

from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats, Integers, Rows
from mutuality.data.canonical import canonical_order
from mutuality.data.levels import Levels, find_levels
from mutuality.kernels.column import Column, sort_column
from mutuality.kernels.neighbours import Theiler
from mutuality.parallel import Workers


class Origin(NamedTuple):
    """What a column was before its ties were spread."""

    levels: Levels | None  # None if it had no ties
    is_category: bool
    log_cells: Floats | float  # the log width of the interval that stands for each row's value

    def take(self, rows: Rows) -> "Origin":
        log_cells = self.log_cells if isinstance(self.log_cells, float) else self.log_cells[rows]
        return Origin(self.levels and self.levels.take(rows), self.is_category, log_cells)


class Sample(NamedTuple):
    """Complete rows of finite, scaled, tie-free columns. Estimators must not modify them.

    For an entropy only `x` has columns. Each column has `.values` in row order, their sorting
    `.order`, and the sorted values `.ascending`.
    """

    x: list[Column]
    y: list[Column]
    given: list[Column]
    origins: list[Origin]  # of each column in `joint`
    seed: int
    workers: Workers
    timing: Theiler | None = None  # if the rows were declared a series

    @property
    def theiler(self) -> Theiler | None:
        """The timing, if its window leaves out any rows."""
        return self.timing if self.timing and self.timing.window else None

    @property
    def n(self) -> int:
        return len(self.x[0].values)

    @property
    def joint(self) -> list[Column]:
        return self.x + self.y + self.given

    @property
    def axes(self) -> tuple[list[int], list[int], list[int]]:
        """The places of x, y and the condition in the joint space."""
        y_start, given_start = len(self.x), len(self.x) + len(self.y)
        axes = list(range(given_start + len(self.given)))
        return axes[:y_start], axes[y_start:given_start], axes[given_start:]

    @property
    def margins(self) -> list[tuple[int, list[int]]]:
        """Signs and axes of the joint space, such that I = Σ sign · H(axes) - H(joint).

        The margins are (x, given), (y, given), and the condition alone if there is one.
        """
        x, y, given = self.axes
        return [(1, x + given), (1, y + given), *([(-1, given)] if given else [])]

    def codes(self, axis: int) -> Integers:
        """The number of each row's value in a column, as it was before ties were spread."""
        return (self.origins[axis].levels or find_levels(self.joint[axis])).of_row

    def require_rows(self, needed: int, estimator: str) -> None:
        if self.n < needed:
            raise ValueError(
                f"too few rows: {self.n:,}, and {estimator} needs at least {needed:,} "
                f"for {len(self.joint)} columns"
            )

    def space(self, axes: list[int]) -> list[Column]:
        joint = self.joint
        return [joint[axis] for axis in axes]

    def take(self, rows: Rows) -> "Sample":
        x, y, given = ([sort_column(c.values.take(rows)) for c in side] for side in self[:3])
        return self._replace(
            x=x,
            y=y,
            given=given,
            origins=[o.take(rows) for o in self.origins],
            timing=self.timing and self.timing.take(rows),
        )

    def between(self, x: list[int], y: list[int]) -> "Sample":
        """These axes of the joint space in new roles, and no others."""
        origins = [self.origins[axis] for axis in x + y]
        return self._replace(x=self.space(x), y=self.space(y), given=[], origins=origins)

    def points(self) -> Floats:
        """The joint space as one array of (axis, row)."""
        return np.array([column.values for column in self.joint])

    def canonical_rows(self) -> Rows:
        """The rows in a pseudo-random order that their input order cannot affect."""
        return canonical_order([find_levels(column) for column in self.joint]).rows.order
