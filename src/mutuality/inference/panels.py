"""A few functions of every cell of a map and of its target, once the condition is out of both.

They are orthonormal, so one matrix product gives the correlations of all cells, for many
rearrangements of the target at once.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

from mutuality.arrays import Flags, Floats, Integers, Rows
from mutuality.inference.functions import Functions, Tier
from mutuality.inference.partialling import Condition
from mutuality.kernels.bases import cosines
from mutuality.models.components import gram_schmidt

Singles: TypeAlias = NDArray[np.float32]  # which halve the memory and the time of the products

TIERS_OF_CELL = np.array([Tier.TREND, Tier.BEND, Tier.WAVES, Tier.WAVES])
_FIRST_WAVE = 3  # half periods; the trend and the bend stand for one and two
_ROUNDING = 2.0  # the score up to which the bend is about a square
_MOST_MODIFIED = 24
_NOTHING_LEFT = 1e-9  # of a variance
_IMPUTATIONS = 10
_LEAST_SHARE = 1e-4  # of the variance of a function of the target, on the rows that a cell has


class Panel(NamedTuple):
    """Rows that are compared with each other: those of one subject, or else all."""

    cells: Singles  # (function, cell, row), with 0 at the gaps
    present: Flags  # (cell, row)
    target: Functions  # less the condition, and orthonormal
    condition: Condition

    @classmethod
    def empty(cls, size: int, target: Functions, condition: Condition) -> "Panel":
        shape = size, condition.n
        cells = np.empty((len(TIERS_OF_CELL), *shape), np.float32)
        left = gram_schmidt(condition.left_of(target.values)[:, None])[:, 0]
        return cls(cells, np.ones(shape, np.bool_), target._replace(values=left), condition)

    @property
    def tiers(self) -> Integers:
        """Of the functions that `targets` gives."""
        count = min(len(self.condition.modifiers) * len(self.target.of(Tier.TREND)), _MOST_MODIFIED)
        return np.append(self.target.tiers, np.full(count, Tier.MODIFIED))

    def vary(self, cells: slice = slice(None)) -> Flags:
        """Whether anything is left of each of these cells."""
        return np.asarray(self.cells[0, cells].any(axis=1))

    def targets(self, orders: Rows | None = None) -> Singles:
        """As (function, resample, row), with its rows in these orders, or else as they are."""
        values = self.target.values
        if orders is not None and not self.condition.given:
            return values.take(orders, axis=1).astype(np.float32)
        # Rearranged functions are no longer free of the condition, so it is taken out again.
        moved = values[:, None] if orders is None else values.take(orders, axis=1)
        trends = moved[self.target.tiers == Tier.TREND]
        modified = [one * trend for one in self.condition.modifiers for trend in trends]
        functions = np.array([*moved, *modified[:_MOST_MODIFIED]])
        return gram_schmidt(_left_of(self.condition, functions)).astype(np.float32, order="C")

    def shares(self, targets: Singles, cells: slice | Integers) -> Singles | None:
        """Of each target function's variance, on each cell's own rows. None if those are all."""
        if (present := self.present[cells]).all():
            return None
        flags, flat = present.astype(np.float32), targets.reshape(-1, self.condition.n)
        shares = np.square(flat) @ flags.T - np.square(flat @ flags.T) / flags.sum(axis=1).clip(1)
        return np.asarray(shares.clip(_LEAST_SHARE).reshape(*targets.shape[:2], -1))


def normal_scores_of(values: Floats) -> Floats:
    """Along the last axis. Ties share their middle rank, and gaps get 0."""
    is_gap = np.isnan(values)
    ranks = stats.rankdata(np.where(is_gap, np.inf, values), axis=-1) - 0.5
    shares = ranks / (~is_gap).sum(axis=-1, keepdims=True).clip(1)
    return np.asarray(special.ndtri(np.where(is_gap, 0.5, shares)))


def shapes_of(scores: Floats, waves: int) -> list[Floats]:
    """The trend, the bend and waves. The bend is a hyperbola, as a square has heavy tails."""
    ranks, bend = special.ndtr(scores), np.sqrt(_ROUNDING**2 + scores**2)
    return [scores, bend, *cosines(ranks, range(_FIRST_WAVE, _FIRST_WAVE + waves))]


def functions_of_cells(scores: Floats, present: Flags, condition: Condition) -> Floats:
    """As (function, cell, row): those of what the condition leaves of each cell's scores."""
    left = left_on(present, condition, scores[None])[0]
    squares = np.square(left).sum(axis=1, keepdims=True)
    is_spent = squares <= _NOTHING_LEFT * np.square(scores).sum(axis=1, keepdims=True)
    left *= np.sqrt(present.sum(axis=1, keepdims=True) / np.where(is_spent, np.inf, squares))
    shapes = shapes_of(left, TIERS_OF_CELL.tolist().count(Tier.WAVES))
    return left_on(present, condition, np.array(shapes))


def _left_of(condition: Condition, functions: Floats) -> Floats:
    return condition.left_of(functions.reshape(-1, condition.n)).reshape(functions.shape)


def left_on(present: Flags, condition: Condition, functions: Floats) -> Floats:
    """On each cell's own rows. Its gaps are filled with the fit, until they no longer move it."""
    left = _left_of(condition, functions)
    if len(gappy := np.flatnonzero(~present.all(axis=1))):
        flags = present[gappy]
        own = _centred_on(flags, functions[:, gappy])
        for _ in range(_IMPUTATIONS if condition.given else 0):
            own = _centred_on(flags, _left_of(condition, own))
        left[:, gappy] = own
    return left


def _centred_on(flags: Flags, functions: Floats) -> Floats:
    means = (functions * flags).sum(axis=-1) / flags.sum(axis=-1).clip(1)
    return np.asarray((functions - means[..., None]) * flags)
