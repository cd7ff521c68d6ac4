"""When each row was recorded, and so which row lies a given number of steps before another."""

from typing import NamedTuple

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.calendars import UnevenError, strides_between

_FILLED = 0.25  # of the cells of trials by steps; with fewer, most rows would have no partner


class Clock(NamedTuple):
    """A dataset that has one keeps its rows by trial and time."""

    steps: Integers  # of each row, ascending, with a long pause between trials
    trials: Integers
    positions: Integers  # the steps on a scale that all trials share
    uneven: Floats | None = None  # the times, if they are on no grid and the steps only count rows

    @classmethod
    def of(cls, trials: Integers, times: Floats | None, notes: list[str]) -> "Clock":
        """For rows by trial and time. An `UnevenError` names the row before the bad interval."""
        n, within = len(trials), np.flatnonzero(trials[1:] == trials[:-1])
        strides = np.full(n - 1, 2 * n)
        strides[within] = 1
        if times is not None and len(within):
            try:
                strides[within] = strides_between(times[within], times[within + 1], notes)
            except UnevenError as error:
                raise UnevenError(within[error.place]) from None
            if skipped := int(strides[within].sum()) - len(within):
                notes.append(f"The time index skips {skipped:,} steps, which count as missing.")
        steps, firsts = np.append(0, strides.cumsum()), trials.searchsorted(trials)
        positions = steps - steps[firsts]
        if times is not None and trials[0] < trials[-1]:
            positions += _starts(times, positions, firsts)
        return cls(steps, trials, positions)

    @property
    def trial_count(self) -> int:
        return 1 + int(np.count_nonzero(self.trials[1:] != self.trials[:-1]))

    @property
    def trial_length(self) -> int:
        """The mean number of rows."""
        return len(self.steps) // self.trial_count

    @property
    def has_parallel_trials(self) -> bool:
        """Whether there are several, which cover enough of the same steps to swap places."""
        count = self.trial_count
        return count > 1 and len(self.steps) >= _FILLED * count * int(np.ptp(self.positions) + 1)

    def take(self, rows: Integers | Flags | slice) -> "Clock":
        uneven = None if self.uneven is None else self.uneven[rows]
        return Clock(self.steps[rows], self.trials[rows], self.positions[rows], uneven)

    def earlier(self, lag: int) -> Integers:
        """For each row, the one that is so many steps before it in its trial, or else -1."""
        n = len(self.steps)
        if self.steps[-1] == n - 1:  # one trial, with no step skipped
            rows = np.arange(-lag, n - lag)
            rows[: max(lag, 0)] = rows[max(n + lag, 0) :] = -1
            return rows
        rows = self.steps.searchsorted(self.steps - lag).clip(max=n - 1)
        is_there = (self.steps[rows] == self.steps - lag) & (self.trials[rows] == self.trials)
        return np.where(is_there, rows, -1)

    def line_up(
        self, lags: set[int], allowed: Flags | None
    ) -> tuple[Integers, dict[int, Integers]]:
        """The allowed rows that have all these lags in their trial, and those rows at each lag."""
        n = len(self.steps)
        if allowed is None and self.steps[-1] == n - 1:  # one trial, with no step skipped
            rows = np.arange(max(*lags, 0), n + min(*lags, 0))
            return rows, {lag: rows - lag for lag in lags}
        kept = np.ones(n, np.bool_) if allowed is None else allowed.copy()
        earlier = {lag: self.earlier(lag) for lag in lags}
        for rows in earlier.values():
            kept &= rows >= 0
        return np.flatnonzero(kept), {lag: rows[kept] for lag, rows in earlier.items()}


def _starts(times: Floats, positions: Integers, firsts: Integers) -> Integers:
    """For each row, where its trial starts in the earliest one, if all overlap that in time."""
    starts = times[firsts]
    earliest = firsts == firsts[starts.argmin()]
    if starts.max() >= times[earliest][-1]:
        return np.zeros(len(times), np.int64)
    return np.asarray(np.rint(np.interp(starts, times[earliest], positions[earliest])), np.int64)
