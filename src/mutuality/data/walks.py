"""Series that wander: whether one does, whether it follows another, and its steps under noise."""

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data.blocks import DOUBT, LEAST_STEPS, Blocks
from mutuality.data.clock import Clock
from mutuality.data.courses import less_response
from mutuality.data.trends import is_negligible, stands_out
from mutuality.kernels.series import autocorrelation

_QUICK, _STEPS_PER_SWING = 24, 8  # the degree beyond which no smooth trend reaches
_REBOUNDS = (0.2, 0.35, 0.5, 0.6, 0.7, 0.8, 0.9)  # the shares of a change that the next may undo
_FADED = 1e-9


def wanders(values: Floats, clock: Clock, blocks: Blocks) -> bool:
    """Whether no trend is in sight to which it keeps returning (Dickey and Fuller, 1979)."""
    if blocks.length < LEAST_STEPS:
        return False
    own = less_response(values, clock)
    means = blocks.means(values if own is None else own)
    for degree in sorted({0, 1, blocks.highest_degree}):
        residuals = blocks.less_trend(means, degree)
        if is_negligible(residuals, means) or blocks.is_stationary(residuals, degree):
            return False
    return True


def follows(values: Floats, others: Floats, blocks: Blocks, may_trend: bool) -> bool:
    """Whether it keeps returning to a function of `others` (Engle and Granger, 1987).

    They are (function, row). A trend that both have is no evidence, and one of its own is
    allowed only if it `may_trend`.
    """
    both = blocks.means(np.vstack([values, others]))

    def fit(count: int, degree: int) -> tuple[Floats, Floats, int]:
        means, *inputs = blocks.less_trend(both[: 1 + count], degree)
        weights, _, rank, _ = np.linalg.lstsq(np.transpose(inputs), means)
        return means, means - weights @ inputs, int(rank)

    # A shared walk shows in quick swings too, and two smooth curves of one shape do not.
    degree = min(blocks.length // _STEPS_PER_SWING, _QUICK) if blocks.count == 1 else 1
    means, residuals, rank = fit(len(others), degree)
    if is_negligible(residuals, means):
        return True
    swings = max(blocks.memory(residuals, 1).long_run, DOUBT * residuals.var())
    explained = np.square(means - residuals).sum() / swings
    if not stands_out(explained, rank, len(means) / LEAST_STEPS):
        return False
    # The fewer terms a fit has, the sooner its residuals show that they return.
    tried = [(1, 0), (len(others), 0)] + [(len(others), blocks.highest_degree)] * may_trend
    fits = ((fit(count, degree), degree) for count, degree in tried)
    return any(blocks.is_stationary(own, degree, rank) for (_, own, rank), degree in fits)


def without_rebound(changes: Floats, trials: Integers) -> Floats | None:
    """The innovations of a walk under noise (Muth, 1960), or None if no noise shows. NaN stays.

    Noise enters one change and leaves the next, and would drown the steps of the walk.
    """
    is_present = ~np.isnan(changes)
    changes = changes / np.abs(changes[is_present]).max()
    changes = np.where(is_present, changes - changes[is_present].mean(), 0)
    if autocorrelation(changes, 1) >= 0:
        return None
    tried = (_accumulated(changes, trials, rebound) * is_present for rebound in _REBOUNDS)
    best, n = min(tried, key=lambda one: one @ one), int(is_present.sum())
    if not stands_out(n * float(changes @ changes / (best @ best) - 1), 1, n - 2):
        return None
    return np.where(is_present, best, np.nan)


def _accumulated(values: Floats, trials: Integers, weight: float) -> Floats:
    """Each plus `weight` times the sum before it in its trial, by doubling the reach."""
    sums, reach = values.copy(), 1
    while reach < len(sums) and weight**reach > _FADED:
        sums[reach:] += weight**reach * sums[:-reach] * (trials[reach:] == trials[:-reach])
        reach *= 2
    return sums
