"""Finds the rows whose label says that they are no data: "Subtotal", "Mean", "# north"."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mutuality.cli.fit import LEAST_RECURRENCE
from mutuality.cli.splitting import SIGN, Grid
from mutuality.data.text import GAPS

_MOST_MARKED = 0.25  # of the rows. On more, a mark is part of their labels
_NEAR = 10  # rows
_STRONG = r"#|//|\b(sub.?|grand.)?totals?\b"
_WORDS = r"\b(sum|mean|average|avg|median|variance|st\w*\W*dev\w*)\b"
_NAMES = r"(count|std|min(imum)?|max(imum)?|s\.?[de]|sem|var|n|range|25%|50%|75%)\W*$"
MARK = rf"(?i:{SIGN}|{_NAMES}|.*({_STRONG}|{_WORDS}))"


def marked(grid: Grid, place: int, rows: Any) -> tuple[Any, Any]:
    """Of these rows, whose cells at this place have a `MARK`: the sure and the doubtful ones.

    A mark is sure if it is on few rows, and alone or on a label of other rows: "# a", "a Total".
    """
    column = grid.columns[place]
    labels = pc.utf8_trim_whitespace(column.take(rows)).combine_chunks()
    is_name, is_gap = _matching(labels, f"^{_NAMES}"), _among(labels, pa.array(GAPS))
    is_marked = ~is_name & ~is_gap
    if not 0 < is_marked.sum() <= _MOST_MARKED * len(column):
        return rows[:0], rows[is_marked]
    codes = labels.dictionary_encode().indices.to_numpy()
    is_rare = np.bincount(codes)[codes] < LEAST_RECURRENCE  # "average" may be a grade
    bare = pc.replace_substring_regex(labels, rf"(?i)({_STRONG}|{_WORDS})[:.]?(\s*\(.*\))?", "")
    others = pc.utf8_trim_whitespace(column.take(np.delete(np.arange(len(column)), rows)).unique())
    is_sure = is_marked & (is_rare | _matching(labels, _STRONG))
    is_sure &= _among(pc.utf8_trim_whitespace(bare), pa.concat_arrays([others, pa.array([""])]))
    # By itself, Max may be a person and SD a state.
    is_sure |= is_name & is_rare & np.isin(rows, rows[is_sure, None] + np.arange(-_NEAR, _NEAR))
    return rows[is_sure], rows[is_marked & ~is_sure]


def _matching(labels: Any, pattern: str) -> Any:
    return pc.match_substring_regex(labels, pattern, ignore_case=True).to_numpy(False)


def _among(labels: Any, others: Any) -> Any:
    return pc.is_in(labels, others).to_numpy(False)
