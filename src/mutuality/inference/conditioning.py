"""Finds the functions of a numeric condition that explain x or y.

Whatever is left unexplained in both is read as dependence, so this errs on the side of too many.
"""

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.kernels.bases import cosines
from mutuality.models.cells import centred
from mutuality.models.components import bumps, principal_components

_COST_PER_TERM, _SURPLUS = 2.5, 1.5  # Akaike's is 2; take this many times the best number
_MOST_VALUES = 3e7  # in one family of functions, to bound the memory
_MOST_WAVES, _MOST_INDICES = 12, 4  # bound the time, which is rows · functions²
_CAUTION = 0.95  # for what even all the terms leave unexplained
_MOST_SHARE = 0.5  # of the degrees of freedom


def explaining_basis(
    targets: Floats, condition: Floats, cells: Integers, is_curved: bool
) -> tuple[Floats, float]:
    """Orthonormal functions within cells, and the share of the degrees of freedom that they leave.

    All arrays are (function, row). If both sides are known to be curved in the condition, what
    remains of the curves is too faint to select terms by, so all are taken.
    """
    n = len(cells)
    freedom, most = max(n - int(cells.max()) - 1, 1), int(_MOST_VALUES / n)
    inputs = condition - condition.mean(axis=1, keepdims=True)
    # A chance or a spread often follows one weighted sum of the inputs.
    indices = np.linalg.lstsq(inputs.T, targets[:_MOST_INDICES].T)[0].T @ inputs
    families = [
        (condition, True),
        *((_waves(index[None], most), False) for index in indices if len(inputs) > 1),
        (_smooth(condition, most), is_curved),
        (_waves(inputs, most), is_curved),
    ]
    targets, basis = centred(targets, cells), np.empty((0, n))
    for family, takes_all in families:
        terms = _orthonormal(centred(family, cells), basis)
        terms = terms[: int(_MOST_SHARE * freedom) - len(basis)]
        if not takes_all:
            terms = terms[: int(_SURPLUS * _best_count(targets, terms, freedom - len(basis)))]
        targets = targets - targets @ terms.T @ terms
        basis = np.vstack([basis, terms])
    return basis, _CAUTION * (1 - len(basis) / freedom)


def _waves(columns: Floats, most: int) -> Floats:
    """The square of each centred column, then cosines of its ranks, the slowest first."""
    ranks = np.array([np.sort(u).searchsorted(u) for u in columns]) / columns.shape[1]
    squares = np.square(columns / columns.std(axis=1, keepdims=True).clip(1e-12))
    waves = range(1, min(_MOST_WAVES, most // len(columns)) + 1)
    return np.vstack([squares, *cosines(ranks, waves)])


def _orthonormal(functions: Floats, basis: Floats) -> Floats:
    """What each function adds to the basis and the ones before it, if anything."""
    directions, triangle = np.linalg.qr((functions - functions @ basis.T @ basis).T)
    return np.asarray(directions.T[np.abs(triangle.diagonal()) > 1e-6])


def _best_count(targets: Floats, terms: Floats, freedom: int) -> int:
    """Of leading terms, for the target that needs most."""
    explained = np.pad(np.square(targets @ terms.T).cumsum(axis=1), ((0, 0), (1, 0)))
    left = np.square(targets).sum(axis=1, keepdims=True) - explained
    counts = np.arange(len(terms) + 1)
    costs = np.log(left.clip(1e-300)) + _COST_PER_TERM * counts / (freedom - counts)
    return int(costs.argmin(axis=1).max())


def _smooth(points: Floats, most: int) -> Floats:
    """Functions of all inputs together, the smoothest first."""
    return principal_components(bumps(points, most), most).functions
