"""Decides whether a column of text cells holds numbers, dates or labels, and reads it."""

import datetime
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from dateutil import parser as dates

from mutuality.cli.spelling import Spelling

_MISSING = {"", "na", "n/a", "n.a.", "nan", "null", "<na>", "\\n"}
_MISSING_SIGNS = {"?", "-", "--", "–", "—", "."}  # but labels beside a "+", or if declared so
_FEW_LEVELS, _RARE = 30, 0.05  # a few numbers beside common words, as in 1, 2, 3, X, are labels
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]{3,}[!?]?")
_DECORATION = str.maketrans({"−": "-"} | dict.fromkeys("%$€£¥₹₩₽₺₪'’ "))  # noqa: RUF001
_NUMBER = {
    mark: re.compile(
        rf"""[+-]? ( ( [1-9]\d?\d? (\{group}\d\d\d)+ | \d+ ) (\{mark}\d*)?
                   | \{mark}\d+ | inf(inity)? )
             (e[+-]?\d+)?""",
        re.IGNORECASE | re.ASCII | re.VERBOSE,
    )
    for mark, group in (".,", ",.")
}
_DATE = re.compile(
    r"""\d{1,4} [-/.] \d\d? [-/.] \d\d?  # 2024-01-31, 31.1.24
      | \d\d? [-. ]+ [a-z]{3,9} [-., ]+ \d\d  # 31-Jan-24
      | [a-z]{3,9} \.? \s \d\d? ,? \s \d{4}  # Jan 31, 2024
      | \d{4} - \d\d $ | [a-z]{3,9} \s \d{4} $  # 2024-01, Jan 2024
      | \d\d? : \d\d""",
    re.IGNORECASE | re.VERBOSE,
)
_PLAIN_DATE = re.compile(r"(\d{4}-\d\d-\d\d([T ]\d\d:\d\d[:.\d]{0,10})?)?", re.ASCII)
_ACCOUNTING = re.compile(r"\((.+)\)|(.+)-")  # two ways to write a negative number
_UNIT = re.compile(r"(?<=\d)\s*[^\W\d]\D*$|\s*°\D*$")
_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]\d\d")
_LONGEST_CASE_SENSITIVE_LABEL = 2  # codes such as the genotypes AA, Aa and aa


def folded(text: str) -> str:
    """The text without differences of case, spacing or character width."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def is_measurement(cell: str) -> bool:
    return any(_number(cell, mark) is not None for mark in _NUMBER) or bool(_DATE.match(cell))


def is_date(cell: str) -> bool:
    """More than a time of day."""
    return bool(_DATE.match(cell)) and ":" not in cell[:3]


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark under which more of the cells are numbers, or None if they do not tell."""
    lead = sum(
        (_number(cell, ".") is not None) - (_number(cell, ",") is not None) for cell in cells
    )
    return None if lead == 0 else "." if lead > 0 else ","


def parse_column(
    name: str,
    cells: list[str],
    lines: Sequence[int],
    decimal: str | None,
    spelling: Spelling,
    as_labels: bool,
    notes: list[str],
) -> Any:
    """Floats or objects, with NaN or None for missing. Stray cells are missing too, and noted."""
    if not as_labels:
        with suppress(ValueError):
            return _plain_numbers(cells, decimal, spelling.missing)
        with suppress(ValueError):
            return _plain_dates(cells, spelling.missing)
    counts = Counter(cells or [""])
    signs = set() if as_labels or "+" in counts else _MISSING_SIGNS
    present = [c for c in counts if c not in signs and not _is_missing(c, spelling.missing)]
    values: dict[str, Any] = {}
    if not as_labels:
        bare = _without_unit(present)
        values = _numbers(name, bare, spelling.decimal or decimal_mark(bare.values()) or decimal)
        values = max(
            values, _dates(name, [c for c in present if c not in values], spelling), key=len
        )
    if _are_labels(counts, present, values):
        values = _labels(name, present, notes)
    if strays := [cell for cell in present if cell not in values]:
        count, line = sum(counts[cell] for cell in strays), lines[cells.index(strays[0])]
        notes.append(
            f"Column {name!r} has {count:,} unreadable cell(s), taken as missing. "
            f"The first is {strays[0]!r} on line {line}. If they are labels, use --categorical."
        )
    return np.array(list(map(values.get, cells)), object)


def sentinels(markers: list[str]) -> list[float]:
    """The markers of missing that are numbers."""
    return [number for marker in markers if (number := _number(marker, ".")) is not None]


def _plain_numbers(cells: list[str], decimal: str | None, markers: list[str]) -> Any:
    """The usual case, many times faster. Anything unusual raises a ValueError."""
    blank = _MISSING.union(markers, map(str.upper, _MISSING))
    if not blank.isdisjoint(cells):
        cells = ["nan" if cell in blank else cell for cell in cells]
    if decimal == ",":
        cells = [cell.replace(".", "?").replace(",", ".") for cell in cells]
    numbers = np.fromiter(map(float, cells), np.float64, len(cells))
    numbers[np.isin(numbers, sentinels(markers))] = np.nan
    return numbers


def _plain_dates(cells: list[str], markers: list[str]) -> Any:
    """The same for ISO dates without a time zone."""
    if markers or not all(map(_PLAIN_DATE.fullmatch, cells)):
        raise ValueError
    return np.array(cells, "datetime64[us]")


def _are_labels(counts: Counter[str], present: list[str], read: dict[str, Any]) -> bool:
    """Whether the cells that are no numbers or dates are too many to be strays."""
    unread = sum(counts[cell] for cell in present if cell not in read) / counts.total()
    if len(read) <= _FEW_LEVELS:
        return not read or unread > max(_RARE, 1 / counts.total())
    return unread > 0.5 and 2 * len(read) <= len(present)


def _is_missing(cell: str, markers: list[str]) -> bool:
    if cell.casefold() in _MISSING or cell in markers or _SPREADSHEET_ERROR.fullmatch(cell):
        return True
    return any(one in (_number(cell, "."), _number(cell, ",")) for one in sentinels(markers))


def _number(cell: str, mark: str) -> float | None:
    bare = unicodedata.normalize("NFKC", cell).translate(_DECORATION)
    if negative := _ACCOUNTING.fullmatch(bare):
        bare = f"-{negative[1] or negative[2]}"
    if not _NUMBER[mark].fullmatch(bare):
        return None
    return float(bare.replace(",", "") if mark == "." else bare.replace(".", "").replace(",", "."))


def _without_unit(cells: list[str]) -> dict[str, str]:
    """Each cell without its unit, as in "39.1 mm", if most of them have the same one."""
    units = Counter(match[0] for cell in cells if (match := _UNIT.search(cell)))
    unit = next((unit for unit, count in units.items() if 2 * count > len(cells)), "")
    return {cell: cell.removesuffix(unit) for cell in cells}


def _numbers(name: str, bare: dict[str, str], mark: str | None) -> dict[str, Any]:
    read = ((cell, _number(text, mark or ".")) for cell, text in bare.items())
    numbers = {cell: number for cell, number in read if number is not None}
    if mark is None and (unclear := next((cell for cell in numbers if "," in cell), None)):
        raise ValueError(
            f"in column {name!r}, the comma of {unclear!r} may mark decimals or thousands. "
            "Say which with --decimal , or --decimal ."
        )
    return numbers


def _dates(name: str, cells: list[str], spelling: Spelling) -> dict[str, Any]:
    cells = [cell for cell in cells if _DATE.match(cell)]
    pairs = {cell: m.groups() for cell in cells if (m := _DAY_AND_MONTH.match(cell))}
    day_first, month_first = (any(int(pair[i]) > 12 for pair in pairs.values()) for i in (0, 1))
    if pairs and day_first == month_first and not spelling.dates:
        raise ValueError(
            f"in column {name!r}, {next(iter(pairs))!r} may have the day or the month first. "
            "Say which with --dates dmy or --dates mdy, or use --categorical if it is no date"
        )
    day_first = spelling.dates == "dmy" if spelling.dates else day_first
    values = {}
    for cell in cells:
        with suppress(ValueError, OverflowError):
            values[cell] = _date(cell, day_first and cell in pairs)
    return values


def _date(cell: str, day_first: bool) -> datetime.datetime:
    with suppress(ValueError):  # a hundred times faster, for ISO dates
        return datetime.datetime.fromisoformat(cell)
    return dates.parse(
        cell, dayfirst=day_first, ignoretz=True, default=datetime.datetime(2000, 1, 1)
    )


def _labels(name: str, cells: list[str], notes: list[str]) -> dict[str, Any]:
    labels = {cell: folded(cell) for cell in cells}
    if len(cells) > _FEW_LEVELS and sum(any(map(str.isdigit, c)) for c in cells) > len(cells) / 2:
        notes.append(
            f"Column {name!r} was read as labels, since {cells[0]!r} is no number or date."
        )
    if len(set(labels.values())) == len(cells):
        return labels
    if max(map(len, cells)) <= _LONGEST_CASE_SENSITIVE_LABEL:
        notes.append(f"In column {name!r}, codes that differ in letter case were kept apart.")
        return {cell: cell for cell in cells}
    notes.append(f"In column {name!r}, labels that differ only in case or spacing were merged.")
    return labels
