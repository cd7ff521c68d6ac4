"""Leaves out the rows that are no data, with a note."""

import math
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mutuality.arrays import Integers
from mutuality.cli.body import Body, gathered
from mutuality.cli.header import Layout
from mutuality.cli.shape import LEAST_RECURRENCE, Shape
from mutuality.cli.splitting import COMMENT_SIGNS, Grid
from mutuality.data.numerals import number
from mutuality.data.text import GAPS

_LONGEST_MARGIN = 30  # rows of units above the data, or of remarks below it
_MOST_ROWS_TO_ADD = 10_000
_MOST_MARKED = 0.25  # of the rows. On more, a mark is part of their labels
_SIGN, _TOTAL = "|".join(COMMENT_SIGNS), r"(sub.?|grand.)?totals?"
_MARK = rf"{_SIGN}|(?i:(.*\W)?({_TOTAL}|sum|mean|average)\b)"
_SUMMARY = re.compile(
    rf"""( {_TOTAL} | sum | mean | average | avg | median | count
         | variance | std | st\w*\W*dev\w* | 25% | 50% | 75%
         | (?P<name> min(imum)? | max(imum)? | s\.?[de] | sem | var | n | range ) )
         (\W* | \s*\(.*\))""",
    re.IGNORECASE | re.VERBOSE,
)


def read_body(grid: Grid, layout: Layout, keeps: bool | None, notes: list[str]) -> Body:
    """`keeps` is True to keep every row, and False to leave out the doubtful ones too."""
    body, ragged = gathered(grid, layout, notes)
    # Inside the table only these starts count, so that a row of stray words keeps its step in time.
    name = re.escape(layout.header[0]) if layout.header else ""
    suspects = body.matching(0, rf"({name})?\s*$|{_MARK}")
    misfits = _misfits(body, layout, suspects)
    is_kept = np.ones(len(body.lines), np.bool_)
    is_kept[np.concatenate(list(misfits.values()))] = False
    for line, length in ragged.items():
        if is_kept[np.searchsorted(body.lines, line)]:
            raise ValueError(
                f"line {line} has {length} cells, but the table has {layout.shape.width} "
                "columns. Mend the line, or use --sep or --skip"
            )
    if keeps:
        return body
    sure, marked = _marked(body, layout.shape, suspects, is_kept)
    left_out = marked if keeps is False else sure
    is_kept[left_out] = False
    if not is_kept.any():
        raise ValueError("too few rows: there are none below the header")

    def note(verb: str, rows: Any, kind: str, advice: str) -> None:
        if kind and len(rows):
            line = body.lines[rows.min()]
            notes.append(f"{verb} {len(rows):,} {kind}, the first on line {line}. To {advice}.")

    for kind, rows in (misfits | {"subtotal(s) or row(s) commented out": left_out}).items():
        note("Left out", rows, kind, "keep them, use --keep-rows")
    doubtful = "row(s) marked like a comment or a total"
    note("Kept", marked[is_kept[marked]], doubtful, "leave them out, use --drop-rows")
    if is_kept.all():
        return body
    return Body([column.filter(is_kept) for column in body.columns], body.lines[is_kept])


def _misfits(body: Body, layout: Layout, suspects: Any) -> dict[str, Integers]:
    """The rows that seem to be no data, by the name that a note gives them."""
    shape, header = layout.shape, layout.header or []
    is_like_data = not header or shape.votes(header).fits == shape.width
    empty, repeats = suspects, suspects[:0] if is_like_data else suspects
    for place in range(shape.width):
        empty = body.matching(place, "$", empty)
    for place, name in enumerate(header):
        repeats = body.matching(place, re.escape(name) + r"\s*$", repeats)
    # Every row may start with a label like #ff0000, so those full of numbers are passed over.
    signed = np.setdiff1d(body.matching(0, _SIGN, suspects), repeats)
    sieves = [(place, r"$|[^-+.\d\s]") for place in shape.measured] or [(shape.width - 1, "$")]
    signed = np.unique(np.concatenate([body.matching(*sieve, signed) for sieve in sieves]))
    comments = signed[[shape.is_remark(body.row(index)) for index in signed]]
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
    """The remarks and summaries with which the rows begin. A long run is part of the table."""
    summaries: dict[int, re.Match[str]] = {}
    for count, index in enumerate(rows[:_LONGEST_MARGIN]):
        if summary := _summary(body, index):
            summaries[count] = summary
        elif not (layout.shape.is_remark(body.row(index)) or _adds_up(body, index, layout)):
            # By itself, Max may be a person and SD a state.
            is_name = len(summaries) == 1 and summaries[min(summaries)]["name"]
            return rows[: min(summaries) if is_name else count]
    return rows[:0]


def _summary(body: Body, index: int) -> re.Match[str] | None:
    """A word like "Mean" in the row's first cell, unless it is a label that recurs."""
    place, cell = next(one for one in enumerate(body.row(index)) if one[1])
    word = _SUMMARY.fullmatch(cell)
    alike = body.matching(place, rf"(?i){re.escape(cell)}\s*$") if word else ()
    return word if len(alike) < LEAST_RECURRENCE else None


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


def _marked(body: Body, shape: Shape, suspects: Any, is_kept: Any) -> tuple[Any, Any]:
    """Of the rows with a comment sign or a summary in a leading label, the sure ones and all.

    A mark is sure if it is on few rows, and alone or on a label of other rows: "# a", "a Total".
    """
    sure, marked = [np.arange(0)], []
    for place, column in enumerate(body.columns[: 1 if 1 in shape.measured else 2]):
        rows = body.matching(place, _MARK, None if place else suspects)
        is_gap = pc.is_in(column.take(rows), pa.array(GAPS)).to_numpy()
        marked.append(rows := rows[is_kept[rows] & ~is_gap])
        if 0 < len(rows) <= _MOST_MARKED * len(column):
            bare = pc.replace_substring_regex(column.take(rows), rf"(?i)#|//|\b{_TOTAL}\b:?", "")
            others = pc.utf8_trim_whitespace(column.take(np.delete(np.arange(len(column)), rows)))
            labels = pa.concat_arrays([others.unique(), pa.array([""])])
            sure.append(rows[pc.is_in(pc.utf8_trim_whitespace(bare), labels).to_numpy()])
    return np.unique(np.concatenate(sure)), np.unique(np.concatenate(marked))
