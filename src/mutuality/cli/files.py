"""Opens a table in any of the formats that the command line reads."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from mutuality.cli.decoding import read_sheet, read_utf8, require_readable
from mutuality.cli.endings import FORMATS, endings
from mutuality.cli.fit import COLUMNS_TO_INSPECT, Fit
from mutuality.cli.h5ad import open_h5ad
from mutuality.cli.header import find_header
from mutuality.cli.rows import data_rows
from mutuality.cli.spelling import Spelling, UsageError
from mutuality.cli.splitting import split
from mutuality.cli.table import Table, folded
from mutuality.cli.turning import turned
from mutuality.data.containers import split_columns
from mutuality.data.numerals import decimal_mark, is_number

# What pandas and R write over the row names, also after reading them back as a column.
_OVER_ROW_NAMES = re.compile(r"|Unnamed: 0(\.\d+)?|__index_level_\d+__|\.\.\.1")


class Request(NamedTuple):
    path: Path
    asked: Sequence[str]  # names of columns, which help to find a header
    spelling: Spelling
    notes: list[str]


def open_table(request: Request) -> Table:
    path, spelling = request.path, request.spelling
    ending, packing = endings(path)
    kind = FORMATS.get(ending)
    if path.is_file():
        require_readable(path, path.stat().st_size, is_text=kind is None)
    if kind and kind not in _READERS:
        raise ValueError(f"{path} is {kind}, which is not read. Save it as CSV or Parquet")
    if kind and packing:
        raise ValueError(f"{path} is {kind} inside {packing}. Unpack it first")
    if spelling.layer and kind != "an AnnData file":
        raise UsageError("--layer is for .h5ad files")
    table = _READERS[kind](request)
    return turned(table, spelling.has_header, request.notes) if spelling.is_transposed else table


def _open_text(request: Request) -> Table:
    path, asked, spelling, notes = request
    if FORMATS.get(endings(path)[0]) is None:
        content, separator = read_utf8(path, spelling.encoding), spelling.separator
    else:
        content, separator = read_sheet(path, spelling.sheet, notes), ","
    grid, sample = split(content, separator, spelling.skip or 0, notes)
    typical = [] if spelling.is_transposed else sample  # whose columns have no types
    fit = Fit(typical, len(grid.columns))
    header, line = find_header(grid, fit, sample, set(map(folded, asked)), spelling, notes)
    grid = grid.only(grid.lines >= line).with_width(len(header or grid.columns))
    if len(grid.columns) != fit.width:
        fit = Fit([row[: len(grid.columns)] for row in typical], len(grid.columns))
    cells = [cell for row in sample for cell in row[:COLUMNS_TO_INSPECT]]
    decimal = spelling.decimal or decimal_mark(cells)
    if not decimal and (cell := next((c for c in cells if "." in c and is_number(c)), None)):
        notes.append(f"If the point in {cell!r} groups thousands, use --decimal , to say so.")
    grid = data_rows(grid, fit, header or [], decimal or ".", spelling.keeps_rows, notes)
    columns, lines, every = grid.columns, grid.lines, np.arange(len(grid.lines))
    places, names = range(len(columns)), header or [""] * len(columns)
    # A column without a name is no variable if it is empty, or if it leads and so names the rows.
    unnamed = [place for place in places if _OVER_ROW_NAMES.fullmatch(names[place])]
    blank_at_top = [place for place in unnamed if not columns[place][0].as_py().strip()]
    empty = {place for place in blank_at_top if not grid.matching(place, r"\S", every).any()}
    row_names = [p for rank, p in enumerate(unnamed) if header and p == rank and p not in empty]
    return Table(names, columns.__getitem__, lines, places, row_names, not header, decimal, empty)


def _open_parquet(request: Request) -> Table:
    from pyarrow import parquet  # noqa: PLC0415 (slow to import)

    with _whole(request.path):
        file = parquet.ParquetFile(_native(request.path))
    lock = threading.Lock()

    def load(place: int) -> Any:
        with lock, _whole(request.path):
            return file.reader.read_column(place)  # by place, since names may repeat

    return _from_schema(file.schema_arrow, file.metadata.num_rows, load)


def _open_feather(request: Request) -> Table:
    from pyarrow import feather  # noqa: PLC0415 (slow to import)

    with _whole(request.path):
        table = feather.read_table(_native(request.path))
    return _from_schema(table.schema, len(table), table.column)


def _native(path: Path) -> Any:
    """Given a name, PyArrow would also take it for a URL."""
    return pa.OSFile(bytes(path.resolve(strict=True)))


@contextmanager
def _whole(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, PermissionError, MemoryError):
        raise
    except (pa.ArrowException, OSError) as error:
        kind = FORMATS[endings(path)[0]].removeprefix("a ")
        raise ValueError(f"{path} is not a whole {kind}: {error}") from None


def _from_schema(schema: Any, rows: int, load: Callable[[int], Any]) -> Table:
    """pandas keeps its index in the last columns, and that is the first place to look for time."""
    names, pandas = schema.names, schema.pandas_metadata or {}
    index = [names.index(name) for name in pandas.get("index_columns", []) if name in names]
    fields = pandas.get("columns", [])
    kinds = {one.get("field_name"): str(one["numpy_type"]) for one in fields}
    categorical = {one.get("field_name") for one in fields if one["pandas_type"] == "categorical"}
    ticks = [p for p in index if kinds.get(names[p], "").startswith(("period", "timedelta"))]

    def load_as_meant(place: int) -> Any:
        cells = load(place)
        if names[place] in categorical:  # Parquet gives numeric codes back as numbers
            return cells.dictionary_encode()
        return cells.cast(pa.int64()).cast(pa.timestamp("us")) if place in ticks else cells

    is_numeric = [pa.types.is_floating(kind) or pa.types.is_integer(kind) for kind in schema.types]
    may_be_time = [p for p in [*index, *range(len(names))] if p in ticks or not is_numeric[p]]
    header = ["" if name.startswith("__index_level_") else name for name in names]
    row_names = [place for place, name in enumerate(names) if _OVER_ROW_NAMES.fullmatch(name)]
    return Table(header, load_as_meant, range(1, rows + 1), may_be_time, row_names)


def _open_array(request: Request) -> Table:
    path = request.path
    try:
        array = np.atleast_1d(np.asarray(np.lib.format.open_memmap(path, "r")))
    except (ValueError, EOFError) as error:
        raise ValueError(f"{path} is not a plain NumPy array: {error}") from None
    columns = split_columns(array, str(path))[0]
    header = [name if isinstance(name, str) else "" for name, _ in columns]
    may_be_time = [place for place, (_, cells) in enumerate(columns) if cells.dtype.kind in "MSU"]

    def load(place: int) -> Any:
        cells = columns[place][1]
        return pa.chunked_array([cells.astype(str)]) if cells.dtype.kind in "SU" else cells

    return Table(header, load, range(1, len(array) + 1), may_be_time, is_numbered=not any(header))


def _open_annotated(request: Request) -> Table:
    if request.spelling.is_transposed:
        raise UsageError("--transpose is not for .h5ad files, which say what their variables are")
    return open_h5ad(request.path, request.spelling.layer, request.notes)


_READERS: dict[str | None, Callable[[Request], Table]] = {  # by the names in endings.py
    None: _open_text,
    "a workbook": _open_text,
    "a Parquet file": _open_parquet,
    "a Feather file": _open_feather,
    "a NumPy array": _open_array,
    "an AnnData file": _open_annotated,
}
