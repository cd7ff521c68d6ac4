"""Splits a table into groups of columns that show no dependence on each other."""

import numpy as np
from scipy import special

from mutuality.arrays import Floats
from mutuality.estimators.auto.table import Feature, Table

_WAVES = (1, 2, 6)  # nested sets of functions of each column: a trend, a bend, any shape
_MOST_LEVELS = 24
_MOST_ROWS = 50_000
_FALSE_LINKS = 0.02  # expected over the whole table


def independent_blocks(table: Table) -> list[Table]:
    """Two columns are linked when functions of one correlate with functions of the other."""
    n, count = min(table.n, _MOST_ROWS), len(table.features)
    if count <= 2:
        return [table]
    bases = [_basis(feature, n) for feature in table.features]
    owner = np.repeat(np.arange(count), [len(basis) for basis in bases])
    rank = np.concatenate([np.arange(len(basis)) for basis in bases])
    functions = np.vstack(bases)
    squares = np.square(functions @ functions.T) * n
    is_linked = np.eye(count, dtype=np.bool_)
    level = _FALSE_LINKS / ((len(_WAVES) + 1) * count * (count - 1) / 2)
    for waves in (*_WAVES, len(rank)):
        members = (owner == np.arange(count)[:, None]) & (rank < waves)
        freedom = np.outer(members.sum(axis=1), members.sum(axis=1))
        is_linked |= special.chdtrc(np.maximum(freedom, 1), members @ squares @ members.T) < level
    for through in range(count):
        is_linked |= np.outer(is_linked[through], is_linked[through])
    firsts = is_linked.argmax(axis=1)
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
        functions += [1.0 * (feature.labels[:n] == level) for level in common if sizes[level] > 3]
    if feature.numbers:
        angles = np.empty(len(feature.numbers.order))
        angles[feature.numbers.order] = (np.arange(len(angles)) + 0.5) * (np.pi / len(angles))
        functions += [np.cos(wave * angles[:n]) for wave in range(1, _WAVES[-1] + 1)]
    return np.asarray(np.linalg.qr(np.transpose(functions))[0].T[1:])
