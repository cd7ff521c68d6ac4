"""Means, covariances and Mahalanobis distances, for the kernels that fit ellipsoids.

`points` is (axis, row), with the rows padded to a whole number of lanes.
"""

import math

import numpy as np

from mutuality.arrays import Floats
from mutuality.kernels.jit import brief_sum, inlined
from mutuality.kernels.lanes import LANES, broadcast, load, store, sum_lanes

# A direction with less than this share of its axis's variance is rounding error.
SINGULAR_PIVOT = 1e-14


def pad_rows(points: Floats) -> Floats:
    dimensions, n = points.shape
    padded = np.zeros((dimensions, n + -n % LANES))
    padded[:, :n] = points
    return padded


@brief_sum
def mean(values: Floats) -> float:
    total = 0.0
    for row in range(len(values)):
        total += values[row]
    return total / len(values)


@inlined
def factorise(covariance: Floats, factor: Floats) -> float:
    """Write the Cholesky factor and return the log determinant, minus infinity if singular."""
    log_determinant = 0.0
    for axis in range(len(factor)):
        for other in range(axis + 1):
            rest = covariance[axis, other]
            for earlier in range(other):
                rest -= factor[axis, earlier] * factor[other, earlier]
            if other < axis:
                factor[axis, other] = rest / factor[other, other]
            elif rest > SINGULAR_PIVOT * covariance[axis, axis]:
                factor[axis, axis] = math.sqrt(rest)
                log_determinant += math.log(rest)
            else:
                return -np.inf
    return log_determinant


@inlined
def squared_distances(
    points: Floats, centre: Floats, factor: Floats, whitened: Floats, distances: Floats
) -> None:
    """Write each row's squared Mahalanobis distance. `whitened` is (axis, lane) scratch space."""
    for first in range(0, points.shape[1], LANES):
        distance = broadcast(0.0)
        for axis in range(len(factor)):
            residual = load(points, (axis, first)) - centre[axis]
            for earlier in range(axis):
                residual = residual - load(whitened, (earlier, 0)) * factor[axis, earlier]
            residual = residual * (1.0 / factor[axis, axis])
            store(whitened, (axis, 0), residual)
            distance = distance + residual * residual
        store(distances, first, distance)


@inlined
def weighted_moments(points: Floats, weights: Floats, centre: Floats, squares: Floats) -> float:
    """Write the weighted mean and the sums of products about it, and return the total weight."""
    total = broadcast(0.0)
    for first in range(0, len(weights), LANES):
        total = total + load(weights, first)
    mass = sum_lanes(total)
    for axis in range(len(centre)):
        total = broadcast(0.0)
        for first in range(0, len(weights), LANES):
            total = total + load(weights, first) * load(points, (axis, first))
        centre[axis] = sum_lanes(total) / mass
        for other in range(axis + 1):
            total = broadcast(0.0)
            for first in range(0, len(weights), LANES):
                along = load(weights, first) * (load(points, (axis, first)) - centre[axis])
                total = total + along * (load(points, (other, first)) - centre[other])
            squares[axis, other] = squares[other, axis] = sum_lanes(total)
    return mass
