"""Kernels that score candidate ellipsoids against the nearest half of the rows.

`points` is (axis, row), with the n rows padded to a whole number of lanes.
"""

import math

import numpy as np

from mutuality.arrays import Floats
from mutuality.numerics.jit import inlined, kernel
from mutuality.numerics.lanes import LANES, broadcast, load, store, sum_lanes, where

# A direction with less than this share of its axis's variance is rounding error.
SINGULAR_PIVOT = 1e-14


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
    covariance = np.empty((dimensions, dimensions))
    for fit in range(start, stop):
        scores[fit] = np.inf
        log_determinant = _factorise(covariances[fit], factor)
        while log_determinant > -np.inf:
            limit = _half_distance(points, n, centres[fit], factor, whitened, distances, spare)
            _moments_within(points, distances, limit, centre, covariance)
            log_determinant = _factorise(covariance, factor)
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
        log_determinant = _factorise(covariances[fit], factor)
        if log_determinant > -np.inf:
            limit = _half_distance(points, n, centres[fit], factor, whitened, distances, spare)
            scores[fit] = log_determinant + dimensions * math.log(limit)


@inlined
def _factorise(covariance: Floats, factor: Floats) -> float:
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
def _half_distance(
    points: Floats,
    n: int,
    centre: Floats,
    factor: Floats,
    whitened: Floats,
    distances: Floats,
    spare: Floats,
) -> float:
    """Write the squared Mahalanobis distances, and return the one that takes in half the rows."""
    for first in range(0, len(distances), LANES):
        distance = broadcast(0.0)
        for axis in range(len(factor)):
            residual = load(points, (axis, first)) - centre[axis]
            for earlier in range(axis):
                residual = residual - load(whitened, (earlier, 0)) * factor[axis, earlier]
            residual = residual * (1.0 / factor[axis, axis])
            store(whitened, (axis, 0), residual)
            distance = distance + residual * residual
        store(distances, first, distance)
    for row in range(n, len(distances)):
        distances[row] = np.inf
    for row in range(n):
        spare[row] = distances[row]
    return _select(spare, half_size(n, len(factor)) - 1)


@inlined
def _select(values: Floats, rank: int) -> float:
    """The value of a given rank, by quickselect without unpredictable branches."""
    low, high = 0, len(values)
    while True:
        pivot = values[(low + high) // 2]
        split = _move_to_front(values, low, high, pivot)
        if rank < split:
            high = split
            continue
        if split == low:  # the pivot is the least, so set it aside with its equals
            split = _move_to_front(values, low, high, np.nextafter(pivot, np.inf))
            if rank < split or split == low:
                return float(pivot)
        low = split


@inlined
def _move_to_front(values: Floats, low: int, high: int, limit: float) -> int:
    split = low
    for place in range(low, high):
        value = values[np.uint64(place)]
        values[np.uint64(place)] = values[np.uint64(split)]
        values[np.uint64(split)] = value
        split += value < limit
    return split


@inlined
def _moments_within(
    points: Floats, distances: Floats, limit: float, centre: Floats, covariance: Floats
) -> None:
    """The mean and covariance of the rows no farther than `limit`."""
    total = broadcast(0.0)
    for first in range(0, len(distances), LANES):
        total = total + where(load(distances, first) <= limit, 1.0, 0.0)
    count = sum_lanes(total)
    for axis in range(len(centre)):
        total = broadcast(0.0)
        for first in range(0, len(distances), LANES):
            total = total + where(load(distances, first) <= limit, load(points, (axis, first)), 0.0)
        centre[axis] = sum_lanes(total) / count
        for other in range(axis + 1):
            total = broadcast(0.0)
            for first in range(0, len(distances), LANES):
                along = load(points, (axis, first)) - centre[axis]
                product = along * (load(points, (other, first)) - centre[other])
                total = total + where(load(distances, first) <= limit, product, 0.0)
            covariance[axis, other] = covariance[other, axis] = sum_lanes(total) / (count - 1)
