"""When each row was recorded, and so which row lies a given number of steps before another."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.trials import join_trials
from mutuality.data.variables import Role, read_arguments
from mutuality.kernels.tallies import combine

_JITTER = 0.12  # of a step: months differ by this much, and days when the clocks change
_DAY, _LEAST_WEEKS = 86_400, 4  # seconds; fewer weeks could skip two days by chance
_LONGEST = 2**40  # steps; beyond, the times of many trials would not be exact as floats


class Clock(NamedTuple):
    """A dataset that has one keeps its rows by trial and time."""

    steps: Integers  # of each row, ascending, with a long pause between trials
    trials: Integers

    def take(self, rows: Integers | slice) -> "Clock":
        return Clock(self.steps[rows], self.trials[rows])

    def line_up(
        self, lags: set[int], allowed: Flags | None
    ) -> tuple[Integers, dict[int, Integers]]:
        """The allowed rows that have all these lags in their trial, and those rows at each lag."""
        n = len(self.steps)
        if allowed is None and self.steps[-1] == n - 1:  # one trial, with no step skipped
            rows = np.arange(max(*lags, 0), n + min(*lags, 0))
            return rows, {lag: rows - lag for lag in lags}
        kept = np.ones(n, np.bool_) if allowed is None else allowed.copy()
        earlier = {lag: self.steps.searchsorted(self.steps - lag).clip(max=n - 1) for lag in lags}
        for lag, rows in earlier.items():
            kept &= (self.steps[rows] == self.steps - lag) & (self.trials[rows] == self.trials)
        return np.flatnonzero(kept), {lag: rows[kept] for lag, rows in earlier.items()}


def read_clock(
    arguments: Mapping[Role, Any], time: Any, groups: Any, notes: list[str]
) -> tuple[dict[Role, Any], Integers, Clock]:
    """The arguments with their trials joined, their rows by trial and time, and the clock."""
    extras: dict[Role, Any] = {"time": time, "groups": groups}
    extras = {role: data for role, data in extras.items() if data is not None}
    joined, sizes, of_index = join_trials({**arguments, **extras}, reads_index=time is None)
    if not (n := sum(sizes)):
        raise ValueError(f"{next(iter(arguments))} has no rows")
    time, groups = joined.pop("time", of_index), joined.pop("groups", None)
    labels = [] if groups is None else _complete("groups", groups, notes)
    trials = combine(
        [np.repeat(np.arange(len(sizes)), sizes), *(u.astype(np.int64) for u in labels)], n
    )
    times = None if time is None else _without_weekends(_complete("time", time, notes)[0], notes)
    order = trials.argsort(kind="stable") if times is None else np.lexsort((times, trials))
    trials = trials[order]
    is_within = trials[1:] == trials[:-1]
    strides = np.ones(n - 1, np.int64)
    if times is not None and is_within.any():
        strides[is_within] = _in_steps(np.diff(times[order])[is_within])
        if skipped := int(strides.sum()) - len(strides):
            notes.append(f"The time index skips {skipped:,} steps, which count as missing.")
        if (np.diff(order)[is_within] < 0).any():
            notes.append("The rows were put in order of time.")
    strides[~is_within] = 2 * n
    return joined, order, Clock(np.append(0, strides.cumsum()), trials)


def _complete(role: Role, data: Any, notes: list[str]) -> list[Floats]:
    variables = read_arguments({role: data}, None, notes)
    if role == "time" and (len(variables) > 1 or variables[0].is_category):
        raise ValueError("time must be one column of numbers or dates")
    for variable in variables:
        if not (finite := np.isfinite(variable.values)).all():
            raise ValueError(f"{variable.label} is missing at position {finite.argmin()}")
    return [variable.values for variable in variables]


def _without_weekends(seconds: Floats, notes: list[str]) -> Floats:
    """Whole days that always skip the same two of every seven are working days."""
    days = (seconds - seconds.min()) / _DAY
    whole = np.rint(days)
    if not (_LEAST_WEEKS * 7 <= days.max() < _LONGEST and np.abs(days - whole).max() < _JITTER):
        return seconds
    weeks, weekdays = np.divmod(whole.astype(np.int64), 7)
    occurs = np.bincount(weekdays, minlength=7) > 0
    if occurs.sum() != 5 or not (~occurs & ~np.roll(occurs, 1)).any():
        return seconds
    notes.append("The times were read as working days.")
    return np.asarray(5.0 * weeks + occurs.cumsum()[weekdays])


def _in_steps(intervals: Floats) -> Integers:
    if not intervals.min() > 0:
        raise ValueError("the time index repeats a time. If there are several series, pass groups")
    step = np.median(intervals[intervals < 1.5 * intervals.min()])
    strides = np.rint(intervals / step)
    is_grid = np.abs(intervals / step - strides).max() <= _JITTER and strides.sum() < _LONGEST
    if not (is_grid and 2 * np.count_nonzero(strides == 1) >= len(strides)):
        raise ValueError(
            f"the time index is unevenly spaced, from {intervals.min():.6g} to "
            f"{intervals.max():.6g} (seconds, for dates). Resample the data to even steps"
        )
    return np.asarray(strides, np.int64)
