"""The closed forms for jointly normal columns, and for columns that a monotone map makes so."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from mutuality.arrays import Floats
from mutuality.data.sample import Sample
from mutuality.estimators.base import Estimator
from mutuality.estimators.finding import Finding
from mutuality.numerics.scatter import whiten
from mutuality.numerics.scores import normal_scores

_RIDGE = 1e-13  # of each variance, so that an exact linear relation gives a finite value


@dataclass(frozen=True)
class Gaussian(Estimator):
    """½ log(|S_xx| |S_yy| / |S|), less its exact bias. It sees only linear dependence."""

    def local_mutual_info(self, sample: Sample) -> Finding:
        sample.require_rows(len(sample.joint) + 2, self.name)
        return gaussian_information(self._points(sample), sample.margins, self.name)

    def local_entropy(self, sample: Sample) -> Floats:
        sample.require_rows(len(sample.joint) + 2, self.name)
        return gaussian_entropy(sample.points())[0]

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
    local, is_flat = gaussian_entropy(points)
    local = -local
    for sign, axes in margins:
        local += sign * gaussian_entropy(points[axes])[0]
    return Finding(local, path, is_flat)


def gaussian_entropy(points: Floats) -> tuple[Floats, bool]:
    """Each row's minus log density, shifted to an unbiased mean, and whether the cloud is flat."""
    dimensions, n = points.shape
    centred = points - points.sum(axis=1, keepdims=True) / n
    covariance = centred @ centred.T / n
    variances = covariance.diagonal().copy()
    factor = np.linalg.cholesky(covariance + np.diag(_RIDGE * variances))
    distances = np.square(whiten(centred, factor)).sum(axis=0)
    # The expected log determinant of a Wishart matrix gives the bias.
    bias = sum(special.digamma((n - 1 - axis) / 2) + math.log(2 / n) for axis in range(dimensions))
    constant = (
        dimensions * math.log(2 * math.pi * math.e) + 2 * np.log(factor.diagonal()).sum() - bias
    )
    is_flat = bool((factor.diagonal() ** 2 < 10 * _RIDGE * variances).any())
    return (distances + (constant - distances.sum() / n)) / 2, is_flat
