"""Finds the header, and the shape of the table below it, from the first rows."""

import itertools
import re
import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mutuality.cli.spelling import Spelling
from mutuality.cli.splitting import COMMENT_SIGNS, Row
from mutuality.cli.table import folded
from mutuality.data.dates import is_clock, is_date
from mutuality.data.numerals import decimal_mark, is_number, number, unit_of
from mutuality.data.text import is_gap

_ROWS_TO_INSPECT, _LEAST_ROWS, _CELLS_TO_INSPECT = 200, 20, 200_000
_COLUMNS_TO_INSPECT = 30
_SIGN_ALONE = re.compile(r"(#+|%+|//)(\s|$)")  # unlike #N/A, #ff0000 or #12


class Shape(NamedTuple):
    """What a row of data looks like."""

    width: int
    measured: dict[int, str]  # the kind of each column that mostly holds numbers or times

    def fits(self, cells: list[str]) -> dict[int, bool]:
        """Whether each cell in those columns is of their kind, unless it is a gap."""
        return {
            place: _kind(cells[place]) == kind
            for place, kind in self.measured.items()
            if place < len(cells) and not is_gap(cells[place])
        }

    def is_wordy(self, cells: list[str]) -> bool:
        """Whether it has something else where most numbers belong, as names and units do."""
        fits = self.fits(cells)
        return bool(fits) and 2 * sum(fits.values()) <= len(fits)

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
    if not head:
        raise ValueError("the file holds no table")
    preamble = next((i for i, row in enumerate(head) if not _SIGN_ALONE.match(row.cells[0])), 0)
    body = [row.cells for row in head[(preamble + len(head)) // 2 :]]
    width = statistics.mode(map(len, body))
    body = [cells for cells in body if len(cells) == width]
    shape = Shape(width, {} if spelling.is_transposed else _measured(body))
    usual = statistics.median(map(_filled, body))
    full = [row for row in head[preamble:] if _is_full(row.cells, width, usual)] or head[preamble:]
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
    if header and not below:
        raise ValueError("too few rows: there are none below the header")
    first_line = below[0].line if header else top.line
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


def _is_full(cells: list[str], width: int, usual: float) -> bool:
    """Unlike a title or a comment. A header may lack the cells over row names."""
    if len(cells) < width - 1 or (len(cells) > width and cells[0].startswith(COMMENT_SIGNS)):
        return False
    filled = _filled(cells)
    return filled >= min(width, 2) and (2 * filled > usual or all(cells[-filled:]))


def _measured(body: list[list[str]]) -> dict[int, str]:
    measured: dict[int, str] = {}
    for place, column in enumerate(zip(*body, strict=True)):
        kinds = [_kind(cell) for cell in column if not is_gap(cell)]
        if kinds and (kind := statistics.mode(kinds)) and 2 * kinds.count(kind) > len(kinds):
            measured[place] = kind
        if len(measured) == _COLUMNS_TO_INSPECT:
            break
    return measured


def _kind(cell: str) -> str:
    """The unit is part of it, so that 400nm can name a column of bare numbers."""
    if (unit := unit_of(cell)) is not None:
        return f"number{unit}"
    return "date" if is_date(cell) else "clock" if is_clock(cell) else ""


def _find_header(comments: list[Row], full: list[Row], shape: Shape, asked: set[str]) -> Row | None:
    first = next((i for i, row in enumerate(full) if _is_data(row.cells, shape)), len(full))
    # NumPy writes the header as the last comment.
    commented = [
        row
        for row in comments[-1:]
        if len(_without_sign(row.cells, shape.width)) == shape.width
        and not _is_data(row.cells, shape)
    ]
    if not asked <= {str(place + 1) for place in range(shape.width)}:  # unlike mere positions
        for row in [*full[: first + 1], *commented, *full[first + 1 :]]:
            names = _without_sign(row.cells, shape.width) + row.cells[:1]
            if asked <= set(map(folded, names)) and (
                row is full[0] or not _is_data(row.cells, shape)
            ):
                return row
    if above := [row for row in full[:first] if shape.is_wordy(row.cells)]:
        # Details of the export end in an empty line, and group names fill fewer cells.
        gaps = [after for row, after in itertools.pairwise(above) if after.line > row.line + 1]
        above = above[above.index(gaps[-1]) :] if gaps else above
        return max(above, key=lambda row: (not shape.is_comment(row.cells), _filled(row.cells[1:])))
    if commented:
        return commented[0]
    top, others = full[0], [row.cells for row in full[1:] if len(row.cells) == shape.width]
    words = [place for place, fits in shape.fits(top.cells).items() if not fits]
    if words or not shape.measured:
        return None if _recurs(top.cells, others, words or range(shape.width)) else top
    if not _counts_up(top.cells, others, shape):
        return None
    if not top.cells[0] or len(top.cells) < shape.width:  # as over row names
        return top
    raise ValueError(
        f"the numbers on line {top.line} may be names or data. "
        f"Use --skip {top.line - 1} if they are the header, or else --no-header"
    )


def _is_data(cells: list[str], shape: Shape) -> bool:
    return bool(shape.fits(cells)) and not shape.is_wordy(cells) and not shape.is_comment(cells)


def _recurs(cells: list[str], others: list[list[str]], places: Sequence[int]) -> bool:
    """Whether half of these cells come again in their columns, as labels do and names do not."""
    if others.count(cells) == 1:  # two files end to end
        others = [row for row in others if row != cells]
    recur = [any(row[p] == cells[p] for row in others) for p in places if any(cells[p : p + 1])]
    return 2 * sum(recur) >= max(len(recur), 1)


def _counts_up(cells: list[str], others: list[list[str]], shape: Shape) -> bool:
    """Whether a row of numbers looks like years or wavelengths.

    Those go in equal steps, or are whole, in order and each unlike the numbers below it.
    """
    cells = [""] * (shape.width - len(cells)) + cells
    values = {p: v for p in shape.measured if (v := number(cells[p], ".")) is not None}
    steps = np.diff(list(values.values()))
    if not (len(steps) and ((steps > 0).all() or (steps < 0).all())):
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
    if folded(cells[0]) not in asked:
        cells = _without_sign(cells, width)
    names = [" ".join(cell.split()) for cell in cells]
    firsts = {row[0] for row in body if "." not in row[0] or not is_number(row[0])}
    if len(names) == width - 1 and len(firsts) == len(body) and any(row[-1] for row in body):
        notes.append("The header is one cell short, so the first column was taken for row names.")
        names.insert(0, "")  # R writes no name over them
    return names


def _without_sign(cells: list[str], width: int) -> list[str]:
    if len(cells) > width and _SIGN_ALONE.fullmatch(cells[0]):  # between spaces it is a cell
        return cells[1:]
    return [cells[0].removeprefix("# "), *cells[1:]]


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")
