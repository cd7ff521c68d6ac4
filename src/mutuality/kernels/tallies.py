"""Counting rows by their labels. A label column is an array of codes from 0."""

import math
from collections.abc import Sequence

import numpy as np

from mutuality.arrays import Integers
from mutuality.kernels.digamma import digamma
from mutuality.kernels.jit import inlined, kernel

SPARSE = 0.2  # the share of the scale lost to chance at which a table gives only a bound
LONE_ROWS = 0.03  # the share alone in their cell, up to which a table can simply be counted

_MOST_STRETCH = 2.0  # stretching further would mostly magnify noise
_AMPLE_EXPECTED_COUNT = 20  # chance then adds under exp(-20) / 20


def combine(labels: Sequence[Integers], n: int) -> Integers:
    """One code for each combination of labels that occurs."""
    codes = np.zeros(n, np.int64)
    for label in labels:
        if codes.max(initial=0) == n - 1:  # every row has its own already
            break
        codes *= label.max() + 1
        codes += label
        if codes.max() > 4 * n:
            codes = np.unique(codes, return_inverse=True)[1]
        else:  # the same, without a sort
            occurs = np.zeros(codes.max() + 1, np.bool_)
            occurs[codes] = True
            codes = occurs.cumsum().take(codes)
            codes -= 1
    return codes


def tally(codes: Integers) -> Integers:
    """For each row, how many rows have its code."""
    return np.bincount(codes).take(codes)


def chance_excess(x: Integers, y: Integers, strata: Integers) -> float:
    """The mean of ψ(n_xy) + ψ(n) - ψ(n_x) - ψ(n_y) if y were shuffled within each stratum.

    The codes in x and y must not recur across strata.
    """
    n, sizes = len(strata), np.bincount(strata)

    def classes(codes: Integers) -> tuple[Integers, Integers, Integers]:
        """The distinct class sizes of each stratum, and how many rows are in such classes."""
        keys, rows = np.unique(strata * (n + 1) + tally(codes), return_counts=True)
        return keys.searchsorted(np.arange(len(sizes) + 1) * (n + 1)), keys % (n + 1), rows

    return _total_excess(sizes, *classes(x), *classes(y)) / n


@kernel
def _total_excess(
    stratum_sizes: Integers,
    x_bounds: Integers,
    x_sizes: Integers,
    x_rows: Integers,
    y_bounds: Integers,
    y_sizes: Integers,
    y_rows: Integers,
) -> float:
    total = 0.0
    for stratum in range(len(stratum_sizes)):
        n = stratum_sizes[stratum]
        for x_class in range(x_bounds[stratum], x_bounds[stratum + 1]):
            for y_class in range(y_bounds[stratum], y_bounds[stratum + 1]):
                excess = excess_of_classes(x_sizes[x_class], y_sizes[y_class], n)
                total += excess * x_rows[x_class] * y_rows[y_class] / n
    return total


@kernel
def excess_of_classes(a: int, b: int, n: int) -> float:
    """What chance gives a row that is in a class of a rows, and in one of b."""
    if a * b >= _AMPLE_EXPECTED_COUNT * n:
        return 0.0
    return _expected_digamma(a, b, n) + digamma(n) - digamma(a) - digamma(b)


@kernel
def unseen_entropy(lone: int, twos: int, n: int) -> float:
    """What cells that stayed empty hold, from the numbers of cells with one row and with two.

    It follows Chao, Wang and Jost (2013), with the mean of two bounds for an exponential integral.
    """
    rate = 2 * (twos + 1) / max(lone, 1)
    return lone / n * (math.log1p(1 / rate) + math.log1p(2 / rate) / 2) / 2


@kernel
def correct_for_chance(
    raw: float, chance: float, unseen: float, ceiling: float, freedom: float, n: int
) -> tuple[float, float, bool]:
    """The stretch of `raw` less `chance`, the noise, and whether the table is too sparse.

    Chance adds less as the value nears its `ceiling`, but no less than the `unseen` cells hold.
    """
    stretch = ceiling / max(ceiling - chance, ceiling / _MOST_STRETCH, 1e-300)
    noise = min(stretch * math.sqrt(max(freedom, 1.0) / 2) / n, 1 / math.sqrt(n))
    if raw > chance:  # near independence, the exact correction for chance is the better one
        stretch -= max(stretch * (raw - chance) - (raw - unseen), 0.0) / max(raw - chance, chance)
        stretch = max(stretch, 0.0)
    return stretch, noise, chance > SPARSE * ceiling


@inlined
def _expected_digamma(a: int, b: int, n: int) -> float:
    """Of a row's cell count. The others in its cell are hypergeometric."""
    least = max(1, a + b - n)
    chance, total, weighted = 1.0, 0.0, 0.0
    for count in range(least, min(a, b) + 1):
        total += chance
        weighted += chance * digamma(count)
        chance *= (a - count) * (b - count) / (count * (n - a - b + count + 1))
        if chance < 1e-17 * total:
            break
    return weighted / total
