"""Ridge canonical variates: the functions of x and of y that correlate most (Vinod, 1976)."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from scipy import linalg

from mutuality.arrays import Flags, Floats
from mutuality.models.components import Components

_FOLDS = 5
_MOST_VARIATES = 32
_ABOVE_CHANCE = 4.0  # standard errors of a correlation on new rows
_ROWS_TO_JUDGE, _MOST_TERMS, _DEGREES = 2000, 300, 7  # of whether a variate is fresh
_STEADYING = 1e-6  # keeps a matrix of nearly equal functions invertible


class Variates(NamedTuple):
    """Each array is (side, variate, row), with the strongest variates first."""

    fitted: Floats  # too closely related, since these rows chose them
    held_out: Floats  # too loosely, since each row's are from a fit to the other rows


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


def fresh_variates(variates: Variates, side: int, most: int) -> Flags:
    """Which of one side's variates add to the earlier ones.

    If two variates correlate then so do their squares, which tell nothing new. Such a variate
    loses most of its covariance with its partner once polynomials of the earlier ones are removed.
    """
    fitted, (held_out, partners) = (
        variates.fitted[side, :, :_ROWS_TO_JUDGE],
        variates.held_out[:: 1 - 2 * side, :, :_ROWS_TO_JUDGE],
    )
    is_fresh, shared, start = np.zeros(len(fitted), np.bool_), (held_out * partners).sum(axis=1), 0
    adds = np.ones(len(fitted), np.bool_)
    while is_fresh.sum() < most and adds[start:].any():
        start += int(adds[start:].argmax()) + 1
        is_fresh[start - 1] = True
        terms = _polynomials(fitted[is_fresh] / fitted[is_fresh].std(axis=1, keepdims=True))
        products = terms @ terms.T + _STEADYING * np.eye(len(terms))
        known = np.linalg.solve(products, terms @ fitted.T).T @ terms
        adds = (known * partners).sum(axis=1) < shared / 2
    return is_fresh


def _polynomials(axes: Floats) -> Floats:
    """Of unit length, from the lowest degree up, and as many as the rows can bear."""
    count, n = axes.shape
    degrees = (itertools.combinations_with_replacement(range(count), d) for d in range(_DEGREES))
    powers = itertools.islice(itertools.chain(*degrees), min(n // 4, _MOST_TERMS))
    terms = np.array([axes[list(factors)].prod(axis=0) for factors in powers])
    terms = np.vstack([terms, axes * np.square(axes).sum(axis=0)])
    return np.asarray(terms / np.linalg.norm(terms, axis=1, keepdims=True))


def information_in(correlations: Floats) -> float:
    """If the variates were Gaussian."""
    return float(-np.log1p(-np.square(correlations.clip(0, 1 - 1e-12))).sum() / 2)


def correlations_of(variates: Floats) -> Floats:
    u, v = variates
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
        whiten_x = _whitening(products[x, x] + np.diag(of_x))
        whiten_y = _whitening(products[y, y] + np.diag(of_y))
        cross = whiten_x @ products[x, y] @ whiten_y.T
        count = min(_MOST_VARIATES, *cross.shape)
        leading = len(cross) - count, len(cross) - 1
        left = linalg.eigh(cross @ cross.T, subset_by_index=leading)[1][:, ::-1]
        right = cross.T @ left
        right /= np.linalg.norm(right, axis=0).clip(1e-300)
        sides = (whiten_x.T @ left, products[x, x]), (whiten_y.T @ right, products[y, y])
        # Under a ridge the variates overlap, and what they share would count once for each.
        return [weights @ _whitening(weights.T @ own @ weights).T for weights, own in sides]

    def variates(self, fits: list[list[Floats]]) -> Floats:
        """Each fold's rows, by that fold's fit."""
        found = np.empty((2, fits[0][0].shape[1], self.n))
        for rows, fit in zip(self.rows, fits, strict=True):
            for side, weights in enumerate(fit):
                found[side, :, rows] = weights.T @ self.sides[side].functions[: len(weights), rows]
        return found

    def confirmed(self, fits: list[list[Floats]]) -> Floats:
        """The correlations on new rows, up to the first that chance could give."""
        correlations = correlations_of(variates := self.variates(fits))
        # Judged by the products' own spread, which a few rows of rare values would raise.
        products = variates[0] * variates[1]
        is_real = products.mean(axis=1) > _ABOVE_CHANCE * products.std(axis=1) / math.sqrt(self.n)
        return np.asarray(correlations[np.logical_and.accumulate(is_real)])

    def turned(self, fit: list[Floats], whole: list[Floats]) -> list[Floats]:
        """Variates of equal strength mix freely, so a fold's are rotated to match the whole's."""
        kept = [weights[:, : whole[0].shape[1]] for weights in fit]
        first, _, second = np.linalg.svd(kept[0].T @ whole[0] + kept[1].T @ whole[1])
        return [weights @ first @ second for weights in kept]


def _whitening(covariance: Floats) -> Floats:
    """Triangular, so each function loses only what it shares with those before it."""
    factor = np.linalg.cholesky(covariance + _STEADYING * np.eye(len(covariance)))
    return np.asarray(linalg.lapack.dtrtri(factor, lower=1)[0])


def _penalties(variances: Floats, ridge: int) -> Floats:
    """A ridge that halves the weight of this component. Those twice as far on are left out."""
    level = variances[min(ridge, len(variances)) - 1] * min(len(variances) / ridge, 1) ** 4
    return np.asarray(level / variances[: 2 * ridge])
