"""The closed forms for jointly normal columns, and for columns that a monotone map makes so."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from mutuality.arrays import Floats
from mutuality.data.sample import Sample
from mutuality.estimators.base import Estimator
from mutuality.estimators.finding import Finding
from mutuality.numerics.densities.mixture import Mixture
from mutuality.numerics.scores import normal_scores

_RIDGE = 1e-13  # of each variance, so that an exact linear relation gives a finite value
_FLAT = 10.0  # nats that only such a relation, or many columns, can reach


@dataclass(frozen=True)
class Gaussian(Estimator):
    """½ log(|S_xx| |S_yy| / |S|), less its exact bias. It sees only linear dependence."""

    spread_factor = 1.0

    def local_mutual_info(self, sample: Sample) -> Finding:
        sample.require_rows(len(sample.joint) + 2, self.name)
        return gaussian_information(self._points(sample), sample.margins, self.name)

    def local_entropy(self, sample: Sample) -> Floats:
        sample.require_rows(len(sample.joint) + 2, self.name)
        return gaussian_entropy(sample.points())

    def _points(self, sample: Sample) -> Floats:
        return sample.points()


@dataclass(frozen=True)
class GaussianCopula(Gaussian):
    """The same on normal scores, so that skew and outliers do not matter."""

    def local_entropy(self, sample: Sample) -> Floats:
        raise ValueError(f"{self.name} ignores the margins, so it has no entropy; use 'gaussian'")

    def _points(self, sample: Sample) -> Floats:
        return np.array([normal_scores(column).values for column in sample.joint])


def gaussian_information(
    points: Floats, margins: list[tuple[int, list[int]]], path: str
) -> Finding:
    gaussian = _fit(points)
    local = -_entropy(gaussian, points, list(range(len(points))))
    for sign, axes in margins:
        local += sign * _entropy(gaussian, points, axes)
    return Finding(local, path, bool(local.sum() > _FLAT * len(local)) and _is_flat(gaussian))


def gaussian_entropy(points: Floats) -> Floats:
    return _entropy(_fit(points), points, list(range(len(points))))


def _fit(points: Floats) -> Mixture:
    means = points.sum(axis=1, keepdims=True) / points.shape[1]
    centred = points - means
    covariance = centred @ centred.T / points.shape[1]
    covariance.flat[:: len(points) + 1] *= 1 + _RIDGE
    return Mixture(np.ones(1), means.reshape(1, -1), covariance[None])


def _entropy(gaussian: Mixture, points: Floats, axes: list[int]) -> Floats:
    """Each row's minus log density, less the bias of a Wishart matrix's log determinant."""
    n = points.shape[1]
    bias = sum(special.digamma((n - 1 - axis) / 2) + math.log(2 / n) for axis in range(len(axes)))
    return np.asarray(-bias / 2 - gaussian.log_density(points, axes))


def _is_flat(gaussian: Mixture) -> bool:
    pivots = np.linalg.cholesky(gaussian.covariances[0]).diagonal() ** 2
    return bool((pivots < 10 * _RIDGE * gaussian.covariances[0].diagonal()).any())
