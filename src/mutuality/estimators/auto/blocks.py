"""Splits a table into groups of columns that show no dependence on each other."""

import numpy as np
from scipy import special

from mutuality.arrays import Floats
from mutuality.estimators.auto.table import Feature, Table

_WAVES = (1, 2, 6)  # nested sets of functions of each column: a trend, a bend, any shape
_MOST_LEVELS = 24  # of a label; the rarer ones hold too few rows to show a link
_LEAST_ROWS = 4  # of a level, for χ² to hold
_MOST_ROWS, _MOST_FUNCTIONS = 50_000, 3000  # bound the time, which is rows · functions²
_FALSE_LINKS = 0.02  # expected over the whole table


def independent_blocks(table: Table) -> list[Table]:
    """Two columns are linked when functions of one correlate with functions of the other."""
    n, count = min(table.n, _MOST_ROWS), len(table.features)
    if count <= 2:
        return [table]
    bases = [_basis(feature, n)[: max(_MOST_FUNCTIONS // count, 2)] for feature in table.features]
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
        table.holding(table.features[i] for i in np.flatnonzero(firsts == first))
        for first in np.unique(firsts)
    ]


def _basis(feature: Feature, n: int) -> Floats:
    """Orthonormal functions of a column with zero mean, as (function, row)."""
    functions = [np.ones(n)]
    if feature.labels is not None:
        sizes = np.bincount(feature.labels[:n])
        common = np.argsort(-sizes, kind="stable")[: min(_MOST_LEVELS, np.count_nonzero(sizes) - 1)]
        functions += [
            1.0 * (feature.labels[:n] == level) for level in common if sizes[level] >= _LEAST_ROWS
        ]
    if feature.numbers:
        angles = np.empty(len(feature.numbers.order))
        angles[feature.numbers.order] = (np.arange(len(angles)) + 0.5) * (np.pi / len(angles))
        functions += [np.cos(wave * angles[:n]) for wave in range(1, _WAVES[-1] + 1)]
    if len(functions) == 1:  # labels that hardly recur
        return np.zeros((1, n))
    return np.asarray(np.linalg.qr(np.transpose(functions))[0].T[1:])
