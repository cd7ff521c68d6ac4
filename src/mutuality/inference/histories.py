"""How many past values tell something, from regressions that are quick enough for a matrix."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from scipy import special

from mutuality.arrays import Floats, Integers
from mutuality.data.dataset import Dataset
from mutuality.inference.functions import flags_of
from mutuality.kernels.scores import normal_quantiles
from mutuality.kernels.series import autocorrelation

Past: TypeAlias = list[tuple[int, int]]  # columns, each with the steps by which it is earlier

LEVEL = 0.002  # at which an older value is taken

_MOST_ROWS, _MOST_CURVED_ROWS = 200_000, 2_000
_ROWS_PER_FUNCTION = 5
_WAVES, _MOST_FLAGS, _MOST_OUTCOMES = 4, 6, 4
_NOTHING = 1e-9  # of a variance


class Regression:
    """Of the next value of a series on functions of some `values`, on the rows that have all."""

    def __init__(self, functions: "Functions", y: Past, values: Past) -> None:
        rows, earlier = functions.line_up(y + values)
        self.n, self._values = len(rows), values

        def at(column: int, lag: int, curved: bool) -> Floats:
            own = functions.of(column)
            if curved:
                return own.curves.take(earlier[lag][:_MOST_CURVED_ROWS], axis=1)
            return own.lines.take(earlier[lag], axis=1)

        outcomes = np.vstack([at(*one, False) for one in y])[:_MOST_OUTCOMES]
        lines = [at(*one, False) for one in values]
        self._straight = _Fit(outcomes, lines)
        curves = [at(*one, True) for one in values]
        curves = [
            np.vstack([line[:, :_MOST_CURVED_ROWS], own, own[:1] * curves[0][:1] * bool(place)])
            for place, (line, own) in enumerate(zip(lines, curves, strict=True))
        ]
        self._curved = _Fit(outcomes[:, :_MOST_CURVED_ROWS], curves)
        self._are_labels = bool(functions.dataset.is_category[[column for column, _ in y]].any())

    def adds(self, tried: Past, known: Past) -> bool:
        tried_at, known_at = self._places(tried), self._places(known)
        pvalues = (
            self._straight.pvalue(tried_at, known_at),
            self._curved.pvalue(tried_at, known_at),
            self._curved.pvalue_of_spread(tried_at, known_at),
        )
        return min(pvalues[0], 2 * min(pvalues[1:])) <= LEVEL / 2

    def is_straight(self, values: Past) -> bool:
        """Whether lines hold all that these tell. If not, a misfit may pass for more memory."""
        return not self._are_labels and self._curved.is_straight(
            self._places(values), self._straight
        )

    def _places(self, values: Past) -> list[int]:
        return [self._values.index(one) for one in values]


class _Fit:
    def __init__(self, outcomes: Floats, blocks: list[Floats]) -> None:
        self.sizes = [len(block) for block in blocks]
        self._starts, self._count = np.cumsum([len(outcomes), *self.sizes]), len(outcomes)
        self._rows = np.vstack([outcomes, *blocks])
        self._rows -= self._rows.sum(axis=1, keepdims=True) / max(self._rows.shape[1], 1)
        self._products = self._rows @ self._rows.T
        self._spreads: dict[tuple[int, ...], Floats] = {}

    def pvalue(self, tried: list[int], known: list[int]) -> float:
        outcomes = np.arange(self._count)
        return self._test(
            self._products[outcomes],
            self._products[outcomes, outcomes],
            self._of(tried),
            self._of(known),
        )

    def pvalue_of_spread(self, tried: list[int], known: list[int]) -> float:
        inputs = self._of(known)
        if (key := tuple(known)) not in self._spreads:
            weights = _solved(self._products[np.ix_(inputs, inputs)], self._products[inputs, :1])
            residuals = self._rows[0] - weights[:, 0] @ self._rows[inputs]
            is_exact = residuals @ residuals <= _NOTHING * self._products[0, 0]
            sizes = np.sqrt(np.abs(residuals)) * (not is_exact)
            self._spreads[key] = sizes - sizes.sum() / max(len(sizes), 1)
        sizes = self._spreads[key]
        return self._test(
            (self._rows @ sizes)[None], np.array([sizes @ sizes]), self._of(tried), inputs
        )

    def is_straight(self, places: list[int], straight: "_Fit") -> bool:
        lines = np.concatenate([self._of([p])[: straight.sizes[p]] for p in places])
        outcomes, curves = np.arange(self._count), np.setdiff1d(self._of(places), lines)
        squares = self._products[outcomes, outcomes]
        return self._test(self._products[outcomes], squares, curves, lines) > LEVEL

    def _of(self, places: list[int]) -> Integers:
        spans = [np.arange(self._starts[place], self._starts[place + 1]) for place in places]
        return np.concatenate([np.arange(0), *spans])

    def _test(self, products: Floats, squares: Floats, tried: Integers, known: Integers) -> float:
        """The F test of each outcome, from its products with all functions, and with itself."""
        both = np.append(known, tried)
        if (freedom := self._rows.shape[1] - len(both) - 1) < _ROWS_PER_FUNCTION * len(tried):
            return 1.0
        before, after = (
            squares
            - (products[:, u].T * _solved(self._products[np.ix_(u, u)], products[:, u].T)).sum(
                axis=0
            )
            for u in (known, both)
        )
        ratios = (before - after).clip(0) / np.maximum(after, _NOTHING * squares + 1e-300)
        ratios *= before > 1e3 * _NOTHING * squares
        return float(
            special.fdtrc(len(tried), freedom, ratios.max() * freedom / len(tried)) * len(squares)
        )


def _solved(products: Floats, right: Floats) -> Floats:
    """A trace of ridge lets functions repeat each other."""
    ridge = 1e-12 * products.diagonal() + 1e-12
    return np.asarray(np.linalg.solve(products + np.diag(ridge), right))


class _OfColumn(NamedTuple):
    lines: Floats  # (function, row): its numbers, or a flag for each common label
    curves: Floats


class Functions:
    """Of each column of a recording, built once."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self._known = dataset, dict[int, _OfColumn]()

    def of(self, column: int) -> _OfColumn:
        if column not in self._known:
            self._known[column] = self._built(column)
        return self._known[column]

    def line_up(self, values: Past) -> tuple[Integers, dict[int, Integers]]:
        assert self.dataset.clock
        rows, earlier = self.dataset.clock.line_up({lag for _, lag in values}, None)
        kept = np.ones(len(rows), np.bool_)
        for column, lag in values:
            if self.dataset.present[column] < self.dataset.n:
                kept &= self.dataset.codes[column, earlier[lag]] >= 0
        places = np.flatnonzero(kept)[:_MOST_ROWS] if not kept.all() else slice(_MOST_ROWS)
        return rows[places], {lag: own[places] for lag, own in earlier.items()}

    def _built(self, column: int) -> _OfColumn:
        dataset = self.dataset
        if dataset.level_counts[column] < 2:
            return _OfColumn(np.zeros((1, dataset.n)), np.zeros((1, dataset.n)))
        levels = dataset.levels(column)
        if dataset.is_category[column]:
            commonest = np.array(flags_of(levels.counts)[:_MOST_FLAGS]).take(levels.of_row, axis=1)
            return _OfColumn(commonest, commonest[:1])
        ranks = levels.midranks()
        raw = levels.values - levels.values[len(ranks) // 2]
        raw, scores = (
            u.take(levels.of_row) for u in (raw / np.abs(raw).max(), normal_quantiles(ranks))
        )
        # A skewed series is closer to a line in its normal scores, and any other as it is.
        line = scores if _unexplained(scores) < 0.9 * _unexplained(raw) else raw / raw.std()
        cosine = np.cos(np.pi * ranks).take(levels.of_row)
        return _OfColumn(line[None], np.ascontiguousarray(chebvander(cosine, _WAVES).T[1:]))


def _unexplained(values: Floats) -> float:
    """The share of the variance, by the last two values."""
    first, second = autocorrelation(values, 1), autocorrelation(values, 2)
    left = max(1 - first**2, _NOTHING)
    return left * (1 - ((second - first**2) / left) ** 2)
