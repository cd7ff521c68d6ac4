"""Functions of many columns at once, as principal components. Arrays are (function, row)."""

from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats
from mutuality.kernels.bases import cosines

MOST_COMPONENTS = 400  # the time grows with their cube
MOST_AXES = 32  # leading components, of which curved functions are made

_LEAST_VARIANCE = 1e-11  # of the largest: smaller directions are rounding
_ROWS_PER_LANDMARK = 8  # with fewer, a bump would stand for single rows
_NOTHING_LEFT = 1e-6  # of a variance of order 1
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


def orthonormal(functions: Floats) -> Floats:
    """With the same span as these functions of order 1, from the least to the most prominent."""
    variances, directions = np.linalg.eigh(functions @ functions.T)
    kept = variances > _NOTHING_LEFT * functions.shape[1]
    return np.asarray((directions[:, kept] / np.sqrt(variances[kept])).T @ functions)


def gram_schmidt(functions: Floats, least: float = 1e-9) -> Floats:
    """Of (function, case, row): what each adds to those before it, at unit length.

    One whose sum of squares is then `least` or less becomes 0.
    """
    found = np.array(functions)
    for place in range(len(found)):
        function, earlier = found[place], found[:place]
        if place:
            function -= np.einsum("fc,fcr->cr", np.einsum("fcr,cr->fc", earlier, function), earlier)
        squares = np.einsum("cr,cr->c", function, function)
        function /= np.sqrt(np.where(squares > least, squares, np.inf))[:, None]
    return found


def bumps(points: Floats, most: int = MOST_COMPONENTS) -> Floats:
    """Wide Gaussian kernels, centred on the first rows, which must be a random subset."""
    landmarks = points[
        :, : max(min(most, MOST_COMPONENTS, points.shape[1] // _ROWS_PER_LANDMARK), 1)
    ]
    apart = np.square(landmarks).sum(axis=0)[:, None] + np.square(points).sum(axis=0)
    apart -= 2 * landmarks.T @ points
    return np.asarray(np.exp(-apart / (2 * points.var(axis=1).sum())))


def polar(points: Floats) -> Floats:
    """A constant and each axis, times waves of the distance from the centre.

    In many dimensions that distance varies little, so bumps hardly resolve it.
    """
    n = points.shape[1]
    # Equal rows must get equal ranks, whatever rounding does, or x and y would share their order.
    distances = np.square(points).sum(axis=0).astype(np.float32)
    _, level_of, counts = np.unique(distances, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2).take(level_of) / n
    waves = np.array([np.ones(n), *cosines(ranks, range(1, _WAVES))])
    waves *= _FADING ** np.arange(_WAVES)[:, None]
    axes = np.vstack([np.full(n, points[0].std()), points])
    return np.asarray((waves[:, None] * axes).reshape(-1, n))
