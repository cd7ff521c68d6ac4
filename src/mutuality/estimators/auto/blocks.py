"""Splits a sample into groups of columns that show no dependence on each other."""

import math

import numpy as np
from scipy import special

from mutuality.arrays import Flags, Floats
from mutuality.data.sample import Sample
from mutuality.kernels.bases import cosines
from mutuality.kernels.column import Column

_WAVES = (1, 2, 6)  # nested sets of functions of each column: a trend, a bend, any shape
_MOST_LEVELS = 24  # of a label; the rarer ones hold too few rows to show a link
_LEAST_ROWS = 4  # of a level, for χ² to hold
_MOST_ROWS, _MOST_FUNCTIONS = 50_000, 3000  # bound the time, which is rows · functions²
_MOST_TO_ORDER = 64  # columns, each of which is looked at along the order of every other
_FALSE_LINKS = 0.02  # expected over the whole table


def independent_blocks(sample: Sample) -> list[Sample]:
    """Groups of columns that are linked, directly or through others. Each has some of x and y."""
    n, count = min(sample.n, _MOST_ROWS), len(sample.joint)
    if count <= 2:
        return [sample]
    waves = min(max(_MOST_FUNCTIONS // count, 2), _MOST_LEVELS)
    bases = [_basis(column, n, waves) for column in sample.joint]
    level = _FALSE_LINKS / ((len(_WAVES) + 1) * count * (count - 1) / 2)
    is_linked = _correlate(bases, level)
    if count <= _MOST_TO_ORDER:
        trends = np.array([basis[0] for basis in bases]).T.copy()
        for axis, column in enumerate(sample.joint):
            along = trends[column.order[column.order < n]]
            alike = np.einsum("ij,ij->j", along[1:], along[:-1]) * math.sqrt(n)
            is_linked[axis] |= alike > -special.ndtri(level)
    is_linked |= is_linked.T | np.eye(count, dtype=np.bool_)
    firsts = np.arange(count)
    while (firsts != (lowest := np.where(is_linked, firsts, count).min(axis=1))).any():
        firsts = lowest[lowest]
    x, y, _ = sample.axes
    return [
        sample.holding(
            *(sample.space([a for a in axes if firsts[a] == first]) for axes in sample.axes)
        )
        for first in np.intersect1d(firsts[x], firsts[y])
    ]


def _correlate(bases: list[Floats], level: float) -> Flags:
    """For each two columns, whether the functions of one correlate with those of the other."""
    sizes = np.array([len(basis) for basis in bases])
    functions, starts = np.vstack(bases, dtype=np.float32), sizes.cumsum() - sizes
    squares = np.square(functions @ functions.T) * functions.shape[1]
    rank = np.arange(len(functions)) - starts.repeat(sizes)
    is_linked = np.zeros((len(bases), len(bases)), np.bool_)
    limits = special.chdtri(np.arange(1, sizes.max() ** 2 + 1), level)
    for waves in {min(waves, sizes.max()) for waves in (*_WAVES, _MOST_LEVELS)}:
        by_function = np.add.reduceat(squares * (rank < waves), starts, axis=1)
        statistics = np.add.reduceat(by_function * (rank < waves)[:, None], starts)
        used = np.minimum(sizes, waves)
        is_linked |= statistics > limits[np.outer(used, used) - 1]
    return is_linked


def _basis(column: Column, n: int, most: int) -> Floats:
    """Orthonormal functions of a column with zero mean, as (function, row)."""
    functions, levels = [np.ones(n)], column.as_levels()
    codes = levels.of_row[:n]
    if column.is_category:
        sizes = np.bincount(codes)
        common = np.argsort(-sizes, kind="stable")[: min(most, np.count_nonzero(sizes) - 1)]
        functions += [1.0 * (codes == level) for level in common if sizes[level] >= _LEAST_ROWS]
    else:
        waves = range(1, min(_WAVES[-1] + 1, most + 1, len(levels.counts)))
        functions += cosines(levels.midranks().take(codes), waves)
    if len(functions) == 1:  # labels that hardly recur
        return np.zeros((1, n))
    return np.asarray(np.linalg.qr(np.transpose(functions))[0].T[1:])
