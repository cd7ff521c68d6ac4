"""Finds the rows whose label says that they are no data: "Subtotal", "Mean", "# north"."""

import re
from collections import Counter
from typing import Any

import numpy as np

from mutuality.cli.splitting import GAP, SIGN, Grid

_MOST_MARKED = 0.25  # of the rows. On more, a mark is part of their labels
_STRONG = r"#|//|\b(sub.?|grand.)?totals?\b"
_WORDS = r"\b(sum|mean|average|avg|median|variance|st\w*\W*dev\w*)\b"
_NAMES = r"(count|std|min(imum)?|max(imum)?|s\.?[de]|sem|var|n|range|25%|50%|75%)\W*$"
_MARK_ITSELF = re.compile(rf"(?i)({_STRONG}|{_WORDS})[:.]?(\s*\(.*\))?")
MARK = rf"(?i:{SIGN}|{_NAMES}|.*({_STRONG}|{_WORDS}))"


def marked(grid: Grid, place: int, rows: Any, is_kept: Any) -> tuple[Any, Any]:
    """Of these rows, whose cells at this place have a `MARK`: the sure and the doubtful ones.

    Sure are "# a" and "a Total", where a labels other rows, and "Mean" once at the table's end.
    """
    column, kept = grid.columns[place], np.flatnonzero(is_kept)
    body = np.setdiff1d(kept, rows, assume_unique=True)
    is_name = grid.matching(place, f"(?i){_NAMES}", rows)
    is_marked = ~is_name & ~grid.matching(place, GAP, rows)
    if not 0 < is_marked.sum() <= _MOST_MARKED * len(column) or not len(body):
        return rows[:0], rows[is_marked]
    labels = [label.strip() for label in column.take(rows).to_pylist()]
    others = {"", *map(str.strip, column.take(body).unique().to_pylist())}
    is_plain = is_marked & [_MARK_ITSELF.sub("", label).strip() in others for label in labels]
    is_strong = grid.matching(place, f"(?i).*({_STRONG})", rows)
    is_sure = is_plain & is_strong & [label.lower() != "total" for label in labels]
    counts = Counter(labels)
    for is_outside in (rows < body[0], rows > body[-1]):
        is_lone = is_outside & [counts[label] == 1 for label in labels]
        if (is_lone & is_plain).any():  # by itself, Max may be a person and SD a state
            is_sure |= is_lone & (is_plain | is_name)
    return rows[is_sure], rows[is_marked & ~is_sure]
