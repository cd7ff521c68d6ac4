"""Finds columns that only repeat another in other units, like Fahrenheit beside Celsius."""

import math
from collections.abc import Sequence

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.variables import Variable
from mutuality.kernels.column import Column

_ROUNDING = 1e-12  # of a column's range
_ROWS_IN_KEY = 512  # enough to tell most columns apart
_WEIGHTS = np.sqrt(np.arange(_ROWS_IN_KEY)) / math.pi


def find_twins(variables: Sequence[Variable], columns: Sequence[Column]) -> dict[int, int]:
    """For each column that repeats one of its own argument or of the condition, that one."""
    twins: dict[int, int] = {}
    values = [column.values for column in columns]
    if len(values[0]) < 3:
        return twins
    kept: dict[float, list[int]] = {}
    for index in sorted(range(len(variables)), key=lambda index: variables[index].role != "given"):
        first, alike = variables[index], kept.setdefault(_shape_of(columns[index]), [])
        for other in alike:
            second = variables[other]
            is_related = (
                second.role in (first.role, "given") and first.is_category == second.is_category
            )
            if is_related and _is_rescaled(values[index], values[other]):
                twins[index] = other
                break
        else:
            alike.append(index)
    return twins


def _shape_of(column: Column) -> float:
    """A key that no change of units alters, so that not all pairs need be compared."""
    values, _, ascending = column
    distances = np.abs(values[:: -(-len(values) // _ROWS_IN_KEY)] - values[0])
    distances /= ascending[-1] - ascending[0] or 1.0
    return round(float(distances @ _WEIGHTS[: len(distances)]), 4)


def _is_rescaled(first: Floats, second: Floats) -> bool:
    low, high = first.argmin(), first.argmax()
    if first[low] == first[high] or second[low] == second[high]:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        along_first, along_second = ((u - u[low]) / (u[high] - u[low]) for u in (first, second))
    return bool(np.abs(along_first - along_second).max() < _ROUNDING)
