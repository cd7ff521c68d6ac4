"""Finds the time of each row, for the commands on series."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pyarrow as pa

from mutuality.cli.cells import is_text
from mutuality.cli.table import Table
from mutuality.data.dates import is_clock, is_date

_CELLS_TO_PROBE = 9
_DAY = np.timedelta64(1, "D")


def find_time(
    table: Table, read: Callable[[int], Any], named: Collection[int]
) -> tuple[list[int], Any]:
    """The first column of dates, plus a time of day beside it if the dates repeat."""
    for place in table.may_be_time:
        if _may_hold(table.load(place), is_date) and (dates := read(place)).dtype.kind == "M":
            break
    else:
        return [], None
    days = np.unique(dates[~np.isnat(dates)])
    if 2 * len(days) <= len(dates) and (days == days.astype("M8[D]")).all():
        for beside in (place + 1, place - 1):
            is_free = beside in table.may_be_time and beside not in named
            if is_free and _may_hold(table.load(beside), is_clock):
                clocks = read(beside)
                if clocks.dtype.kind == "m" and not (clocks > _DAY).any():
                    return [place, beside], dates + clocks
    return [place], dates


def is_too_coarse(times: Any) -> bool:
    """Whether they only give the day of rows that are in order."""
    steps = np.diff(times[~np.isnat(times)]).astype(np.int64)
    return bool(steps.min(initial=0) >= 0 and 2 * np.count_nonzero(steps) < len(steps))


def _may_hold(cells: Any, is_one: Callable[[str], bool]) -> bool:
    """A look at a few cells, which spares reading every column."""
    if isinstance(cells, np.ndarray) or not (is_text(cells) or pa.types.is_dictionary(cells.type)):
        return True
    rows = np.linspace(0, len(cells) - 1, min(_CELLS_TO_PROBE, len(cells)), dtype=int)
    return any(is_one(str(cells[row].as_py()).strip()) for row in rows.tolist())
