"""Notices a cycle that two series share, such as the day or the year."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from mutuality.arrays import Codes, Floats, Integers
from mutuality.data.dataset import Dataset
from mutuality.data.detrending import Roles
from mutuality.settings import listed

_LEAST_CYCLES = 3
_MOST_STEPS, _LEAST_STEPS = 2**17, 32
_NEAR, _AROUND = 2, 8  # frequencies on either side: a peak's own, and those that it is held against
_SHARP = 15.0  # times their median power
_NOTICEABLE = 0.02  # of the variance
_FINER = 64  # parts of a frequency
_DAYS_IN_YEAR = 365.25


def with_cycles_noted(dataset: Dataset, pairs: Sequence[Roles]) -> Dataset:
    """Cycles are sought in the first column of each side, in the first trial.

    A pair with a condition is passed over, since that may already be the cycle.
    """
    firsts = {(min(u.x[0], u.y[0]), max(u.x[0], u.y[0])) for u in pairs if not u.given}
    if not (series := _first_trial(dataset, {c for pair in firsts for c in pair})):
        return dataset
    powers = {c: np.square(np.abs(np.fft.rfft(one))) for c, one in series.items()}
    sharing: dict[int, dict[int, None]] = {}
    for x, y in sorted(firsts):
        peak = next(_shared_peaks(np.array([powers[x], powers[y]])), None)
        if peak and (series[x] != series[y]).any():
            sharing.setdefault(peak, {}).update({x: None, y: None})
    notes = [
        _note([dataset.names[c] for c in own], _period(np.array([series[c] for c in own]), peak))
        for peak, own in sharing.items()
    ]
    return replace(dataset, notes=(*dataset.notes, *notes)) if notes else dataset


def shared_periods(dataset: Dataset, columns: Sequence[int]) -> list[float]:
    """Of the cycles that two or more of the columns have, in the first trial."""
    sharing: dict[int, list[Floats]] = {}
    for one in _first_trial(dataset, columns).values():
        for peak in _shared_peaks(np.square(np.abs(np.fft.rfft(one)))[None]):
            sharing.setdefault(peak, []).append(one)
    return [_period(np.array(own), peak) for peak, own in sorted(sharing.items()) if len(own) > 1]


def counts_steps(values: Floats) -> bool:
    """Whether it mostly goes up by the same amount, as a row's place in a cycle does."""
    changes = np.nan_to_num(np.diff(values))
    usual = np.quantile(changes, 0.6, method="lower") if len(changes) else 0
    return bool(usual > 0 and np.isclose(changes, usual, atol=0).mean() > 0.49)


def _note(names: list[str], period: float) -> str:
    return (
        f"A cycle of {period:g} steps is shared by {listed(names)}, and links them by itself. To "
        f"take it out, pass given=np.arange(n) % {period:g}, or each row's hour or day of the year."
    )


def _first_trial(dataset: Dataset, columns: Collection[int]) -> dict[int, Floats]:
    """Each column at every step. There are none if the steps are few or uneven."""
    clock, length = dataset.clock, dataset.n
    if clock:
        length = int(clock.trials.searchsorted(clock.trials[0], "right"))
    rows = slice(0, min(length, _MOST_STEPS))
    steps = dataset.times[rows] - dataset.times[0]
    if (clock and clock.uneven is not None) or not _LEAST_STEPS <= len(steps) > steps[-1] / 2:
        return {}
    return {column: _on_steps(dataset.codes[column, rows], steps) for column in columns}


def _on_steps(codes: Codes, steps: Integers) -> Floats:
    """Ranks around 0, which is also what a gap gets."""
    series, is_present = np.zeros(steps[-1] + 1), codes >= 0
    ranks = codes * is_present / (codes.max() + 2)
    series[steps] = (ranks - ranks.sum() / max(is_present.sum(), 1)) * is_present
    return series


def _shared_peaks(power: Floats) -> Iterator[int]:
    """The frequencies, in cycles over the series, at which all have a sharp peak, highest first."""
    shares = (power / power.sum(axis=1, keepdims=True).clip(1e-300)).min(axis=0)
    shares[:_LEAST_CYCLES] = 0
    is_top = shares[1:-1] >= np.maximum(np.maximum(shares[:-2], shares[2:]), _NOTICEABLE)
    peaks = np.append(1 + np.flatnonzero(is_top), len(shares) - 1)
    for peak in peaks[np.argsort(-shares[peaks])].tolist():
        below = power[:, max(peak - _AROUND, 1) : peak - _NEAR + 1]
        sides = (np.sort(u) for u in (below, power[:, peak + _NEAR : peak + _AROUND + 1]) if u.size)
        if shares[peak] >= _NOTICEABLE and all(
            (power[:, peak] > _SHARP * side[:, (side.shape[1] - 1) // 2]).all() for side in sides
        ):
            yield int(peak)


def _period(series: Floats, peak: int) -> float:
    """In steps. A round one is taken if it stays in phase over the whole series."""
    n = series.shape[1]
    tapered, turns = series * np.hanning(n), -2j * math.pi * np.arange(n) / n
    low, high = peak - 1.0, peak + 1.0
    while high - low > 1 / _FINER**2:
        tried = np.linspace(low, high, 5)
        best = tried[
            np.square(np.abs(tapered @ np.exp(np.outer(turns, tried)))).sum(axis=0).argmax()
        ]
        low, high = best - (high - low) / 4, best + (high - low) / 4
    cycles = (low + high) / 2
    for period in (_DAYS_IN_YEAR, *(round(n / cycles, digits) for digits in range(4))):
        if abs(n / period - cycles) < 0.1:
            return float(period)
    return float(round(n / cycles, 5))
