"""Reads the arguments of a function on time series."""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from mutuality.arrays import Flags
from mutuality.data.angles import unwrap_angles
from mutuality.data.containers import split_columns
from mutuality.data.gaps import complete_rows
from mutuality.data.handling import Handling
from mutuality.data.prepare import Prepared
from mutuality.data.variables import Role, Variable, read_arguments
from mutuality.settings import require_choice
from mutuality.tables.columns import Columns, as_names, library_of, read_table
from mutuality.timeseries.clock import Clock, read_clock
from mutuality.timeseries.trials import trials_of

Steps: TypeAlias = int | Literal["auto"]


class Recording(NamedTuple):
    variables: list[Variable]
    clock: Clock
    mask: Flags | None
    notes: list[str]

    def notes_with(self, data: Prepared) -> tuple[str, ...]:
        """Those on a column stand once, however many lags of it there are."""
        by_subject = {note.partition(" has ")[0]: note for note in [*self.notes, *data.notes]}
        return tuple(by_subject.values())

    def of(self, role: Role) -> list[Variable]:
        return [variable for variable in self.variables if variable.role == role]


def read_recording(
    arguments: dict[Role, Any], time: Any, groups: Any, handling: Handling
) -> Recording:
    notes: list[str] = []
    present = {
        role: data
        for role, data in arguments.items()
        if data is not None or role not in ("given", "mask")
    }
    joined, clock = read_clock(present, time, groups, notes)
    mask = _as_flags(joined.pop("mask")) if "mask" in joined else None
    variables = read_arguments(joined, handling.categorical)
    complete_rows(variables, handling.nan_policy, [])
    return Recording(unwrap_angles(variables, handling.period, notes), clock, mask, notes)


def read_timed_table(
    table: Any, given: Any, time: Any, groups: Any, handling: Handling
) -> tuple[Columns, Clock]:
    """`given`, `time` and `groups` may be data, or name columns of the table."""
    trials = [dict(split_columns(trial, "the table")[0]) for trial in trials_of(table)]
    known, rows = list(trials[0]), len(next(iter(trials[0].values()), ()))
    if time is None:
        time = next((name for name in known if trials[0][name].dtype.kind == "M"), None)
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
    joined, clock = read_clock(arguments, time, groups, notes)
    columns = read_table(joined["x"], None, joined.get("given", given), handling)
    series = [item for item in columns.features if item.name not in of_time + of_groups]
    library = library_of(trials_of(table)[0])
    return columns._replace(features=series, library=library, notes=notes + columns.notes), clock


def _as_flags(mask: Any) -> Flags:
    columns = split_columns(mask, "mask")[0]
    if len(columns) > 1 or columns[0][1].dtype.kind != "b":
        raise TypeError("mask must be one column of True and False")
    return np.asarray(np.ma.filled(columns[0][1], False))
