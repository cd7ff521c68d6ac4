"""Finds the header, and the shape of the table below it, from the first rows."""

import statistics
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mutuality.cli.shape import COLUMNS_TO_INSPECT, Shape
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
    comments, rest = _head(rows)
    sample = [row.cells for row in rest]
    body = sample[len(sample) // 2 :]
    width = statistics.mode(map(len, body))
    shape = Shape([] if spelling.is_transposed else sample, width)
    while comments and not shape.is_remark(comments[-1].cells):  # it only starts like one
        rest.insert(0, comments.pop())
    # A title is narrower. A header may lack the cell over the row names.
    wide = [row for row in rest if len(row.cells) >= width - 1 and any(row.cells[1:])] or rest
    head, has_header = comments + rest, spelling.has_header or spelling.is_transposed
    top = wide[0] if spelling.skip is None else head[0]
    if spelling.skip is None and spelling.has_header and not spelling.is_transposed:
        # NumPy writes the header as the last comment.
        last = [row for row in comments[-1:] if len(_without_sign(row.cells, width)) == width]
        top, has_header = _find_top(wide[: len(wide) // 2 + 1] + last, sample, shape, asked)
    if above := head.index(top):
        notes.append(f"Left out {above:,} line(s) above line {top.line}. See --skip.")
    if spelling.has_header and not has_header:
        notes.append(
            f"Found no header, so the columns are numbered 1 to {width}. "
            f"If line {top.line} is one, use --skip {top.line - 1}."
        )
    if not (below := head[above + has_header :]):
        raise ValueError("too few rows: there are none below the header")
    names = _names(top.cells, body, width, asked, notes) if has_header else None
    if names and len(names) != width:
        shape = Shape([(cells + [""] * len(names))[: len(names)] for cells in body], len(names))
    cells = (cell for row in below for cell in row.cells[:COLUMNS_TO_INSPECT])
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


def _find_top(
    rows: list[Row], sample: list[list[str]], shape: Shape, asked: set[str]
) -> tuple[Row, bool]:
    """The header and True, or else the first row of data and False."""
    width = shape.width
    if not asked <= {str(place + 1) for place in range(width)}:  # positions match data by chance
        for row in rows:
            if asked <= set(map(folded, _without_sign(row.cells, width) + row.cells[:1])):
                return row, True
    votes = {row.line: shape.votes(_aligned(row.cells, width)) for row in rows}
    named = [row for row in rows if votes[row.line].misses > votes[row.line].fits]
    data = [r for r in rows if r not in named and 2 * votes[r.line].fits > len(shape.measured)]

    def merit(row: Row) -> tuple[int, bool, bool]:
        """An empty line ends the details of an export, while units follow the names directly."""
        is_after_gap = row.line > min(votes) and row.line - 1 not in votes
        return votes[row.line].misses, len(row.cells) <= width, is_after_gap

    if above := [row for row in named if not data or row.line < data[0].line]:
        return max(above, key=merit), True
    top, cells = rows[0], _aligned(rows[0].cells, width)
    stands_out = _stands_out(cells, [one for one in sample if one != top.cells], shape)
    if not (data or shape.measured) or (stands_out and not cells[0]):  # as pandas leaves it
        return top, True
    if named or stands_out or votes[top.line].misses:
        line = (named or rows)[0].line
        raise ValueError(
            f"line {line} may be the header. If it is, use --skip {line - 1}. "
            "If not, give --skip the lines above the header, or use --no-header"
        )
    return top, False


def _stands_out(cells: list[str], others: list[list[str]], shape: Shape) -> bool:
    """Whether numbers may be names: they go in equal steps, or most are unlike their columns."""
    values = {p: v for p in shape.measured if (v := number_either_way(cells[p])) is not None}
    steps = np.diff(list(values.values()))
    if len(steps) > 1 and steps[0] and np.allclose(steps, steps[0]):
        return True

    def is_unlike(place: int) -> bool:
        texts = [row[place] for row in others if len(row) == shape.width]
        column = [v for text in texts if (v := number_either_way(text)) is not None] or [0]
        margin = (max(column) - min(column)) / 2
        is_far = not min(column) - margin <= values[place] <= max(column) + margin
        return is_far or (cells[place].isdecimal() and not any(map(str.isdecimal, texts)))

    return 2 * sum(map(is_unlike, values)) > len(values) == len(set(values.values()))


def _names(
    cells: list[str], body: list[list[str]], width: int, asked: set[str], notes: list[str]
) -> list[str]:
    if folded(cells[0]) not in asked:
        cells = _without_sign(cells, width)
    names = [" ".join(cell.split()) for cell in cells]
    body = [row for row in body if len(row) == width]
    firsts = {row[0] for row in body if "." not in row[0] or not is_number(row[0])}
    if len(names) == width - 1 and len(firsts) == len(body) and any(row[-1] for row in body):
        notes.append("The header is one cell short, so the first column was taken for row names.")
        names.insert(0, "")  # R writes no name over them
    return names


def _aligned(cells: list[str], width: int) -> list[str]:
    cells = _without_sign(cells, width)
    return [""] * (width - len(cells)) + cells


def _without_sign(cells: list[str], width: int) -> list[str]:
    if len(cells) > width and cells[0] in COMMENT_SIGNS:  # between spaces it is a cell
        return cells[1:]
    return [cells[0].removeprefix("# "), *cells[1:]]
