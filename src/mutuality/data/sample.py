"""What an estimator is given."""

from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.canonical import canonical_order
from mutuality.data.levels import find_levels
from mutuality.numerics.column import Column
from mutuality.parallel import Workers


class Sample(NamedTuple):
    """Complete rows of finite, scaled, tie-free columns. Estimators must not modify them.

    For an entropy only `x` has columns. Each column has `.values` in row order, their sorting
    `.order`, and the sorted values `.ascending`.
    """

    x: list[Column]
    y: list[Column]
    given: list[Column]
    seed: int
    workers: Workers

    @property
    def n(self) -> int:
        return len(self.x[0].values)

    @property
    def joint(self) -> list[Column]:
        return self.x + self.y + self.given

    @property
    def margins(self) -> list[tuple[int, list[int]]]:
        """Signs and axes of the joint space, such that I = Σ sign · H(axes) - H(joint).

        The margins are (x, given), (y, given), and the condition alone if there is one.
        """
        axes = list(range(len(self.joint)))
        y_start, given_start = len(self.x), len(self.x) + len(self.y)
        x, y, given = axes[:y_start], axes[y_start:given_start], axes[given_start:]
        return [(1, x + given), (1, y + given), *([(-1, given)] if given else [])]

    def space(self, axes: list[int]) -> list[Column]:
        joint = self.joint
        return [joint[axis] for axis in axes]

    def points(self) -> Floats:
        """The joint space as one array of (axis, row)."""
        return np.array([column.values for column in self.joint])

    def shuffled_points(self) -> Floats:
        """The same, with the rows in a pseudo-random order that their input order cannot affect."""
        rows = canonical_order([find_levels(column) for column in self.joint]).rows
        return self.points().take(rows.order, axis=1)
