"""Gaussian mixtures, with the number of components chosen by penalised likelihood."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats
from mutuality.kernels import em
from mutuality.kernels.covariances import pad_rows

# Akaike's 1, raised because EM and the choice of start overfit beyond the parameter count.
COST_PER_PARAMETER = 1.3
_SIZES = (2, 3, 5, 8, 12, 20, 32, 48)  # growing by half, as neighbouring sizes fit alike
_PATIENCE = 2  # sizes in a row that may fail to improve
_MOST_ROWS = 10_000  # more would barely sharpen the fit
# Of EM: to rank starts, to converge, and from a good fit.
_TRIAL_STEPS, _MOST_STEPS, _REFIT_STEPS = 6, 100, 8
_LEAST_GAIN_PER_PARAMETER = 0.004  # a step that gains less has converged
_ROUGHNESS = 0.02  # of a size's gain: smaller steps would not change the next start
_LARGEST_CHEAP = 5  # components; beyond, one failure ends the search


class Mixture(NamedTuple):
    weights: Floats
    means: Floats  # (component, axis)
    covariances: Floats

    def log_density(self, points: Floats, axes: list[int]) -> Floats:
        """Of the margin along `axes`. `points` is (axis, row) and has every axis."""
        covariances = self.covariances.take(axes, 1).take(axes, 2)
        return Mixture(self.weights, self.means.take(axes, 1), covariances)._evaluate(
            pad_rows(points.take(axes, 0)), points.shape[1]
        )[1]

    def sample(self, n: int, rng: np.random.Generator) -> Floats:
        """Rows in random order."""
        points = rng.standard_normal((self.means.shape[1], n))
        sizes = rng.multinomial(n, self.weights / self.weights.sum())
        factors, start = np.linalg.cholesky(self.covariances), 0
        for mean, factor, size in zip(self.means, factors, sizes.tolist(), strict=True):
            points[:, start : start + size] = (
                factor @ points[:, start : start + size] + mean[:, None]
            )
            start += size
        return points.take(rng.permutation(n), axis=1)

    def refit(self, points: Floats) -> "Mixture":
        """The same number of components, fitted to other rows."""
        padded, n = _rows_to_fit(points)
        shares = self._evaluate(padded, n)[0]
        return _improve(padded, n, shares, _overall(padded, n), _REFIT_STEPS).mixture

    def cost(self, n: int) -> float:
        """The log-likelihood to deduct for having been fitted to n rows: Akaike's, corrected."""
        rows, dimensions = min(n, _MOST_ROWS), self.means.shape[1]
        each = dimensions * (dimensions + 3) / 2
        sizes = [weight * rows for weight in self.weights.tolist()]
        parameters = sum(1 + each * size / max(size - dimensions - 2, 1) for size in sizes) - 1
        return COST_PER_PARAMETER * parameters

    def _evaluate(self, padded: Floats, n: int) -> tuple[Floats, Floats]:
        shares, log_densities = np.empty((len(self.weights), padded.shape[1])), np.empty(n)
        em.evaluate(padded, *self, shares, log_densities)
        return shares, log_densities


class _Fit(NamedTuple):
    score: float
    mixture: Mixture
    shares: Floats


def fit_mixture(points: Floats, rng: np.random.Generator) -> Mixture:
    return max(growing_mixtures(points, rng), key=lambda scored: scored[0])[1]


def growing_mixtures(points: Floats, rng: np.random.Generator) -> Iterator[tuple[float, Mixture]]:
    """Ever larger mixtures, while they pay, each with its penalised log-likelihood per row.

    The rows must be in random order.
    """
    padded, n = _rows_to_fit(points)
    overall = _overall(padded, n)
    latest = _improve(padded, n, pad_rows(np.ones((1, n))), overall, 1)
    best, failures = latest.score, 0
    yield latest.score / n, latest.mixture
    for size in _SIZES:
        if failures == _PATIENCE or size * (len(points) + 4) * 2 > n:
            return
        starts = _starts(padded, n, size, latest.shares, rng)
        trials = [_improve(padded, n, shares, overall, _TRIAL_STEPS) for shares in starts]
        trial = max(trials, key=lambda fit: fit.score)
        # Far from the top of the ladder, a rough fit is all that the next size needs.
        rough = _ROUGHNESS * (trial.score - best)
        latest = _improve(padded, n, trial.shares, overall, _MOST_STEPS, rough)
        best, failures = (
            (latest.score, 0)
            if latest.score > best
            else (best, failures + 1 + (size > _LARGEST_CHEAP))
        )
        failures = min(failures, _PATIENCE)
        yield latest.score / n, latest.mixture


def _rows_to_fit(points: Floats) -> tuple[Floats, int]:
    return pad_rows(points[:, :_MOST_ROWS]), min(points.shape[1], _MOST_ROWS)


def _overall(padded: Floats, n: int) -> Floats:
    """The covariance of all rows, a little rounder so that it is never singular."""
    centred = padded[:, :n] - padded[:, :n].sum(axis=1, keepdims=True) / n
    covariance: Floats = centred @ centred.T / n
    covariance.flat[:: len(padded) + 1] *= 1 + (1e-9 if n > len(padded) + 3 else 1)
    return covariance


def _starts(
    padded: Floats, n: int, size: int, smaller: Floats, rng: np.random.Generator
) -> list[Floats]:
    """A fresh partition, to find clusters, and the smaller fit plus patches, to find ridges."""
    fresh, grown = np.zeros((2, size, padded.shape[1]))
    em.partition(padded, n, rng.random(size), fresh)
    grown[: len(smaller)] = smaller
    seeds = (rng.random(size - len(smaller)) * n).astype(np.int64)
    em.sow(padded, n, seeds, max(n // (2 * size), len(padded) + 4), grown)
    return [fresh, grown]


def _improve(
    padded: Floats, n: int, shares: Floats, overall: Floats, steps: int, rough: float = 0.0
) -> _Fit:
    size, dimensions = len(shares), len(padded)
    shape = size, dimensions, dimensions
    mixture = Mixture(np.empty(size), np.empty(shape[:2]), np.empty(shape))
    least_gain = _LEAST_GAIN_PER_PARAMETER * size * (dimensions + 1) * (dimensions + 2) / 2
    likelihood = em.improve(padded, n, shares, overall, steps, max(least_gain, rough), *mixture)
    return _Fit(likelihood - mixture.cost(n), mixture, shares)
