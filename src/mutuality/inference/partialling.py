"""What is left of a column's functions once a condition is taken out of them."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from mutuality.arrays import Floats, Integers
from mutuality.inference.expansions import (
    MOST_FLAGS,
    NOTHING_LEFT,
    RIDGE,
    SPARE_FUNCTIONS,
    Expansion,
    basis_of,
    cholesky,
    most_functions,
    orthonormal,
)
from mutuality.kernels.tallies import combine
from mutuality.lazy import cached_property
from mutuality.models.cells import centred

ROWS_PER_STRATUM = 5
_ROWS_PER_FUNCTION = 6
_CURVES = 6  # functions of a number's ranks that a test looks at
_MOST_BENDS, _ROWS_PER_BEND = 6, 30  # functions of the fitted values, for a second regression
_WORTH_ADDING = 7.0  # the F statistic of a spare function
_MOST_MODIFIERS = 8
_PREFERENCE = 0.9  # raw values must leave this share of what normal scores leave, or less
_SOFTNESS = 0.35  # of tanh, for residuals whose mean size is 1


class Residuals(NamedTuple):
    """Of one side of a test, as (function, row). Each has a variance of 1, or is spent and 0."""

    lines: Floats  # of the number, or of a label's flags. There are none if nothing is left
    curves: Floats  # of waves of the number
    shapes: Floats  # of functions of the residual itself, the first of which is its size
    bins: Integers  # of each row
    freedom: float = 0.0  # that the regression left, as a share of the rows


class Condition:
    """Discrete columns form strata while those stay large. The others are regressed out."""

    def __init__(self, given: Sequence[Expansion], n: int, groups: Integers | None = None) -> None:
        self.n, self.given, self._regressed = n, given, list[Expansion]()
        self.strata = np.zeros(n, np.int64) if groups is None else combine([groups], n)
        self.depth = int(self.strata.max()) + 1
        # Labels with many levels come first, since a few flags cannot stand for them.
        for one in sorted(given, key=_precedence):
            if one.is_discrete:
                finer = combine([self.strata, one.codes], n)
                depth = int(finer.max()) + 1
                if one.level_count > MOST_FLAGS or depth * ROWS_PER_STRATUM <= n:
                    self.strata, self.depth = finer, depth
                    continue
            self._regressed.append(one)

    @property
    def is_stratified(self) -> bool:
        return not self._regressed

    @property
    def freedom(self) -> int:
        """The degrees of freedom that `left_of` leaves."""
        return self.n - self.depth - len(self._regression[0])

    @cached_property
    def modifiers(self) -> Floats:
        """Functions of the condition along which an effect may change its sign."""
        count = 2 if 2 * len(self.given) <= _MOST_MODIFIERS else 1
        each = [one.smoothest(count) for one in self.given]
        in_turn = [u for row in itertools.zip_longest(*each) for u in row if u is not None]
        return np.reshape(in_turn[: max(_MOST_MODIFIERS, len(each))], (-1, self.n))

    @property
    def trends(self) -> Floats:
        """The straightest function of each column, as (function, row)."""
        return np.concatenate([np.empty((0, self.n)), *(one.smoothest(1) for one in self.given)])

    def residuals(self, column: Expansion) -> Residuals:
        bins, none = column.bins.take(column.codes), np.empty((0, self.n))
        if column.is_label or column.level_count == 2:
            flags = column.smoothest(1)
            left, freedom = self._refitted(self.left_of(flags), slice(None))
            best = (left**2).sum(axis=1).argmin()
            lines = orthonormal(self._unbent(left, flags[best] - left[best]))
            return Residuals(lines[(lines**2).sum(axis=1) > self.n / 2], none, none, bins, freedom)
        functions = column.functions[: 1 + _CURVES]
        left = self.left_of(functions)
        # The condition may fit the raw values better than their normal scores, or the reverse.
        sizes = np.maximum(np.abs(functions[:2]).sum(axis=1), 1e-300)
        shares = np.abs(left[:2]).sum(axis=1) / sizes
        best = int(shares[0] > _PREFERENCE * shares[1])
        if shares[best] ** 2 < NOTHING_LEFT:
            return Residuals(none, none, none, bins)
        left, freedom = self._refitted(left, slice(best, best + 1))
        left = self._unbent(left, functions[best] - left[best])
        size = max(np.abs(left[best]).sum() / self.n, NOTHING_LEFT)
        soft = np.tanh(left[best] * (_SOFTNESS / size))  # or a few outliers would hide a link
        square = soft * soft
        shapes = self.left_of(np.array([soft, np.abs(soft), soft * square, square * square]))
        left[1] = shapes[0]
        curves = orthonormal(left[1:])
        return Residuals(curves[:1], curves[1:], orthonormal(shapes)[1:], bins, freedom)

    def _unbent(self, left: Floats, fit: Floats) -> Floats:
        """Less functions of the fitted values.

        Those catch a step or a saturation of a sum, which would take very many other terms.
        """
        if not self._bends:
            return left
        bends = orthonormal(self.left_of(_bent(fit, self._bends)))
        return np.asarray(left - left @ bends.T @ bends / self.n)

    def _refitted(self, left: Floats, judged: slice) -> tuple[Floats, float]:
        """Less the spare functions that the `judged` residuals follow, and the freedom left.

        They are chosen one at a time, for this side alone, which leaves the test its level.
        """
        spare, freedom = self._spare, self.freedom - self._bends
        while len(spare) and 3 * freedom > self.n:
            spare_sizes, sizes = (
                (one**2).sum(axis=1) + NOTHING_LEFT * self.n for one in (spare, left[judged])
            )
            shares = ((spare @ left[judged].T) ** 2 / sizes).max(axis=1) / spare_sizes
            best = shares.argmax()
            if shares[best] * freedom < _WORTH_ADDING * (1 - shares[best]):
                break
            added = spare[best] / np.linalg.norm(spare[best])
            left, spare = (one - np.outer(one @ added, added) for one in (left, spare))
            freedom -= 1
        return left, freedom / self.n

    @cached_property
    def _spare(self) -> Floats:
        """What a richer regression would add, if the rows are too few to take it whole."""
        if not self._regressed or self._room >= most_functions(self.n):
            return np.empty((0, self.n))
        return self.left_of(basis_of(self.given, self._regressed, SPARE_FUNCTIONS))

    @property
    def _room(self) -> int:
        return (self.n - self.depth) // _ROWS_PER_FUNCTION

    @property
    def _bends(self) -> int:
        return min(_MOST_BENDS, self.n // _ROWS_PER_BEND) if self._regressed else 0

    def left_of(self, functions: Floats) -> Floats:
        """What the condition does not explain of each, as (function, row)."""
        functions, (basis, factor) = self._centred(functions), self._regression
        if not len(basis):
            return functions
        return np.asarray(functions - lapack.dpotrs(factor, basis @ functions.T)[0].T @ basis)

    def _centred(self, functions: Floats) -> Floats:
        if self.depth > 1:
            return centred(functions, self.strata)
        return np.asarray(functions - functions.sum(axis=1, keepdims=True) / self.n)

    @cached_property
    def _regression(self) -> tuple[Floats, Floats]:
        """The functions, and the Cholesky factor of their products."""
        if not self._regressed:
            return np.empty((0, self.n)), np.empty((0, 0))
        most = min(most_functions(self.n), self._room)
        basis = self._centred(self._basis(most))
        return basis, cholesky(basis @ basis.T, RIDGE * self.n)

    def _basis(self, most: int) -> Floats:
        return basis_of(self.given, self._regressed, most)


def _precedence(column: Expansion) -> tuple[bool, int, float]:
    """The last part settles ties by the data, so that the order of the columns does not."""
    return not column.is_label, -column.level_count, float(np.abs(column.functions[0]).sum())


def _bent(fit: Floats, count: int) -> Floats:
    """Chebyshev's polynomials, of the fit squeezed into their range."""
    fit = fit - fit.sum() / len(fit)
    bends = np.ones((count + 1, len(fit)))
    bends[1] = np.tanh(fit / (2 * np.sqrt(fit @ fit / len(fit)) + 1e-300))
    for degree in range(1, count):
        bends[degree + 1] = 2 * bends[1] * bends[degree] - bends[degree - 1]
    return bends[1:]
