"""Joins a list of trials into one recording, and finds the time of each row."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mutuality.data.containers import concatenated
from mutuality.data.indexes import indexes_in, joined_on_times, times_in
from mutuality.data.variables import Role, split_arguments

_FEW_COLUMNS = 4  # trials would hardly have so few steps
_LEAST_STEPS_PER_COLUMN = 10


class Joined(NamedTuple):
    arguments: dict[Role, Any]
    sizes: list[int]  # of the trials
    times: Any  # from the pandas indexes, if they hold times


def join_trials(arguments: Mapping[Role, Any], reads_index: bool, notes: list[str]) -> Joined:
    by_role = {role: trials_of(data) for role, data in arguments.items()}
    if len(counts := {len(parts): role for role, parts in by_role.items()}) > 1:
        listed = " but ".join(f"{role} has {count} trial(s)" for count, role in counts.items())
        raise ValueError(listed)
    trials = [
        joined_on_times(dict(zip(by_role, parts, strict=True)), notes, takes_numbers=True)
        for parts in zip(*by_role.values(), strict=True)
    ]
    sizes = [len(split_arguments(trial, None)[0].values) for trial in trials]
    indexes = (next(indexes_in(trial.values()), None) for trial in trials)
    times = [times_in(index) if reads_index else None for index in indexes]
    is_timed = all(one is not None for one in times)
    if not is_timed and any(one is not None for one in times):
        raise ValueError("some trials have a time index and others do not")
    return Joined(
        {role: concatenated([trial[role] for trial in trials], role) for role in by_role},
        sizes,
        concatenated(times, "time") if is_timed else None,
    )


def trials_of(data: Any) -> list[Any]:
    """A list of arrays or tables holds trials. So does one of lists that are too long for rows."""
    if not (isinstance(data, (list, tuple)) and data):
        return [data]
    first = data[0]
    is_trial = len(first) > len(data) if isinstance(first, (list, tuple)) else _is_container(first)
    return list(data) if is_trial else [data]


def require_steps_in_rows(data: Any, name: str, notes: list[str], is_table: bool = False) -> None:
    """Unnamed columns may be the steps of trials. If they are many, the caller has to say."""
    trials = trials_of(data)
    shape = _unnamed_shape(trials[0])
    if len(shape) > 2:
        raise ValueError(
            f"{name} has {len(shape)} axes. Pass trials by steps by variables as list(array)"
        )
    if len(shape) < 2 or shape[1] <= _FEW_COLUMNS:
        return
    steps, columns = shape
    reading = f"{columns:,} variables over {steps:,} steps"
    hint = "If its rows are trials, pass list(array)"
    if len(trials) > 1:
        hint = "If the rows of each trial are its variables, pass each one's transpose"
    is_short = steps * len(trials) < columns * _LEAST_STEPS_PER_COLUMN
    if steps < columns if is_table else is_short:
        raise ValueError(
            f"{name} would be read as {reading}. {hint}. "
            "If its columns are variables, name them, in a dict or a data frame"
        )
    if steps < columns or not (is_table or len(trials) > 1):
        notes.append(f"{name.capitalize()} was read as {reading}. {hint}.")


def _unnamed_shape(data: Any) -> tuple[int, ...]:
    if isinstance(data, (list, tuple)):
        return (len(data), len(data[0])) if data and _is_container(data[0]) else (len(data),)
    is_numbered = getattr(getattr(data, "columns", None), "inferred_type", None) == "integer"
    return tuple(data.shape) if isinstance(data, np.ndarray) or is_numbered else ()


def _is_container(data: Any) -> bool:
    return hasattr(data, "__len__") and not isinstance(data, (str, bytes))
