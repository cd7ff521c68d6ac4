"""Finds the header, and with it where the table starts."""

import itertools
import math
import re
from typing import NamedTuple

import numpy as np

from mutuality.cli.fit import Fit
from mutuality.cli.spelling import Spelling
from mutuality.cli.splitting import COMMENT_SIGNS, Grid
from mutuality.cli.table import folded
from mutuality.data.numerals import is_number, number_either_way

_MOST_ROWS_ABOVE, _DATA_CELLS_TO_INSPECT = 10_000, 500
_UNIT = re.compile(r"[\[(].*|.*[/°%].*|-|[kcmµun]?(m|g|s|V|A|Hz)|h?Pa|deg.?|K|hr?|min|yr")


class Row(NamedTuple):
    line: int
    cells: list[str]


def find_header(
    grid: Grid,
    fit: Fit,
    sample: list[list[str]],
    asked: set[str],
    spelling: Spelling,
    notes: list[str],
) -> tuple[list[str] | None, int]:
    """The names, with "" over a column that has none, and the first line that may be data.

    The names that were `asked` for, folded, help to tell the header from a title.
    """
    rows = _top_rows(grid, fit)
    # A title is narrower. A header may lack the cell over the row names.
    wide = [row for row in rows if len(row.cells) >= fit.width - 1 and any(row.cells[1:])] or rows
    top = next((row for row in wide if not fit.is_comment(row.cells)), wide[0])
    has_header = spelling.has_header or spelling.is_transposed
    if spelling.skip is not None:
        top = rows[0]
    elif spelling.has_header and not spelling.is_transposed:
        header = _best_header(wide, top, fit, sample, asked, {row.line for row in rows})
        top, has_header = header or top, header is not None
    if above := rows.index(top):
        notes.append(f"Left out {above:,} line(s) above line {top.line}. See --skip.")
    if not has_header:
        if spelling.has_header:
            notes.append(
                f"Found no header, so the columns are numbered 1 to {fit.width}. "
                f"If line {top.line} is one, use --skip {top.line - 1}."
            )
        return None, top.line
    names = top.cells if folded(top.cells[0]) in asked else _without_sign(top.cells, fit.width)
    if len(names) == fit.width - 1 and _has_row_names(sample):
        notes.append("The header is one cell short, so the first column was taken for row names.")
        names = ["", *names]
    return [" ".join(name.split()) for name in names], top.line + 1


def _top_rows(grid: Grid, fit: Fit) -> list[Row]:
    """Those that are not empty, down into the data."""
    rows, n_data = list[Row](), 0
    for line, cells in zip(map(int, grid.lines), grid.rows(range(len(grid.lines))), strict=True):
        if any(cells):
            rows.append(Row(line, cells))
            is_data = fit.is_data(cells) if fit.judged else not fit.is_comment(cells)
            n_data += is_data and len(cells) >= fit.width
        if n_data > 2 + _DATA_CELLS_TO_INSPECT // fit.width or len(rows) == _MOST_ROWS_ABOVE:
            break
    if not rows:
        raise ValueError("the file holds no table")
    return rows


def _best_header(
    rows: list[Row], top: Row, fit: Fit, sample: list[list[str]], asked: set[str], lines: set[int]
) -> Row | None:
    """The row with the names that were asked for, or else that with most words above the data."""
    if not asked <= {str(place + 1) for place in range(fit.width)}:  # these match data by chance
        for row in rows:
            if asked <= set(map(folded, _without_sign(row.cells, fit.width) + row.cells[:1])):
                return row

    def aligned(row: Row) -> list[str]:
        cells = _without_sign(row.cells, fit.width)
        return [""] * (fit.width - len(cells)) + cells

    def is_words(row: Row) -> bool:
        if fit.is_comment(row.cells) and len(_without_sign(row.cells, fit.width)) != fit.width:
            return False
        fits, misses = fit.votes(aligned(row))
        return misses >= max(fits, 1)

    def merit(row: Row) -> tuple[int, float, bool, bool]:
        """An empty line ends the details of an export, while units follow the names directly."""
        cells, is_after_gap = aligned(row), row.line > min(lines) and row.line - 1 not in lines
        words = sum(map(bool, cells[1 : fit.width])) - fit.votes(cells).fits
        rank = math.inf
        if fit.is_comment(row.cells):  # the names are in the last comment that is not of units
            rank = row.line * (2 * sum(map(bool, map(_UNIT.fullmatch, cells))) < len(cells))
        return words, rank, len(row.cells) <= fit.width, is_after_gap

    above = itertools.takewhile(lambda row: not fit.is_data(row.cells) or is_words(row), rows)
    if candidates := list(filter(is_words, above)):
        return max(candidates, key=merit)
    may_be_names = _may_be_names(top.cells, sample, fit)
    if not fit.judged or (may_be_names and not top.cells[0]):  # as pandas leaves the corner
        return top
    unfit = (r for r in rows if r.line > top.line and not fit.votes(r.cells).fits and is_words(r))
    if doubtful := next(unfit, top if may_be_names else None):
        raise ValueError(
            f"line {doubtful.line} may be the header. If it is, use --skip {doubtful.line - 1}. "
            "If not, give --skip the lines above the header, or use --no-header"
        )
    return None


def _may_be_names(cells: list[str], sample: list[list[str]], fit: Fit) -> bool:
    """Whether its numbers go in equal steps, or it is unlike the other rows."""
    cells = [""] * (fit.width - len(cells)) + cells
    values = {p: v for p in fit.measured if (v := number_either_way(cells[p])) is not None}
    steps = np.diff(list(values.values()))
    if fit.votes(cells).misses or (len(steps) > 1 and steps[0] and np.allclose(steps, steps[0])):
        return True

    def is_unlike(place: int) -> bool:
        texts = [row[place] for row in sample if row != cells]
        column = [v for text in texts if (v := number_either_way(text)) is not None] or [0]
        margin = (max(column) - min(column)) / 2
        is_far = not min(column) - margin <= values[place] <= max(column) + margin
        return is_far or (cells[place].isdecimal() and not any(map(str.isdecimal, texts)))

    return 2 * sum(map(is_unlike, values)) > len(values) == len(set(values.values()))


def _has_row_names(sample: list[list[str]]) -> bool:
    """Or else the rows only end in a separator, or the header lacks a name."""
    names = {row[0] for row in sample if "." not in row[0] or not is_number(row[0])}
    return len(names) == len(sample) and any(row[-1] for row in sample)


def _without_sign(cells: list[str], width: int) -> list[str]:
    """NumPy writes the header as a comment."""
    if len(cells) > width and cells[0] in COMMENT_SIGNS:  # between spaces the sign is a cell
        return cells[1:]
    return [cells[0].removeprefix("# "), *cells[1:]]
