"""Kernels that score candidate ellipsoids against the nearest half of the rows.

`points` is (axis, row), with the n rows padded to a whole number of lanes.
"""

import math

import numpy as np

from mutuality.arrays import Floats
from mutuality.kernels.covariances import factorise, squared_distances, weighted_moments
from mutuality.kernels.jit import kernel
from mutuality.kernels.lanes import LANES
from mutuality.kernels.quickselect import value_of_rank


@kernel
def half_size(n: int, dimensions: int) -> int:
    """The subset size that gives the highest breakdown point."""
    return (n + dimensions + 1) // 2


@kernel
def concentrate(
    points: Floats,
    n: int,
    centres: Floats,
    covariances: Floats,
    scores: Floats,
    start: int,
    stop: int,
) -> None:
    """Refit each start to its nearest half until the determinant stops falling.

    The score is the log determinant; minus infinity if the half is flat, with the last sound fit.
    """
    dimensions, padded = points.shape
    distances, spare, whitened = np.empty(padded), np.empty(n), np.empty((dimensions, LANES))
    centre, factor = np.empty(dimensions), np.empty((dimensions, dimensions))
    covariance, inside = np.empty((dimensions, dimensions)), np.zeros(padded)
    for fit in range(start, stop):
        scores[fit] = np.inf
        log_determinant = factorise(covariances[fit], factor)
        while log_determinant > -np.inf:
            squared_distances(points, centres[fit], factor, whitened, distances)
            limit = value_of_rank(distances, half_size(n, dimensions) - 1, spare)
            for row in range(n):
                inside[row] = distances[row] <= limit
            size = weighted_moments(points, inside, centre, covariance)
            for axis in range(dimensions):
                for other in range(dimensions):
                    covariance[axis, other] /= size - 1
            log_determinant = factorise(covariance, factor)
            if not log_determinant < scores[fit]:
                break
            scores[fit] = log_determinant
            if log_determinant > -np.inf:
                for axis in range(dimensions):
                    centres[fit, axis] = centre[axis]
                    for other in range(dimensions):
                        covariances[fit, axis, other] = covariance[axis, other]


@kernel
def measure_volumes(
    points: Floats,
    n: int,
    centres: Floats,
    covariances: Floats,
    scores: Floats,
    start: int,
    stop: int,
) -> None:
    """Score each start by its log squared volume, once inflated to cover half of the rows."""
    dimensions, padded = points.shape
    distances, spare, whitened = np.empty(padded), np.empty(n), np.empty((dimensions, LANES))
    factor = np.empty((dimensions, dimensions))
    for fit in range(start, stop):
        scores[fit] = np.inf
        log_determinant = factorise(covariances[fit], factor)
        if log_determinant > -np.inf:
            squared_distances(points, centres[fit], factor, whitened, distances)
            limit = value_of_rank(distances, half_size(n, dimensions) - 1, spare)
            scores[fit] = log_determinant + dimensions * math.log(limit)
