"""When each row was recorded, and so which row lies a given number of steps before another."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.handling import Handling
from mutuality.data.prepare import Prepared, prepare_variables, require_room
from mutuality.data.scale import Scale
from mutuality.data.variables import Role, Variable, read_arguments
from mutuality.estimators import Estimator
from mutuality.kernels.tallies import combine
from mutuality.parallel import Workers
from mutuality.timeseries.trials import join_trials

_JITTER = 0.12  # of a step: months differ by this much, and days when the clocks change
_DAY, _LEAST_WEEKS = 86_400, 4  # seconds; fewer weeks could skip two days by chance
_LONGEST = 2**40  # steps; beyond, the times of many trials would not be exact as floats


class Term(NamedTuple):
    """A variable as it was `lag` steps before, in its role in the estimate."""

    variable: Variable
    lag: int
    role: Role


class Clock(NamedTuple):
    order: Integers  # the input rows, by trial and time
    steps: Integers  # of each, ascending, with a long pause between trials
    trials: Integers

    def prepare(
        self,
        terms: Sequence[Term],
        estimator: Estimator,
        handling: Handling,
        workers: Workers,
        mask: Flags | None = None,
    ) -> Prepared:
        """Lags are built first, and gaps dropped after. `used` follows `order`."""
        require_room(len(self.steps), len(terms))
        kept, rows = self._line_up({term.lag for term in terms}, mask)
        # As other tools do, "std" takes its unit from the whole series, the same at every lag.
        is_std = estimator.scale == "std"
        variables = [
            v._replace(role=role, values=(_z_scores(v) if is_std else v.values).take(rows[lag]))
            for v, lag, role in terms
        ]
        scale: Scale = "none" if is_std else estimator.scale
        lenient = handling._replace(nan_policy="omit")
        data = prepare_variables(
            variables, estimator, lenient, workers, [], self.steps[kept], scale
        )
        if data.used is not None:
            kept[kept] = data.used
        groups = combine([self.trials[kept]], data.n) if self.trials[-1] else None
        return data._replace(used=kept, groups=groups)

    def _line_up(self, lags: set[int], mask: Flags | None) -> tuple[Flags, dict[int, Integers]]:
        """The places that have all these lags in their trial, and for each lag the input rows."""
        n = len(self.steps)
        if mask is None and self.steps[-1] == n - 1:  # one trial, with no step skipped
            kept, first = np.zeros(n, np.bool_), max(lags)
            stop = max(n + min(lags), first)
            kept[first:stop] = True
            return kept, {lag: self.order[first - lag : stop - lag] for lag in lags}
        kept = np.ones(n, np.bool_) if mask is None else mask[self.order]
        earlier = {lag: self.steps.searchsorted(self.steps - lag).clip(max=n - 1) for lag in lags}
        for lag, places in earlier.items():
            kept &= (self.steps[places] == self.steps - lag) & (self.trials[places] == self.trials)
        return kept, {lag: self.order[places[kept]] for lag, places in earlier.items()}


def read_clock(
    arguments: Mapping[Role, Any], time: Any, groups: Any, notes: list[str]
) -> tuple[dict[Role, Any], Clock]:
    """The arguments with their trials joined, and their clock."""
    extras: dict[Role, Any] = {"time": time, "groups": groups}
    extras = {role: data for role, data in extras.items() if data is not None}
    joined, sizes, of_index = join_trials({**arguments, **extras}, reads_index=time is None)
    if not (n := sum(sizes)):
        raise ValueError(f"{next(iter(arguments))} has no rows")
    time, groups = joined.pop("time", of_index), joined.pop("groups", None)
    labels = [] if groups is None else _complete("groups", groups)
    trials = combine(
        [np.repeat(np.arange(len(sizes)), sizes), *(u.astype(np.int64) for u in labels)], n
    )
    times = None if time is None else _without_weekends(_complete("time", time)[0], notes)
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
    return joined, Clock(order, np.append(0, strides.cumsum()), trials)


def _complete(role: Role, data: Any) -> list[Floats]:
    variables = read_arguments({role: data}, None)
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


def _z_scores(variable: Variable) -> Floats:
    finite = variable.values[np.isfinite(variable.values)]
    if variable.is_category or not len(finite) or not (extent := np.ptp(finite)):
        return variable.values
    return np.asarray(variable.values / extent / (finite / extent).std())
