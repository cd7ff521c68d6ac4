"""Reads the arguments of a function on time series."""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from mutuality.arrays import Flags
from mutuality.data.angles import unwrap_angles
from mutuality.data.containers import split_columns
from mutuality.data.gaps import complete_rows
from mutuality.data.prepare import Handling, Prepared
from mutuality.data.variables import Role, Variable, read_arguments
from mutuality.settings import require_integer
from mutuality.timeseries.clock import Clock, read_clock

Auto: TypeAlias = int | Literal["auto"]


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


def _as_flags(mask: Any) -> Flags:
    columns = split_columns(mask, "mask")[0]
    if len(columns) > 1 or columns[0][1].dtype.kind != "b":
        raise TypeError("mask must be one column of True and False")
    return np.asarray(np.ma.filled(columns[0][1], False))


def require_auto_or_integer(name: str, value: Auto, *, at_least: int) -> None:
    if not (isinstance(value, str) and value == "auto"):
        require_integer(f'{name}, unless it is "auto",', value, at_least=at_least)
