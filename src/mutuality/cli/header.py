"""Finds the header, and the shape of the table below it, from the first rows."""

import statistics
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mutuality.cli.shape import COLUMNS_TO_INSPECT, Shape, measured_columns
from mutuality.cli.spelling import Spelling
from mutuality.cli.splitting import COMMENT_SIGNS, MOST_OPENING_COMMENTS, Row
from mutuality.cli.table import folded
from mutuality.data.numerals import decimal_mark, is_number, number_either_way

_ROWS_TO_INSPECT, _LEAST_ROWS, _CELLS_TO_INSPECT = 200, 20, 200_000


class Layout(NamedTuple):
    header: list[str] | None  # with "" over a column that has no name
    first_line: int  # below the header
    shape: Shape
    decimal: str | None  # the mark that most cells have


def find_layout(
    rows: Iterator[Row], asked: set[str], spelling: Spelling, notes: list[str]
) -> Layout:
    """The names that were `asked` for, folded, help to tell the header from a title."""
    comments, head = _head(rows)
    body = [row.cells for row in head[len(head) // 2 :]]
    width = statistics.mode(map(len, body))
    body = [cells for cells in body if len(cells) == width]
    shape = Shape(width, {} if spelling.is_transposed else measured_columns(body))
    while comments and not shape.is_misfit(comments[-1].cells):  # it only starts like one
        head.insert(0, comments.pop())
    # A title is narrower. A header may lack the cell over the row names.
    wide = [row for row in head if len(row.cells) >= width - 1 and any(row.cells[1:])] or head
    head = comments + head
    top = wide[0] if spelling.skip is None else head[0]
    header = top if spelling.has_header or spelling.is_transposed else None
    if header and spelling.skip is None and not spelling.is_transposed:
        header = _find_header(comments[-1:], wide, shape, asked)
    top = header or top
    if above := head.index(top):
        notes.append(f"Left out {above:,} line(s) above line {top.line}. See --skip.")
    if not header and spelling.has_header:
        notes.append(
            f"Found no header, so the columns are numbered 1 to {width}. "
            f"If line {top.line} is one, use --skip {top.line - 1}."
        )
    below = head[above + bool(header) :]
    if not below:
        raise ValueError("too few rows: there are none below the header")
    names = _names(header.cells, body, asked, notes) if header else None
    cells = (cell for row in below for cell in row.cells[:COLUMNS_TO_INSPECT])
    width = len(names) if names else width
    shape = Shape(width, {place: kind for place, kind in shape.measured.items() if place < width})
    return Layout(names, below[0].line, shape, spelling.decimal or decimal_mark(cells))


def _head(rows: Iterator[Row]) -> tuple[list[Row], list[Row]]:
    """The opening comments, and the first rows after them that are not empty."""
    comments, head = list[Row](), list[Row]()
    for row in (row for row in rows if any(row.cells)):
        is_comment = not head and row.cells[0].startswith(COMMENT_SIGNS)
        (comments if is_comment else head).append(row)
        enough = max(_LEAST_ROWS, min(_CELLS_TO_INSPECT // len(row.cells), _ROWS_TO_INSPECT))
        if len(head) >= enough or len(comments) >= MOST_OPENING_COMMENTS:
            break
    if not (comments or head):
        raise ValueError("the file holds no table")
    return (comments, head) if head else ([], comments[:_ROWS_TO_INSPECT])


def _find_header(comment: list[Row], rows: list[Row], shape: Shape, asked: set[str]) -> Row | None:
    """The row that has the names asked for, or else the row of names above the data."""
    early = rows[: len(rows) // 2 + 1]
    start = next((row for row in early if not shape.is_misfit(row.cells)), early[-1])
    named: list[Row] = []
    for row in early:
        is_odd = shape.is_misfit(row.cells) and not row.cells[0].startswith(COMMENT_SIGNS)
        is_new = all(row.cells != other.cells for other in named)
        if (row.line <= start.line or is_odd) and is_new and _has_names(row, rows, shape):
            named.append(row)
    # NumPy writes the header as the last comment.
    comment = [row for row in comment if len(_without_sign(row.cells, shape.width)) == shape.width]
    if not asked <= {str(place + 1) for place in range(shape.width)}:  # unlike mere positions
        for row in [*named, *comment, rows[0], start]:
            if asked <= set(map(folded, _without_sign(row.cells, shape.width) + row.cells[:1])):
                return row
    if named := named or [row for row in comment if _has_names(row, rows, shape)]:
        # Details of an export end in an empty line, and units follow the names without one.
        lines = {row.line for row in rows}
        header = [named[0], *(row for row in named if row.line - 1 not in lines)][-1]
        if header.line > start.line:
            raise _unclear(header)
        return header
    if not _stands_out(start.cells, rows[rows.index(start) + 1 :], shape):
        return None
    if start.cells[0] and len(start.cells) >= shape.width:  # unlike a header over row names
        raise _unclear(start)
    return start


def _unclear(row: Row) -> ValueError:
    return ValueError(
        f"line {row.line} may hold names or data. Use --skip {row.line - 1} if it is the header. "
        "If not, give --skip the lines above the header, or use --no-header"
    )


def _has_names(row: Row, rows: list[Row], shape: Shape) -> bool:
    """Whether it fills most columns of numbers, one with a word, and its words are no labels.

    Labels recur in their columns. Two files end to end repeat the header once.
    """
    fits = shape.fits(row.cells)
    others = [other.cells for other in rows if other.cells != row.cells]
    if all(fits.values()) if shape.measured else len(rows) - len(others) > 2:
        return False
    unnamed = [cell for p, cell in enumerate(row.cells) if p and p in shape.measured and not cell]
    words = [place for place, cell in enumerate(row.cells) if cell and not fits.get(place)]
    recur = [any(cells[p : p + 1] == [row.cells[p]] for cells in others) for p in words]
    return len(unnamed) < max(len(fits), 1) and 2 * sum(recur) < len(recur)


def _stands_out(cells: list[str], below: list[Row], shape: Shape) -> bool:
    """Whether numbers may be names: they go in equal steps, or most are unlike their columns."""
    cells = [""] * (shape.width - len(cells)) + cells
    values = {p: v for p in shape.measured if (v := number_either_way(cells[p])) is not None}
    steps = np.diff(list(values.values()))
    if len(steps) > 1 and steps[0] and np.allclose(steps, steps[0]):
        return True

    def is_unlike(place: int) -> bool:
        texts = [row.cells[place] for row in below if len(row.cells) == shape.width]
        column = [v for text in texts if (v := number_either_way(text)) is not None] or [0]
        margin = (max(column) - min(column)) / 2
        is_far = not min(column) - margin <= values[place] <= max(column) + margin
        return is_far or (cells[place].isdecimal() and not any(map(str.isdecimal, texts)))

    return 2 * sum(map(is_unlike, values)) > len(values) == len(set(values.values()))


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
    if len(cells) > width and cells[0] in COMMENT_SIGNS:  # between spaces it is a cell
        return cells[1:]
    return [cells[0].removeprefix("# "), *cells[1:]]
