"""Functions of many columns at once, as principal components. Arrays are (function, row)."""

from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats
from mutuality.kernels.bases import cosines

_LEAST_VARIANCE = 1e-11  # of the largest: smaller directions are rounding
_MOST_LANDMARKS, _ROWS_PER_LANDMARK = 400, 8  # the time is rows · landmarks²
_PEAK = 4.5  # standard deviations
_WAVES, _FADING = 10, 0.7  # each wave is this much fainter than the last, so slow ones come first


class Components(NamedTuple):
    """Uncorrelated functions of the rows, from the one that varied most to the least."""

    functions: Floats  # each of about unit variance
    variances: Floats  # before that

    def leading(self, count: int) -> Floats:
        """At their own scale."""
        return np.asarray(self.functions[:count] * np.sqrt(self.variances[:count, None]))


def principal_components(features: Floats, most: int) -> Components:
    centred = features - features.mean(axis=1, keepdims=True)
    variances, directions = np.linalg.eigh(centred @ centred.T / centred.shape[1])
    kept = np.flatnonzero(variances > _LEAST_VARIANCE * variances[-1])[::-1][:most]
    functions = (directions[:, kept] / np.sqrt(variances[kept])).T @ centred
    # Late components peak on a few outer rows, and would match each other there by chance.
    functions = functions.clip(-_PEAK, _PEAK)
    return Components(functions - functions.mean(axis=1, keepdims=True), variances[kept])


def bumps(points: Floats, most: int) -> Floats:
    """Wide Gaussian kernels, centred on the first rows, which must be a random subset."""
    landmarks = points[
        :, : max(min(most, _MOST_LANDMARKS, points.shape[1] // _ROWS_PER_LANDMARK), 1)
    ]
    apart = np.square(landmarks).sum(axis=0)[:, None] + np.square(points).sum(axis=0)
    apart -= 2 * landmarks.T @ points
    return np.asarray(np.exp(-apart / (2 * points.var(axis=1).sum())))


def polar(points: Floats) -> Floats:
    """A constant and each axis, times waves of the distance from the centre.

    In many dimensions that distance varies little, so bumps hardly resolve it.
    """
    n = points.shape[1]
    ranks = (np.square(points).sum(axis=0).argsort().argsort() + 0.5) / n
    waves = np.array([np.ones(n), *cosines(ranks, range(1, _WAVES))])
    waves *= _FADING ** np.arange(_WAVES)[:, None]
    axes = np.vstack([np.full(n, points[0].std()), points])
    return np.asarray((waves[:, None] * axes).reshape(-1, n))
