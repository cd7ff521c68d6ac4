"""Decides whether a column of text holds numbers, times or labels, from a file or from Python."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from mutuality.data import numerals
from mutuality.data.dates import COMPACT_DAY, read_times

FEW_LEVELS = 30  # so few numbers may well be labels

_WORDS = {"na", "n/a", "n.a.", "nan", "nat", "null", "<na>", "\\n"}
_WORDS |= {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}  # of spreadsheets
_SIGNS = {"?", "-", "--", "–", "—", "."}
# Among labels only these spellings are gaps, since Na is sodium and Nan is a name.
GAP_WORDS = frozenset({*_WORDS, *map(str.upper, _WORDS), "NaN", "NaT"} - {"nat", "NAT"})
GAPS = GAP_WORDS | _SIGNS
MAY_BE_MEASURED = re.compile(r"\d|^[<≤>≥]|^[+-]?inf", re.IGNORECASE)
_ORDER_NAMES = {"dmy": "day", "mdy": "month", "ymd": "year"}


class Label(str):
    """Text that is known to be a label, whatever it looks like."""

    __slots__ = ()


class Ranked(Label):
    """The label of an ordered category."""

    rank: int


class UnclearError(ValueError):
    """A column can be read in several ways. Each of `flags` would settle it for a file."""

    def __init__(self, cause: str, flags: list[str]) -> None:
        super().__init__(cause)
        self.flags = flags


class Hints(NamedTuple):
    """What is known about the spelling of a column from outside it."""

    decimal: str | None = None  # as the user says
    usual_decimal: str | None = None  # as the other columns have it
    dates: str | None = None
    is_numeric: bool = False


@dataclass
class Reading:
    """The value of each distinct cell. One that has none is a gap, or a stray."""

    kind: Literal["numbers", "dates", "durations", "labels"]
    values: Mapping[str, float] = field(default_factory=dict)  # times are in microseconds
    strays: list[str] = field(default_factory=list)
    remarks: list[tuple[str, str]] = field(default_factory=list)  # each with the flag against it
    doubt: UnclearError | None = None

    def array(self, cells: Collection[str]) -> Any:
        """The values of these cells, with NaN or NaT for those that have none."""
        dtype = {"dates": "M8[us]", "durations": "m8[us]"}.get(self.kind, "f8")
        return np.array(list(map(self.values.get, cells)), dtype)


def is_gap(cell: str) -> bool:
    """Among numbers or times."""
    return not cell or cell in _SIGNS or cell.lower() in _WORDS


def read_text(counts: Counter[str], hints: Hints) -> Reading:
    """`counts` says how often each cell occurs in the whole column."""
    cells = [cell for cell in counts if not is_gap(cell)]
    with_digits = list(filter(MAY_BE_MEASURED.search, cells))
    are_days = not hints.is_numeric and all(map(COMPACT_DAY.fullmatch, with_digits))
    reading = _as_numbers([] if are_days else with_digits, counts, hints)
    if not hints.is_numeric:
        rest = [cell for cell in with_digits if cell not in reading.values]
        reading = max(reading, _as_times(rest, hints), key=lambda one: len(one.values))
    reading.strays = [cell for cell in cells if cell not in reading.values]
    if not hints.is_numeric and (labels := _as_labels(reading, counts, len(with_digits))):
        return labels
    if reading.doubt:
        raise reading.doubt
    return reading


def _as_numbers(cells: list[str], counts: Counter[str], hints: Hints) -> Reading:
    bare = numerals.without_unit(cells)
    known = hints.decimal or numerals.decimal_mark(bare.values()) or hints.usual_decimal
    mark = known or "."
    read = ((cell, numerals.number(text, mark)) for cell, text in bare.items())
    values = {cell: value for cell, value in read if value is not None}
    reading = Reading("numbers", values)
    if not values:
        return reading
    if not known and (unclear := next((cell for cell in values if "," in cell), None)):
        cause = f"the comma of {unclear!r} may mark decimals or thousands"
        reading.doubt = UnclearError(cause, ["--decimal ,", "--decimal ."])
    ends = min(values.values()), max(values.values())
    read = ((c, numerals.beyond_limit(bare[c], mark, *ends)) for c in cells if c not in values)
    if bounds := {cell: value for cell, value in read if value is not None}:
        values |= bounds
        count, first = sum(counts[cell] for cell in bounds), next(iter(bounds))
        remark = f"has {count:,} cell(s) like {first!r}, taken as tied values beyond that limit"
        reading.remarks.append((remark, "--missing"))
    return reading


def _as_times(cells: list[str], hints: Hints) -> Reading:
    times = read_times(cells, hints.dates)
    reading = Reading("dates" if times.are_dates else "durations", times.microseconds)
    firsts = [_ORDER_NAMES[order] for order in times.orders]
    if len(firsts) > 1:
        cause = f"{next(iter(reading.values))!r} may have the {' or the '.join(firsts)} first"
        reading.doubt = UnclearError(cause, [f"--dates {order}" for order in times.orders])
    elif times.is_guess:
        reading.remarks.append((f"was read with the {firsts[0]} first", "--dates ymd"))
    return reading


def _as_labels(reading: Reading, counts: Counter[str], with_digits: int) -> Reading | None:
    """Labels, if the strays are no slips, or if codes would merge as numbers."""
    read, strays = len(reading.values), reading.strays
    are_few = read <= min(FEW_LEVELS, counts.total() / 2)
    if len(strays) >= read or (are_few and any(counts[cell] > 1 for cell in strays)):  # 1, 2, 3, X
        if not strays or (not read and with_digits <= max(FEW_LEVELS, len(counts) / 2)):
            return Reading("labels")
        reason = f"{strays[0]!r} is no number or date"
    elif reading.kind == "numbers" and (
        twins := numerals.merged_codes(reading.values, counts, are_few)
    ):
        reason = f"{twins[0]!r} and {twins[1]!r} would be one number"
    else:
        return None
    return Reading("labels", remarks=[(f"was read as labels, since {reason}", "--numeric")])
