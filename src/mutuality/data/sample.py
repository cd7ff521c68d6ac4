"""What an estimator is given."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mutuality.arrays import Floats, Integers, Rows
from mutuality.kernels.canonical import chain_hashes, order_columns
from mutuality.kernels.column import Column, sort_column
from mutuality.kernels.neighbours import Theiler
from mutuality.parallel import Workers


@dataclass(eq=False)
class Sample:
    """Complete rows of finite, scaled, tie-free columns. Estimators must not modify them.

    For an entropy only `x` has columns. Each column has `.values` in row order, their sorting
    `.order`, and the sorted values `.ascending`. If it had ties, `.levels` has them as they were.
    """

    x: list[Column]
    y: list[Column]
    given: list[Column]
    rows: Rows  # where the dataset has each row
    bounds: Integers  # a batch has the samples of its queries end to end, and these part them
    seed: int
    workers: Workers
    timing: Theiler | None = None  # if the rows were declared a series
    fits: dict[bytes, Any] = field(default_factory=dict)  # regressions that queries share
    _fingerprint: int = 0  # of a canonical sample, so that each gets draws of its own
    _stream: list[np.random.Generator] = field(default_factory=list)

    @property
    def theiler(self) -> Theiler | None:
        """The timing, if its window leaves out any rows."""
        return self.timing if self.timing and self.timing.window else None

    @property
    def n(self) -> int:
        return len(self.rows)

    @property
    def rng(self) -> np.random.Generator:
        """One stream, which samples made from this one go on with."""
        if not self._stream:
            self._stream.append(np.random.default_rng(self.seed ^ self._fingerprint))
        return self._stream[0]

    @property
    def sides(self) -> tuple[list[Column], list[Column], list[Column]]:
        return self.x, self.y, self.given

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
        return self.joint[axis].as_levels().of_row

    def require_rows(self, needed: int, estimator: str) -> None:
        if self.n < needed:
            raise ValueError(
                f"too few rows: {self.n:,}, and {estimator} needs at least {needed:,} "
                f"for {len(self.joint)} columns"
            )

    def require_numbers(self, what: str) -> None:
        for column in self.joint:
            if column.is_category:
                raise ValueError(
                    f"{what} needs numbers, but {column.name} holds categories. "
                    "The default estimator takes them"
                )

    def space(self, axes: list[int]) -> list[Column]:
        joint = self.joint
        return [joint[axis] for axis in axes]

    def points(self) -> Floats:
        """The joint space as one array of (axis, row)."""
        return np.array([column.values for column in self.joint])

    def holding(self, x: list[Column], y: list[Column], given: list[Column]) -> "Sample":
        """Other columns on the same rows."""
        return replace(self, x=x, y=y, given=given)

    def between(self, x: list[int], y: list[int]) -> "Sample":
        """These axes of the joint space in new roles, and no others."""
        return self.holding(self.space(x), self.space(y), [])

    def take(self, rows: Rows) -> "Sample":
        x, y, given = ([column.take(rows) for column in side] for side in self.sides)
        timing, bounds = self.timing and self.timing.take(rows), np.array([0, len(rows)])
        return replace(
            self, x=x, y=y, given=given, rows=self.rows[rows], bounds=bounds, timing=timing
        )

    def section(self, query: int) -> "Sample":
        """The sample of one query of a batch."""
        if len(self.bounds) == 2:
            return self
        start, stop = self.bounds[query : query + 2].tolist()
        x, y, given = ([column.section(start, stop) for column in side] for side in self.sides)
        rows, bounds = self.rows[start:stop], np.array([0, stop - start])
        return Sample(x, y, given, rows, bounds, self.seed, self.workers, None, self.fits)

    def sections(self) -> Iterator["Sample"]:
        return map(self.section, range(len(self.bounds) - 1))

    def canonical_rows(self) -> Rows:
        """The rows in a pseudo-random order that their input order cannot affect."""
        return self._canonical_order()[0]

    def canonical(self) -> tuple["Sample", Rows]:
        """With its rows, columns and random stream in an order that only the data decides.

        Any first few rows are then a random subset. It comes with the old row of each new one.
        """
        rows, axes, fingerprint = self._canonical_order()
        places = np.empty_like(rows)
        places[rows] = np.arange(self.n)

        def moved(column: Column) -> Column:
            levels = column.levels and column.levels._replace(
                of_row=column.levels.of_row.take(rows)
            )
            log_unit = (
                column.log_unit if isinstance(column.log_unit, float) else column.log_unit[rows]
            )
            values, order = column.values.take(rows), places.take(column.order)
            return column._replace(values=values, order=order, levels=levels, log_unit=log_unit)

        position = {axis: place for place, axis in enumerate(axes)}
        x, y, given = (sorted(side, key=position.__getitem__) for side in self.axes)
        if y and position[y[0]] < position[x[0]]:
            x, y = y, x
        first, second, third = (list(map(moved, self.space(side))) for side in (x, y, given))
        timing = self.timing and self.timing.take(rows)
        rest = self.rows[rows], self.bounds, self.seed, self.workers, timing, self.fits, fingerprint
        return Sample(first, second, third, *rest), rows

    def _canonical_order(self) -> tuple[Rows, list[int], int]:
        joint = self.joint
        ranks = np.empty((len(joint), self.n), np.int64)
        for own, column in zip(ranks, joint, strict=True):
            own[column.order] = np.arange(self.n)
        ascending = np.array([column.ascending for column in joint])
        is_category, axes = np.array([c.is_category for c in joint]), np.empty(len(joint), np.int64)
        fingerprint = order_columns(ranks, ascending, is_category, 0, self.n, axes)
        hashes = np.zeros(self.n, np.uint64)
        for axis in axes:
            chain_hashes(hashes, ranks[axis])
        return (
            sort_column(hashes.view(np.int64).astype(np.float64)).order,
            axes.tolist(),
            fingerprint,
        )
