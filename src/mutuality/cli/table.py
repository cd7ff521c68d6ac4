"""Finds the table among a file's rows, and picks columns from it."""

import itertools
import statistics
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from mutuality.cli.cells import decimal_mark, folded, is_date, is_measurement, parse_column
from mutuality.cli.rows import Row
from mutuality.cli.spelling import Spelling, UsageError
from mutuality.settings import suggestion

_ROWS_TO_INSPECT, _CELLS_TO_INSPECT = 200, 20_000
_NAMES_TO_LIST = 20
_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average"}
_ROWS_PER_BATCH = 500  # that stay in the cache


class TextTable:
    def __init__(
        self,
        rows: Iterator[Row],
        source: str,
        asked: Sequence[str],
        spelling: Spelling,
        notes: list[str],
    ) -> None:
        head = list(itertools.islice(rows, _ROWS_TO_INSPECT))
        if all(row.is_comment for row in head):
            raise ValueError(f"{source} holds no table")
        self._header, start = _find_header(
            head, set(map(folded, asked)), spelling.skip is not None, notes
        )
        self.names = [name or f"column {place + 1}" for place, name in enumerate(self._header)]
        last = (place for place, cell in enumerate(head[-1].cells) if is_date(cell.strip()))
        self.dated = next(last, None)  # the first column of dates
        self._rows = itertools.chain(head[start:], rows)
        cells = (cell for row in head[start:] for cell in row.cells)
        self._decimal = spelling.decimal or decimal_mark(itertools.islice(cells, _CELLS_TO_INSPECT))
        self._spelling, self._notes = spelling, notes

    def read(self, places: Sequence[int], labels: Collection[int]) -> dict[int, Any]:
        """The columns at these places, but for those with neither a name nor a cell."""
        lines, columns = _collect(self._rows, self._header, places, self._notes)
        if not lines:
            raise ValueError("too few rows: there are none below the header")
        return {
            place: parse_column(
                self.names[place],
                cells,
                lines,
                self._decimal,
                self._spelling,
                place in labels,
                self._notes,
            )
            for place, cells in zip(places, columns, strict=True)
            if any(cells) or self._header[place] not in ("", str(place + 1))
        }


def _find_header(
    head: list[Row], asked: set[str], is_first: bool, notes: list[str]
) -> tuple[list[str], int]:
    """The column names, and the index of the first row below them."""
    content = [row for row in head if not row.is_comment]
    body = content[len(content) // 2 :]
    width = statistics.mode(len(row.cells) for row in body)
    first_data = _first_data_row(head, body, width)
    above = [row for row in head[:first_data] if len(row.cells) >= width - 1 and _filled(row) > 1]
    if is_first:
        header = head[0]
    elif found := [row for row in head[: first_data + 1] if _has_names(row, asked, width)]:
        header = found[0]
    elif plain := [row for row in above if not row.is_comment]:
        header = max(plain, key=_filled)  # a title fills fewer cells
    elif above and len(_names(above[-1], width)) == width:
        header = above[-1]  # as NumPy writes it, behind a "#"
    else:
        notes.append(f"Found no header, so the columns are numbered 1 to {width}.")
        return [str(place + 1) for place in range(width)], first_data % len(head)
    names = _names(header, width)
    firsts = [_cell(row, 0) for row in body]
    could_be_names = len(set(firsts)) == len(firsts) and not any(
        "." in c and is_measurement(c) for c in firsts
    )
    if len(names) == width - 1 and could_be_names and any(_cell(row, width - 1) for row in body):
        notes.append("The header is one cell short, so the first column was taken for row names.")
        names.insert(0, "")  # R writes no name over its row names
    return names, head.index(header) + 1


def _has_names(row: Row, asked: set[str], width: int) -> bool:
    """Small numbers may be column positions, and match a row of data by chance."""
    are_positions = asked <= {str(place + 1) for place in range(width)} and bool(_cell(row, 0))
    is_full = not row.is_comment and len(row.cells) >= width - 1
    return is_full and bool(asked) and not are_positions and asked <= set(map(folded, row.cells))


def _first_data_row(head: list[Row], body: list[Row], width: int) -> int:
    """The first row that has numbers or dates where the body has them."""
    usually_filled = statistics.median(map(_filled, body))
    measured = [
        place
        for place in range(width)
        if 2 * sum(is_measurement(_cell(row, place)) for row in body) > len(body)
    ]
    for index, row in enumerate(head):
        is_full = not row.is_comment and 2 * _filled(row) > usually_filled
        if is_full and 2 * sum(is_measurement(_cell(row, p)) for p in measured) > len(measured):
            return index
    return len(head)


def _names(header: Row, width: int) -> list[str]:
    names = [" ".join(cell.split()) for cell in header.cells]
    if header.is_comment and len(names) > width:  # the comment sign is a cell of its own
        return names[1:]
    return [names[0].removeprefix("# "), *names[1:]]


def _cell(row: Row, place: int) -> str:
    return row.cells[place].strip() if place < len(row.cells) else ""


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def locate(wanted: str, names: list[str]) -> int:
    for plain in (str, folded):
        places = [place for place, name in enumerate(names) if plain(name) == plain(wanted)]
        if len(places) == 1:
            return places[0]
        if places:
            raise ValueError(f"{len(places)} columns are named {wanted!r}. Rename all but one")
    listed = ", ".join(names[:_NAMES_TO_LIST]) + ", ..." * (len(names) > _NAMES_TO_LIST)
    hint = (
        suggestion(wanted, names)
        or f" The columns are {listed}. If not, see --sep, --skip and --encoding."
    )
    raise UsageError(f"there is no column {wanted!r}.{hint}")


def _collect(
    rows: Iterable[Row], names: list[str], wanted: Sequence[int], notes: list[str]
) -> tuple[list[int], list[list[str]]]:
    """The line number of each row of data, and the cells of the wanted columns."""
    lines: list[int] = []
    columns: list[list[str]] = [[] for _ in wanted]
    rows, width, latest = iter(rows), len(names), deque[Row](maxlen=_ROWS_PER_BATCH)
    while batch := list(itertools.islice(rows, _ROWS_PER_BATCH)):
        batch = [row for row in batch if not (row.is_comment or row.cells == names)]
        latest += batch
        lines += [row.line for row in batch]
        cells = [row.cells if len(row.cells) == width else _fitted(row, width) for row in batch]
        for column, place in zip(columns, wanted, strict=True):
            column += [row[place].strip() for row in cells]
    if latest and _is_total(latest.pop()) and not any(map(_is_total, latest)):
        notes.append(f"Line {lines.pop()} was left out, since it holds totals.")
        for column in columns:
            column.pop()
    return lines, columns


def _is_total(row: Row) -> bool:
    return folded(next(filter(str.strip, row.cells))).rstrip(":") in _TOTALS


def _fitted(row: Row, width: int) -> list[str]:
    """The cells of a row that is too short or too long, if only blank ones are at fault."""
    is_unaligned = not row.shows_gaps and len(row.cells) < width
    if is_unaligned or "".join(row.cells[width:]).strip():
        raise ValueError(
            f"line {row.line} has {len(row.cells)} cells, but the table has {width} "
            "columns. Mend the line, or use --sep or --skip"
        )
    return row.cells + [""] * (width - len(row.cells))
