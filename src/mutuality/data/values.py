"""Turns a column into floats: NaN for missing, seconds for times, codes for labels."""

import datetime
from collections.abc import Sequence
from decimal import Decimal
from itertools import repeat
from numbers import Real
from typing import Any

import numpy as np

from mutuality.arrays import Floats

_LARGEST_EXACT_INTEGER = 2**53
_TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)


def as_floats(array: Any, label: str, is_category: bool) -> tuple[Floats, bool]:
    """The column as floats, and whether they stand for categories, by type or as declared."""
    if isinstance(array, np.ma.MaskedArray):
        present = ~np.ma.getmaskarray(array)
        values = np.full(len(array), np.nan)
        values[present], is_category = as_floats(array.data[present], label, is_category)
        return values, is_category
    kind = array.dtype.kind
    if array.ndim == 1 and (kind in "OUST" or is_category):
        return _objects_as_floats(array.tolist(), label, is_category)
    if array.ndim == 1 and kind in "fiub":
        if (
            kind in "iu"
            and len(array)
            and np.abs(array, dtype=float).max() > _LARGEST_EXACT_INTEGER
        ):
            array = (array - array.min()).astype(np.uint64)  # keep the differences exact
        # Kernels compile anew for a strided or read-only array, so those are copied.
        return array.astype(np.float64, copy=not array.flags.carray), kind == "b"
    if kind in "mM":
        if np.datetime_data(array.dtype)[0] in "YM":
            array = array.astype(f"{kind}8[s]")
        known = array[~np.isnat(array)]
        elapsed = array - known.min() if len(known) else array - array
        return elapsed / np.timedelta64(1, "s"), False
    raise TypeError(f"{label} holds {array.dtype} values; expected real numbers, dates or labels")


def _objects_as_floats(cells: Sequence[Any], label: str, is_category: bool) -> tuple[Floats, bool]:
    try:
        distinct = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)]
    except TypeError:
        raise TypeError(f"{label} holds lists or the like; give each its own column") from None
    numbers = [cell for cell in distinct if _is_number(cell) and not is_category]
    if 0 < len(numbers) < len(distinct):
        stray = next(cell for cell in distinct if not _is_number(cell))
        raise ValueError(
            f"{label} mixes numbers with {stray!r}. Replace it with None if it means missing, "
            "or name the column in categorical= if all are labels"
        )
    if numbers:
        codes, is_category = np.array(numbers, np.float64), False
    elif distinct and not is_category and all(isinstance(cell, _TIMES) for cell in distinct):
        codes, is_category = _seconds(distinct, label), False
    else:
        distinct.sort(key=str)
        codes, is_category = np.arange(len(distinct), dtype=np.float64), True
    code_of = dict(zip(distinct, codes.tolist(), strict=True))
    return np.fromiter(map(code_of.get, cells, repeat(np.nan)), np.float64, len(cells)), is_category


def _seconds(times: list[Any], label: str) -> Floats:
    if isinstance(times[0], datetime.time):
        times = [datetime.datetime.combine(datetime.date(2000, 1, 1), time) for time in times]
    try:
        return np.array(
            [np.timedelta64(time - times[0]) / np.timedelta64(1, "s") for time in times]
        )
    except TypeError:
        raise ValueError(f"{label} mixes kinds of date or time that cannot be compared") from None


def _is_number(cell: object) -> bool:
    return isinstance(cell, Real | Decimal) and not isinstance(cell, bool | np.timedelta64)


def is_missing(cell: Any) -> bool:
    # NaN and NaT differ from themselves, and pandas' NA answers with itself.
    is_itself = cell == cell
    return cell is None or not (is_itself is True or is_itself is np.True_)
