"""Gathers the rows below the header, and leaves out those that are no data, with a note."""

import itertools
import math
import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mutuality.arrays import Integers
from mutuality.cli.header import Layout
from mutuality.cli.shape import COLUMNS_TO_INSPECT
from mutuality.cli.splitting import COMMENT_SIGNS, Grid, Row
from mutuality.data.numerals import number

_CELLS_PER_BATCH, _LEAST_BATCH = 100_000, 200
_LONGEST_MARGIN = 30  # rows of units above the data, or of remarks below it
_MOST_ROWS_TO_ADD = 10_000
_SUMMARY = re.compile(
    r"((grand )?totals?|sum|mean|average|avg|median|sd|std|stdev|min|max|count)(\W*|\s*\(.*\))",
    re.IGNORECASE,
)


class Body(NamedTuple):
    columns: list[Any]  # of PyArrow strings
    lines: Integers

    def row(self, index: int) -> list[str]:
        return [column[index].as_py().strip() for column in self.columns]

    def matching(self, place: int, pattern: str, among: Any) -> Any:
        """Those of the rows whose cell at this place starts with the pattern."""
        if not len(among):
            return among
        cells = self.columns[place].take(among)
        return among[pc.match_substring_regex(cells, rf"^\s*({pattern})").to_numpy()]


def read_body(grid: Grid, layout: Layout, keeps_all: bool, notes: list[str]) -> Body:
    body, ragged = _gathered(grid, layout, notes)
    misfits = _misfits(body, layout)
    is_kept = np.ones(len(body.lines), np.bool_)
    is_kept[np.concatenate(list(misfits.values()))] = False
    is_kept[_with_known_label(body, layout, is_kept)] = True
    for line, length in ragged.items():
        if is_kept[np.searchsorted(body.lines, line)]:
            raise ValueError(
                f"line {line} has {length} cells, but the table has {layout.shape.width} "
                "columns. Mend the line, or use --sep or --skip"
            )
    if keeps_all or is_kept.all():
        return body
    if not is_kept.any():
        raise ValueError("too few rows: there are none below the header")
    for kind, rows in misfits.items():
        if kind and len(lines := body.lines[rows[~is_kept[rows]]]):
            notes.append(
                f"Left out {len(lines):,} {kind}, the first on line {lines.min()}. "
                "To keep them, use --keep-rows."
            )
    mask = pa.array(is_kept)
    return Body([column.filter(mask) for column in body.columns], body.lines[is_kept])


def _gathered(grid: Grid, layout: Layout, notes: list[str]) -> tuple[Body, dict[int, int]]:
    """Every row, and by line the length of those whose cells do not match the columns."""
    width, lines, ragged = layout.shape.width, list[int](), dict[int, int]()

    def fitted(row: Row) -> list[str]:
        cells = row.cells
        if any(cells[width:]) or (not grid.shows_gaps and any(cells)):
            ragged[row.line] = len(cells)
            cells = [" ".join(cells).strip()] if layout.shape.is_misfit(cells) else cells
        return cells[:width] + [""] * (width - len(cells))

    chunks, rows = grid.split(layout.first_line, width)
    in_bulk = layout.first_line + np.arange(sum(map(len, chunks[0])))
    while batch := list(itertools.islice(rows, max(_CELLS_PER_BATCH // width, _LEAST_BATCH))):
        lines += [row.line for row in batch]
        even = (row.cells if len(row.cells) == width else fitted(row) for row in batch)
        for own, cells in zip(chunks, zip(*even, strict=True), strict=True):
            own.append(pa.array(cells, pa.string()))
    if long := [line for line in grid.long_rows if line >= layout.first_line]:
        notes.append(
            f"{len(long):,} row(s) run over several lines, the first from line {min(long)}."
        )
    columns = [pa.chunked_array(own, pa.string()) for own in chunks]
    return Body(columns, np.append(in_bulk, np.array(lines, np.int64))), ragged


def _misfits(body: Body, layout: Layout) -> dict[str, Integers]:
    """The rows that seem to be no data, by the name that a note gives them."""
    shape, signs = layout.shape, "|".join(COMMENT_SIGNS)
    names = [re.escape(name) + r"\s*$" for name in layout.header or []]
    # Inside the table only these starts count, so that a row of stray words keeps its step in time.
    starts = "|".join(["$", signs, *names[:1]])
    marked = np.flatnonzero(
        pc.match_substring_regex(body.columns[0], rf"^\s*({starts})").to_numpy()
    )
    empty, repeats = marked, marked if names else marked[:0]
    for place in range(shape.width):
        empty = body.matching(place, "$", empty)
    for place, name in enumerate(names):
        repeats = body.matching(place, name, repeats)
    # Every row may start with a label like #ff0000, so those full of numbers are passed over.
    signed = np.setdiff1d(body.matching(0, signs, marked), repeats)
    sieves = [(place, r"$|[^-+.\d\s]") for place in shape.measured] or [(shape.width - 1, "$")]
    signed = np.unique(np.concatenate([body.matching(*sieve, signed) for sieve in sieves]))
    comments = signed[[shape.is_misfit(body.row(index)) for index in signed]]
    left = np.delete(np.arange(len(body.lines)), np.concatenate([empty, repeats, comments]))
    top = _margin(body, left, layout)
    foot = _margin(body, left[len(top) :][::-1], layout)
    return {
        "comment(s)": comments,
        "repeat(s) of the header": repeats,
        "row(s) of units or the like": top,
        "row(s) of totals or remarks": foot,
        "empty row(s)": empty[empty < left[: len(left) - len(foot)].max(initial=0)],
        "": empty,  # blank space below the table needs no note
    }


def _margin(body: Body, rows: Any, layout: Layout) -> Any:
    """The misfits and summaries with which the rows begin. A long run is part of the table."""
    for count, index in enumerate(rows[:_LONGEST_MARGIN]):
        cells = body.row(index)
        is_summary = _SUMMARY.fullmatch(next(filter(None, cells), ""))
        if not (is_summary or layout.shape.is_misfit(cells) or _adds_up(body, index, layout)):
            return rows[:count]
    return rows[:0]


def _adds_up(body: Body, index: int, layout: Layout) -> bool:
    """Whether each number is the sum of those above it, which shows totals in any language."""
    if index > _MOST_ROWS_TO_ADD:
        return False
    is_largest = False  # or else zeros and small counts would add up by chance
    for place in layout.shape.measured:
        cells = body.columns[place][: index + 1].to_pylist()
        *parts, total = (number(cell.strip(), layout.decimal or ".") for cell in cells)
        if total is not None:
            if not math.isclose(total, sum(filter(None, parts)), rel_tol=1e-3):
                return False
            is_largest |= abs(total) > max(map(abs, filter(None, parts)), default=math.inf)
    return is_largest


def _with_known_label(body: Body, layout: Layout, is_data: Any) -> Any:
    """The other rows whose first label is also in rows of data, which makes them data too."""
    others, known = np.flatnonzero(~is_data), [np.arange(0)]
    for place, column in enumerate(body.columns[:COLUMNS_TO_INSPECT]):
        if place not in layout.shape.measured and len(own := body.matching(place, r"\S", others)):
            labels = pc.utf8_lower(pc.utf8_trim_whitespace(column))
            is_known = pc.is_in(labels.take(own), labels.filter(pa.array(is_data)).unique())
            known.append(own[is_known.to_numpy()])
            others = np.setdiff1d(others, own)
    return np.concatenate(known)
