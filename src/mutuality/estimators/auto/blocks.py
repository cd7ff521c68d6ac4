"""Splits a sample into groups of columns that show no dependence on each other."""

import numpy as np
from scipy import special

from mutuality.arrays import Floats
from mutuality.data.sample import Sample
from mutuality.kernels.bases import cosines
from mutuality.kernels.column import Column

_WAVES = (1, 2, 6)  # nested sets of functions of each column: a trend, a bend, any shape
_MOST_LEVELS = 24  # of a label; the rarer ones hold too few rows to show a link
_LEAST_ROWS = 4  # of a level, for χ² to hold
_MOST_ROWS, _MOST_FUNCTIONS = 50_000, 3000  # bound the time, which is rows · functions²
_FALSE_LINKS = 0.02  # expected over the whole table


def independent_blocks(sample: Sample) -> list[Sample]:
    """Two columns are linked when functions of one correlate with functions of the other."""
    n, count = min(sample.n, _MOST_ROWS), len(sample.joint)
    if count <= 2:
        return [sample]
    bases = [_basis(column, n)[: max(_MOST_FUNCTIONS // count, 2)] for column in sample.joint]
    sizes = np.array([len(basis) for basis in bases])
    functions, starts = np.vstack(bases), sizes.cumsum() - sizes
    squares = np.square(functions @ functions.T) * n
    rank = np.arange(len(functions)) - starts.repeat(sizes)
    is_linked = np.eye(count, dtype=np.bool_)
    level = _FALSE_LINKS / ((len(_WAVES) + 1) * count * (count - 1) / 2)
    limits = special.chdtri(np.arange(1, sizes.max() ** 2 + 1), level)
    for waves in (*_WAVES, sizes.max()):
        by_function = np.add.reduceat(squares * (rank < waves), starts, axis=1)
        statistics = np.add.reduceat(by_function * (rank < waves)[:, None], starts)
        used = np.minimum(sizes, waves)
        is_linked |= statistics > limits[np.outer(used, used) - 1]
    firsts = np.arange(count)
    while (firsts != (lowest := np.where(is_linked, firsts, count).min(axis=1))).any():
        firsts = lowest[lowest]
    return [
        sample.holding(
            *(sample.space([a for a in axes if firsts[a] == first]) for axes in sample.axes)
        )
        for first in np.unique(firsts)
    ]


def _basis(column: Column, n: int) -> Floats:
    """Orthonormal functions of a column with zero mean, as (function, row)."""
    functions, levels = [np.ones(n)], column.as_levels()
    codes = levels.of_row[:n]
    if column.is_category:
        sizes = np.bincount(codes)
        common = np.argsort(-sizes, kind="stable")[: min(_MOST_LEVELS, np.count_nonzero(sizes) - 1)]
        functions += [1.0 * (codes == level) for level in common if sizes[level] >= _LEAST_ROWS]
    else:
        waves = range(1, min(_WAVES[-1] + 1, len(levels.counts)))
        functions += cosines(levels.midranks().take(codes), waves)
    if len(functions) == 1:  # labels that hardly recur
        return np.zeros((1, n))
    return np.asarray(np.linalg.qr(np.transpose(functions))[0].T[1:])
