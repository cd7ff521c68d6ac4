"""Finds columns that only repeat another in other units, like Fahrenheit beside Celsius."""

import math
from collections.abc import Sequence

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.variables import Variable

_ROUNDING = 1e-12  # of a column's range


def find_twins(variables: Sequence[Variable], values: Sequence[Floats]) -> dict[int, int]:
    """For each column that repeats one of its own argument or of the condition, that one."""
    twins: dict[int, int] = {}
    kept: list[int] = []
    for index in sorted(range(len(variables)), key=lambda index: variables[index].role != "given"):
        for other in kept:
            first, second = variables[index], variables[other]
            is_related = (
                second.role in (first.role, "given") and first.is_category == second.is_category
            )
            if is_related and _is_rescaled(values[index], values[other]):
                twins[index] = other
                break
        else:
            kept.append(index)
    return twins


def _is_rescaled(first: Floats, second: Floats) -> bool:
    (a, b, c), (u, v, w) = first[:3].tolist(), second[:3].tolist()
    if not math.isclose((b - a) * (w - u), (c - a) * (v - u), rel_tol=1e-6):  # a quick way out
        return False
    low, high = first.argmin(), first.argmax()
    if first[low] == first[high] or second[low] == second[high]:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        along_first, along_second = ((u - u[low]) / (u[high] - u[low]) for u in (first, second))
    return bool(np.abs(along_first - along_second).max() < _ROUNDING)
