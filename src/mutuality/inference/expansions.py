"""A column as a few functions, and the functions of several that a regression on them needs."""

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.dataset import Dataset
from mutuality.inference.functions import flags_of
from mutuality.kernels.bases import cosines
from mutuality.kernels.scores import normal_quantiles

FEW_LEVELS = 8  # up to which numbers are discrete, as labels are
MOST_FLAGS = 12
RIDGE, NOTHING_LEFT = 1e-10, 1e-9  # of a variance
_ROWS_PER_BIN = 8
_MOST_FUNCTIONS = 200  # of a condition
_SHARE_OF_ONE = 4  # a single column gets at most one in so many of them
SPARE_FUNCTIONS = 120  # from which a regression on few rows picks what it lacks
_MOST_DEGREE = 9


class Expansion(NamedTuple):
    """One column. Each function has a mean of 0 and a variance of 1 over its rows."""

    codes: Integers  # of each row, and -1 at a gap
    functions: Floats  # (function, row): flags, or else the value, its normal score and waves
    bins: Integers  # by level: a label's own, or one for every few ranks
    is_label: bool

    @classmethod
    def of(cls, dataset: Dataset, column: int) -> "Expansion":
        levels, is_label = dataset.levels(column), bool(dataset.is_category[column])
        counts, n = levels.counts, int(dataset.present[column])
        if len(counts) < 2:  # as a label, which tells nothing
            return cls(levels.of_row, np.zeros((1, dataset.n)), np.zeros(1, np.int64), True)
        if is_label:
            functions, bins = np.array(flags_of(counts, MOST_FLAGS)), np.arange(len(counts))
        else:
            ranks = levels.midranks()
            raw, scores = levels.values / np.abs(levels.values).max(), normal_quantiles(ranks)
            # Along the ranks alone, the tails would get too few waves.
            places = (ranks + (scores - scores[0]) / (scores[-1] - scores[0])) / 2
            most = max(most_functions(n), SPARE_FUNCTIONS) // _SHARE_OF_ONE
            waves = range(2, min(most, len(ranks)))
            functions = np.array([raw, scores, *cosines(places, waves)])
            bins = (counts.cumsum() - counts) // _ROWS_PER_BIN
        functions -= (functions @ counts / n)[:, None]
        functions /= np.sqrt(np.maximum(functions**2 @ counts / n, 1e-300))[:, None]
        return cls(levels.of_row, functions.take(levels.of_row, axis=1), bins, is_label)

    @property
    def level_count(self) -> int:
        return len(self.bins)

    @property
    def is_discrete(self) -> bool:
        return self.is_label or self.level_count <= FEW_LEVELS

    def on(self, rows: Integers | slice) -> "Expansion":
        own = self.functions
        own = own[:, rows] if isinstance(rows, slice) else own.take(rows, axis=1)
        return self._replace(codes=self.codes[rows], functions=own)

    def smoothest(self, count: int) -> Floats:
        """All flags of a label, or so many functions of a number's ranks."""
        return self.functions if self.is_label else self.functions[1 : 1 + count]

    def orthonormal(self, count: int) -> Floats:
        """So many of the smoothest functions, each of length 1, or 0 if there are too few.

        They are 0 at gaps, and in single precision, which is enough for ranking.
        """
        own = self.smoothest(count)[:count] * (self.codes >= 0)
        functions = np.zeros((count, len(self.codes)), np.float32)
        functions[: len(own)] = orthonormal(own) / math.sqrt(len(self.codes))
        return functions  # type: ignore[return-value]


def orthonormal(functions: Floats) -> Floats:
    """What each adds to those before it, with a variance of 1. One that adds nothing is near 0."""
    factor = cholesky(functions @ functions.T / functions.shape[1], NOTHING_LEFT)
    return np.asarray(lapack.dtrtri(factor)[0].T @ functions)


def cholesky(products: Floats, ridge: float) -> Floats:
    """The upper factor. The ridge, which is added in place, lets functions repeat each other."""
    products.flat[:: len(products) + 1] += ridge + RIDGE * products.diagonal()
    return np.asarray(lapack.dpotrf(products)[0])


def are_discrete(dataset: Dataset, columns: Integers) -> Flags:
    return np.asarray(dataset.is_category[columns] | (dataset.level_counts[columns] <= FEW_LEVELS))


def most_functions(n: int) -> int:
    """A misfit shows more with more rows, so the regression grows with them."""
    return min(round(11 * math.cbrt(n)), _MOST_FUNCTIONS)


def basis_of(given: Sequence[Expansion], alone: Sequence[Expansion], most: int) -> Floats:
    """Functions of each column in `alone`, and polynomials that join two or more of `given`."""
    # Two fifths go to the columns one by one, and the rest to their products.
    each = most if len(given) == 1 else min(most // _SHARE_OF_ONE, 2 * most // (5 * len(alone)))
    blocks = [one.functions[: None if one.is_label else max(each, 2)] for one in alone]
    shapes = [
        (one.is_label, len(one.functions) if one.is_label else one.level_count - 1) for one in given
    ]
    shapes = [(is_label, min(size, MOST_FLAGS)) for is_label, size in shapes]
    terms = _joint_terms(tuple(shapes), most - sum(map(len, blocks)))
    if len(terms):
        joint = np.ones((len(terms), len(given[0].codes)))
        for one, places in zip(given, terms.T, strict=True):
            joint *= _factors(one, places.max())[places]
        blocks.append(joint)
    return np.concatenate(blocks)


def _factors(column: Expansion, count: int) -> Floats:
    """A constant, and then flags or Hermite's polynomials of the normal score."""
    factors = np.ones((count + 1, len(column.codes)))
    first = column.smoothest(1)[:count]
    factors[1 : 1 + len(first)] = first
    for degree in range(1, 0 if column.is_label else count):
        raised = first[0] * factors[degree] - math.sqrt(degree) * factors[degree - 1]
        factors[degree + 1] = raised / math.sqrt(degree + 1)
    return factors


@lru_cache(1024)
def _joint_terms(shapes: tuple[tuple[bool, int], ...], room: int) -> Integers:
    """Products of the columns' factors, as (term, column), with each factor's place in `_factors`.

    A column's shape says whether its factors are flags, and how many it has.
    A degree is taken whole or not at all, so the order of the columns does not matter.
    """
    terms: list[tuple[int, ...]] = []
    for degree in range(2, _MOST_DEGREE + 1):
        added: list[tuple[int, ...]] = []
        for columns in itertools.combinations_with_replacement(range(len(shapes)), degree):
            powers = [columns.count(place) for place in range(len(shapes))]
            if max(powers) < degree:
                added += itertools.product(*map(_places_of, powers, shapes))
            if len(terms) + len(added) > room:
                return np.array(terms, np.int64)
        terms += added
    return np.array(terms, np.int64)


def _places_of(power: int, shape: tuple[bool, int]) -> range:
    are_flags, count = shape
    if are_flags and power:
        return range(1, count + 1 if power == 1 else 0)
    return range(power, min(power, count) + 1)
