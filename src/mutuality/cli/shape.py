"""What a row of data looks like, which tells it from names, units and remarks."""

import statistics
from typing import NamedTuple

from mutuality.cli.splitting import COMMENT_SIGNS
from mutuality.data.dates import is_clock, is_date
from mutuality.data.numerals import unit_of
from mutuality.data.text import is_gap

COLUMNS_TO_INSPECT = 30


class Shape(NamedTuple):
    width: int
    measured: dict[int, str]  # the kind of each column that mostly holds numbers or times

    def fits(self, cells: list[str]) -> dict[int, bool]:
        """Whether each cell in those columns is of their kind, unless it is a gap."""
        return {
            place: _kind(cells[place]) == kind
            for place, kind in self.measured.items()
            if place < len(cells) and not is_gap(cells[place])
        }

    def is_misfit(self, cells: list[str]) -> bool:
        """Whether it has only words where the numbers belong, or is a lone cell.

        A row that starts like a comment must fit in full, as one with the label #ff0000 does.
        """
        fits = self.fits(cells).values()
        if not fits and sum(map(bool, cells)) < min(self.width, 2):
            return True
        if cells[0].startswith(COMMENT_SIGNS):
            return len(cells) != self.width or not all(fits)
        return bool(fits) and not any(fits)


def measured_columns(rows: list[list[str]]) -> dict[int, str]:
    measured: dict[int, str] = {}
    for place, column in enumerate(zip(*rows, strict=True)):
        kinds = [_kind(cell) for cell in column if not is_gap(cell)]
        if kinds and (kind := statistics.mode(kinds)) and 2 * kinds.count(kind) > len(kinds):
            measured[place] = kind
        if len(measured) == COLUMNS_TO_INSPECT:
            break
    return measured


def _kind(cell: str) -> str:
    """The unit is part of it, so that 400nm can name a column of bare numbers."""
    if (unit := unit_of(cell)) is not None:
        return f"number{unit}"
    return "date" if is_date(cell) else "clock" if is_clock(cell) else ""
