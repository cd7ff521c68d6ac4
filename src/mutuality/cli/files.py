"""Opens a table in any of the formats that the command line reads."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mutuality.cli.cells import parse_column, sentinels
from mutuality.cli.rows import read_rows, read_sheet
from mutuality.cli.spelling import Spelling
from mutuality.cli.table import TextTable
from mutuality.data.containers import split_columns
from mutuality.data.values import is_missing


class TypedTable:
    """Columns that come with their types. Text in them is read like that of any file."""

    def __init__(self, columns: dict[str, Any], spelling: Spelling, notes: list[str]) -> None:
        self.names, self._columns = list(columns), list(columns.values())
        self._spelling, self._notes = spelling, notes
        kinds = (str(getattr(column, "type", None) or column.dtype) for column in self._columns)
        self.dated = next(
            (i for i, kind in enumerate(kinds) if kind.startswith(("date", "timestamp"))), None
        )

    def read(self, places: Sequence[int], labels: Collection[int]) -> dict[int, Any]:
        return {place: self._read(place, place in labels) for place in places}

    def _read(self, place: int, as_labels: bool) -> Any:
        column = self._columns[place]
        cells = split_columns(column, self.names[place])[0][0][1]
        if cells.dtype.kind in "fiu":
            return np.ma.masked_where(np.isin(cells, sentinels(self._spelling.missing)), cells)
        kind = str(getattr(column, "type", "string" * (cells.dtype.kind in "SU")))
        if "string" not in kind or kind.startswith(("list", "large_list", "struct", "map")):
            return cells
        texts = ["" if is_missing(cell) else str(cell).strip() for cell in cells.astype(object)]
        as_labels = as_labels or kind.startswith("dictionary")
        lines = range(1, len(texts) + 1)
        return parse_column(
            self.names[place], texts, lines, None, self._spelling, as_labels, self._notes
        )


def open_table(
    path: Path, asked: Sequence[str], spelling: Spelling, notes: list[str]
) -> TextTable | TypedTable:
    """The column names that were `asked` for help to find a header."""
    match path.suffix.lower():
        case ".parquet" | ".pq":
            return TypedTable(_read_parquet(path), spelling, notes)
        case ".npy":
            return TypedTable(_read_array(path), spelling, notes)
        case ".xlsx" | ".xlsm" | ".xls" | ".ods":
            rows = read_sheet(path, spelling, notes)
        case _:
            rows = read_rows(path, spelling)
    return TextTable(rows, str(path), asked, spelling, notes)


def _read_parquet(path: Path) -> dict[str, Any]:
    from pyarrow import ArrowException, parquet  # noqa: PLC0415 (slow to import)

    with path.open("rb") as file:
        try:
            table = parquet.ParquetFile(file).read()
        except ArrowException as error:
            raise ValueError(f"{path} is not a whole Parquet file: {error}") from None
    columns = zip(table.column_names, table.columns, strict=True)
    return {name: column for name, column in columns if not name.startswith("__index_level_")}


def _read_array(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        try:
            array = np.lib.format.read_array(file, allow_pickle=False)
        except (ValueError, EOFError) as error:
            raise ValueError(f"{path} is not a plain NumPy array: {error}") from None
    columns = split_columns(np.atleast_1d(array), str(path))[0]
    return {
        name if isinstance(name, str) else str(place + 1): cells
        for place, (name, cells) in enumerate(columns)
    }
