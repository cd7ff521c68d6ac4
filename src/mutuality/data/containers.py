"""Splits an array, list, series or table into named NumPy columns."""

import sys
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from mutuality import limits
from mutuality.data.annotated import is_annotated, measurements
from mutuality.data.numerals import LARGEST_EXACT_INTEGER
from mutuality.data.packed import Packed, is_sparse, packed_columns
from mutuality.data.text import Label, Ranked
from mutuality.data.values import is_missing

Columns: TypeAlias = list[tuple[object, Any]]  # each column's name, number or None, and its cells

_KINDS = {"S": "text", "U": "text", "T": "text", "M": "dates", "m": "durations", "O": "any"}


def split_columns(data: Any, role: str) -> tuple[Columns, Any]:
    """The columns, and the pandas index if there is one."""
    columns, index = split_as_stored(data, role)
    return unpacked(columns, role), index


def unpacked(columns: Columns, role: str) -> Columns:
    if not (sizes := [cells.n for _, cells in columns if isinstance(cells, Packed)]):
        return columns
    require_size(sizes[0], len(sizes), role)
    return [(name, u.unpacked() if isinstance(u, Packed) else u) for name, u in columns]


def split_as_stored(data: Any, role: str) -> tuple[Columns, Any]:
    """The same as `split_columns`, but sparse columns stay `Packed`."""
    if isinstance(data, (np.ndarray, list, tuple, range)):
        return _array_columns(data, role), None
    if isinstance(data, Packed):
        return [(None, data)], None
    if is_sparse(data):
        packed = packed_columns(data, role)
        return [(None, packed[0])] if data.ndim == 1 else list(enumerate(packed)), None
    if isinstance(data, Mapping):  # as one sparse format is too
        return _mapping_columns(data, role)
    if is_annotated(data):
        parts = split_as_stored(measurements(data, role), role)[0]
        return list(zip(data.var_names, (cells for _, cells in parts), strict=True)), data.obs_names
    # A library that the caller has not imported cannot have made the data.
    pandas, pyarrow = sys.modules.get("pandas"), sys.modules.get("pyarrow")
    if pandas and isinstance(data, (pandas.Index, pandas.api.extensions.ExtensionArray)):
        return [(None, _pandas_cells(pandas.Series(data)))], None
    if pandas and isinstance(data, (pandas.Series, pandas.DataFrame)):
        items = data.items() if data.ndim == 2 else [(data.name, data)]
        return [(name, _pandas_cells(series)) for name, series in items], data.index
    if pyarrow and isinstance(data, (pyarrow.Array, pyarrow.RecordBatch)):
        data = (
            pyarrow.table([data], [""]) if isinstance(data, pyarrow.Array) else pyarrow.table(data)
        )
    return _frame_columns(data) or _array_columns(data, role), None


def require_size(rows: int, columns: int, role: str) -> None:
    """That there is room to read the columns as floats."""
    if rows * columns <= limits.COLUMNS:
        return
    limits.require_at_most(limits.ROWS, rows, "rows", role)
    limits.require_at_most(limits.COLUMNS, columns, "columns", role)
    limits.require_memory(8 * rows * columns, f"reading {role}")


def concatenated(parts: list[Any], role: str) -> Any:
    """Several tables with the same columns, end to end."""
    if len(parts) == 1:
        return parts[0]
    tables = [dict(split_columns(part, role)[0]) for part in parts]
    if len(tables[0]) == 1:  # series may differ in name
        tables = [
            dict(zip(tables[0], table.values(), strict=False)) if len(table) == 1 else table
            for table in tables
        ]
    if any(table.keys() != tables[0].keys() for table in tables):
        raise ValueError(f"the parts of {role} have different columns")
    for name in tables[0]:
        kinds = {_KINDS.get(table[name].dtype.kind, "numbers") for table in tables} - {"any"}
        if len(kinds) > 1:
            raise ValueError(
                f"{role} mix {' with '.join(sorted(kinds, reverse=True))} in one column"
            )
    join: Any = np.ma.concatenate
    return {name: join([table[name] for table in tables]) for name in tables[0]}


def _mapping_columns(data: Mapping[Any, Any], role: str) -> tuple[Columns, Any]:
    columns: Columns = []
    indexes = []
    for name, cells in data.items():
        parts, index = split_as_stored(cells, f"{role} (column {name!r})")
        if len(parts) != 1 or (columns and len(parts[0][1]) != len(columns[0][1])):
            raise ValueError(f"{role} (column {name!r}) must be one column, as long as the others")
        columns.append((name, parts[0][1]))
        indexes += [] if index is None else [index]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise ValueError(f"the columns of {role} have different pandas indexes. Align them")
    return columns, indexes[0] if indexes else None


def _array_columns(data: Any, role: str) -> Columns:
    if isinstance(data, range):  # it takes no memory until it is an array
        require_size(max((data.stop - data.start) // data.step, 0), 1, role)
    try:
        array = data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    except ValueError:
        raise ValueError(f"{role} has rows of different lengths") from None
    if not isinstance(data, np.ndarray) and _may_be_altered(array):
        array = np.array(data, dtype=object)
    if array.ndim == 0:
        kind = type(data).__name__
        raise TypeError(f"{role} must be an array, list, series or table, not {kind}")
    if array.ndim > 2:
        raise ValueError(f"{role} has {array.ndim} axes; expected rows, or rows by columns")
    if array.dtype.names:
        return [(name, array[name].ravel()) for name in array.dtype.names]
    if array.ndim == 1:
        return [(None, array)]
    limits.require_at_most(limits.COLUMNS, array.shape[1], "columns", role)
    return list(enumerate(array.T))


def _may_be_altered(array: Any) -> bool:
    """NumPy turns numbers beside text into text, and rounds long integers beside a NaN."""
    if array.dtype.kind == "f":
        return bool((np.abs(array, dtype=float) > LARGEST_EXACT_INTEGER).any())
    return array.dtype.kind in "US"


def _pandas_cells(series: Any) -> Any:
    # Wrapping a series in narwhals takes longer than an estimate on a thousand rows.
    is_plain = isinstance(series.dtype, np.dtype)
    return series.to_numpy() if is_plain else _frame_columns(series)[0][1]


def _frame_columns(data: Any) -> Columns:
    import narwhals as nw  # noqa: PLC0415 (callers with plain arrays never pay for the import)

    frame = nw.from_native(data, allow_series=True, eager_only=True, pass_through=True)
    if not isinstance(frame, (nw.Series, nw.DataFrame)):
        return []
    columns: Columns = []
    for series in [frame] if isinstance(frame, nw.Series) else frame.iter_columns():
        dtype = series.dtype
        if isinstance(dtype, (nw.Categorical, nw.Enum)):
            labels = series.to_list()
            texts = {label: Label(label) for label in set(labels) if not is_missing(label)}
            texts |= _ranked(series)
            cells = np.fromiter(map(texts.get, labels), object, len(labels))
        elif isinstance(dtype, nw.Datetime) and dtype.time_zone:
            cells = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_numpy()
        elif dtype.is_integer() and series.null_count():  # as floats, long ones would merge
            cells = np.ma.array(series.fill_null(0).to_numpy(), mask=series.is_null().to_numpy())
        else:
            cells = series.to_numpy()
        columns.append((None if series.name == "" else series.name, cells))
    return columns


def _ranked(series: Any) -> dict[Any, Ranked]:
    """The categories of a narwhals series, if they have an order."""
    import narwhals as nw  # noqa: PLC0415

    if isinstance(series.dtype, nw.Enum):
        categories = series.dtype.categories
    elif not series.implementation.is_polars() and nw.is_ordered_categorical(series):
        categories = series.to_arrow().dictionary.to_pylist()
    else:  # a polars Categorical has only the order in which its labels appeared
        return {}
    labels = {label: Ranked(label) for label in categories}
    for rank, label in enumerate(labels.values()):
        label.rank = rank
    return labels
