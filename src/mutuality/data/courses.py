"""The course that a column is expected to take: a trend, trials' levels or a shared response."""

import math
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data.blocks import DOUBT, LEAST_STEPS, MOST_LAGS, Blocks
from mutuality.data.clock import Clock
from mutuality.data.trends import (
    ROWS_FOR_A_SPREAD,
    less_means,
    less_polynomials,
    levels_differ,
    polynomial_basis,
    stands_out,
    times_of,
)
from mutuality.kernels.series import autocorrelation
from mutuality.kernels.tallies import combine

LEVELS, TREND, RESPONSE = "each group's own level", "a trend", "the response that the trials share"

_TRIALS_FOR_A_SPREAD = 10  # at each step: fewer mirror each other once their mean is gone
_DOUBT_OF_LEVELS = 1.2  # less than for other terms, since levels that are missed make a false link
_FASTER = 13  # a trend must stand out from the swings up to this degree
_WAVE_LOSS = 5  # steps; in a short trial, memory adds less to a wave's variance than to a mean's


class Course(NamedTuple):
    residuals: Floats
    parts: tuple[str, ...]


def course_of(values: Floats, clock: Clock, blocks: Blocks, is_spread: bool = False) -> Course:
    """Less its trend, its trials' levels and their shared response, where those beat chance."""
    trials, parts = combine([clock.trials], len(values)), list[str]()
    if is_spread and blocks.length < ROWS_FOR_A_SPREAD:
        return Course(values, ())
    may_respond = not is_spread or blocks.count >= _TRIALS_FOR_A_SPREAD
    if may_respond and (own := less_response(values, clock)) is not None:
        values, parts = own, [RESPONSE]
    if blocks.count > 1:
        degree = _degree_in_trials(blocks.means(values), blocks, is_spread)
    else:
        degree = _degree_of_trend(blocks.means(values), blocks)
    if degree is not None:
        values = less_polynomials(values, times_of(clock), trials, degree)
        parts.append(TREND if degree else LEVELS)
    return Course(values, tuple(parts))


def less_response(values: Floats, clock: Clock) -> Floats | None:
    """Less the mean of all trials at each step, if that varies by more than chance."""
    if clock.trials[0] == clock.trials[-1]:
        return None
    trials, positions = (combine([u], len(values)) for u in (clock.trials, clock.positions))
    sizes, own = np.bincount(positions)[positions], less_means(values, trials)
    rows = np.flatnonzero(sizes > 1)
    tested = own[rows]
    if clock.trial_length >= LEAST_STEPS:  # smooth noise would then pass for a response
        rows = 1 + np.flatnonzero((trials[1:] == trials[:-1]) & (sizes[1:] > 1))
        tested = own[rows] - autocorrelation(less_means(own, positions), 1) * own[rows - 1]
    if len(rows) < LEAST_STEPS or not levels_differ(tested, combine([positions[rows]], len(rows))):
        return None
    residuals = less_means(own, positions) * np.sqrt(sizes / (sizes - 1).clip(1))
    return np.asarray(np.where(sizes > 1, residuals, own) + (values - own))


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


def _degree_in_trials(means: Floats, blocks: Blocks, is_spread: bool) -> int | None:
    """1 if the trials' own slopes stand out from their swings, and else 0 if their levels do."""
    if blocks.length < 2:
        return None
    by_degree = [blocks.less_trend(means, degree) for degree in range(blocks.highest_degree + 1)]
    squares = [means.var() * len(means), *(np.square(one).sum() for one in by_degree)]
    for degree in range(blocks.highest_degree, -1, -1):
        swings = blocks.memory(by_degree[degree], degree + 1).long_run or 1e-300
        swings *= DOUBT if degree or is_spread else _DOUBT_OF_LEVELS
        gain = (squares[degree] - squares[degree + 1]) / swings
        if stands_out(gain, blocks.count - (not degree), len(means) / MOST_LAGS):
            return degree
    return None


def _degree_of_trend(means: Floats, blocks: Blocks) -> int | None:
    """For one series, if any term stands out from the slow swings of the rest."""
    if not (highest := blocks.highest_degree):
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
