"""The entropy of one fitted Gaussian, row by row."""

import math

import numpy as np

from mutuality.arrays import Floats
from mutuality.kernels.covariances import factorise, squared_distances, weighted_moments
from mutuality.kernels.digamma import digamma
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.lanes import LANES

_RIDGE = 1e-13  # of each variance, so that an exact linear relation gives a finite value


@kernel
def add_entropy(points: Floats, sign: float, totals: Floats) -> bool:
    """totals += sign · each row's minus log density, less its bias. True if the fit is flat.

    `points` is (axis, row), padded to a whole number of lanes.
    """
    (dimensions, padded), n = points.shape, len(totals)
    centre, whitened = np.empty(dimensions), np.empty((dimensions, LANES))
    covariance, factor = np.empty((dimensions, dimensions)), np.empty((dimensions, dimensions))
    by_row = np.empty(padded)
    for row in range(padded):
        by_row[row] = (row < n) / n
    weighted_moments(points, by_row, centre, covariance)
    for axis in range(dimensions):
        covariance[axis, axis] *= 1 + _RIDGE
    constant, is_flat = factorise(covariance, factor), False
    for axis in range(dimensions):
        constant += math.log(math.pi * n) - _digamma_of_half(n - 1 - axis)  # Wishart's bias
        is_flat |= factor[axis, axis] ** 2 < 10 * _RIDGE * covariance[axis, axis]
    squared_distances(points, centre, factor, whitened, by_row)
    for row in range(n):
        totals[row] += sign * (constant + by_row[row]) / 2
    return is_flat


@inlined
def _digamma_of_half(count: int) -> float:
    if count % 2 == 0:
        return digamma(count // 2)
    return 2 * digamma(count) - digamma(count // 2 + 1) - 2 * math.log(2)
