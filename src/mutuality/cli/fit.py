"""Whether a row fits the columns, which tells data from titles, names, units and remarks."""

import itertools
import statistics
from collections import Counter
from typing import NamedTuple

from mutuality.cli.splitting import COMMENT_SIGNS
from mutuality.data.dates import is_clock, is_date
from mutuality.data.numerals import unit_of
from mutuality.data.text import is_gap

COLUMNS_TO_INSPECT = 30
_LEAST_RECURRENCE = 3


class Votes(NamedTuple):
    fits: int
    misses: int


class Fit:
    """A cell fits if it is a number or time like most in its column.

    Only in a table without those do labels decide: one fits if it recurs in its column.
    """

    def __init__(self, sample: list[list[str]], width: int) -> None:
        self.width, self.measured, self._labels = width, dict[int, str](), dict[int, set[str]]()
        for place, column in enumerate(zip(*sample, strict=True)):
            kinds = [_kind(cell) for cell in column if not is_gap(cell)]
            if kinds and (kind := statistics.mode(kinds)) and 2 * kinds.count(kind) > len(kinds):
                self.measured[place] = kind
            elif kinds and len(self._labels) < COLUMNS_TO_INSPECT:
                common = {cell for cell, n in Counter(column).items() if n >= _LEAST_RECURRENCE}
                self._labels |= {place: common} if common else {}
            if len(self.measured) == COLUMNS_TO_INSPECT:
                break
        filled = (p for p in range(width) if any(row[p] for row in sample if p < len(row)))
        first, *second = list(itertools.islice(filled, 2)) or [0]
        self.leading = [first, *(p for p in second if p not in self.measured)]  # may name a row
        self.judged = list(self.measured or self._labels)

    def votes(self, cells: list[str]) -> Votes:
        filled = [p for p in self.judged if p < len(cells) and not is_gap(cells[p])]
        if self.measured:
            fits = sum(_kind(cells[place]) == self.measured[place] for place in filled)
        else:
            fits = sum(cells[place] in self._labels[place] for place in filled)
        return Votes(fits, len(filled) - fits)

    def is_data(self, cells: list[str]) -> bool:
        fits, misses = self.votes(cells)
        return fits > misses and not self.is_comment(cells)

    def is_remark(self, cells: list[str]) -> bool:
        """Whether it has words and no number where numbers belong, or is at most one lone word."""
        fits, misses = self.votes(cells)
        is_lone = sum(map(bool, cells)) < min(self.width, 2)
        return not fits and (bool(misses and self.measured) or is_lone)

    def is_comment(self, cells: list[str]) -> bool:
        """A row that starts like one must fit in full, as one with the label #ff0000 does."""
        if not cells[0].startswith(COMMENT_SIGNS) or is_gap(cells[0]):
            return False
        has_words = bool(self.measured and self.votes(cells).misses)
        return has_words or len(cells) != self.width or self.is_remark(cells)


def _kind(cell: str) -> str:
    """The unit is part of it, so that 400nm can name a column of bare numbers."""
    if (unit := unit_of(cell)) is not None:
        return f"number{unit}"
    return "time" if is_date(cell) or is_clock(cell) else ""
