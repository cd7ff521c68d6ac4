"""Finds the table among a file's rows, and picks columns from it."""

import itertools
import statistics
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mutuality.cli.cells import decimal_mark, folded, is_measurement, parse_column
from mutuality.cli.rows import Row, read_rows
from mutuality.cli.spelling import Spelling
from mutuality.settings import suggestion

_ROWS_TO_INSPECT = 200
_NAMES_TO_LIST = 20


class UnknownColumnError(ValueError):
    """The user asked for a column that the file does not have."""


def read_columns(
    path: Path, groups: Mapping[str, Sequence[str]], labels: Sequence[str], spelling: Spelling
) -> tuple[dict[str, Any], list[str]]:
    """A structured array for each group of column names, and notes on how the file was read."""
    rows = read_rows(path, spelling)
    head = list(itertools.islice(rows, _ROWS_TO_INSPECT))
    if all(row.is_comment for row in head):
        raise ValueError(f"{path} holds no table")
    notes: list[str] = []
    asked = {folded(name) for group in groups.values() for name in group}
    names, start = _find_header(head, asked, spelling.skip is not None, notes)
    places = {role: [_locate(name, names) for name in group] for role, group in groups.items()}
    label_places = [_locate(name, names) for name in labels]
    wanted = sorted({place for group in places.values() for place in group})
    lines, cells = _collect(itertools.chain(head[start:], rows), names, wanted)
    decimal = spelling.decimal or decimal_mark(cell for row in head[start:] for cell in row.cells)
    columns = {
        place: parse_column(
            names[place], column, lines, decimal, spelling, place in label_places, notes
        )
        for place, column in zip(wanted, cells, strict=True)
    }
    blocks = {}
    for role, group in places.items():
        fields = {names[place]: columns[place] for place in group}
        blocks[role] = np.empty(len(lines), [(name, c.dtype) for name, c in fields.items()])
        for name, column in fields.items():
            blocks[role][name] = column
    return blocks, notes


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
    return [name or f"column {place + 1}" for place, name in enumerate(names)], head.index(
        header
    ) + 1


def _has_names(row: Row, asked: set[str], width: int) -> bool:
    """Small numbers may be column positions, and match a row of data by chance."""
    are_positions = asked <= {str(place + 1) for place in range(width)} and bool(_cell(row, 0))
    is_full = not row.is_comment and len(row.cells) >= width - 1
    return is_full and not are_positions and asked <= set(map(folded, row.cells))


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


def _locate(wanted: str, names: list[str]) -> int:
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
    raise UnknownColumnError(f"there is no column {wanted!r}.{hint}")


def _collect(
    rows: Iterable[Row], names: list[str], wanted: list[int]
) -> tuple[list[int], list[list[str]]]:
    """The line number of each row of data, and the cells of the wanted columns."""
    lines: list[int] = []
    columns: list[list[str]] = [[] for _ in wanted]
    for row in rows:
        if row.is_comment or row.cells == names:
            continue
        is_unaligned = not row.shows_gaps and len(row.cells) < len(names)
        if is_unaligned or "".join(row.cells[len(names) :]).strip():
            raise ValueError(
                f"line {row.line} has {len(row.cells)} cells, but the table has {len(names)} "
                "columns. Mend the line, or use --sep or --skip"
            )
        lines.append(row.line)
        for column, place in zip(columns, wanted, strict=True):
            column.append(_cell(row, place))
    return lines, columns
