"""Turns a column into floats: NaN for missing, seconds for times, codes for labels."""

import datetime
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import repeat
from numbers import Integral, Real
from typing import Any

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.dates import is_date
from mutuality.data.numerals import LARGEST_EXACT_INTEGER
from mutuality.data.text import MAY_BE_MEASURED, Hints, Label, Ranked, UnclearError, read_text

_TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)


def as_floats(
    array: Any, label: str, is_category: bool, notes: list[str] | None = None
) -> tuple[Floats, bool]:
    """The column as floats, and whether they stand for categories, by type or as declared."""
    if isinstance(array, np.ma.MaskedArray):
        present = ~np.ma.getmaskarray(array)
        values = np.full(len(array), np.nan)
        values[present], is_category = as_floats(array.data[present], label, is_category, notes)
        return values, is_category
    kind = array.dtype.kind
    if array.ndim == 1 and (kind in "OUST" or is_category):
        return _objects_as_floats(array.tolist(), label, is_category, notes)
    if array.ndim == 1 and kind in "fiub":
        if kind in "iu" and np.abs(array, dtype=float).max(initial=0) > LARGEST_EXACT_INTEGER:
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


def holds_dates(array: Any) -> bool:
    """By its type, or else by its first cell, which may be a date object or text."""
    if array.dtype.kind not in "OUT":
        return bool(array.dtype.kind == "M")
    first = next((cell for cell in array if not is_missing(cell) and cell != ""), None)
    return isinstance(first, datetime.date) or (
        _is_open_text(first) and is_date(str(first).strip())
    )


def _objects_as_floats(
    cells: Sequence[Any], label: str, is_category: bool, notes: list[str] | None
) -> tuple[Floats, bool]:
    try:
        distinct = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)]
    except TypeError:
        raise TypeError(f"{label} holds lists or the like; give each its own column") from None
    numbers = [cell for cell in distinct if _is_number(cell) and not is_category]
    if 0 < len(numbers) < len(distinct):
        raise _mixture(label, "numbers", next(cell for cell in distinct if not _is_number(cell)))
    codes = None
    if numbers:
        codes = _numbers(numbers)
    elif distinct and not is_category and all(isinstance(cell, _TIMES) for cell in distinct):
        codes = _seconds(distinct, label)
    elif distinct and not is_category and all(isinstance(cell, Ranked) for cell in distinct):
        codes = np.argsort(np.argsort([cell.rank for cell in distinct])).astype(np.float64)
    elif distinct and not is_category and all(map(_is_open_text, distinct)):
        codes = _measured_in_text(distinct, cells, label, [] if notes is None else notes)
    is_category = codes is None
    if codes is None:
        distinct.sort(key=str)
        codes = np.arange(len(distinct), dtype=np.float64)
    code_of = dict(zip(distinct, codes.tolist(), strict=True))
    return np.fromiter(map(code_of.get, cells, repeat(np.nan)), np.float64, len(cells)), is_category


def _mixture(label: str, kind: str, stray: object) -> ValueError:
    return ValueError(
        f"{label} mixes {kind} with {stray!r}. Replace it with None if it means missing, "
        "or name the column in categorical= if all are labels"
    )


def _numbers(numbers: list[Any]) -> Floats:
    floats = np.array(numbers, np.float64)
    is_long = np.abs(floats).max() > LARGEST_EXACT_INTEGER
    if is_long and all(isinstance(one, Integral) for one in numbers):
        least = int(min(numbers))  # keep the differences exact
        return np.array([int(one) - least for one in numbers], np.float64)
    return floats


def _measured_in_text(
    distinct: list[str], cells: Sequence[Any], label: str, notes: list[str]
) -> Floats | None:
    """The numbers or times that the distinct cells spell, or None if they are labels."""
    texts = [str(cell).strip() for cell in distinct]
    if not any(map(MAY_BE_MEASURED.search, texts)):  # spares counting the cells
        return None
    sizes, counts = Counter(cells), Counter[str]()
    for cell, text in zip(distinct, texts, strict=True):
        counts[text] += sizes[cell]
    try:
        reading = read_text(counts, Hints())
    except UnclearError as error:
        raise ValueError(
            f"in {label}, {error}. Convert it, or name it in categorical= if it holds labels"
        ) from None
    # In Python, whole numbers are made text to say that they are codes.
    if reading.kind == "labels" or all(text.lstrip("-").isdecimal() for text in reading.values):
        return None
    if reading.strays:
        raise _mixture(label, reading.kind, reading.strays[0])
    notes.append(f"{label} is text, and was read as {reading.kind}.")
    notes += [f"{label} {remark}." for remark, _ in reading.remarks]
    return as_floats(reading.array(texts), label, False)[0]


def _is_open_text(cell: object) -> bool:
    return isinstance(cell, str) and not isinstance(cell, Label)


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
