"""Reads the arguments of a function on time series into a dataset with a clock."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.angles import unwrap_angles
from mutuality.data.calendars import UnevenError
from mutuality.data.clock import Clock
from mutuality.data.containers import split_columns
from mutuality.data.dataset import Dataset
from mutuality.data.deriving import with_deviations
from mutuality.data.handling import Handling
from mutuality.data.indexes import joined_on_times
from mutuality.data.ordering import read_times
from mutuality.data.tables import Table, as_names, library_of, read_columns, with_roles
from mutuality.data.trials import join_trials, require_steps_in_rows, trials_of
from mutuality.data.values import holds_dates
from mutuality.data.variables import Role, Variable, read_arguments, require_usable
from mutuality.kernels.tallies import combine
from mutuality.parallel import Workers
from mutuality.settings import require_choice


class Recording(NamedTuple):
    dataset: Dataset
    variables: list[Variable]  # one for each of its columns
    mask: Flags | None

    def of(self, role: Role) -> tuple[int, ...]:
        return tuple(column for column, one in enumerate(self.variables) if one.role == role)


def read_recording(
    arguments: dict[Role, Any], time: Any, groups: Any, handling: Handling, workers: Workers
) -> Recording:
    notes: list[str] = []
    present = {
        role: data
        for role, data in arguments.items()
        if data is not None or role not in ("given", "mask")
    }
    for role, data in present.items():
        require_steps_in_rows(data, role, notes)
    joined, order, clock = _read_clock(present, time, groups, notes)
    mask = _as_flags(joined.pop("mask"))[order] if "mask" in joined else None
    variables = read_arguments(joined, handling.categorical, notes)
    for variable in variables:
        require_usable(variable, handling.nan_policy)
    variables = unwrap_angles(variables, handling.period, notes)
    return Recording(
        _in_time_order(variables, order, clock, handling, notes, workers), variables, mask
    )


def read_timed_table(
    table: Any, given: Any, time: Any, groups: Any, handling: Handling, workers: Workers
) -> Table:
    """`given`, `time` and `groups` may be data, or name columns of the table."""
    notes: list[str] = []
    require_steps_in_rows(table, "the table", notes, is_table=True)
    if isinstance(table, dict):
        table = joined_on_times({"x": table}, notes, takes_numbers=True)["x"]
    trials = [dict(split_columns(trial, "the table")[0]) for trial in trials_of(table)]
    known, rows = list(trials[0]), len(next(iter(trials[0].values()), ()))
    if time is None:
        time = next((name for name in known if holds_dates(trials[0][name])), None)
    of_time = [] if time is False else as_names(time, known, rows)
    of_groups, of_given = (as_names(data, known, rows) for data in (groups, given))
    for name in of_time + of_groups:
        require_choice("time or groups", name, known)
    time, groups = (
        [{name: trial[name] for name in names} for trial in trials] if names else data
        for names, data in ((of_time, time), (of_groups, groups))
    )
    arguments: dict[Role, Any] = {"x": table}
    if given is not None and not of_given:
        arguments["given"] = given
    joined, order, clock = _read_clock(arguments, time, groups, notes)
    variables, problems, more = read_columns(
        joined["x"], {"given": joined.get("given", given)}, handling
    )
    dataset = _in_time_order(variables, order, clock, handling, notes + more, workers)
    found = with_roles(
        replace(dataset, problems=problems), variables, library_of(trials_of(table)[0])
    )
    series = [one for one in found.features if found.names[one] not in of_time + of_groups]
    return found._replace(features=series)


def _read_clock(
    arguments: Mapping[Role, Any], time: Any, groups: Any, notes: list[str]
) -> tuple[dict[Role, Any], Integers, Clock]:
    """The arguments with their trials joined, their rows by trial and time, and the clock."""
    extras: dict[Role, Any] = {"time": None if time is False else time, "groups": groups}
    extras = {role: data for role, data in extras.items() if data is not None}
    joined, sizes, of_index = join_trials({**arguments, **extras}, time is None, notes)
    if not (n := sum(sizes)):
        raise ValueError(f"{next(iter(arguments))} has no rows")
    time, groups = joined.pop("time", of_index), joined.pop("groups", None)
    labels = [] if groups is None else read_arguments({"groups": groups}, None, notes)
    codes = [_complete(one.values, one.label).astype(np.int64) for one in labels]
    trials = combine([np.repeat(np.arange(len(sizes)), sizes), *codes], n)
    if time is None:
        order = trials.argsort(kind="stable")
        return joined, order, Clock.of(trials[order], None, notes)
    times = _complete(read_times(time, notes), "time")
    order = np.lexsort((times, trials))
    try:
        clock = Clock.of(trials[order], times[order], notes)
    except UnevenError as error:
        raise _refusal(time, times, *order[error.place : error.place + 2]) from None
    if (np.diff(order)[np.diff(clock.trials) == 0] < 0).any():
        notes.append("The rows were put in order of time.")
    return joined, order, clock


def _complete(values: Floats, label: str) -> Floats:
    if not (finite := np.isfinite(values)).all():
        raise ValueError(f"{label} is missing at position {finite.argmin()}")
    return values


def _refusal(time: Any, times: Floats, before: int, row: int) -> ValueError:
    cells = split_columns(time, "time")[0][0][1]
    earlier, later = (_as_written(cells[place]) for place in (before, row))
    if times[before] == times[row]:
        return ValueError(
            f"the time index repeats a time: {later}, at positions {before:,} and {row:,}. "
            "If there are several series, pass groups. If not, keep one row for each time"
        )
    return ValueError(
        f"the time index is unevenly spaced, first at position {row:,}, where {later} follows "
        f"{earlier}. Resample the data to even steps, or take each row as one step with "
        "time=False (--no-time in a command)"
    )


def _as_written(time: Any) -> str:
    if isinstance(time, np.datetime64):
        return str(np.datetime_as_string(time, unit="auto")).replace("T", " ")
    if isinstance(time, np.timedelta64):
        return str(time.astype("m8[us]").item())
    return f"{time:.12g}" if isinstance(time, float) else str(time)


def _in_time_order(
    variables: list[Variable],
    order: Integers,
    clock: Clock,
    handling: Handling,
    notes: list[str],
    workers: Workers,
) -> Dataset:
    ordered = [variable._replace(values=variable.values.take(order)) for variable in variables]
    facts = {"clock": clock, "groups": clock.trials if clock.trials[-1] else None}
    handling = handling._replace(may_adjust=False)  # that is done once, before any lag is taken
    dataset = Dataset.of(ordered, handling, workers, notes=tuple(notes), input_rows=order, **facts)
    return with_deviations(dataset)


def _as_flags(mask: Any) -> Flags:
    columns = split_columns(mask, "mask")[0]
    if len(columns) > 1 or columns[0][1].dtype.kind != "b":
        raise TypeError("mask must be one column of True and False")
    return np.asarray(np.ma.filled(columns[0][1], False))
