"""Gathers the rows below the header, and leaves out those that are no data, with a note."""

import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mutuality.arrays import Integers
from mutuality.cli.header import Layout, Shape
from mutuality.cli.splitting import COMMENT_SIGNS, Grid, Row
from mutuality.data.dates import is_date
from mutuality.data.numerals import is_number
from mutuality.data.text import is_gap

_CELLS_PER_BATCH, _LEAST_BATCH = 100_000, 200
_LONGEST_FOOTER = 30
_SUMMARY = re.compile(
    r"((grand )?totals?|sum|mean|average|avg|median|sd|std|stdev|min|max|count)(\W*|\s*\(.*\))",
    re.IGNORECASE,
)


class Body(NamedTuple):
    columns: list[Any]  # of PyArrow strings
    lines: Integers

    def row(self, index: int | np.integer) -> list[str]:
        return [column[index].as_py().strip() for column in self.columns]

    def rows_like(self, cells: list[str], among: Integers) -> Integers:
        for column, cell in zip(self.columns, cells, strict=False):
            if len(among):
                found = pc.equal(pc.utf8_trim_whitespace(column.take(among)), cell)
                among = among[found.to_numpy()]
        return among


def read_body(grid: Grid, layout: Layout, keeps_all: bool, notes: list[str]) -> Body:
    if columns := grid.columns(layout.first_line, layout.shape.width):
        body = Body(columns, layout.first_line + np.arange(len(columns[0])))
    else:
        body = _row_by_row(grid, layout, notes)
    is_kept = np.ones(len(body.lines), np.bool_)
    for kind, rows in () if keeps_all else _other_than_data(body, layout):
        is_kept[rows] = False
        if kind and len(rows):
            notes.append(
                f"Left out {len(rows):,} {kind}, the first on line {body.lines[min(rows)]}. "
                "To keep them, use --keep-rows."
            )
    if not is_kept.any():
        raise ValueError("too few rows: there are none below the header")
    if is_kept.all():
        return body
    mask = pa.array(is_kept)
    return Body([column.filter(mask) for column in body.columns], body.lines[is_kept])


def _row_by_row(grid: Grid, layout: Layout, notes: list[str]) -> Body:
    width, lines = layout.shape.width, list[int]()
    chunks: list[list[Any]] = [[] for _ in range(width)]
    rows = itertools.dropwhile(lambda row: row.line < layout.first_line, grid.rows())
    while batch := list(itertools.islice(rows, max(_CELLS_PER_BATCH // width, _LEAST_BATCH))):
        lines += [row.line for row in batch]
        fitted = (r.cells if len(r.cells) == width else _fitted(r, layout, grid) for r in batch)
        for own, cells in zip(chunks, zip(*fitted, strict=True), strict=True):
            own.append(pa.array(cells, pa.string()))
    body = Body([pa.chunked_array(own, pa.string()) for own in chunks], np.array(lines, np.int64))
    if len(long := body.lines[:-1][np.diff(body.lines) > 1]):
        notes.append(f"{len(long):,} row(s) run over several lines, the first from line {long[0]}.")
    return body


def _fitted(row: Row, layout: Layout, grid: Grid) -> list[str]:
    """The cells of a row that is too short or too long, if only blank ones are at fault."""
    cells, width = row.cells, layout.shape.width
    if any(cells[width:]) or (not grid.shows_gaps and any(cells)):
        if not layout.shape.is_comment(cells):
            raise ValueError(
                f"line {row.line} has {len(cells)} cells, but the table has {width} "
                "columns. Mend the line, or use --sep or --skip"
            )
        cells = [" ".join(cells)]
    return cells[:width] + [""] * (width - len(cells))


def _other_than_data(body: Body, layout: Layout) -> Iterator[tuple[str, Any]]:
    """Each kind of such rows, and their indices. Blank space around the table needs no note."""
    shape, header = layout.shape, layout.header or []
    starts = "|".join(["$", *COMMENT_SIGNS, *(re.escape(name) + r"\s*$" for name in header[:1])])
    odd = np.flatnonzero(pc.match_substring_regex(body.columns[0], rf"^\s*({starts})").to_numpy())
    empty = body.rows_like([""] * shape.width, odd)
    comments = [
        row for row in _may_be_comments(body, odd, shape) if shape.is_comment(body.row(row))
    ]
    yield "comment(s)", comments
    repeats = body.rows_like(header, odd) if header else empty[:0]
    if len(repeats) < len(body.rows_like(header[:1], odd)) and not shape.measured:
        repeats = empty[:0]  # the names are ordinary labels too
    yield "repeat(s) of the header", repeats
    is_left = np.ones(len(body.lines), np.bool_)
    is_left[[*empty, *comments, *repeats]] = False
    left = np.flatnonzero(is_left)
    units = list(itertools.takewhile(lambda index: _holds_units(body.row(index), layout), left))
    yield "row(s) of units or the like", units
    left = left[len(units) :]
    last = left[::-1][:_LONGEST_FOOTER]
    foot = list(itertools.takewhile(lambda index: _is_footer(body, index, layout), last))
    yield "row(s) of totals or remarks", foot
    left = left[: len(left) - len(foot)]
    yield "empty row(s)", empty[(empty > left[0]) & (empty < left[-1])] if len(left) else []
    yield "", empty


def _may_be_comments(body: Body, rows: Integers, shape: Shape) -> Any:
    """A quick sieve, since every row may start with a label like #ff0000."""

    def matching(place: int, pattern: str) -> Any:
        return pc.match_substring_regex(body.columns[place].take(rows), pattern).to_numpy()

    rows = rows[matching(0, rf"^\s*({'|'.join(COMMENT_SIGNS)})")]
    if not len(rows):
        return rows
    is_odd = [matching(place, r"^\s*($|[^-+.\d\s])") for place in shape.measured]
    return rows[np.any(is_odd or [matching(shape.width - 1, r"^\s*$")], axis=0)]


def _holds_units(cells: list[str], layout: Layout) -> bool:
    fits = layout.shape.fits(cells)
    return bool(fits) and not any(fit or _is_measurement(cells[p]) for p, fit in fits.items())


def _is_footer(body: Body, index: int, layout: Layout) -> bool:
    cells = body.row(index)
    place, first = next((place, cell) for place, cell in enumerate(cells) if cell)
    is_remark = not (any(cells[place + 1 :]) or is_gap(first) or _is_measurement(first))
    if not (is_remark or _SUMMARY.fullmatch(first) or _holds_units(cells, layout)):
        return False
    same = pc.equal(pc.utf8_lower(body.columns[place]), first.lower())
    return place in layout.shape.measured or bool(pc.sum(same, min_count=0).as_py() <= 1)


def _is_measurement(cell: str) -> bool:
    return is_number(cell) or is_date(cell) or cell.startswith(("<", ">"))
