"""Reads an array of any shape, each of whose cells is a column, and what it is compared with."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mutuality import limits
from mutuality.arrays import Floats, Integers
from mutuality.data.arguments import read_query
from mutuality.data.batch import Batch
from mutuality.data.copies import original_rows_of_table
from mutuality.data.dataset import Dataset
from mutuality.data.groups import with_a_group
from mutuality.data.handling import Handling
from mutuality.data.layout import Layout, axis_among
from mutuality.data.packed import is_sparse
from mutuality.data.values import as_floats
from mutuality.data.variables import Role, Variable, split_arguments
from mutuality.parallel import Workers
from mutuality.settings import require_choice

_VALUES_AT_ONCE = 100_000  # of the cells that are read together, so that they stay in the cache
_SAMPLE = 512  # cells, from which the rows are judged


@dataclass(eq=False)
class Epochs:
    """The array stays as it came, and is read a few cells at a time."""

    table: NDArray[Any]  # (observation, cell)
    rows: Integers  # the observations that are used
    others: Dataset  # the target and then the condition, on those rows
    target_size: int

    @property
    def size(self) -> int:
        return int(self.table.shape[1])

    @property
    def target(self) -> list[int]:
        return list(range(self.target_size))

    @property
    def given(self) -> list[int]:
        return list(range(self.target_size, len(self.others.names)))

    @property
    def are_pairs(self) -> bool:
        """Whether each cell meets one column, with no condition and no groups."""
        return len(self.others.names) == 1 and self.others.groups is None

    @property
    def sample(self) -> Integers:
        """Some cells from all over the map."""
        return np.unique(np.linspace(0, self.size - 1, _SAMPLE).astype(np.int64))

    def parts(self, cells: Integers, most: int = _VALUES_AT_ONCE) -> list[Integers]:
        step = min(max(_VALUES_AT_ONCE // len(self.rows), 1), most)
        return [cells[start : start + step] for start in range(0, len(cells), step)]

    def as_stored(self, cells: Integers) -> Floats:
        """As (cell, row), with NaN at the gaps."""
        part = self.table[self.rows, cells[:, None]]
        return as_floats(part.ravel(), "data", False)[0].reshape(part.shape)

    def values(self, cells: Integers) -> Floats:
        """The same, but a cell with an infinite value has only gaps."""
        values = self.as_stored(cells)
        values[np.isinf(values).any(axis=1)] = np.nan
        return values

    def queries(self, cells: Integers) -> tuple[Dataset, Batch]:
        """What each of these cells tells about the target."""
        is_flag, others = self.table.dtype.kind == "b", self.others
        variables = [Variable("x", None, "a cell", one, is_flag) for one in self.values(cells)]
        own = Dataset.of(variables, others.handling, Workers(1), groups=others.groups)
        columns = len(others.names) + np.arange(len(cells))
        return others.beside(own), Batch.of(columns[:, None], self.target, self.given)


def read_array(data: Any, axis: Any) -> tuple[NDArray[Any], Layout, tuple[Any, ...]]:
    """It as (observation, cell), the layout of its cells, and the names of all its axes."""
    array = _as_array(data)
    names = tuple(data.dims) if _is_labelled(data) else tuple(range(array.ndim))
    place = axis_among(names, axis, "axis")
    array = np.moveaxis(array, place, 0)
    layout = Layout(array.shape[1:], names[:place] + names[place + 1 :])
    if _is_labelled(data):
        kept = {key: u.variable for key, u in data.coords.items() if names[place] not in u.dims}
        layout = replace(layout, coordinates=kept, container=type(data))
    if not array.size:
        raise ValueError(f"data is empty, with the shape {np.shape(data)}")
    limits.require_at_most(limits.MAP_CELLS, layout.size, "cells", "the map")
    limits.require_at_most(limits.ROWS, len(array), "observations", "data")
    return array.reshape(len(array), -1), layout, names


def read_epochs(
    table: NDArray[Any],
    arguments: Mapping[Role, Any],
    handling: Handling,
    workers: Workers,
    notes: list[str],
) -> Epochs:
    """`arguments` has the target as y, and then any condition and groups."""
    if (count := split_arguments(arguments, None)[0].n) != len(table):
        raise ValueError(
            f"the target has {count:,} rows, but data has {len(table):,} along the axis of its "
            "observations. Name that with axis="
        )
    others, query = read_query(arguments, handling, workers, time=False)
    limits.require_at_most(limits.MAP_TARGETS, query.y_size, "columns", "the target")
    notes += others.notes
    complete = others.complete_rows(query.columns[0].tolist())
    if gaps := others.n - others.count(complete):
        notes.append(f"Left out {gaps:,} of {others.n:,} rows for a missing target or condition.")
    rows = others.rows(with_a_group(others, complete))
    if len(rows) < 2:
        raise ValueError(f"too few complete rows: {len(rows)}")
    epochs = Epochs(table, rows, others.on_rows(query.columns[0], rows), query.y_size)
    sample = epochs.queries(epochs.sample[:: 1 + len(rows) * _SAMPLE // (10 * _VALUES_AT_ONCE)])[0]
    are_cells = np.arange(len(sample.names)) >= query.dimensions
    if (originals := original_rows_of_table(sample, are_cells, workers, notes)) is not None:
        rows = rows[originals]
    settled = replace(others, handling=handling._replace(duplicates="keep"), notes=())
    return replace(epochs, rows=rows, others=settled.on_rows(query.columns[0], rows))


def coordinate_or(data: Any, argument: Any, setting: str) -> Any:
    """The coordinate of an xarray that the argument names, or else the argument."""
    if _is_labelled(data) and isinstance(argument, str):
        require_choice("target" if setting == "y" else setting, argument, list(data.coords))
        return {argument: data.coords[argument].to_numpy()}
    return argument.to_numpy() if _is_labelled(argument) else argument


def _is_labelled(data: Any) -> bool:
    xarray = sys.modules.get("xarray")  # a library that is not imported cannot have made the data
    return bool(xarray and isinstance(data, xarray.DataArray))


def _as_array(data: Any) -> NDArray[Any]:
    if hasattr(data, "get_data") or is_sparse(data):
        way = "toarray()" if is_sparse(data) else "get_data()"
        raise TypeError(f"data must be an array, so pass its .{way}")
    try:
        array = data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    except ValueError:
        raise ValueError("data has parts of different shapes") from None
    if not array.ndim or array.dtype.kind not in "fiub":
        held = f"{array.dtype} values" if array.ndim else type(data).__name__
        raise TypeError(f"data must be an array of real numbers, not {held}")
    return array
