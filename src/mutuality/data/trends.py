"""Fits of means, lines and polynomials, and the tests of whether they found anything."""

import numpy as np
from numpy.polynomial import legendre
from scipy import special

from mutuality.arrays import Floats, Integers
from mutuality.data.clock import Clock
from mutuality.kernels.bases import cosines
from mutuality.kernels.series import autocorrelation

ROWS_FOR_A_SPREAD = 4  # of a group: fewer mirror each other once their mean is gone

_LEVEL = 0.001  # of each test
_NOTHING = 1e-9  # of a variance
_EVENER = 0.8  # logarithms must bring the variance of the changes under this share
_LARGEST_LOG = 300  # whose number can still be squared

# A steady series lasts 50 times as long as its memory. In the sums of its 16 parts, none of the
# five slowest waves reaches three standard deviations.
_FORGETTINGS, _PARTS, _SWING = 50, 16, 3.0
_SLOW_WAVES = (
    np.array(cosines((np.arange(_PARTS) + 0.5) / _PARTS, range(1, 6))) / (_PARTS / 2) ** 0.5
)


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


def is_steady(values: Floats) -> bool:
    """A quick look at one series, which spares most of them the slower tests.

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


def stands_out(squares: float, terms: int, freedom: float) -> bool:
    """By the F test. `squares` is what the terms explain, over the variance of the noise."""
    return bool(
        terms > 0
        and freedom > 0
        and special.fdtrc(terms, freedom, max(squares, 0) / terms) < _LEVEL
    )


def polynomial_basis(times: Floats, degree: int) -> Floats:
    """Orthonormal, as (row, degree)."""
    scaled = 2 * (times - times.min()) / (np.ptp(times) or 1) - 1
    return np.asarray(np.linalg.qr(legendre.legvander(scaled, degree))[0])
