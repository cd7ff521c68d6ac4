"""Joins a list of trials into one recording, and finds the time of each row."""

import re
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mutuality.data.containers import concatenated, split_columns
from mutuality.data.variables import Role, split_arguments

_DATE = re.compile(r"\d{1,4}[-/.]\d\d?")


class Joined(NamedTuple):
    arguments: dict[Role, Any]
    sizes: list[int]  # of the trials
    times: Any  # from the pandas indexes, if they hold times


def join_trials(arguments: Mapping[Role, Any], reads_index: bool) -> Joined:
    trials = {role: trials_of(data) for role, data in arguments.items()}
    if len(counts := {len(parts): role for role, parts in trials.items()}) > 1:
        listed = " but ".join(f"{role} has {count} trial(s)" for count, role in counts.items())
        raise ValueError(listed)
    sizes, times = [], []
    for parts in zip(*trials.values(), strict=True):
        sizes.append(len(split_arguments(dict(zip(trials, parts, strict=True)), None)[0].values))
        indexes = (split_columns(part, role)[1] for role, part in zip(trials, parts, strict=True))
        index = next((index for index in indexes if index is not None), None)
        times.append(_times_in(index) if reads_index else None)
    is_timed = all(one is not None for one in times)
    if not is_timed and any(one is not None for one in times):
        raise ValueError("some trials have a time index and others do not")
    return Joined(
        {role: concatenated(parts, role) for role, parts in trials.items()},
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


def _is_container(data: Any) -> bool:
    return hasattr(data, "__len__") and not isinstance(data, (str, bytes))


def _times_in(index: Any) -> Any:
    """Plain row numbers are no times, but if they skip or jump, the rows may not be either."""
    if index is None:
        return None
    if index.nlevels > 1:
        raise ValueError(
            "the index has several levels. Pass those that matter as time= and groups="
        )
    index = index.to_timestamp() if hasattr(index, "to_timestamp") else index
    if len(index) and _DATE.match(str(index[0])) and isinstance(index[0], str):
        try:
            index = sys.modules["pandas"].to_datetime(index.astype(str), format="ISO8601")
        except ValueError:
            raise ValueError(
                "the index holds dates as text. Parse them with pd.to_datetime"
            ) from None
    if getattr(index, "freq", None):  # even in its own terms, if not in seconds
        return np.arange(len(index)) * (1 if index.is_monotonic_increasing else -1)
    if index.dtype.kind in "iu" and index.name is None:
        steps = np.diff(index.to_numpy(np.int64))
        if len(steps) and (steps.min() != steps.max() or steps[0] <= 0):
            raise ValueError(
                "the index is unsorted or unevenly spaced, so rows may not be consecutive. "
                "If it counts steps, pass it as time=. If not, use reset_index(drop=True)"
            )
        return None
    is_time = index.dtype.kind in "iufmM" or index.inferred_type in ("date", "datetime")
    return index if is_time else None
