"""Error bars: a cheap standard error, and an interval from estimates on halves of the rows.

A half never repeats a row, since a copy would be its own nearest neighbour.
"""

import math
from collections.abc import Callable
from functools import partial
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats, Rows
from mutuality.data.sample import Sample
from mutuality.estimators.finding import Finding, local_values
from mutuality.kernels.covariances import mean
from mutuality.kernels.jit import brief_sum, inlined, kernel
from mutuality.lazy import cached_property
from mutuality.parallel import Workers

_SPLITS, _BLOCKS = 6, 16  # a series is dealt out in whole blocks
_MOST_BLOCKS = 512  # enough to see the memory, and quick to correlate

# Fitted for coverage and width on the families that the default was designed on.
_WEIGHT_OF_STDERR, _WEIGHT_OF_HALVES = 0.3, 1.1  # above 1 in all, since both are noisy
_STILL_TO_COME, _CHANCE, _MOST = 3.0, 0.4, 8.0  # the last two in standard errors
_NEIGHBOURS_LOW, _NEIGHBOURS_HIGH = 2.2, 0.5  # their bias at edges and on ridges, in their noise


@brief_sum
def mean_and_error(local: Floats, noise: float) -> tuple[float, float]:
    """The error is from the spread of the values, and the `noise` of a fit that they hide."""
    centre, squares = mean(local), 0.0
    for row in range(len(local)):
        squares += (local[row] - centre) ** 2
    return centre, math.sqrt(squares / len(local) ** 2 + noise**2)


@kernel
def means_and_errors(local: Floats, noises: Floats, out: Floats) -> None:
    for pair in range(len(local)):
        out[pair, 0], out[pair, 1] = mean_and_error(local[pair], noises[pair])


@brief_sum
def memory(local: Floats) -> float:
    """The rows that count as one: Geyer's (1992) sum of autocorrelations, until they die out."""
    size = -(-len(local) // _MOST_BLOCKS)  # sums of blocks have the same total, and are quicker
    centre, alone, sums = mean(local), 0.0, np.zeros(len(local) // size)
    for row in range(len(local)):
        alone += (local[row] - centre) ** 2
    for block in range(len(sums)):
        for row in range(block * size, (block + 1) * size):
            sums[block] += local[np.uint64(row)] - centre
    total, pair = -_covariance(sums, 0), np.inf
    for lag in range(0, len(sums) - 1, 2):
        pair = min(pair, _covariance(sums, lag) + _covariance(sums, lag + 1))
        if pair <= 0:
            break
        total += 2 * pair
    return max(total / alone, 1.0) if alone else 1.0


@inlined
def _covariance(values: Floats, lag: int) -> float:
    total = 0.0
    for place in range(lag, len(values)):
        total += values[place] * values[place - lag]
    return total


class Halves(NamedTuple):
    """What it takes to estimate again on half of the rows."""

    sample: Sample
    measure: Callable[[Sample], Floats | Finding]
    offsets: Floats | float | None  # to add to each row's pointwise value
    least_rows: int
    is_series: bool

    def estimates(self) -> Floats | None:
        """As (split, half), or None if half of the rows are too few."""
        n = self.sample.n
        if n // 2 < max(self.least_rows, _BLOCKS // 2):
            return None
        rows = np.arange(n, dtype=np.uint32) if self.is_series else self.sample.canonical_rows()
        blocks = np.arange(n) * _BLOCKS // n if self.is_series else np.arange(n)
        rng = np.random.default_rng(self.sample.seed)
        sides = [(rng.permutation(blocks[-1] + 1) % 2).take(blocks) for _ in range(_SPLITS)]
        halves = [rows[side == half] for side in sides for half in (0, 1)]
        try:
            with self.sample.workers.afresh() as workers:
                estimate = partial(self._estimate, workers.within())
                return np.reshape(workers.map(estimate, halves, n * 1e-7), (_SPLITS, 2))
        except ValueError:  # the estimator refuses a half
            return None

    def _estimate(self, workers: Workers, rows: Rows) -> float:
        local = local_values(self.measure(self.sample.take(rows)._replace(workers=workers)))
        offsets = np.broadcast_to(0.0 if self.offsets is None else self.offsets, self.sample.n)
        return float(local.mean() + offsets.take(rows).mean())


class Margins:
    """How far an interval reaches from the value. The work waits until one is asked for."""

    def __init__(self, halves: Halves | None, leaning: float, missed_side: int) -> None:
        """`missed_side` is 1 if missed structure leaves the value low, -1 if high, else 0."""
        self._halves, self._leaning, self._missed_side = halves, leaning, missed_side

    @cached_property
    def _estimates(self) -> Floats | None:
        return self._halves and self._halves.estimates()

    def at(self, level: float, value: float, stderr: float) -> tuple[float, float]:
        """Below and above, in nats."""
        z = NormalDist().inv_cdf((1 + level) / 2)
        if (estimates := self._estimates) is None:
            return z * stderr, z * stderr
        # Two halves differ by twice the standard error of the whole.
        of_halves = float(np.square(np.diff(estimates)).mean()) / 4
        spread = math.sqrt(_WEIGHT_OF_STDERR * stderr**2 + _WEIGHT_OF_HALVES * of_halves)
        if not self._missed_side:
            return z * spread, z * spread
        # Bias fades slowly with n, so several times the last doubling's gain may still be to come.
        to_come = _STILL_TO_COME * (value - float(estimates.mean())) * self._missed_side
        more, less = (
            min(max(u - _CHANCE * spread, 0), _MOST * spread) for u in (to_come, -to_come)
        )
        more += _NEIGHBOURS_LOW * self._leaning
        # Rows that are close in time pass for structure.
        less = _NEIGHBOURS_HIGH * self._leaning + less * bool(
            self._halves and self._halves.is_series
        )
        below, above = (less, more)[:: self._missed_side]
        return z * spread + below, z * spread + above
