"""Puts columns in comparable units."""

import math
from typing import Literal, TypeAlias

import numpy as np

from mutuality.arrays import Floats
from mutuality.kernels.column import Column, reordered
from mutuality.kernels.jit import kernel

Scale: TypeAlias = Literal["robust", "std", "rank", "none"]

NORMAL_IQR = 1.3489795003921634
_LARGEST = 1e100  # sums of squares must neither overflow nor vanish
_LOPSIDED = 10  # more than plain skew makes the quartiles exceed a half
_NARROWEST, _WIDEST = 1e-290, 1e300  # leaves room to spread ties


def robust_spread(column: Column) -> float:
    """The interquartile range, in standard deviations of a normal.

    If a quartile lies in a far-off group, the width of the lower or upper half takes its place.
    """
    item, n = column.ascending.item, len(column.values)
    median, quarter, edge = item(n // 2), n // 4, n // 20
    halves = min(median - item(edge), item(-1 - edge) - median) if edge else math.inf
    return min(item(-1 - quarter) - item(quarter), _LOPSIDED * halves) / NORMAL_IQR


def require_range(column: Column, label: str, unit: float = math.inf) -> float:
    """The column's range, which must be within reach of floating-point arithmetic."""
    extent = column.ascending.item(-1) - column.ascending.item(0)
    if not extent < min(unit * _LARGEST, _WIDEST):
        raise ValueError(
            f"{label} has values too far apart to compute with. "
            "If an extreme value stands for 'missing', replace it with NaN"
        )
    if 0 < extent < _NARROWEST:
        raise ValueError(f"{label} has values too close together to compute with. Rescale it")
    return extent


def rescale(column: Column, scale: Scale, seed: int, label: str) -> tuple[Column, Floats | float]:
    """A tie-free column in new units, and the log of original length per new length.

    It reuses the memory of `column.ascending`.
    """
    if scale == "rank":
        return _ranks(column, seed)
    unit = robust_spread(column)
    extent = require_range(column, label, unit)
    if scale == "none":
        if unit < 1 / _LARGEST or extent > _LARGEST:
            raise ValueError(f"{label} is too large or too small to use with scale='none'")
        return column._replace(values=column.values.copy()), 0.0  # it may outlive the call
    if scale == "std":
        unit *= float(np.std(column.ascending / unit))  # squaring raw values could overflow
    values = np.empty(len(column.values))
    _divide(column.values, column.ascending, unit, values)
    return Column(values, column.order, column.ascending), math.log(unit)


@kernel
def _divide(values: Floats, ascending: Floats, unit: float, out: Floats) -> None:
    for row in range(len(values)):
        out[row], ascending[row] = values[row] / unit, ascending[row] / unit


def _ranks(column: Column, seed: int) -> tuple[Column, Floats]:
    """Replace values by a sorted uniform sample: evenly spaced ranks would tie in distance."""
    n = len(column.values)
    ascending = np.sort(np.random.default_rng(seed).random(n))
    log_units = np.empty(n)
    log_units[column.order] = np.log(np.gradient(column.ascending)) - np.log(np.gradient(ascending))
    return reordered(ascending, column.order), log_units
