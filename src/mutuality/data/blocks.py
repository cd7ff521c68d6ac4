"""Long series are judged on the means of blocks, which keep the slow part and lose the noise."""

import math
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.clock import Clock
from mutuality.data.trends import less_polynomials, times_of
from mutuality.kernels.tallies import combine

LEAST_STEPS = 12  # that a trial needs to show its memory, and again for each term that is fitted
MOST_LAGS = 4  # of the regression on earlier blocks
DOUBT = 2.0  # the factor by which a long-run variance is raised, since it is only roughly known

_MOST_BLOCKS = 256  # in a trial
_HIGHEST_DEGREE = 5  # of a trend
_NOTHING = 1e-9  # of a variance

# For a random walk, the t of Dickey and Fuller lies around -√(1.9 + 2.3 · terms) in one trial,
# and √trials times as far in several. One in a hundred lies 2.1 further.
_T_OF_LEVEL, _T_PER_TERM, _T_MARGIN = 1.9, 2.3, 2.1


class _Memory(NamedTuple):
    """From the regression of each change on the value and the changes before it."""

    t: float  # of the pull back to zero
    long_run: float  # n times the variance of a mean of n values


class Blocks:
    """Means of consecutive rows, within trials."""

    def __init__(self, clock: Clock) -> None:
        trials = combine([clock.trials], len(clock.trials))
        size = -(-clock.trial_length // _MOST_BLOCKS)
        places = np.arange(len(trials)) - trials.searchsorted(trials) if trials[-1] else None
        self._starts = (
            np.arange(0, len(trials), size)
            if places is None
            else np.flatnonzero(places % size == 0)
        )
        self._sizes = np.diff(self._starts, append=len(trials))
        self.trials, self.count = trials[self._starts], int(trials[-1]) + 1
        self.times, self.length = self.means(times_of(clock)), len(self._starts) // self.count

    def means(self, values: Floats) -> Floats:
        return np.asarray(np.add.reduceat(values, self._starts, axis=-1) / self._sizes)

    @property
    def highest_degree(self) -> int:
        """Several trials get a line each, since a curve that they share is a response."""
        if self.length < LEAST_STEPS:
            return 0
        return 1 if self.count > 1 else min(self.length // LEAST_STEPS, _HIGHEST_DEGREE)

    def less_trend(self, means: Floats, degree: int) -> Floats:
        """Of one series of means, or of several as (series, block)."""
        if means.ndim > 1 and degree < 2:
            return np.array([self.less_trend(one, degree) for one in means])
        return less_polynomials(means, self.times, self.trials, degree)

    def memory(self, residuals: Floats, terms: int) -> _Memory:
        """`terms` were fitted to each trial, which makes a short one seem to forget sooner."""
        lags = min(self.length // LEAST_STEPS, MOST_LAGS)
        rows = 1 + lags + np.flatnonzero(self.trials[1 + lags :] == self.trials[: -1 - lags])
        earlier = residuals[rows - np.arange(lags + 2)[:, None]]
        changes = earlier[:-1] - earlier[1:]
        inputs = np.vstack([earlier[1], changes[1:]])
        if not len(rows) or not residuals.any():
            return _Memory(-math.inf, 0.0)
        lags = _count_worth_taking(inputs, changes[0]) - 1
        inputs = inputs[: lags + 1]
        inverse = np.linalg.pinv(inputs @ inputs.T, hermitian=True)
        weights = inverse @ (inputs @ changes[0])
        noise = np.square(changes[0] - weights @ inputs).sum() / max(len(rows) - lags - 1, 1)
        if not noise > _NOTHING * np.square(residuals).mean():  # it follows an exact rule
            return _Memory(-math.inf, float(np.square(residuals).mean()))
        pull = -weights[0] - terms * (2 + weights[0] - lags * weights[0]) / self.length
        t = weights[0] / math.sqrt(noise * inverse[0, 0] or math.inf)
        return _Memory(t, noise / max(pull, 1 / self.length) ** 2)

    def is_stationary(self, residuals: Floats, degree: int, others: int = 0) -> bool:
        """Around a trend of that degree, and so many `others` that were fitted to all trials."""
        usual = self.count * (_T_OF_LEVEL + _T_PER_TERM * degree) + _T_PER_TERM * others
        return self.memory(residuals, 0).t < -math.sqrt(usual) - _T_MARGIN


def _count_worth_taking(inputs: Floats, outcome: Floats) -> int:
    """Of the leading inputs, by Akaike's criterion."""
    triangle = np.asarray(np.linalg.qr(np.vstack([inputs, outcome]).T, mode="r"))
    left = np.square(triangle[:, -1])[::-1].cumsum()[::-1][1:]
    costs = len(outcome) * np.log(left + 1e-300) + 2 * np.arange(len(left))
    return 1 + int(costs.argmin()) if len(left) else 1
