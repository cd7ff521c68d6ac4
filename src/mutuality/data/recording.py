"""Reads the arguments of a function on time series into a dataset with a clock."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mutuality.arrays import Flags, Integers
from mutuality.data.angles import unwrap_angles
from mutuality.data.clock import Clock, read_clock
from mutuality.data.containers import split_columns
from mutuality.data.dataset import Dataset
from mutuality.data.handling import Handling
from mutuality.data.tables import Table, as_names, library_of, read_columns, with_roles
from mutuality.data.trials import trials_of
from mutuality.data.values import holds_dates
from mutuality.data.variables import Role, Variable, read_arguments, require_usable
from mutuality.kernels.scale import standard_deviation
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
    joined, order, clock = read_clock(present, time, groups, notes)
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
    trials = [dict(split_columns(trial, "the table")[0]) for trial in trials_of(table)]
    known, rows = list(trials[0]), len(next(iter(trials[0].values()), ()))
    if time is None:
        time = next((name for name in known if holds_dates(trials[0][name])), None)
    of_time, of_groups, of_given = (as_names(data, known, rows) for data in (time, groups, given))
    for name in of_time + of_groups:
        require_choice("time or groups", name, known)
    time, groups = (
        [{name: trial[name] for name in names} for trial in trials] if names else data
        for names, data in ((of_time, time), (of_groups, groups))
    )
    notes: list[str] = []
    arguments: dict[Role, Any] = {"x": table}
    if given is not None and not of_given:
        arguments["given"] = given
    joined, order, clock = read_clock(arguments, time, groups, notes)
    variables, problems, more = read_columns(
        joined["x"], None, joined.get("given", given), handling
    )
    dataset = _in_time_order(variables, order, clock, handling, notes + more, workers)
    found = with_roles(
        replace(dataset, problems=problems), variables, library_of(trials_of(table)[0])
    )
    series = [one for one in found.features if found.names[one] not in of_time + of_groups]
    return found._replace(features=series)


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
    dataset = Dataset.of(ordered, handling, workers, notes=tuple(notes), input_rows=order, **facts)
    deviations = np.ones(len(ordered))
    for column in np.flatnonzero((dataset.level_counts > 1) & ~dataset.is_category):
        deviations[column] = standard_deviation(
            dataset.ascending[column, : dataset.present[column]]
        )
    return replace(dataset, deviations=deviations)


def _as_flags(mask: Any) -> Flags:
    columns = split_columns(mask, "mask")[0]
    if len(columns) > 1 or columns[0][1].dtype.kind != "b":
        raise TypeError("mask must be one column of True and False")
    return np.asarray(np.ma.filled(columns[0][1], False))
