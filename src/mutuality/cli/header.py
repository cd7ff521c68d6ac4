"""Finds the header, and the shape of the table below it, from the first rows."""

import itertools
import re
import statistics
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mutuality.cli.spelling import Spelling
from mutuality.cli.splitting import COMMENT_SIGNS, Row
from mutuality.cli.table import folded
from mutuality.data.dates import is_clock, is_date
from mutuality.data.numerals import decimal_mark, is_number, number
from mutuality.data.text import is_gap

_ROWS_TO_INSPECT, _LEAST_ROWS, _CELLS_TO_INSPECT = 200, 20, 200_000
_COLUMNS_TO_INSPECT = 30
_SIGN_ALONE = re.compile(r"(#+|%+|//)(\s|$)")  # unlike #N/A, #ff0000 or #12


class Shape(NamedTuple):
    """What a row of data looks like."""

    width: int
    measured: dict[int, str]  # the kind of each column that mostly holds numbers or times

    def is_wordy(self, cells: list[str]) -> bool:
        """Whether it has something else where most numbers belong, as names and units do."""
        pairs = [
            (cells[place], kind) for place, kind in self.measured.items() if place < len(cells)
        ]
        fits = [_kind(cell) == kind for cell, kind in pairs if not is_gap(cell)]
        return bool(fits) and 2 * sum(fits) <= len(fits)

    def is_comment(self, cells: list[str]) -> bool:
        """It starts like one, and is no row of data whose first label happens to."""
        if not (cells and cells[0].startswith(COMMENT_SIGNS)) or is_gap(cells[0]):
            return False
        is_misfit = len(cells) != self.width or not any(cells[1:])
        return is_misfit or 0 in self.measured or self.is_wordy(cells)


class Layout(NamedTuple):
    header: list[str] | None  # with "" over a column that has no name
    first_line: int  # below the header
    shape: Shape
    decimal: str | None  # the mark that most cells have


def find_layout(
    rows: Iterator[Row], asked: set[str], spelling: Spelling, notes: list[str]
) -> Layout:
    """The names that were `asked` for, folded, help to tell the header from a title."""
    head = _head(rows)
    preamble = len(list(itertools.takewhile(lambda row: _SIGN_ALONE.match(row.cells[0]), head)))
    if preamble == len(head):
        raise ValueError("the file holds no table")
    body = [row.cells for row in head[(preamble + len(head)) // 2 :]]
    width = statistics.mode(map(len, body))
    body = [cells for cells in body if len(cells) == width]
    shape = Shape(width, {} if spelling.is_transposed else _measured(body))
    # A title or a comment has too few cells to be either the header or the first row of data.
    least = max(statistics.median(map(_filled, body)) / 2, min(width - 1, 1))
    full = [
        row for row in head[preamble:] if len(row.cells) >= width - 1 and _filled(row.cells) > least
    ] or head[preamble:]
    if not spelling.has_header and not spelling.is_transposed:
        header = None
    elif spelling.skip is not None:
        header = head[0]
    elif spelling.is_transposed:
        header = full[0]
    else:
        header = _find_header(head[:preamble], full, shape, asked)
    top = header or (full[0] if spelling.skip is None else head[0])
    if above := head.index(top):
        notes.append(f"Left out {above:,} line(s) above line {top.line}. See --skip.")
    if not header and spelling.has_header:
        notes.append(
            f"Found no header, so the columns are numbered 1 to {width}. "
            f"If line {top.line} is one, use --skip {top.line - 1}."
        )
    names = _names(header.cells, body, asked, notes) if header else None
    below = head[head.index(top) + 1 :]
    first_line = top.line + (1 + "".join(top.cells).count("\n") if header else 0)
    decimal = decimal_mark(cell for row in below for cell in row.cells[:_COLUMNS_TO_INSPECT])
    return Layout(names, first_line, shape._replace(width=len(names or body[0])), decimal)


def _head(rows: Iterator[Row]) -> list[Row]:
    head, counted, cells = list[Row](), 0, 0
    for row in rows:
        if any(row.cells):
            head.append(row)
            counted += bool(counted) or not _SIGN_ALONE.match(row.cells[0])
            cells += len(row.cells)
        if counted >= (_ROWS_TO_INSPECT if cells < _CELLS_TO_INSPECT else _LEAST_ROWS):
            break
    return head


def _measured(body: list[list[str]]) -> dict[int, str]:
    columns = (list(itertools.filterfalse(is_gap, cells)) for cells in zip(*body, strict=True))
    kinds = (
        (place, statistics.mode(map(_kind, cells or [""]))) for place, cells in enumerate(columns)
    )
    return dict(itertools.islice((pair for pair in kinds if pair[1]), _COLUMNS_TO_INSPECT))


def _kind(cell: str) -> str:
    return "date" if is_date(cell) else "number" if is_number(cell) or is_clock(cell) else ""


def _find_header(comments: list[Row], full: list[Row], shape: Shape, asked: set[str]) -> Row | None:
    first = next((i for i, row in enumerate(full) if _is_data(row.cells, shape)), len(full))
    above = [row for row in full[:first] if not shape.measured or shape.is_wordy(row.cells)]
    are_positions = asked <= {str(place + 1) for place in range(shape.width)}
    for row in [] if are_positions else full[: first + 1]:
        if asked <= set(map(folded, row.cells)):
            return row
    others = [row.cells for row in full[1:] if len(row.cells) == shape.width]
    if not shape.measured and _recurs(full[0].cells, others):
        above = []
    if above:
        return max(above, key=lambda row: _filled(row.cells))  # group names fill fewer cells
    if comments and len(_without_sign(comments[-1].cells)) == shape.width > 1:
        return comments[-1]  # as NumPy writes it
    if _counts_up(full[0].cells, others, shape):
        if not full[0].cells[0] or len(full[0].cells) < shape.width:  # as over row names
            return full[0]
        raise ValueError(
            f"the numbers on line {full[0].line} may be names or data. "
            f"Use --skip {full[0].line - 1} if they are the header, or else --no-header"
        )
    return None


def _is_data(cells: list[str], shape: Shape) -> bool:
    has_value = any(not is_gap(cells[place]) for place in shape.measured if place < len(cells))
    return has_value and not shape.is_wordy(cells) and not shape.is_comment(cells)


def _recurs(cells: list[str], others: list[list[str]]) -> bool:
    """Whether most cells come again in their columns, as labels do and names do not."""
    columns = zip(cells, zip(*others, strict=True), strict=False)
    return 2 * sum(cell in column for cell, column in columns if cell) > _filled(cells)


def _counts_up(cells: list[str], others: list[list[str]], shape: Shape) -> bool:
    """Whether a row of numbers looks like years or wavelengths.

    Those rise in equal steps, or are whole, rising and each unlike the numbers below it.
    """
    cells = [""] * (shape.width - len(cells)) + cells
    values = {p: v for p in shape.measured if (v := number(cells[p], ".")) is not None}
    steps = np.diff(list(values.values()))
    if not (len(steps) and (steps > 0).all()):
        return False
    if len(steps) > 1 and np.allclose(steps, steps[0]):
        return True

    def is_unlike(place: int) -> bool:
        below = [
            v for row in others if (v := number(row[place].replace(",", "."), ".")) is not None
        ]
        is_outside = not min(below, default=0) <= values[place] <= max(below, default=0)
        return is_outside or 2 * sum(map(float.is_integer, below)) < len(below)

    return all(cells[place].isdecimal() and is_unlike(place) for place in values)


def _names(cells: list[str], body: list[list[str]], asked: set[str], notes: list[str]) -> list[str]:
    width = len(body[0])
    if len(cells) > width or (cells[0].startswith("# ") and folded(cells[0]) not in asked):
        cells = _without_sign(cells)
    names = [" ".join(cell.split()) for cell in cells]
    firsts = {row[0] for row in body if "." not in row[0] or not is_number(row[0])}
    if len(names) == width - 1 and len(firsts) == len(body) and any(row[-1] for row in body):
        notes.append("The header is one cell short, so the first column was taken for row names.")
        names.insert(0, "")  # R writes no name over them
    return names


def _without_sign(cells: list[str]) -> list[str]:
    if not (sign := _SIGN_ALONE.match(cells[0])):
        return cells
    rest = cells[0][sign.end() :]
    return [rest, *cells[1:]] if rest else cells[1:]


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")
