"""Gathers the rows below the header into columns of text."""

import itertools
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mutuality.arrays import Integers
from mutuality.cli.header import Layout
from mutuality.cli.splitting import Grid, Row

_CELLS_PER_BATCH, _LEAST_BATCH = 100_000, 200


class Body(NamedTuple):
    columns: list[Any]  # of PyArrow strings
    lines: Integers

    def row(self, index: int) -> list[str]:
        return [column[index].as_py().strip() for column in self.columns]

    def matching(self, place: int, pattern: str, among: Any = None) -> Any:
        """The rows whose cell at this place starts with the pattern."""
        if among is not None and not len(among):  # which a wide table asks of every column
            return among
        cells = self.columns[place] if among is None else self.columns[place].take(among)
        found = np.flatnonzero(pc.match_substring_regex(cells, rf"^\s*({pattern})").to_numpy())
        return found if among is None else among[found]


def gathered(grid: Grid, layout: Layout, notes: list[str]) -> tuple[Body, dict[int, int]]:
    """Every row, and by line the length of those whose cells do not match the columns."""
    width, lines, ragged = layout.shape.width, list[int](), dict[int, int]()

    def fitted(row: Row) -> list[str]:
        cells = row.cells
        if any(cells[width:]) or (not grid.shows_gaps and any(cells)):
            ragged[row.line] = len(cells)
            cells = [" ".join(cells).strip()] if layout.shape.is_remark(cells) else cells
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
