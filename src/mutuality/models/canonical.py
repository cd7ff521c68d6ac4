"""Kernel canonical variates: the smooth functions of x and of y that correlate most."""

import itertools
import math

import numpy as np

from mutuality.arrays import Floats

_MOST_LANDMARKS, _ROWS_PER_LANDMARK = 400, 8  # the time is rows · landmarks²
_SIZES = (6, 12, 25, 50, 90, 150, 260)  # basis functions to try
_FOLDS = 8  # each fit keeps most of the rows
_ABOVE_CHANCE = 1.5  # times the largest correlation that unrelated bases reach
_CONFIRMED = 0.75  # the share of its fitted correlation that a variate must keep on new rows
_PEAK, _RIDGE = 4.5, 0.1  # standard deviations; keeps clipped functions apart
_LEAST_VARIANCE = 1e-11  # of the largest: smaller directions are rounding


def smooth_basis(points: Floats, most: int = _MOST_LANDMARKS) -> Floats:
    """Orthonormal functions of the rows as (function, row), the smoothest first.

    They are the principal components of wide Gaussian bumps. Rows must be in random order.
    """
    n = points.shape[1]
    landmarks = points[:, : max(min(most, _MOST_LANDMARKS, n // _ROWS_PER_LANDMARK), 1)]
    apart = np.square(landmarks).sum(axis=0)[:, None] + np.square(points).sum(axis=0)
    apart -= 2 * landmarks.T @ points
    bumps = np.exp(-apart / (2 * points.var(axis=1).sum()))
    bumps -= bumps.mean(axis=1, keepdims=True)
    variances, directions = np.linalg.eigh(bumps @ bumps.T / n)
    kept = np.flatnonzero(variances > _LEAST_VARIANCE * variances[-1])[::-1][: _SIZES[-1]]
    # Late components peak on a few outer rows, and would match each other there by chance.
    basis = ((directions[:, kept] / np.sqrt(variances[kept])).T @ bumps).clip(-_PEAK, _PEAK)
    basis -= basis.mean(axis=1, keepdims=True)
    overlap = basis @ basis.T / n + _RIDGE * np.eye(len(basis))
    return np.asarray(np.linalg.inv(np.linalg.cholesky(overlap)) @ basis)


def canonical_variates(x: Floats, y: Floats, most: int) -> tuple[Floats, Floats]:
    """Those above chance, from two bases. No row helps to choose the functions applied to it."""
    n = x.shape[1]
    products = x @ y.T / n

    def merit(size: int) -> float:
        block = products[:size, :size]
        correlations = np.linalg.svd(block, compute_uv=False)[:2].clip(max=1 - 1e-9)
        return float(
            -np.log1p(-(correlations**2)).sum() / 2 - len(correlations) * sum(block.shape) / n
        )

    size = max(_SIZES, key=merit)
    x, y, products = x[:size], y[:size], products[:size, :size]
    left, correlations, _ = np.linalg.svd(products, full_matrices=False)
    chance = (math.sqrt(len(x)) + math.sqrt(len(y))) / math.sqrt(n)
    count = min(most, int(np.count_nonzero(correlations > _ABOVE_CHANCE * chance)))
    of_x, of_y = np.empty((2, count, n))
    for start, stop in itertools.pairwise(np.linspace(0, n, _FOLDS + 1).astype(int)):
        rest = products - x[:, start:stop] @ y[:, start:stop].T / n
        from_x, _, from_y = np.linalg.svd(rest, full_matrices=False)
        # Variates of equal strength mix freely, so each fold's are turned to match the whole's.
        first, _, second = np.linalg.svd(left[:, :count].T @ from_x[:, :count])
        of_x[:, start:stop] = first @ second @ from_x[:, :count].T @ x[:, start:stop]
        of_y[:, start:stop] = first @ second @ from_y[:count] @ y[:, start:stop]
    confirmed = (of_x * of_y).mean(axis=1) / (of_x.std(axis=1) * of_y.std(axis=1))
    kept = [i for i in np.argsort(-confirmed) if confirmed[i] > _CONFIRMED * correlations[i]]
    return of_x[kept], of_y[kept]
