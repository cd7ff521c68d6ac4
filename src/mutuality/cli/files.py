"""Opens a table in any of the formats that the command line reads."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mutuality.cli.cells import parse_column, sentinels
from mutuality.cli.rows import read_rows, read_sheet, require_readable
from mutuality.cli.spelling import Spelling
from mutuality.cli.table import TextTable
from mutuality.data.containers import require_size, split_columns
from mutuality.data.values import is_missing


class _Source(NamedTuple):
    kinds: dict[str, str]  # of each column, by name
    rows: int
    load: Callable[[list[str]], Any]  # gives at least these columns, by name


class TypedTable:
    """Columns that come with their types. Text in them is read like that of any file."""

    def __init__(self, source: _Source, spelling: Spelling, notes: list[str]) -> None:
        self.names, self._source = list(source.kinds), source
        self._spelling, self._notes = spelling, notes
        is_date = [kind.startswith(("date", "timestamp")) for kind in source.kinds.values()]
        self.dated = is_date.index(True) if any(is_date) else None

    def read(self, places: Sequence[int], labels: Collection[int]) -> dict[int, Any]:
        require_size(self._source.rows, len(places), "the file")
        loaded = self._source.load([self.names[place] for place in places])
        return {place: self._read(loaded, self.names[place], place in labels) for place in places}

    def _read(self, loaded: Any, name: str, as_labels: bool) -> Any:
        cells, kind = split_columns(loaded[name], name)[0][0][1], self._source.kinds[name]
        if cells.dtype.kind in "fiu":
            return np.ma.masked_where(np.isin(cells, sentinels(self._spelling.missing)), cells)
        if "string" not in kind or kind.startswith(("list", "large_list", "struct", "map")):
            return cells
        texts = ["" if is_missing(cell) else str(cell).strip() for cell in cells.astype(object)]
        as_labels = as_labels or kind.startswith("dictionary")
        lines = range(1, len(texts) + 1)
        return parse_column(name, texts, lines, None, self._spelling, as_labels, self._notes)


def open_table(
    path: Path, asked: Sequence[str], spelling: Spelling, notes: list[str]
) -> TextTable | TypedTable:
    """The column names that were `asked` for help to find a header."""
    suffix = path.suffix.lower()
    if path.is_file():
        require_readable(path, path.stat().st_size, is_text=suffix not in _TYPED)
    if suffix in _TYPED:
        return TypedTable(_TYPED[suffix](path), spelling, notes)
    is_workbook = suffix in (".xlsx", ".xlsm", ".xls", ".ods")
    rows = read_sheet(path, spelling, notes) if is_workbook else read_rows(path, spelling)
    return TextTable(rows, str(path), asked, spelling, notes)


def _open_parquet(path: Path) -> _Source:
    from pyarrow import ArrowException, parquet  # noqa: PLC0415 (slow to import)

    def read(part: Callable[[Any], Any]) -> Any:
        with path.open("rb") as file:
            try:
                return part(parquet.ParquetFile(file))
            except ArrowException as error:
                raise ValueError(f"{path} is not a whole Parquet file: {error}") from None

    schema, rows = read(lambda file: (file.schema_arrow, file.metadata.num_rows))
    kinds = {one.name: str(one.type) for one in schema if not one.name.startswith("__index_level_")}
    return _Source(kinds, rows, lambda names: read(lambda file: file.read(names)))


def _open_array(path: Path) -> _Source:
    try:
        array = np.asarray(np.lib.format.open_memmap(path, "r"))
    except (ValueError, EOFError) as error:
        raise ValueError(f"{path} is not a plain NumPy array: {error}") from None
    columns = {
        name if isinstance(name, str) else str(place + 1): cells
        for place, (name, cells) in enumerate(split_columns(np.atleast_1d(array), str(path))[0])
    }
    kinds = {
        name: "string" if u.dtype.kind in "SU" else str(u.dtype) for name, u in columns.items()
    }
    return _Source(kinds, len(np.atleast_1d(array)), lambda names: columns)


_TYPED = {".parquet": _open_parquet, ".pq": _open_parquet, ".npy": _open_array}
