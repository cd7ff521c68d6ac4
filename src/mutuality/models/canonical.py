"""Ridge canonical variates: the functions of x and of y that correlate most (Vinod, 1976)."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from scipy import linalg

from mutuality.arrays import Floats
from mutuality.models.components import Components

_FOLDS = 5
_MOST_VARIATES = 32
_ABOVE_CHANCE = 4.0  # standard errors of a correlation on new rows
STEADYING = 1e-6  # keeps a matrix of nearly equal functions invertible


class Variates(NamedTuple):
    """Each array is (side, variate, row), with the strongest variates first."""

    fitted: Floats  # too closely related, since these rows chose them
    held_out: Floats  # too loosely, since each row's are from a fit to the other rows

    @property
    def correlations(self) -> Floats:
        return _correlations(*self.held_out)


def canonical_variates(x: Components, y: Components) -> Variates:
    """Those that hold on new rows, under the ridge that does best there. Rows must be shuffled."""
    folds = _Folds(x, y)
    most = min(2 * max(len(x.variances), len(y.variances)), x.functions.shape[1] // 2)
    ridges = [2**doublings for doublings in range(1, max(most, 2).bit_length())]
    fits = [folds.fits(ridge) for ridge in ridges]
    confirmed = [folds.confirmed(fit) for fit in fits]
    best = max(range(len(fits)), key=lambda index: information_in(confirmed[index]))
    count = len(confirmed[best])
    whole = [weights[:, :count] for weights in folds.fit(folds.whole, ridges[best])]
    aligned = [folds.turned(fit, whole) for fit in fits[best]]
    return Variates(folds.variates([whole] * _FOLDS), folds.variates(aligned))


def information_in(correlations: Floats) -> float:
    """If the variates were Gaussian."""
    return float(-np.log1p(-np.square(correlations.clip(0, 1 - 1e-12))).sum() / 2)


def _correlations(u: Floats, v: Floats) -> Floats:
    scales = np.sqrt((u * u).sum(axis=1) * (v * v).sum(axis=1))
    return np.asarray((u * v).sum(axis=1) / scales.clip(1e-300))


class _Folds:
    """A fit is the weights of x's and of y's leading components, each as (component, variate)."""

    def __init__(self, x: Components, y: Components) -> None:
        self.sides, self.n = (x, y), x.functions.shape[1]
        edges = np.linspace(0, self.n, _FOLDS + 1).astype(int).tolist()
        self.rows = [slice(*ends) for ends in itertools.pairwise(edges)]
        both = np.vstack([x.functions, y.functions])
        self.products = [both[:, rows] @ both[:, rows].T / self.n for rows in self.rows]
        self.whole: Floats = np.sum(self.products, axis=0)

    def fits(self, ridge: int) -> list[list[Floats]]:
        return [self.fit(self.whole - own, ridge) for own in self.products]

    def fit(self, products: Floats, ridge: int) -> list[Floats]:
        of_x, of_y = (_penalties(side.variances, ridge) for side in self.sides)
        start = len(self.sides[0].variances)
        x, y = slice(len(of_x)), slice(start, start + len(of_y))
        whiten_x, whiten_y = (
            linalg.lapack.dtrtri(np.linalg.cholesky(products[own, own] + np.diag(added)), 1)[0]
            for own, added in ((x, of_x), (y, of_y))
        )
        cross = whiten_x @ products[x, y] @ whiten_y.T
        count = min(_MOST_VARIATES, *cross.shape)
        leading = len(cross) - count, len(cross) - 1
        left = linalg.eigh(cross @ cross.T, subset_by_index=leading)[1][:, ::-1]
        right = cross.T @ left
        return [whiten_x.T @ left, whiten_y.T @ right / np.linalg.norm(right, axis=0).clip(1e-300)]

    def variates(self, fits: list[list[Floats]]) -> Floats:
        """Each fold's rows, by that fold's fit."""
        found = np.empty((2, fits[0][0].shape[1], self.n))
        for rows, fit in zip(self.rows, fits, strict=True):
            for side, weights in enumerate(fit):
                found[side, :, rows] = weights.T @ self.sides[side].functions[: len(weights), rows]
        return found

    def confirmed(self, fits: list[list[Floats]]) -> Floats:
        """The correlations on new rows, up to the first that chance could give."""
        correlations = _correlations(*self.variates(fits))
        is_real = correlations > _ABOVE_CHANCE / math.sqrt(self.n)
        return np.asarray(correlations[np.logical_and.accumulate(is_real)])

    def turned(self, fit: list[Floats], whole: list[Floats]) -> list[Floats]:
        """Variates of equal strength mix freely, so a fold's are rotated to match the whole's."""
        kept = [weights[:, : whole[0].shape[1]] for weights in fit]
        first, _, second = np.linalg.svd(kept[0].T @ whole[0] + kept[1].T @ whole[1])
        return [weights @ first @ second for weights in kept]


def _penalties(variances: Floats, ridge: int) -> Floats:
    """A ridge that halves the weight of this component. Those twice as far on are left out."""
    level = variances[min(ridge, len(variances)) - 1] * min(len(variances) / ridge, 1) ** 4
    return np.asarray(level / variances[: 2 * ridge] + STEADYING)
