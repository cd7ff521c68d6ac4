"""Reads the arguments of a single call into a dataset, and the one query that it asks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mutuality.data.angles import unwrap_angles
from mutuality.data.batch import Batch
from mutuality.data.containers import split_columns
from mutuality.data.dataset import Dataset
from mutuality.data.handling import Handling
from mutuality.data.refine import require_room
from mutuality.data.variables import Role, Variable, read, require_usable, split_arguments
from mutuality.kernels.column import Column
from mutuality.kernels.tallies import combine
from mutuality.parallel import Workers


def read_query(
    arguments: Mapping[Role, Any], handling: Handling, workers: Workers
) -> tuple[Dataset, Batch]:
    """The roles must come in the order x, y, given, groups."""
    cells, notes = split_arguments(arguments, handling.categorical), list[str]()
    require_room(len(cells[0].values), len(cells))
    variables = unwrap_angles([read(one, notes) for one in cells], handling.period, notes)
    for variable in variables:
        require_usable(variable, handling.nan_policy)
    if handling.serial is True:
        require_time_order(arguments)
    roles, groups, rows = [variable.role for variable in variables], None, None
    if labels := [variable.values for variable in variables if variable.role == "groups"]:
        variables, n = variables[: -len(labels)], len(labels[0])
        groups = combine([np.nan_to_num(label).astype(np.int64) for label in labels], n)
        if not (rows := np.asarray(np.isfinite(labels).all(axis=0))).all():
            notes.append(f"Left out {n - rows.sum():,} of {n:,} rows for a missing group.")
        if 2 * (count := groups.max(initial=0) + 1) > n:
            notes.append(
                f"There are {count:,} groups, and a row that is alone in its group cannot move."
            )
    dataset = Dataset.of(variables, handling, workers, notes=tuple(notes), groups=groups)
    return dataset, Batch(np.arange(len(variables))[None], roles.count("x"), roles.count("y"), rows)


def dataset_of(columns: Sequence[Column], handling: Handling, **rest: Any) -> Dataset:
    """A sample's columns with their ties as they were, named by position."""
    variables = [
        Variable("x", None, str(place), column.unspread(), column.is_category)
        for place, column in enumerate(columns)
    ]
    return Dataset.of(variables, handling, Workers(1), **rest)


def require_time_order(arguments: Mapping[Role, Any]) -> None:
    for index in (split_columns(data, role)[1] for role, data in arguments.items()):
        is_dated = index is not None and index.dtype.kind in "mM"
        if is_dated and not (index.is_monotonic_increasing or index.is_monotonic_decreasing):
            raise ValueError("the rows are declared a series, but their time index is unsorted")
