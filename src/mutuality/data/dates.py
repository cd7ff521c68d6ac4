"""Dates, times of day and durations as people write them, in microseconds."""

import datetime
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

_CLOCK = re.compile(
    r"""(?: ^(?P<minus>-)? | (?<=\d)[T_] | ,?\s+ )
        (?: (?P<days>\d+) \s days? ,? \s )?
        (?P<hours>\d{1,6}) : (?P<minutes>[0-5]\d) (?: : (?P<seconds>[0-6]\d (?:[.,]\d+)?) )?
        \s* (?: (?P<half>[ap]) \.?m\.? )?
        \s* (?P<zone> [a-z]{1,5} )?
        \s* (?: (?P<sign>[+-]) (?P<ahead>\d\d?) :? (?P<and_minutes>\d\d)? )?
        (?= $ | \s\d{4}$ )""",
    re.IGNORECASE | re.ASCII | re.VERBOSE,
)
# Hours ahead of UTC. Under any other name a clock is taken not to change, so its offset is moot.
_ZONES = {"WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3}
_ZONES |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"AST": -4, "ADT": -3, "AKST": -9, "AKDT": -8, "AEST": 10, "AEDT": 11}
_ZONES |= {"NZST": 12, "NZDT": 13}
_DAY = re.compile(
    r"""(?: (?:mon|tue|wed|thu|fri|sat|sun) [a-z]* [.,]* \s+ )?
        (\d{1,4} | [a-z]{3,9}) (?:st|nd|rd|th)? [-/.,\s]+
        (\d{1,4} | [a-z]{3,9}) (?:st|nd|rd|th)? (?: [-/.,\s]+ (\d{1,4}) \.? )?""",
    re.IGNORECASE | re.ASCII | re.VERBOSE,
)
COMPACT_DAY = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")  # 20240131
_ORDERS = ("dmy", "mdy", "ymd")
_EPOCH = datetime.datetime(1970, 1, 1)
_SECOND = 10**6


class Times(NamedTuple):
    microseconds: dict[str, int]  # of each cell that could be read
    are_dates: bool  # or else times of day and durations
    orders: list[str]  # of day, month and year that fit. The first was used
    is_guess: bool  # the year could also come first, but that would scatter the dates


def read_times(cells: Iterable[str], order: str | None) -> Times:
    """Days are read apart from their clocks, since a long record has few of them."""
    parts = {cell: _split(cell) for cell in cells}
    days = {day: fields for day in {day for day, _ in parts.values()} if (fields := _fields(day))}
    clocks = {cell: clock for cell, (day, clock) in parts.items() if cell and not day}
    readings = _best_readings(days, [order] if order else _ORDERS)
    is_guess = len(readings) > 1 and "ymd" in readings and _first_varies_more(days.values())
    orders = [one for one in readings if not (is_guess and one == "ymd")]
    starts = readings[orders[0]]
    dates = {cell: starts[day] + clock for cell, (day, clock) in parts.items() if day in starts}
    if len(clocks) > len(dates):
        return Times(clocks, False, orders[:1], False)
    return Times(dates, True, orders, is_guess)


def is_date(cell: str) -> bool:
    """In any order, and with or without a time of day."""
    fields = _fields(_split(cell)[0])
    return fields is not None and any(_start(fields, order) is not None for order in _ORDERS)


def is_clock(cell: str) -> bool:
    return bool(_CLOCK.fullmatch(cell))


def _split(cell: str) -> tuple[str, int]:
    """The text of the day, and the time from its midnight in UTC."""
    clock = _CLOCK.search(cell) if ":" in cell else None
    if not clock:
        return cell, 0
    hours = int(clock["hours"])
    if clock["half"]:
        hours = hours % 12 + 12 * (clock["half"] in "pP")
    ahead = 60 * _ZONES.get((clock["zone"] or "").upper(), 0)
    if clock["sign"]:
        ahead = 60 * int(clock["ahead"]) + int(clock["and_minutes"] or 0)
        ahead *= -1 if clock["sign"] == "-" else 1
    minutes = 60 * (24 * int(clock["days"] or 0) + hours) + int(clock["minutes"]) - ahead
    elapsed = round(_SECOND * (60 * minutes + float((clock["seconds"] or "0").replace(",", "."))))
    return cell[: clock.start()] + cell[clock.end() :], -elapsed if clock["minus"] else elapsed


def _fields(day: str) -> tuple[str, ...] | None:
    """Three of them. A month by itself, as in 2024-01 or Jan 2024, gets its first day."""
    if not (match := _DAY.fullmatch(day) or COMPACT_DAY.fullmatch(day)):
        return None
    first, second, third = match.groups()
    if third:
        return first, second, third
    year, month = sorted((first, second), key=_is_year, reverse=True)
    is_month = month.isalpha() or (len(month) == 2 and ("-" in day or "/" in day))
    return (year, month, "1") if _is_year(year) and is_month else None


def _is_year(field: str) -> bool:
    return len(field) == 4 and field.isdigit()


def _best_readings(
    days: dict[str, tuple[str, ...]], orders: Collection[str]
) -> dict[str, dict[str, int]]:
    """The start of each day, under the orders that read the most days and differ in effect."""
    readings = {
        order: {
            day: at for day, fields in days.items() if (at := _start(fields, order)) is not None
        }
        for order in orders
    }
    most, best = max(map(len, readings.values())), dict[str, dict[str, int]]()
    for order, starts in readings.items():
        if len(starts) == most and starts not in best.values():
            best[order] = starts
    return best


def _first_varies_more(days: Collection[tuple[str, ...]]) -> bool:
    return len({fields[0] for fields in days}) > len({fields[2] for fields in days})


def _start(fields: tuple[str, ...], order: str) -> int | None:
    """A full year or a month's name settles its own place, whatever the order."""
    if _is_year(fields[0]):
        order = "ymd"
    elif fields[0].isalpha():
        order = "mdy"
    elif fields[1].isalpha() and (order == "mdy" or _is_year(fields[2])):
        order = "dmy"
    year, month, day = (fields[order.index(letter)] for letter in "ymd")
    month = month.lower().replace("sept", "sep") if len(month) == 4 else month
    month_form = "%m" if month.isdigit() else "%b" if len(month) == 3 else "%B"
    form = f"{'%Y' if _is_year(year) else '%y'} {month_form} %d"
    try:
        date = datetime.datetime.strptime(f"{year} {month} {day}", form)
    except ValueError:
        return None
    return (date - _EPOCH) // datetime.timedelta(microseconds=1)
