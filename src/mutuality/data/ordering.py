"""Decides which columns of a table are series, where dates or groups say more than the values."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np

from mutuality.arrays import Codes, Floats, Integers
from mutuality.data.calendars import UnevenError
from mutuality.data.clock import Clock
from mutuality.data.dataset import Dataset
from mutuality.data.deriving import values_of
from mutuality.data.groups import NO_GROUP, groups_from, is_constant_within
from mutuality.data.indexes import dates_in, indexes_in, joined_on_times
from mutuality.data.trends import less_means
from mutuality.data.variables import Role, read_arguments
from mutuality.kernels.series import autocorrelation

_LEAST_ROWS = 12
_LEAST_TRIAL, _LEAST_RESPONSE = 6, 20  # rows of a group
_MEMORY, _MEMORY_WITHOUT_TIMES = 2.5, 4.0  # standard errors of an autocorrelation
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
    is_plain = times is None and dataset.groups is None
    if is_plain or dataset.handling.serial is False or dataset.n < _LEAST_ROWS:
        return dataset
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
    smooth = np.array([_remembers(codes[order], groups, _MEMORY) for codes in dataset.codes])
    if smooth.sum() < 2 and dataset.handling.serial == "auto":
        return replace(dataset, is_smooth=smooth & dataset.is_smooth)
    if (np.diff(order) < 0).any():
        dataset = dataset.on_rows(np.arange(len(dataset.names)), order)
    for column in np.flatnonzero(smooth).tolist():
        smooth[column] = not _tells_time(values_of(dataset, column), times, groups)
    return replace(dataset, is_smooth=smooth, clock=_clock(groups, times))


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
    expected = -np.count_nonzero(np.diff(groups)) / n  # from taking out the means
    found = (autocorrelation(u, 1) for u in (ranks, less_means(np.abs(ranks), groups)))
    return bool(ranks.any() and max(found) - expected > errors / math.sqrt(n))


def _tells_time(values: Floats, times: Floats, groups: Integers) -> bool:
    """Whether it changes like a clock or a calendar, as a year or a designed sweep does."""
    rows = np.flatnonzero((groups == groups[-1]) & ~np.isnan(values))
    changes = np.diff(values[rows])
    if changes.min(initial=0) < 0 < changes.max(initial=0):
        return False
    if len(rows := rows[1:][changes != 0]) < 3:
        return True
    own = values[rows] / np.abs(values[rows]).max()
    for scale in (times[rows], rows):
        line = np.interp(scale, scale[[0, -1]], own[[0, -1]])
        if np.abs(own - line).max() < _ON_TIME * np.ptp(own) / (len(rows) - 1):
            return True
    return False
