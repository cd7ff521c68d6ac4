"""Leaves out the rows below the header that are no data, with a note."""

import itertools
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mutuality.cli.fit import COLUMNS_TO_INSPECT, Fit
from mutuality.cli.marks import MARK, marked
from mutuality.cli.splitting import GAP, SIGN, Grid
from mutuality.cli.summaries import summaries
from mutuality.data.text import MAY_BE_MEASURED, is_gap

_EMPTY, _REPEATS = "empty row(s)", "repeat(s) of the header"
_REMARKS = "row(s) of units or remarks"
_TOTALS = "row(s) of totals, statistics or data commented out"
_MEASURED = rf"(?i:.*({MAY_BE_MEASURED.pattern}))"
_PLAIN = r"[-+]?\d[-+\d.,:/ eETZ]*$"  # a number or time that needs no closer look


def data_rows(
    grid: Grid, fit: Fit, header: list[str], mark: str, keeps: bool | None, notes: list[str]
) -> Grid:
    """`keeps` is True to keep every row, and False to leave out the doubtful ones too."""
    is_kept, left_out = np.ones(len(grid.lines), np.bool_), dict[str, Any]()

    def leave_out(kind: str, rows: Any) -> None:
        left_out[kind] = np.union1d(left_out.get(kind, rows[:0]), rows[is_kept[rows]])
        is_kept[rows] = False

    # The first column shows which rows need a closer look.
    every, is_ragged = np.arange(len(is_kept)), grid.is_ragged()
    unsure = every[~grid.matching(0, _PLAIN, every)] if 0 in fit.measured else every
    name = re.escape(header[0]) if header else ""
    suspects = unsure[grid.matching(0, rf"({name})?\s*$|{MARK}", unsure)]
    leave_out(_EMPTY, _equal_to([""] * fit.width, grid, suspects))
    if header and fit.votes(header).fits < len(header):
        leave_out(_REPEATS, _equal_to(header, grid, suspects))
    leave_out("comment(s)", _comments(grid, fit, suspects[is_kept[suspects]]))
    remarks, gaps = _wordy(grid, fit, unsure, is_kept & ~is_ragged, left_out.get(_REPEATS, []))
    leave_out(_REMARKS, remarks)
    totals, may_add_up = summaries(grid, fit, np.flatnonzero(is_kept), mark)
    doubtful = may_add_up  # unless a label says so too
    for place in fit.leading:
        rows = every if place else suspects
        if len(rows := rows[grid.matching(place, MARK, rows)]):
            sure, others = marked(grid, place, rows, is_kept & ~is_ragged)
            totals = np.concatenate([totals, sure, np.intersect1d(rows, may_add_up)])
            doubtful = np.union1d(doubtful, others)
    leave_out(_TOTALS, totals)
    leave_out(_REMARKS, _ragged(grid, fit, is_kept, is_ragged))
    if keeps:
        return grid
    if keeps is False:
        leave_out(_TOTALS, doubtful)
    if not is_kept.any():
        raise ValueError("too few rows: there are none below the header")

    def note(verb: str, rows: Any, kind: str, advice: str) -> None:
        if len(rows):
            line = grid.lines[rows.min()]
            notes.append(f"{verb} {len(rows):,} {kind}, the first on line {line}. To {advice}.")

    empty, end = left_out[_EMPTY], len(is_kept) - is_kept[::-1].argmax()
    left_out[_EMPTY] = empty[empty < end]  # blank space below the table needs no note
    for kind, rows in left_out.items():
        note("Left out", rows, kind, "keep them, use --keep-rows")
    kind = "row(s) that may be comments, totals or statistics"
    note("Kept", doubtful[is_kept[doubtful]], kind, "leave them out, use --drop-rows")
    note("Made gaps of", gaps, "row(s) with words for numbers", "keep the words, use --keep-rows")
    for place in fit.measured if len(gaps) else ():
        grid.columns[place] = pc.if_else(np.isin(every, gaps), "", grid.columns[place])
    return grid.only(is_kept)


def _equal_to(cells: list[str], grid: Grid, rows: Any) -> Any:
    for place, cell in enumerate(cells):
        rows = rows[grid.matching(place, re.escape(cell) + r"\s*$", rows)]
    return rows


def _comments(grid: Grid, fit: Fit, suspects: Any) -> Any:
    rows = suspects[grid.matching(0, SIGN, suspects)]
    # Every row may start with a label like #ff0000, so those that plainly fit are passed over.
    is_full = ~np.isin(grid.lines[rows], list(grid.odd)) & ~grid.matching(-1, "$", rows)
    for place in fit.measured:
        is_full &= grid.matching(place, _PLAIN, rows)
    rows = rows[~is_full]
    return rows[list(map(fit.is_comment, grid.rows(rows)))]


def _wordy(grid: Grid, fit: Fit, unsure: Any, is_kept: Any, headers: Any) -> tuple[Any, Any]:
    """Rows in which nothing fits: remarks below a header or at the foot, and elsewhere gaps."""
    kept, is_remark = np.flatnonzero(is_kept), np.zeros_like(is_kept)
    for run in (kept[::-1], kept, *(kept[start:] for start in np.searchsorted(kept, headers))):
        count = sum(1 for _ in itertools.takewhile(fit.is_remark, grid.rows(run)))
        is_remark[run[:count]] = True
    rows = unsure[is_kept[unsure] & (len(fit.measured) > 1)]  # one column may hold 1, 2 and X
    for rank, place in enumerate(fit.measured):
        rows = rows[~grid.matching(place, _MEASURED if rank else f"{_MEASURED}|{GAP}", rows)]
    rows = np.union1d(rows, np.flatnonzero(is_remark))
    is_data = is_kept & ~np.isin(np.arange(len(is_kept)), rows)
    for column in grid.columns[:COLUMNS_TO_INSPECT]:  # a word that the data holds too keeps its row
        cells = column.take(rows).to_pylist()
        if words := [cell for cell in set(cells) if not is_gap(cell.strip())]:
            known = column.filter(pc.and_(pc.is_in(column, pa.array(words)), is_data))
            rows = rows[~np.isin(cells, known.unique().to_pylist())]
    return rows[is_remark[rows]], rows[~is_remark[rows]]


def _ragged(grid: Grid, fit: Fit, is_kept: Any, is_ragged: Any) -> Any:
    """Rows whose cells cannot be matched to columns may only be remarks at either end."""
    rows, others = np.flatnonzero(is_kept & is_ragged), np.flatnonzero(is_kept & ~is_ragged)
    for index, cells in zip(rows, grid.rows(rows), strict=True):
        if 0 < np.searchsorted(others, index) < len(others) or fit.is_data(cells):
            raise ValueError(
                f"line {grid.lines[index]} has {len(cells)} cells, but the table has {fit.width} "
                "columns. Mend the line, or use --sep or --skip"
            )
    return rows
