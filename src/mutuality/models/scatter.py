"""Classical and robust scatter matrices. Points are arrays of (axis, row)."""

from typing import Literal, TypeAlias

import numpy as np
from scipy.special import chdtr, chdtri

from mutuality.arrays import Floats
from mutuality.kernels.covariances import SINGULAR_PIVOT
from mutuality.kernels.ellipsoids import half_size
from mutuality.models.scatter_search import search_mcd, search_mve
from mutuality.parallel import Workers

Scatter: TypeAlias = Literal["classical", "mcd", "mve"]

_REWEIGHTING_TAIL = 0.025  # the usual cut, after Rousseeuw
_MOST_SEARCHED = 50_000  # rows; the reweighting uses all, and settles the precision


class SingularScatterError(ValueError):
    """The rows that decide the scatter lie on a line or plane."""


def fit_scatter(
    points: Floats, method: Scatter, rng: np.random.Generator, workers: Workers
) -> tuple[Floats, Floats]:
    """The centre and covariance of all rows, or of those that a reweighted robust fit keeps.

    The robust searches take subsamples from the front, so the rows must come in random order.
    """
    if method != "classical":
        search = search_mcd if method == "mcd" else search_mve
        points = _reweight(points, *search(points[:, :_MOST_SEARCHED], rng, workers))
    return _moments(points)


def cholesky(covariance: Floats) -> Floats:
    try:
        factor = np.linalg.cholesky(covariance)
    except np.linalg.LinAlgError:
        raise SingularScatterError from None
    if not (factor.diagonal() ** 2 > SINGULAR_PIVOT * covariance.diagonal()).all():
        raise SingularScatterError
    return np.asarray(factor, np.float64)


def whiten(points: Floats, factor: Floats) -> Floats:
    """Coordinates in which the covariance with this Cholesky factor is the identity."""
    return np.ascontiguousarray(np.einsum("ij,jn->in", np.linalg.inv(factor), points))


def _reweight(points: Floats, centre: Floats, covariance: Floats) -> Floats:
    """The rows that are no outliers, judged from the half nearest to a raw robust fit."""
    dimensions, n = points.shape
    h = half_size(n, dimensions)
    half = np.argpartition(_squared_distances(points, centre, covariance), h - 1)[:h]
    distances = _squared_distances(points, *_moments(points[:, half]))
    # The inner half of a normal sample is narrower than the whole by this factor.
    consistency = (h / n) / chdtr(dimensions + 2, chdtri(dimensions, 1 - h / n))
    return points.compress(distances < consistency * chdtri(dimensions, _REWEIGHTING_TAIL), axis=1)


def _moments(points: Floats) -> tuple[Floats, Floats]:
    centre = points.mean(axis=1)
    centred = points - centre[:, None]
    # einsum, unlike a matrix product, starts no BLAS threads to compete with ours.
    return centre, np.einsum("in,jn->ij", centred, centred) / (points.shape[1] - 1)


def _squared_distances(points: Floats, centre: Floats, covariance: Floats) -> Floats:
    return np.asarray(np.square(whiten(points - centre[:, None], cholesky(covariance))).sum(axis=0))
