"""What one column does over time: the course that it is expected to take, and whether it wanders.

Long series are judged on the means of blocks, which keep their slow part and lose their noise.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre
from scipy import special

from mutuality.arrays import Floats, Integers
from mutuality.data.clock import Clock
from mutuality.kernels.bases import cosines
from mutuality.kernels.series import autocorrelation
from mutuality.kernels.tallies import combine

LEVELS, TREND, RESPONSE = "each group's own level", "a trend", "the response that the trials share"

ROWS_FOR_A_SPREAD = 4  # of a group: fewer mirror each other once their mean is gone
_TRIALS_FOR_A_SPREAD = 10  # at each step, for the same reason

_LEVEL = 0.001  # of each test for a part of the course
_MOST_BLOCKS, _MOST_LAGS = 256, 4  # of a trial, and of the regression on them
_LEAST_STEPS = 12  # of a trial, to see its memory
_DEGREE, _FASTER = 5, 13  # of a trend, and of the slow swings from which it must stand out
_DOUBT = 2.0  # by which swings are raised where a fit leaves their memory only roughly known
_DOUBT_OF_LEVELS = 1.2  # less, since levels that are missed make a false link
_EVENER = 0.8  # the share of the changes' variance that logarithms must get under
_LARGEST_LOG = 300  # whose number can still be squared
_QUICK, _STEPS_PER_SWING = 24, 8  # the degree beyond which no smooth trend reaches
_PARTS, _FORGETTINGS, _SWING = 16, 50, 3.0  # of a steady series; the last in standard deviations
_SLOW_WAVES = (
    np.array(cosines((np.arange(_PARTS) + 0.5) / _PARTS, range(1, 6))) / (_PARTS / 2) ** 0.5
)
_NOTHING = 1e-9  # of a variance
_WAVE_LOSS = 5  # steps of a trial; memory adds less to the variance of a wave than of a mean
_REBOUNDS = (0.2, 0.35, 0.5, 0.6, 0.7, 0.8, 0.9)  # the shares of a change that the next may undo

# Without a pull to its course, the t of Dickey and Fuller lies around -√(1.9 + 2.3 · terms)
# for one trial, and √trials times as far for several. One in a hundred lies 2.1 further.
_T_OF_LEVEL, _T_PER_TERM, _T_MARGIN = 1.9, 2.3, 2.1


class Course(NamedTuple):
    residuals: Floats
    parts: tuple[str, ...]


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
        if self.length < _LEAST_STEPS:
            return 0
        return 1 if self.count > 1 else min(self.length // _LEAST_STEPS, _DEGREE)

    def less_trend(self, means: Floats, degree: int) -> Floats:
        """Of one series of means, or of several as (series, block)."""
        if means.ndim > 1 and degree < 2:
            return np.array([self.less_trend(one, degree) for one in means])
        return less_polynomials(means, self.times, self.trials, degree)

    def memory(self, residuals: Floats, terms: int) -> _Memory:
        """`terms` were fitted to each trial, which makes a short one seem to forget sooner."""
        lags = min(self.length // _LEAST_STEPS, _MOST_LAGS)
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


def times_of(clock: Clock) -> Floats:
    return clock.positions.astype(np.float64) if clock.uneven is None else clock.uneven


def less_means(values: Floats, labels: Integers) -> Floats:
    return np.asarray(values - (np.bincount(labels, values) / np.bincount(labels).clip(1))[labels])


def less_polynomials(values: Floats, times: Floats, trials: Integers, degree: int) -> Floats:
    """Less one for each trial."""
    if degree > 1:
        basis = polynomial_basis(times, degree)
        return np.asarray(values - values @ basis @ basis.T)
    values = less_means(values, trials)
    if not degree:
        return values
    times = less_means(times, trials)
    slopes = np.bincount(trials, times * values) / np.bincount(trials, times**2).clip(1e-300)
    return np.asarray(values - slopes[trials] * times)


def with_chance_restored(residuals: Floats, trials: Integers, degree: int) -> Floats:
    """For trials that have lost their own level, and at degree 1 their slope.

    The chance mean of the swings went with it, which lowers the covariance of two series at
    every lag (Nickell, 1981), so that a follower seems to drive its leader. The slowest wave
    of another trial varies about as that mean did, and so stands in for it.
    """
    sizes = np.bincount(trials)
    shares = (np.arange(len(trials)) - trials.searchsorted(trials) + 0.5) / sizes[trials]
    scales = np.sqrt((1 + _WAVE_LOSS / sizes) / sizes)
    shapes, restored = (1, math.sqrt(12) * (shares - 0.5)), residuals.copy()
    for term in range(degree + 1):
        wave = np.cos(np.pi * (degree + 1 + term) * shares)
        heights = np.bincount(trials, residuals * wave) * np.sqrt(2 / sizes)
        restored += (scales * np.roll(heights, 1))[trials] * shapes[term]
    return restored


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
    while reach < len(sums) and weight**reach > _NOTHING:
        sums[reach:] += weight**reach * sums[:-reach] * (trials[reach:] == trials[:-reach])
        reach *= 2
    return sums


def is_steady(values: Floats) -> bool:
    """A quick look at one series, which spares most the tests below.

    It holds if the slowest swings, of the mean and of the spread, are those of a short memory.
    """
    if (size := len(values) // _PARTS) < 2:
        return False
    values = values - values.sum() / len(values)
    for own in (values, np.abs(values)):
        memory = autocorrelation(own, 1)
        if len(own) * (1 - memory) < _FORGETTINGS:
            return False
        swings = _SLOW_WAVES @ own[: size * _PARTS].reshape(_PARTS, size).sum(axis=1)
        variance = own @ own / len(own) - (own.sum() / len(own)) ** 2
        if np.abs(swings).max() ** 2 * (1 - memory) > _SWING**2 * size * variance * (1 + memory):
            return False
    return True


def course_of(values: Floats, clock: Clock, blocks: Blocks, is_spread: bool = False) -> Course:
    """Less its trend, its trials' levels and their shared response, where those beat chance."""
    trials, parts = combine([clock.trials], len(values)), list[str]()
    if is_spread and blocks.length < ROWS_FOR_A_SPREAD:
        return Course(values, ())
    may_respond = not is_spread or blocks.count >= _TRIALS_FOR_A_SPREAD
    if may_respond and (own := _less_response(values, clock)) is not None:
        values, parts = own, [RESPONSE]
    if (degree := _degree_of_trend(blocks.means(values), blocks, is_spread)) is not None:
        values = less_polynomials(values, times_of(clock), trials, degree)
        parts.append(TREND if degree else LEVELS)
    return Course(values, tuple(parts))


def wanders(values: Floats, clock: Clock, blocks: Blocks) -> bool:
    """Whether no trend is in sight to which it keeps returning (Dickey and Fuller, 1979)."""
    if blocks.length < _LEAST_STEPS:
        return False
    own = _less_response(values, clock)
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
    swings = max(blocks.memory(residuals, 1).long_run, _DOUBT * residuals.var())
    explained = np.square(means - residuals).sum() / swings
    if not stands_out(explained, rank, len(means) / _LEAST_STEPS):
        return False
    # The fewer terms a fit has, the sooner its residuals show that they return.
    tried = [(1, 0), (len(others), 0)] + [(len(others), blocks.highest_degree)] * may_trend
    fits = ((fit(count, degree), degree) for count, degree in tried)
    return any(blocks.is_stationary(own, degree, rank) for (_, own, rank), degree in fits)


def levels_differ(values: Floats, groups: Integers) -> bool:
    """For rows in no order, by the analysis of variance."""
    count, within = groups.max() + 1, np.square(less_means(values, groups)).sum()
    between, freedom = values.var() * len(values) - within, len(values) - count
    return stands_out(between * freedom / max(within, 1e-300), count - 1, freedom)


def is_compound(values: Floats, trials: Integers) -> bool:
    """Whether it changes by factors, rather than by amounts (Box and Cox, 1964)."""
    if values.min() <= 0 or not (is_within := np.diff(trials) == 0).any():
        return False
    logs = np.log(values)
    by_amount = np.diff(np.exp((logs - logs.mean()).clip(max=_LARGEST_LOG)))[is_within]
    return bool(np.diff(logs)[is_within].var() < _EVENER * by_amount.var())


def is_negligible(residuals: Floats, values: Floats) -> bool:
    return bool(residuals.var() <= _NOTHING * values.var())


def _degree_of_trend(means: Floats, blocks: Blocks, is_spread: bool) -> int | None:
    """The highest whose term stands out from the slow swings of the rest. A level has degree 0."""
    highest, count = blocks.highest_degree, blocks.count
    if blocks.length < 2:
        return None
    if count > 1:
        by_degree = [blocks.less_trend(means, degree) for degree in range(highest + 1)]
        squares = [means.var() * len(means), *(np.square(one).sum() for one in by_degree)]
        for degree in range(highest, -1, -1):
            swings = blocks.memory(by_degree[degree], degree + 1).long_run or 1e-300
            swings *= _DOUBT if degree or is_spread else _DOUBT_OF_LEVELS
            gain = (squares[degree] - squares[degree + 1]) / swings
            if stands_out(gain, count - (not degree), len(means) / _MOST_LAGS):
                return degree
        return None
    if not highest:
        return None
    basis = polynomial_basis(blocks.times, min(_FASTER, len(means) // 2))
    terms = means @ basis
    residuals = means - basis[:, : highest + 1] @ terms[: highest + 1]
    swings = max(
        blocks.memory(residuals, highest + 1).long_run, np.square(terms[highest + 1 :]).mean()
    )
    found = [
        d for d in range(1, highest + 1) if stands_out(terms[d] ** 2 / (swings or 1e-300), 1, 30)
    ]
    # Terms that fall just short would still be shared, so a curve takes them all.
    return None if not found else 1 if found == [1] else highest


def _less_response(values: Floats, clock: Clock) -> Floats | None:
    """Less the mean of all trials at each step, if that varies by more than chance."""
    if clock.trials[0] == clock.trials[-1]:
        return None
    trials, positions = (combine([u], len(values)) for u in (clock.trials, clock.positions))
    sizes, own = np.bincount(positions)[positions], less_means(values, trials)
    rows = np.flatnonzero(sizes > 1)
    tested = own[rows]
    if clock.trial_length >= _LEAST_STEPS:  # smooth noise would then pass for a response
        rows = 1 + np.flatnonzero((trials[1:] == trials[:-1]) & (sizes[1:] > 1))
        tested = own[rows] - autocorrelation(less_means(own, positions), 1) * own[rows - 1]
    if len(rows) < _LEAST_STEPS or not levels_differ(tested, combine([positions[rows]], len(rows))):
        return None
    residuals = less_means(own, positions) * np.sqrt(sizes / (sizes - 1).clip(1))
    return np.asarray(np.where(sizes > 1, residuals, own) + (values - own))


def stands_out(squares: float, terms: int, freedom: float) -> bool:
    return bool(
        terms > 0
        and freedom > 0
        and special.fdtrc(terms, freedom, max(squares, 0) / terms) < _LEVEL
    )


def polynomial_basis(times: Floats, degree: int) -> Floats:
    """Orthonormal, as (row, degree)."""
    scaled = 2 * (times - times.min()) / (np.ptp(times) or 1) - 1
    return np.asarray(np.linalg.qr(legendre.legvander(scaled, degree))[0])
