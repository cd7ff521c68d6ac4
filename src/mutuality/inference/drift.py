"""Rows of a map that follow each other in time: how to tell, and how to test them all the same.

One filter takes most of the memory out of both sides, and the target moves in long stretches.
`inference/studentising.py` allows for the memory that is left.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats, Rows
from mutuality.inference.partialling import Condition

LEAST_ROWS = 20  # fewer show no memory

_BEYOND_CHANCE = 3.5  # standard errors, which chance reaches once in 4,000
_FARTHEST = 8  # lag, up to which a faint drift adds up
_STRETCHES = 6


class Memory(NamedTuple):
    is_seen: bool
    autocorrelation: float  # between next rows


def memory_of(functions: Sequence[Floats], fitted: Sequence[Floats]) -> Memory:
    """Of all functions together. Each panel has its own, and the orthonormal ones taken out."""
    products = []  # by lag and then row
    for own, fit in zip(functions, fitted, strict=True):
        n = own.shape[1]
        variance = np.square(own).sum() / max(n - len(fit) - 1, 1)
        # A fit leaves rows a little unlike each other.
        both = np.vstack([own, math.sqrt(variance) * np.vstack([fit, np.full(n, n**-0.5)])])
        lags = range(1, _FARTHEST + 1)
        products.append([np.einsum("fr,fr->r", both[:, lag:], both[:, :-lag]) for lag in lags])
    by_lag = [np.concatenate(own) for own in zip(*products, strict=True)]
    is_seen = any(
        one.sum() > _BEYOND_CHANCE * np.linalg.norm(one) for one in (by_lag[0], np.hstack(by_lag))
    )
    total = sum(np.square(own).sum() for own in functions)
    return Memory(is_seen, float(np.clip(by_lag[0].sum() / max(total, 1e-300), 0, 1)))


def whitened(functions: Floats, memory: float) -> Floats:
    """Each row less that share of the one before, along the last axis."""
    changes = functions[..., 1:] - memory * functions[..., :-1]
    changes -= changes.mean(axis=-1, keepdims=True)
    return np.concatenate([np.zeros_like(changes[..., :1]), changes], axis=-1)


class WhitenedCondition(Condition):
    """For whitened functions. Its own are whitened alike, so all of it is regressed out."""

    def __init__(self, condition: Condition, memory: float) -> None:
        super().__init__([], condition.n)
        self.unfiltered = condition
        self.given, self._regressed, self._memory = condition.given, list(condition.given), memory

    def _basis(self, most: int) -> Floats:
        return whitened(super()._basis(most), self._memory)


class Stretches(NamedTuple):
    """Shifts the rows round, cuts them into a few stretches, and shuffles those."""

    n: int
    seed: int

    def draw(self, resamples: range) -> Rows:
        orders = np.empty((len(resamples), self.n), np.uint32)
        for order, resample in zip(orders, resamples, strict=True):
            rng = np.random.default_rng([self.seed, resample])
            cuts = np.sort(rng.integers(self.n, size=_STRETCHES - 1))
            parts = np.split(np.roll(np.arange(self.n), rng.integers(self.n)), cuts)
            order[:] = np.concatenate([parts[place] for place in rng.permutation(_STRETCHES)])
        return orders
