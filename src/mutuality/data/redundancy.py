"""Finds columns that only repeat another in other units, like Fahrenheit beside Celsius."""

import math
from collections.abc import Sequence

import numpy as np

from mutuality.arrays import Floats

_ROUNDING = 1e-12  # of a column's range
_ROWS_IN_KEY = 512  # enough to tell most columns apart
_WEIGHTS = np.sqrt(np.arange(_ROWS_IN_KEY)) / math.pi


def find_twins(
    values: Sequence[Floats], roles: Sequence[str], is_category: Sequence[bool]
) -> dict[int, int]:
    """For each column that repeats one of its own role or of the condition, that one."""
    twins: dict[int, int] = {}
    kept: dict[float, list[int]] = {}
    with np.errstate(all="ignore"):  # a range past the largest float is refused later
        for index in sorted(range(len(values)), key=lambda index: roles[index] != "given"):
            alike = kept.setdefault(_shape_of(values[index]), [])
            for other in alike:
                is_related = roles[other] in (roles[index], "given")
                is_related &= is_category[other] == is_category[index]
                if is_related and _is_rescaled(values[index], values[other]):
                    twins[index] = other
                    break
            else:
                alike.append(index)
    return twins


def _shape_of(values: Floats) -> float:
    """A key that no change of units alters, so that not all pairs need be compared."""
    distances = np.abs(values[:: -(-len(values) // _ROWS_IN_KEY)] - values[0])
    distances /= values.max() - values.min()
    return round(float(distances @ _WEIGHTS[: len(distances)]), 4)


def _is_rescaled(first: Floats, second: Floats) -> bool:
    low, high = first.argmin(), first.argmax()
    along_first, along_second = ((u - u[low]) / (u[high] - u[low]) for u in (first, second))
    return bool(np.abs(along_first - along_second).max() < _ROUNDING)
