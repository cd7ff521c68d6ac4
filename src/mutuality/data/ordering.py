"""Decides which columns of a table are series, where dates or groups say more than the values."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, cast

import numpy as np

from mutuality.arrays import Codes, Floats, Integers
from mutuality.data.calendars import UnevenError
from mutuality.data.clock import Clock
from mutuality.data.dataset import Dataset
from mutuality.data.deriving import values_of
from mutuality.data.groups import NO_GROUP, groups_from, is_constant_within
from mutuality.data.indexes import dates_in, indexes_in, joined_on_times
from mutuality.data.sweeps import is_noisy_line
from mutuality.data.trends import less_means, levels_differ
from mutuality.data.variables import Role, read_arguments
from mutuality.kernels.tallies import combine

_LEAST_ROWS = 12
_LEAST_TRIAL, _LEAST_RESPONSE = 6, 20  # rows of a group
_MEMORY, _MEMORY_WITHOUT_TIMES = 2.5, 4.0  # standard errors of an autocorrelation
_ROWS_AT_AN_END, _RISE = 64, 3.0  # the rise between the ends, in standard errors
_ON_TIME = 0.1  # of a step


def with_times(
    arguments: Mapping[Role, Any], time: Any, notes: list[str]
) -> tuple[Mapping[Role, Any], Any]:
    """The arguments on the dates that they share, and the time, which is by default those dates."""
    if next(indexes_in(arguments.values()), None) is None:
        return arguments, time
    joined = dict(joined_on_times({**arguments, "time": time}, notes))
    if (time := joined.pop("time")) is None:
        time = dates_in(next(indexes_in(joined.values())))
    return cast(Mapping[Role, Any], joined), time


def read_times(time: Any, notes: list[str]) -> Floats:
    variables = read_arguments({"time": time}, None, notes)
    if len(variables) > 1 or variables[0].is_category:
        raise ValueError("time must be one column of numbers or dates")
    return variables[0].values


def are_steps(time: Any, groups: Any) -> bool:
    """Whether in each group the times are those of a recording, rather than of events."""
    times = read_times(time, [])
    labels = [] if groups is None else read_arguments({"groups": groups}, None, [])
    codes = _from_zero(groups_from([one.values for one in labels], []), len(times))
    order = _time_order(times, codes)
    return order is not None and _clock(codes[order], times[order]).uneven is None


def read_times_for(rows: int, time: Any) -> Floats | None:
    times = None if time is None or time is False else read_times(time, [])
    if times is not None and len(times) != rows:
        raise ValueError(f"time has {len(times):,} rows, and the data have {rows:,}")
    return times


def in_order(dataset: Dataset, times: Floats | None) -> Dataset:
    """By `times`, if they are a series in each group. Its `is_smooth` then allows for the order."""
    if dataset.handling.serial is False or dataset.n < _LEAST_ROWS:
        return dataset
    if times is None and dataset.groups is None:
        return _with_lines(dataset)
    groups = _from_zero(dataset.groups, dataset.n)
    if times is not None:
        if (order := _time_order(times, groups)) is not None:
            return _dated(dataset, order, times[order], groups[order])
        if dataset.handling.serial is True and np.nanmin(np.diff(times)) < 0 < np.nanmax(
            np.diff(times)
        ):
            raise ValueError(
                "the rows are declared a series, but their time index is unsorted, with repeats "
                "or gaps. If there are several series, pass groups"
            )
    return dataset if dataset.groups is None else _in_groups(dataset, groups)


def _with_lines(dataset: Dataset) -> Dataset:
    """A line under noise is a series too, unless a column says that the table is sorted by it."""
    rows, weights = _ends(dataset.n)
    rises = np.abs(dataset.codes.take(rows, axis=1) @ weights) > dataset.level_counts
    if not rises.any():
        return dataset
    columns = np.flatnonzero(rises).tolist()
    if any(_is_sort_key(dataset, column) for column in columns):
        return dataset
    smooth = dataset.is_smooth.copy()
    for column in columns:
        if not (smooth[column] or dataset.is_category[column]):
            values = values_of(dataset, column)
            smooth[column] = is_noisy_line(values[~np.isnan(values)])
    return replace(dataset, is_smooth=smooth)


@lru_cache(maxsize=1)
def _ends(n: int) -> tuple[Integers, Floats]:
    """The first and last rows, and weights under which ranks seldom add up to their range."""
    count = min(n // 3, _ROWS_AT_AN_END)
    weight = 1 / (_RISE * math.sqrt(count / 6))
    return np.r_[:count, n - count : n], np.repeat([-weight, weight], count)


def _is_sort_key(dataset: Dataset, column: int) -> bool:
    """Whether it never turns back, and is no clock."""
    codes = dataset.codes[column]
    changes = np.diff(codes[codes >= 0])
    if changes.min(initial=0) < 0 < changes.max(initial=0):
        return False
    rows = np.arange(dataset.n)
    is_clock = _tells_time(values_of(dataset, column), rows.astype(np.float64), rows * 0)
    return bool(
        dataset.is_category[column] or dataset.level_counts[column] < _LEAST_ROWS or not is_clock
    )


def _from_zero(groups: Integers | None, n: int) -> Integers:
    return np.zeros(n, np.int64) if groups is None else groups - NO_GROUP


def _time_order(times: Floats, groups: Integers) -> Integers | None:
    """The rows by group and time, unless a time is missing or repeats."""
    order = np.lexsort((times, groups))
    is_later = (np.diff(times[order]) > 0) | (np.diff(groups[order]) > 0)
    return order if len(times) and is_later.all() and np.isfinite(times).all() else None


def _clock(groups: Integers, times: Floats) -> Clock:
    try:
        return Clock.of(groups, times, [])
    except UnevenError:
        return Clock.of(groups, None, [])._replace(uneven=times)


def _dated(dataset: Dataset, order: Integers, times: Floats, groups: Integers) -> Dataset:
    """Any memory then makes a series, even under noise, and even if it never falls."""
    clock = _clock(groups, times)
    in_time = (codes[order] for codes in dataset.codes)
    smooth = np.array(
        [_remembers(u, groups, _MEMORY) or _shares_a_course(u, clock) for u in in_time]
    )
    if smooth.sum() < 2 and dataset.handling.serial == "auto":
        return replace(dataset, is_smooth=smooth & dataset.is_smooth)
    if (np.diff(order) < 0).any():
        dataset = dataset.on_rows(np.arange(len(dataset.names)), order)
    for column in np.flatnonzero(smooth).tolist():
        smooth[column] = not _tells_time(values_of(dataset, column), times, groups)
    return replace(dataset, is_smooth=smooth, clock=clock)


def _in_groups(dataset: Dataset, groups: Integers) -> Dataset:
    """Equally long groups, one after the other, may be trials with a faint memory or response."""
    order, sizes = groups.argsort(kind="stable"), np.bincount(groups)
    sizes, is_within = sizes[sizes > 0], np.diff(groups[order]) == 0
    are_trials = sizes.min() == sizes.max() >= _LEAST_TRIAL and len(sizes) > 1
    are_trials &= np.count_nonzero(np.diff(groups)) < len(sizes)
    smooth, steps = dataset.is_smooth | are_trials, np.arange(dataset.n) % sizes[0]
    for column in np.flatnonzero(smooth).tolist():
        codes = dataset.codes[column, order]
        changes = np.diff(codes)[is_within & (codes[1:] >= 0) & (codes[:-1] >= 0)]
        is_sorted = changes.min(initial=0) == 0 or changes.max(initial=0) == 0
        is_designed = are_trials and is_constant_within(codes, steps)
        # What a few rows of each group have in common is more likely a design than a response.
        shared = steps if are_trials and sizes[0] < _LEAST_RESPONSE else None
        smooth[column] = not (is_sorted or is_designed) and _remembers(
            codes, groups[order], _MEMORY_WITHOUT_TIMES, shared
        )
    return replace(dataset, is_smooth=smooth)


def _remembers(
    codes: Codes, groups: Integers, errors: float, steps: Integers | None = None
) -> bool:
    """Whether its ranks, or their distances from the middle, are like the ones before.

    The autocorrelation must reach so many standard `errors`, beyond the mean at each of `steps`.
    """
    rows = slice(None) if codes.min() >= 0 else codes >= 0
    if (n := len(groups := groups[rows])) < _LEAST_ROWS:
        return False
    ranks = codes[rows].astype(np.float64)
    ranks = less_means(ranks if steps is None else less_means(ranks, steps[rows]), groups)
    sizes, is_within = np.bincount(groups)[groups], groups[1:] == groups[:-1]
    for own in (ranks, less_means(np.abs(ranks), groups)):
        expected = -(own**2 / sizes).sum()  # in any order, as the means were taken out
        if (own[1:] * is_within) @ own[:-1] - expected > errors * (own @ own) / math.sqrt(n) + 1:
            return True
    return False


def _shares_a_course(codes: Codes, clock: Clock) -> bool:
    """Whether the groups rise and fall together, which shows even at two visits each."""
    rows = np.flatnonzero(codes >= 0)
    if clock.trial_count < 2 or len(rows) < _LEAST_ROWS:
        return False
    ranks = less_means(codes[rows].astype(np.float64), clock.trials[rows])
    return levels_differ(ranks, combine([clock.positions[rows]], len(rows)))


def _tells_time(values: Floats, times: Floats, groups: Integers) -> bool:
    """Whether it changes like a clock or a calendar, as a year or a designed sweep does."""
    rows = np.flatnonzero(~np.isnan(values))
    changes = np.diff(values[rows])
    has_changed = (np.diff(groups[rows]) == 0) & (changes != 0)
    rates = changes[has_changed] / np.diff(times[rows])[has_changed]
    if rates.min(initial=0) < 0 < rates.max(initial=0):
        return False
    rows = rows[1:][has_changed]
    if len(rows := rows[groups[rows] == groups[-1]]) < 3:  # too few to see a line in one group
        return len(rates) < 3 or bool(np.ptp(rates) < _ON_TIME * abs(rates.mean()))
    own = values[rows] / np.abs(values[rows]).max()
    for scale in (times[rows], rows):
        line = np.interp(scale, scale[[0, -1]], own[[0, -1]])
        if np.abs(own - line).max() < _ON_TIME * np.ptp(own) / (len(rows) - 1):
            return True
    return False
