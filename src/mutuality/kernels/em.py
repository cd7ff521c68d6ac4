"""Kernels that fit and evaluate Gaussian mixtures.

`points` is (axis, row) and `shares` is (component, row), both padded to a whole number of lanes.
A row's shares say how much of it each component holds.
"""

import math

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.kernels.covariances import factorise, squared_distances, weighted_moments
from mutuality.kernels.decay import exp_minus
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.lanes import LANES, broadcast, load, smaller, store
from mutuality.kernels.quickselect import value_of_rank

_RIDGE = 1e-12  # of each variance: keeps a flat component invertible
_LEAST_BORROWED_ROWS = 1e-4  # so that no component can collapse onto a line
_SPARE_ROWS = 3  # a covariance needs the dimension plus this many rows


@kernel
def evaluate(
    points: Floats,
    weights: Floats,
    means: Floats,
    covariances: Floats,
    shares: Floats,
    log_densities: Floats,
) -> None:
    """Write the shares, and the log density of as many rows as `log_densities` holds."""
    totals = np.empty(points.shape[1])
    peaks = _expect(points, len(log_densities), weights, means, covariances, shares, totals)
    for row in range(len(log_densities)):
        log_densities[row] = math.log(totals[row]) - peaks[row]


@kernel
def improve(
    points: Floats,
    n: int,
    shares: Floats,
    overall: Floats,
    most_steps: int,
    least_gain: float,
    weights: Floats,
    means: Floats,
    covariances: Floats,
) -> float:
    """Run EM from the given shares, and return the log-likelihood of the mixture written.

    A component with too few rows for a covariance borrows the rest from the `overall` one.
    """
    dimensions, totals = len(points), np.empty(points.shape[1])
    likelihood = -np.inf
    for _ in range(most_steps):
        for part in range(len(weights)):
            mass = weighted_moments(points, shares[part], means[part], covariances[part])
            borrowed = max(dimensions + _SPARE_ROWS - mass, _LEAST_BORROWED_ROWS)
            weights[part] = mass / n
            for axis in range(dimensions):
                for other in range(dimensions):
                    squares = covariances[part, axis, other] + borrowed * overall[axis, other]
                    covariances[part, axis, other] = squares / (mass + borrowed)
                covariances[part, axis, axis] *= 1 + _RIDGE
        peaks = _expect(points, n, weights, means, covariances, shares, totals)
        previous, likelihood = likelihood, _sum_of_logs(totals, peaks, n)
        if likelihood - previous < least_gain:
            break
    return likelihood


@kernel
def sow(points: Floats, n: int, seeds: Integers, size: int, shares: Floats) -> None:
    """Give each of the last components the `size` rows nearest to its seed row."""
    distances, spare = np.empty(n), np.empty(n)
    for new in range(len(seeds)):
        part = len(shares) - len(seeds) + new
        _distances_from(points, seeds[new], distances)
        limit = value_of_rank(distances, size - 1, spare)
        for row in range(n):
            shares[part, row] = 4.0 * (distances[row] <= limit)  # most of each, not all
    for row in range(n):
        total = 0.0
        for part in range(len(shares)):
            total += shares[part, row]
        for part in range(len(shares)):
            shares[part, row] /= total


@kernel
def partition(points: Floats, n: int, draws: Floats, shares: Floats) -> None:
    """Give each row to the nearest of k-means++ seeds, picked by the uniform `draws`."""
    nearest, distances, owners = np.ones(n), np.empty(n), np.zeros(n, np.int64)
    for part in range(len(shares)):
        remaining = 0.0
        for row in range(n):
            remaining += nearest[row]
        remaining *= draws[part]
        seed = 0
        while seed < n - 1 and remaining > nearest[seed]:
            remaining -= nearest[seed]
            seed += 1
        _distances_from(points, seed, distances)
        for row in range(n):
            is_nearer = part == 0 or distances[row] <= nearest[row]
            owners[row] = part if is_nearer else owners[row]
            nearest[row] = distances[row] if is_nearer else nearest[row]
    for part in range(len(shares)):
        for row in range(n):
            shares[part, row] = (owners[row] == part) + 1e-9  # no component may be empty


@inlined
def _distances_from(points: Floats, seed: int, distances: Floats) -> None:
    for row in range(len(distances)):
        distances[row] = 0.0
    for axis in range(len(points)):
        centre = points[axis, seed]
        for row in range(len(distances)):
            distances[row] += (points[axis, row] - centre) ** 2


@kernel
def _expect(
    points: Floats,
    n: int,
    weights: Floats,
    means: Floats,
    covariances: Floats,
    shares: Floats,
    totals: Floats,
) -> Floats:
    """Write the shares. A row's density is its total times exp(-peak); the peaks are returned."""
    dimensions, padded = points.shape
    factor, whitened = np.empty((dimensions, dimensions)), np.empty((dimensions, LANES))
    costs, peaks = np.empty(len(weights)), np.empty(padded)
    for part in range(len(weights)):
        log_volume = factorise(covariances[part], factor) + dimensions * math.log(2 * math.pi)
        costs[part] = log_volume / 2 - math.log(weights[part])
        squared_distances(points, means[part], factor, whitened, shares[part])
    for first in range(0, padded, LANES):
        peak, total = broadcast(np.inf), broadcast(0.0)
        for part in range(len(weights)):
            peak = smaller(peak, load(shares, (part, first)) * 0.5 + costs[part])
        for part in range(len(weights)):
            share = exp_minus(load(shares, (part, first)) * 0.5 + costs[part] - peak)
            store(shares, (part, first), share)
            total = total + share
        store(peaks, first, peak)
        store(totals, first, total)
        inverse = 1.0 / total
        for part in range(len(weights)):
            store(shares, (part, first), load(shares, (part, first)) * inverse)
    for part in range(len(weights)):
        for row in range(n, padded):
            shares[part, row] = 0.0
    return peaks


@inlined
def _sum_of_logs(totals: Floats, peaks: Floats, n: int) -> float:
    """Totals are at least 1, so many can be multiplied before one logarithm is taken."""
    result, product = 0.0, 1.0
    for row in range(n):
        result -= peaks[row]
        product *= totals[row]
        if product > 1e200:
            result, product = result + math.log(product), 1.0
    return result + math.log(product)
