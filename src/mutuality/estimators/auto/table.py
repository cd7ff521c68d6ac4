"""The default estimator's own picture of the data: numbers and labels, each with a role."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data.scale import robust_spread
from mutuality.estimators.counts import Counts
from mutuality.estimators.finding import Finding
from mutuality.kernels.column import SORT_SECONDS_PER_ROW, Column, reordered, sort_column
from mutuality.kernels.neighbours import Theiler
from mutuality.kernels.scores import normal_scores
from mutuality.kernels.tallies import combine
from mutuality.lazy import cached_property
from mutuality.parallel import Workers

X, Y, GIVEN = 0, 1, 2
_FARTHEST, _MOST_FLAGS = 1e4, 20  # robust standard deviations; levels of a label
_NARROWEST_GAP = 1e-11  # still tells values apart once gaps are summed
_WIDEST_GAP = 6.0  # in robust standard deviations: keeps clusters apart and outliers in sight


def standardised(column: Column) -> Column:
    median, spread = column.ascending[len(column.values) // 2], robust_spread(column)
    return Column(
        (column.values - median) / spread, column.order, (column.ascending - median) / spread
    )


@dataclass(frozen=True, eq=False)
class Feature:
    """One column. It has numbers, labels, or both when some of its values are atoms."""

    role: int
    numbers: Column | None
    labels: Integers | None = None
    unspread: Floats | None = None  # tied numbers as they were, standardised
    source: int | None = None  # its axis in the sample, unless it was computed
    was_curved: bool = False  # whether it is what remains once a curve is taken out


@dataclass
class Draws:
    """One stream for all tables of an estimate. Most pairs never start it, which saves 5%."""

    seed: int

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


@dataclass(frozen=True, eq=False)
class Table:
    """Features in order of role. The rows are in random order, so any first few are a sample."""

    features: list[Feature]
    n: int
    draws: Draws
    workers: Workers
    theiler: Theiler | None = None

    @property
    def rng(self) -> np.random.Generator:
        return self.draws.rng

    @cached_property
    def columns(self) -> list[Column]:
        return [feature.numbers for feature in self.features if feature.numbers]

    @cached_property
    def scores(self) -> list[Column]:
        columns, seconds = self.columns, self.n * SORT_SECONDS_PER_ROW / 4
        return self.workers.map(
            lambda i: normal_scores(columns[i], i), range(len(columns)), seconds
        )

    @cached_property
    def raw(self) -> list[Column]:
        return [gaps_closed(column) for column in self.columns]

    @cached_property
    def axes(self) -> list[list[int]]:
        """For each role, the places of its numbers in `columns`."""
        roles = [feature.role for feature in self.features if feature.numbers]
        return [[axis for axis, r in enumerate(roles) if r == role] for role in (X, Y, GIVEN)]

    @cached_property
    def labels(self) -> list[list[Integers]]:
        """For each role, its label columns."""
        return [[f.labels for f in self.of(role) if f.labels is not None] for role in (X, Y, GIVEN)]

    @cached_property
    def codes(self) -> list[Integers | None]:
        """For each role, its labels combined into one."""
        return [combine(labels, self.n) if labels else None for labels in self.labels]

    @property
    def has_labels(self) -> bool:
        return any(self.labels)

    @property
    def has_many_ties(self) -> bool:
        return any(feature.unspread is not None for feature in self.features)

    def information_of_labels(self) -> Finding:
        x, y, given = self.labels
        return (
            Counts().information(x, y, given, self.n) if x and y else Finding(np.zeros(self.n), "")
        )

    def of(self, *roles: int) -> list[Feature]:
        return [feature for feature in self.features if feature.role in roles]

    def holding(self, features: Iterable[Feature]) -> Self:
        ordered = sorted(features, key=lambda feature: feature.role)
        return type(self)(ordered, self.n, self.draws, self.workers, self.theiler)

    def between(self, x: Iterable[Feature], y: Iterable[Feature]) -> Self:
        return self.holding([*(replace(f, role=X) for f in x), *(replace(f, role=Y) for f in y)])

    def design(
        self, features: list[Feature], view: Callable[[Column], Column] = standardised
    ) -> Floats:
        """Inputs of order 1 for a regression: the numbers, and a flag for each common label."""
        inputs = [
            view(f.numbers).values if f.unspread is None else f.unspread
            for f in features
            if f.numbers
        ]
        for labels in (f.labels for f in features if f.labels is not None):
            common = np.argsort(-np.bincount(labels), kind="stable")[
                : min(_MOST_FLAGS, labels.max())
            ]
            inputs += [1.0 * (labels == level) for level in common]
        return np.array(inputs).clip(-_FARTHEST, _FARTHEST)

    def first(self, n: int) -> Self:
        if n == self.n:
            return self
        features = [
            Feature(
                f.role,
                f.numbers and sort_column(f.numbers.values[:n]),
                None if f.labels is None else f.labels[:n],
            )
            for f in self.features
        ]
        return replace(
            self, features=features, n=n, theiler=self.theiler and self.theiler.take(slice(n))
        )

    def with_numbers(self, columns: Iterable[Column]) -> Self:
        """The same labels, beside other numbers, in which no row is like the last."""
        fresh = iter(columns)
        return replace(self, theiler=None).holding(
            Feature(f.role, f.numbers and next(fresh), f.labels) for f in self.features
        )


def gaps_closed(column: Column) -> Column:
    """The raw values, which keep clusters and tight linear relations, with wide gaps narrowed."""
    steps = (column.ascending[1:] - column.ascending[:-1]) / robust_spread(column)
    ascending = np.zeros(len(column.values))
    steps.clip(_NARROWEST_GAP, _WIDEST_GAP).cumsum(out=ascending[1:])
    ascending -= ascending[len(ascending) // 2]
    return reordered(ascending, column.order)


def stacked(columns: Iterable[Column]) -> Floats:
    return np.array([column.values for column in columns])
