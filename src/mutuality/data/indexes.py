"""Reads times from pandas indexes, and joins series that cover different times."""

import functools
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

Key = TypeVar("Key")

_DATE = re.compile(r"\d{1,4}[-/.]\d\d?")


def indexes_in(arguments: Iterable[Any]) -> Iterator[Any]:
    """Of the pandas series and tables, also inside dicts of columns."""
    if pandas := sys.modules.get("pandas"):
        for data in arguments:
            if isinstance(data, (pandas.Series, pandas.DataFrame)):
                yield data.index
            elif isinstance(data, dict):
                yield from indexes_in(data.values())


def dates_in(index: Any) -> Any:
    """The index as dates or durations, or None if it holds something else."""
    if index is None or index.nlevels > 1 or not len(index) or index.dtype.kind in "iufb":
        return None
    index = index.to_timestamp() if hasattr(index, "to_timestamp") else index
    if _is_dated_text(index):
        try:
            return sys.modules["pandas"].to_datetime(index.astype(str), format="ISO8601")
        except ValueError:
            return None
    is_dated = index.dtype.kind in "mM" or index.inferred_type in ("date", "datetime")
    return index if is_dated else None


def times_in(index: Any) -> Any:
    """For the functions on series. Row numbers are no times, but must not skip or jump."""
    if index is None:
        return None
    if index.nlevels > 1:
        raise ValueError(
            "the index has several levels. Pass those that matter as time= and groups="
        )
    if (dates := dates_in(index)) is not None:
        if getattr(dates, "freq", None):  # even in its own terms, if not in seconds
            return np.arange(len(dates)) * (1 if dates.is_monotonic_increasing else -1)
        return dates
    if len(index) and _is_dated_text(index):
        raise ValueError("the index holds dates as text. Parse them with pd.to_datetime")
    if _is_row_numbers(index):
        steps = np.diff(index.to_numpy(np.int64))
        if len(steps) and (steps.min() != steps.max() or steps[0] <= 0):
            raise ValueError(
                "the index is unsorted or unevenly spaced, so rows may not be consecutive. "
                "If it counts steps, pass it as time=. If not, use reset_index(drop=True)"
            )
        return None
    return index if index.dtype.kind in "iuf" else None


def joined_on_times(
    arguments: Mapping[Key, Any], notes: list[str], takes_numbers: bool = False
) -> Mapping[Key, Any]:
    """On the times that all of their indexes have, if those differ and each time is unique."""
    indexes = list(indexes_in(arguments.values()))
    if all(index.equals(indexes[0]) for index in indexes[1:]):
        return arguments
    for index in indexes:
        is_numbered = takes_numbers and index.dtype.kind in "iuf" and not _is_row_numbers(index)
        if not (index.is_unique and (is_numbered or dates_in(index) is not None)):
            return arguments  # to be refused with the others
    shared = functools.reduce(lambda a, b: a.intersection(b), indexes).sort_values()
    if not len(shared):
        spans = " and ".join(dict.fromkeys(f"from {u.min()} to {u.max()}" for u in indexes))
        raise ValueError(f"the series have no time in common: their indexes run {spans}")
    notes.append(f"The series were joined on the {len(shared):,} times that all of them have.")

    def on_shared(data: Any) -> Any:
        if isinstance(data, dict):
            return {name: on_shared(column) for name, column in data.items()}
        return data.loc[shared].set_axis(shared) if list(indexes_in([data])) else data

    return {role: on_shared(data) for role, data in arguments.items()}


def _is_dated_text(index: Any) -> bool:
    return isinstance(index[0], str) and bool(_DATE.match(index[0]))


def _is_row_numbers(index: Any) -> bool:
    return index.dtype.kind in "iu" and index.name is None
