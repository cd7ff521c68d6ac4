"""What a row of data looks like, which tells it from names, units and remarks."""

import statistics
from collections import Counter
from typing import NamedTuple

from mutuality.cli.splitting import COMMENT_SIGNS
from mutuality.data.dates import is_clock, is_date
from mutuality.data.numerals import unit_of
from mutuality.data.text import is_gap

COLUMNS_TO_INSPECT = 30
LEAST_RECURRENCE = 3


class Votes(NamedTuple):
    fits: int
    misses: int


class Shape:
    """A cell fits its column if it is a number or time like most, or a label that recurs there."""

    def __init__(self, rows: list[list[str]], width: int) -> None:
        self.width, self.measured = width, dict[int, str]()
        even = [tuple(cells) for cells in rows if len(cells) == width]
        for place, column in enumerate(zip(*even, strict=True)):
            kinds = [_kind(cell) for cell in column if not is_gap(cell)]
            if kinds and (kind := statistics.mode(kinds)) and 2 * kinds.count(kind) > len(kinds):
                self.measured[place] = kind
            if len(self.measured) == COLUMNS_TO_INSPECT:
                break
        # Files that were joined repeat their header, which does not make labels of its names.
        columns = zip(*(set(even) if self.measured else even), strict=True)
        self._labels = {
            place: labels
            for place, column in zip(range(COLUMNS_TO_INSPECT), columns, strict=False)
            if (labels := {c for c, count in Counter(column).items() if count >= LEAST_RECURRENCE})
        }

    def votes(self, cells: list[str]) -> Votes:
        """How many cells fit, and how many do not. A new label counts only in a table of labels."""
        fits = misses = 0
        for place in self.measured.keys() | self._labels.keys():
            if place < len(cells) and not is_gap(cell := cells[place]):
                if cell in self._labels.get(place, ()) or _kind(cell) == self.measured.get(place):
                    fits += 1
                elif place in (self.measured or self._labels):
                    misses += 1
        return Votes(fits, misses)

    def is_remark(self, cells: list[str]) -> bool:
        """Whether nothing in it fits, and it is a lone cell or has words where numbers belong.

        A row that starts like a comment must fit in full, as one with the label #ff0000 does.
        """
        fits, misses = self.votes(cells)
        has_words = bool(misses and self.measured)
        if cells[0].startswith(COMMENT_SIGNS) and (has_words or len(cells) != self.width):
            return True
        return not fits and (has_words or sum(map(bool, cells)) < min(self.width, 2))


def _kind(cell: str) -> str:
    """The unit is part of it, so that 400nm can name a column of bare numbers."""
    if (unit := unit_of(cell)) is not None:
        return f"number{unit}"
    return "date" if is_date(cell) else "clock" if is_clock(cell) else ""
