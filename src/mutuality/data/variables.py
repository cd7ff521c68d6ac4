"""Splits whatever the caller passed (array, list, series or table) into named columns."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.values import as_floats, is_missing
from mutuality.settings import require_choice

Role: TypeAlias = Literal["x", "y", "given"]
Categorical: TypeAlias = str | int | Collection[str | int]


class Variable(NamedTuple):
    """One input column. A category holds the number of each label."""

    role: Role
    name: object  # the column's own name or number, or None
    values: Floats
    is_category: bool

    @property
    def label(self) -> str:
        return _label(self.role, self.name)


def read_arguments(arguments: Mapping[Role, Any], categorical: Categorical) -> list[Variable]:
    """The columns of all arguments, checked to have the same rows."""
    declared = [categorical] if isinstance(categorical, str | int) else list(categorical)
    variables, indexes = [], {}
    for role, data in arguments.items():
        if isinstance(data, np.ndarray | list | tuple | range):
            columns = _array_columns(role, data)
        else:
            columns, indexes[role] = _frame_columns(role, data)
        if not columns:
            raise ValueError(f"{role} has no columns")
        for name, cells in columns:
            is_declared = role in declared or name in declared
            variables.append(
                Variable(role, name, *as_floats(cells, _label(role, name), is_declared))
            )
    for name in declared:
        names = [variable.name for variable in variables if variable.name is not None]
        require_choice("categorical", name, [*arguments, *names])
    _require_matching_rows(variables, indexes)
    return variables


def _require_matching_rows(variables: Sequence[Variable], indexes: Mapping[Role, Any]) -> None:
    first = variables[0]
    for other in variables[1:]:
        if len(other.values) != len(first.values):
            raise ValueError(
                f"{first.role} has {len(first.values):,} rows but {other.role} has "
                f"{len(other.values):,}. Each needs one row per observation"
            )
    indexed = [role for role, index in indexes.items() if index is not None]
    for role in indexed[1:]:
        if not indexes[role].equals(indexes[indexed[0]]):
            raise ValueError(
                f"{indexed[0]} and {role} have different pandas indexes, so their rows may not "
                "correspond. Align them, or pass .to_numpy() to pair rows by position"
            )


def _label(role: Role, name: object) -> str:
    return role if name is None else f"{role} (column {name!r})"


def _array_columns(role: Role, data: Any) -> list[tuple[object, Any]]:
    try:
        array = data if np.ma.isMaskedArray(data) else np.asarray(data)
    except ValueError:
        raise ValueError(f"{role} has rows of different lengths") from None
    if array.dtype.kind in "US" and not isinstance(data, np.ndarray):
        array = np.array(data, dtype=object)  # NumPy would turn numbers and NaN into text
    if array.ndim == 0:
        raise TypeError(
            f"{role} must be an array, list, series or table, not {type(data).__name__}"
        )
    if array.ndim > 2:
        raise ValueError(
            f"{role} must have 1 or 2 axes, with one row per observation, not {array.ndim}"
        )
    if array.dtype.names:
        return [(name, array[name].ravel()) for name in array.dtype.names]
    return [(None, array)] if array.ndim == 1 else list(enumerate(array.T))


def _frame_columns(role: Role, data: Any) -> tuple[list[tuple[object, Any]], Any]:
    import narwhals as nw  # noqa: PLC0415 (callers with plain arrays never pay for the import)

    if nw.dependencies.is_pandas_like_dataframe(data) and not data.columns.is_unique:
        data = data.set_axis(range(data.shape[1]), axis="columns")
    if type(data).__module__.startswith("pyarrow") and not hasattr(data, "chunks"):
        import pyarrow as pa  # noqa: PLC0415 (narwhals takes only its tables and chunked arrays)

        data = pa.chunked_array([data]) if isinstance(data, pa.Array) else pa.table(data)
    frame = nw.from_native(data, allow_series=True, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.Series | nw.DataFrame):
        return _array_columns(role, data), None
    columns: list[tuple[object, Any]] = []
    for series in [frame] if isinstance(frame, nw.Series) else frame.iter_columns():
        dtype = series.dtype
        if dtype == nw.Categorical or dtype == nw.Enum:
            labels = series.to_list()
            values = np.array([None if is_missing(x) else str(x) for x in labels], object)
        elif dtype == nw.Datetime:
            values = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_numpy()
        else:
            values = series.to_numpy()
        columns.append((None if series.name == "" else series.name, values))
    return columns, nw.maybe_get_index(frame)
