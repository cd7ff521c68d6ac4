"""Cuts the circle of a periodic column where it does least harm."""

import math
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from mutuality.data.variables import Variable, named
from mutuality.settings import require_number

Period: TypeAlias = float | Mapping[str | int, float] | None


def unwrap_angles(variables: list[Variable], period: Period, notes: list[str]) -> list[Variable]:
    """A single period applies to each numeric column that spans no more than that."""
    if period is None:
        return variables
    if isinstance(period, Mapping):
        periods = {
            i: length for name, length in period.items() for i in named(variables, name, "period")
        }
        for length in periods.values():
            require_number("period", length, above=0)
    else:
        require_number("period", period, above=0)
        periods = {i: period for i, variable in enumerate(variables) if _fits(variable, period)}
        if not periods:
            raise ValueError(
                f"no column fits within one period of {period:g}; try period={{'x': {period:g}}}"
            )
    return [_cut(v, periods[i], notes) if i in periods else v for i, v in enumerate(variables)]


def _fits(variable: Variable, period: float) -> bool:
    finite = variable.values[np.isfinite(variable.values)]
    return (
        not variable.is_category and len(finite) > 0 and bool(np.ptp(finite) <= period * (1 + 1e-9))
    )


def _cut(variable: Variable, period: float, notes: list[str]) -> Variable:
    """Opposite the mean direction, so that turning all angles alike changes nothing."""
    if variable.is_category:
        raise ValueError(f"{variable.label} holds categories, so it cannot have a period")
    if np.isinf(variable.values).any():
        return variable  # to be refused with the others
    angles = variable.values % period
    directions = np.exp(2j * math.pi * angles / period)
    directions[-1:] *= 1 + variable.n - len(angles)  # the rows that a sparse column does not list
    centre = np.angle(np.nansum(directions)) / (2 * math.pi) * period
    notes.append(f"{variable.label} was read as an angle with period {period:g}.")
    return variable._replace(values=(angles - centre + period / 2) % period)
