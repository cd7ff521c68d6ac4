"""Series, trials and subjects that are unrelated at `link = 0`, and coupled at `link = 1`.

Each draw gives x, y and the keywords that describe their rows.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import signal, special


class Case(NamedTuple):
    call: str  # "transfer", "matrix" or "scan" at lag 1, and "pair" or "ranking" at none
    draw: Callable  # (rng, link) -> x, y, keywords


def shocks(rng, shape, weight, lag):
    """White noise, and more of it that follows the first by `lag` steps."""
    x, own = rng.normal(size=(2, *np.atleast_1d(shape)))
    return x, own + weight * np.roll(x, lag, axis=-1)


def remembering(drive, *coefficients):
    return signal.lfilter([1], [1, *np.negative(coefficients)], drive)


def shaped(call, n, shape, weight=0.4, index=None):
    """Both series are `shape(shocks, time from 0 to 1, rng)`."""

    def draw(rng, link):
        pair = shocks(rng, n, link * weight, int(call not in ("pair", "ranking")))
        series = [shape(one, np.linspace(0, 1, n), rng) for one in pair]
        times = index(n, rng) if index else None
        return *(one if index is None else pd.Series(one, times) for one in series), {}

    return Case(call, draw)


def in_trials(call, count, length, shape, weight=0.25, lengths=None):
    """Both are `shape(shocks by trial and step, steps, rng)`, cut to `lengths` if those differ."""

    def draw(rng, link):
        pair = shocks(rng, (count, length), link * weight, int(call not in ("pair", "ranking")))
        kept = np.arange(length) < (rng.integers(*lengths, (count, 1)) if lengths else length)
        kept = np.broadcast_to(kept, (count, length))
        x, y = (shape(one, np.arange(length), rng)[kept] for one in pair)
        return x, y, {"groups": kept.nonzero()[0]}

    return Case(call, draw)


def patients(sizes, measure, trait=lambda rng, count: np.arange(count) % 2 == 0, effect=2.0):
    """x is `measure(each row's level, rng)`, and y is a trait of its patient."""

    def draw(rng, link):
        patient = np.repeat(np.arange(len(own := sizes(rng))), own)
        y = trait(rng, len(own))
        levels = rng.normal(size=len(own)) + link * effect * (y - y.mean()) / (2 * y.std())
        return measure(levels[patient], rng), y[patient], {"groups": patient}

    return Case("pair", draw)


def visits(sizes, measure, weight=0.4):
    """Both are `measure(the subject's level, shocks, rng)`, with the same level."""

    def draw(rng, link):
        subject = np.repeat(np.arange(len(own := sizes(rng))), own)
        level = rng.normal(size=len(own))[subject]
        pair = shocks(rng, len(subject), link * weight, 0)
        return *(measure(level, one, rng) for one in pair), {"groups": subject}

    return Case("pair", draw)


def driver_and_follower(n, *coefficients, trend=0.0):
    """The follower is the source, unless there is to be a link."""

    def draw(rng, link):
        driver = remembering(rng.normal(size=n + 200) + trend, *coefficients)
        follower = 0.5 * np.roll(driver, 1) + rng.normal(size=n + 200)
        return *(driver[200:], follower[200:])[:: 1 if link else -1], {}

    return Case("transfer", draw)


def reversed_in_trials(count, length, levels):
    def draw(rng, link):
        x, y = (remembering(u, 0.5) for u in shocks(rng, (count, length), 0.7, 1))
        x, y = (list(u + levels * rng.normal(size=(count, 1))) for u in (x, y))
        return *(x, y)[:: 1 if link else -1], {}

    return Case("transfer", draw)


def follower_in_subjects(count, lengths, memory, levels):
    """The follower is the source, unless there is to be a link."""

    def draw(rng, link):
        driver = remembering(rng.normal(size=(count, 80)), memory)
        follower = remembering(rng.normal(size=(count, 80)) + 0.6 * np.roll(driver, 1, 1), 0.25)
        kept = np.arange(80) >= 80 - rng.integers(*lengths, (count, 1))
        pair = [(u + own(rng, u, levels))[kept] for u in (driver, follower)]
        return *pair[:: 1 if link else -1], {"groups": kept.nonzero()[0]}

    return Case("transfer", draw)


def dated_visits(count, length):
    case = in_trials("pair", count, length, lambda e, s, r: own(r, e, 2) + 0.8 * s + e, 0.5)

    def draw(rng, link):
        x, y, keywords = case.draw(rng, link)
        return x, y, keywords | {"time": np.tile(6 * np.arange(length), count)}

    return Case("pair", draw)


def dated(frequency):
    return lambda n, rng: pd.date_range("1980", periods=n, freq=frequency)


def trading_days(n, rng):
    days = pd.bdate_range("2010", periods=2 * n)
    return days[rng.random(2 * n) > 0.04][:n]


def any_days(n, rng):
    return pd.Timestamp("2000") + pd.to_timedelta(rng.integers(1, 20, n).cumsum(), "D")


def bump(steps, rng=None, at=20, width=3):
    return np.exp(-(((steps - at) / width) ** 2) / 2)


def own(rng, e, spread=1.0):
    """One number for each trial."""
    return spread * rng.normal(size=(len(e), 1))


def noisy(level, rng):
    return level + rng.normal(size=len(level))


def equal(count, size):
    return lambda rng: np.full(count, size)


DESIGNED_ON = {
    "growing walks": shaped("transfer", 200, lambda e, t, r: (1 + e).cumsum()),
    "walks": shaped("transfer", 300, lambda e, t, r: e.cumsum()),
    "lines and noise": shaped("transfer", 300, lambda e, t, r: 6 * t + e),
    "faint lines and memory": shaped("transfer", 300, lambda e, t, r: 3 * t + remembering(e, 0.6)),
    "compound growth": shaped("transfer", 300, lambda e, t, r: np.exp((0.02 + e / 30).cumsum())),
    "S-curves and noise": shaped(
        "transfer", 300, lambda e, t, r: 30 * special.expit(12 * t - r.uniform(4, 8)) + e
    ),
    "growing counts": shaped("transfer", 300, lambda e, t, r: r.poisson(np.exp(3 * t + e / 2)), 1),
    "AR(1) 0.95": shaped("transfer", 500, lambda e, t, r: remembering(e, 0.95)),
    "an oscillator's follower": driver_and_follower(500, 1.34, -0.9025),
    "a growing walk's follower": driver_and_follower(300, 1, trend=0.5),
    "pair of walks": shaped("pair", 500, lambda e, t, r: e.cumsum()),
    "pair of noisy walks": shaped("pair", 500, lambda e, t, r: e.cumsum() + r.normal(size=500)),
    "pair of AR(1) 0.97": shaped("pair", 300, lambda e, t, r: remembering(e, 0.97)),
    "dated totals": shaped("pair", 200, lambda e, t, r: (5 + e).cumsum(), index=dated("MS")),
    "dated lines and noise": shaped("pair", 100, lambda e, t, r: 4 * t + e, 0.6, dated("YS")),
    "dated noisy walks": shaped(
        "pair", 400, lambda e, t, r: e.cumsum() + 3 * r.normal(size=400), 2, dated("D")
    ),
    "prices on trading days": shaped(
        "pair", 500, lambda e, t, r: np.exp((0.002 + e / 50).cumsum()), index=trading_days
    ),
    "scan of growing walks": shaped("scan", 300, lambda e, t, r: (0.5 + e).cumsum()),
    "30 trials, one response": in_trials("transfer", 30, 60, lambda e, s, r: 3 * bump(s) + e),
    "4 trials, one response": in_trials("transfer", 4, 200, lambda e, s, r: 3 * np.sin(s / 5) + e),
    "trials, a burst of spread": in_trials(
        "transfer", 20, 50, lambda e, s, r: (1 + 3 * bump(s)) * e
    ),
    "trials of spikes": in_trials("transfer", 30, 50, lambda e, s, r: e + 2.5 * bump(s) > 1.3, 0.6),
    "pair in trials": in_trials("pair", 20, 50, lambda e, s, r: 3 * bump(s) + e),
    "scan in trials": in_trials("scan", 12, 50, lambda e, s, r: 3 * bump(s) + e, 0.4),
    "subjects' levels": in_trials("transfer", 10, 100, lambda e, s, r: own(r, e, 2) + e),
    "subjects' slopes, unequal": in_trials(
        "transfer", 8, 200, lambda e, s, r: own(r, e) * s / 30 + e, lengths=(30, 200)
    ),
    "follower in short trials": reversed_in_trials(60, 20, 0),
    "follower in subjects": reversed_in_trials(30, 30, 2),
    "20 patients": patients(equal(20, 50), noisy),
    "unequal patients, counts": patients(
        lambda r: r.integers(3, 100, 24), lambda u, r: r.poisson(np.exp(u / 2))
    ),
    "cases with more rows": patients(lambda r: np.tile([100, 4], 12), lambda u, r: noisy(u / 3, r)),
    "patients' ages": patients(equal(30, 20), noisy, lambda r, count: r.uniform(20, 80, count)),
    "scan of lines and memory": shaped(
        "scan", 400, lambda e, t, r: 10 * t + remembering(e, 0.7), 0.6
    ),
    "pairs of twins": visits(equal(150, 2), lambda u, e, r: 3 * u + e),
    "4 visits": visits(equal(100, 4), lambda u, e, r: 2 * u + e),
    "follower in 60 unequal subjects": follower_in_subjects(60, (8, 35), 0.6, 1),
    "follower in 100 short subjects": reversed_in_trials(100, 10, 3),
    "flags at unequal visits": visits(
        lambda r: r.integers(2, 15, 60), lambda u, e, r: u + e > 0, 0.8
    ),
    "visits, own spreads": visits(
        lambda r: r.integers(1, 30, 25), lambda u, e, r: np.exp(u + e / 2)
    ),
}


def composites(days):
    """As satellites give them, starting afresh each year."""
    starts = [pd.Timedelta(days=day) for day in range(0, 365, days)]
    years = pd.date_range("2001", periods=30, freq="YS")
    return lambda n, rng: pd.DatetimeIndex([year + day for year in years for day in starts][:n])


def heavy(e):
    return e * np.exp(e**2 / 8)


def wave(steps):
    return 4 * np.sin(steps / 3) * np.exp(-steps / 25)


HELD_OUT = {
    "falling walks, heavy tails": shaped(
        "transfer", 120, lambda e, t, r: (heavy(e) - 0.7).cumsum(), 0.5
    ),
    "parabolas and memory": shaped(
        "transfer", 400, lambda e, t, r: r.uniform(10, 40) * t**2 + remembering(e, 0.4, 0.2)
    ),
    "exponentials, noise in proportion": shaped(
        "transfer", 250, lambda e, t, r: np.exp(4 * t + e / 8)
    ),
    "running totals of counts": shaped(
        "transfer", 200, lambda e, t, r: r.poisson(np.exp(2 + e / 2)).cumsum(), 0.6
    ),
    "trends in 16-day composites": shaped(
        "transfer", 345, lambda e, t, r: 2 * t + remembering(e, 0.3), index=composites(16)
    ),
    "an AR(4) driver's follower": driver_and_follower(600, 0.4, -0.3, 0.2, -0.6),
    "a slow oscillator's follower": driver_and_follower(300, 1.85, -0.93),
    "prices in a matrix": shaped(
        "matrix", 300, lambda e, t, r: np.exp((0.004 + e / 40).cumsum()), index=trading_days
    ),
    "long walks that grow": shaped("pair", 2000, lambda e, t, r: (0.1 + e).cumsum(), 0.2),
    "short AR(1) 0.9": shaped("pair", 80, lambda e, t, r: remembering(e, 0.9), 0.7),
    "drift under noise": shaped(
        "pair", 1500, lambda e, t, r: remembering(e, 0.995) + 2 * r.normal(size=1500), 1.2
    ),
    "undated noisy walks": shaped(
        "pair", 800, lambda e, t, r: e.cumsum() + 2.5 * r.normal(size=800), 1.2
    ),
    "monthly walks under noise": shaped(
        "pair", 360, lambda e, t, r: (0.2 + e).cumsum() + 2 * r.normal(size=360), 1.2, dated("MS")
    ),
    "undated lines under noise": shaped("pair", 400, lambda e, t, r: heavy(e) - 7 * t),
    "undated faint lines": shaped("pair", 200, lambda e, t, r: e + 2 * t),
    "filtered noise": shaped(
        "pair", 1000, lambda e, t, r: signal.lfilter(*signal.butter(3, 0.08), e), 1
    ),
    "50 years of compound growth": shaped(
        "pair", 50, lambda e, t, r: np.exp((0.05 + e / 50).cumsum()), 0.9, dated("YS")
    ),
    "saturating trends, weekly": shaped(
        "pair", 260, lambda e, t, r: 12 * np.log1p(r.uniform(5, 30) * t) + e, index=dated("W")
    ),
    "lines on uneven dates": shaped("pair", 150, lambda e, t, r: 5 * t + e, 0.5, any_days),
    "totals in a ranking": shaped(
        "ranking", 150, lambda e, t, r: (9 + 2 * e).cumsum().round(), 0.5, dated("QS")
    ),
    "scan of dated parabolas": shaped(
        "scan", 200, lambda e, t, r: 9 * t**2 + remembering(e, 0.5), 0.8, dated("D")
    ),
    "80 short trials, a ringing response": in_trials(
        "transfer", 80, 16, lambda e, s, r: wave(s) + remembering(e, 0.4)
    ),
    "6 trials, a step": in_trials(
        "transfer", 6, 120, lambda e, s, r: 4 * (s > 40) + remembering(e, 0.7)
    ),
    "unequal trials, a response": in_trials(
        "transfer", 20, 80, lambda e, s, r: wave(s) + e, lengths=(20, 80)
    ),
    "pair in trials, own levels": in_trials(
        "pair", 12, 80, lambda e, s, r: wave(s) + own(r, e) + remembering(e, 0.8), 0.35
    ),
    "pair of counts in trials": in_trials(
        "pair", 25, 40, lambda e, s, r: r.poisson(np.exp(2 * bump(s) + e / 2)), 1
    ),
    "subjects' levels and spreads": in_trials(
        "transfer",
        15,
        50,
        lambda e, s, r: own(r, e, 5) + np.exp(own(r, e, 0.5)) * remembering(e, 0.3),
    ),
    "follower in 8 subjects": reversed_in_trials(8, 80, 4),
    "follower in 120 diaries of 14 days": follower_in_subjects(120, (14, 15), 0.4, 1.5),
    "follower in 200 panels of 8 waves": follower_in_subjects(200, (8, 9), 0.2, 2.5),
    "follower in 90 unequal subjects": follower_in_subjects(90, (6, 28), 0.35, 2),
    "flags in 40 subjects": in_trials(
        "transfer", 40, 25, lambda e, s, r: own(r, e) + remembering(e, 0.4) > 0.3, 0.8
    ),
    "10 mice, skewed": patients(equal(10, 200), lambda u, r: np.exp(noisy(u, r)), effect=4),
    "6 cases, 30 controls": patients(
        lambda r: r.integers(5, 60, 36), noisy, lambda r, count: np.arange(count) < 6
    ),
    "3 diagnoses, cell types": patients(
        equal(30, 40),
        lambda u, r: noisy(u, r).round().clip(-1, 1).astype(str),
        lambda r, count: np.arange(count) % 3,
    ),
    "patients in a ranking": patients(
        lambda r: r.integers(10, 80, 16), lambda u, r: r.poisson(np.exp(u - 1)), effect=3
    )._replace(call="ranking"),
    "three visits, skewed": visits(equal(90, 3), lambda u, e, r: 2 * u + heavy(e)),
    "rare flags at 4 to 9 visits": visits(
        lambda r: r.integers(4, 10, 120), lambda u, e, r: 0.8 * u + e > 0.9, 0.8
    ),
    "ratings at five visits": visits(
        equal(70, 5), lambda u, e, r: (1.5 * u + e).round().clip(-3, 3)
    ),
    "siblings, one to three": visits(
        lambda r: r.integers(1, 4, 160), lambda u, e, r: 2 * u + heavy(e), 0.5
    ),
    "three dated visits, a shared rise": dated_visits(80, 3),
}
