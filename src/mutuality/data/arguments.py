"""Reads the arguments of a single call into a dataset, and the one query that it asks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mutuality.data.angles import unwrap_angles
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.groups import groups_from
from mutuality.data.handling import Handling
from mutuality.data.ordering import in_order, read_times_for, with_times
from mutuality.data.refine import require_room
from mutuality.data.variables import Role, Variable, read, require_usable, split_arguments
from mutuality.kernels.column import Column
from mutuality.parallel import Workers


def read_query(
    arguments: Mapping[Role, Any], handling: Handling, workers: Workers, time: Any = None
) -> tuple[Dataset, Batch]:
    """The roles must come in the order x, y, given, groups."""
    notes = list[str]()
    arguments, time = with_times(arguments, time, notes)
    cells = split_arguments(arguments, handling.categorical)
    require_room(len(cells[0].values), len(cells))
    variables = unwrap_angles([read(one, notes) for one in cells], handling.period, notes)
    for variable in variables:
        require_usable(variable, handling.nan_policy)
    groups = groups_from([one.values for one in variables if one.role == "groups"], notes)
    variables = [one for one in variables if one.role != "groups"]
    dataset = Dataset.of(variables, handling, workers, notes=tuple(notes), groups=groups)
    roles = [variable.role for variable in variables]
    query = Batch(np.arange(len(variables))[None], roles.count("x"), roles.count("y"))
    if len(variables) > 1:
        dataset = in_order(dataset, read_times_for(dataset.n, time))
    return dataset, query


def dataset_of(columns: Sequence[Column], handling: Handling, **rest: Any) -> Dataset:
    """A sample's columns with their ties as they were, named by position."""
    variables = [
        Variable("x", None, str(place), column.unspread(), column.is_category)
        for place, column in enumerate(columns)
    ]
    return Dataset.of(variables, handling, Workers(1), **rest)
