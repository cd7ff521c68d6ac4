"""Spreads equal values over a small interval each, so that no distance is zero.

The intervals do not overlap and the draws are independent of the data. The original value can
be read off the new one, so the mutual information is exactly what it was.
"""

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data.levels import Levels
from mutuality.data.scale import NORMAL_IQR
from mutuality.kernels.jit import inlined, kernel

# In robust standard deviations: a row's neighbours share its category whenever enough do.
_CATEGORY_WIDTH, CATEGORY_SPACING = 0.125, 1024.0
_FAR_RARER, _MOST_STRAYS = 30, 50  # off-grid values do not set a rounding step
_ROOM = 3  # an atom's own width, and as much again on each side so that its edges do not blur
_LEAST_RELATIVE_WIDTH = 1e-9  # every interval must hold many floats, wherever it lies


def spread_categories(levels: Levels, draws: Floats) -> None:
    """Turn uniform `draws` into the new values."""
    draws *= _CATEGORY_WIDTH
    draws += levels.of_row * CATEGORY_SPACING


def spread_numbers(levels: Levels, draws: Floats) -> None:
    """The same, spreading a tied value over its rounding step, the gap to the nearest other value.

    An atom, such as the zeros in rainfall, has no such room, so the values beside it move away.
    """
    starts, widths = np.empty((2, len(levels.values)))
    _lay_out_intervals(levels.values, levels.counts, len(draws), starts, widths)
    _place(draws, levels.of_row, starts, widths)


def log_intervals(levels: Levels) -> tuple[Floats, Floats]:
    """The log of each row's interval, before and after the ties are spread."""
    starts, widths, steps = np.empty((3, len(levels.values)))
    _lay_out_intervals(levels.values, levels.counts, len(levels.of_row), starts, widths)
    _find_steps(levels.values, levels.counts, steps)
    is_atom = np.isinf(steps)  # it has no width, and counts in an entropy as a label does
    cells = np.where(is_atom | (levels.counts > 1), widths, np.maximum(steps, widths))
    steps[is_atom] = 1.0
    return np.log(steps).take(levels.of_row), np.log(cells).take(levels.of_row)


@kernel
def _place(draws: Floats, of_row: Integers, starts: Floats, widths: Floats) -> None:
    for row in range(len(draws)):
        draws[row] = starts[of_row[row]] + draws[row] * widths[of_row[row]]


@kernel
def _find_steps(values: Floats, counts: Integers, steps: Floats) -> None:
    for level in range(len(values)):
        steps[level] = _rounding_step(values, counts, level)


@kernel
def _lay_out_intervals(
    values: Floats, counts: Integers, n: int, starts: Floats, widths: Floats
) -> None:
    median = _quantile_level(counts, 0.5)
    interquartile = values[_quantile_level(counts, 0.75)] - values[_quantile_level(counts, 0.25)]
    spread = interquartile / NORMAL_IQR
    for level in range(len(values)):
        widths[level] = (abs(values[level] - values[median]) + spread) * _LEAST_RELATIVE_WIDTH
        if counts[level] > 1:
            step = _rounding_step(values, counts, level)
            room = min(step, interquartile) if step < np.inf else 0.0
            widths[level] = max(widths[level], (counts[level] - 1) / n * spread, room)
    starts[median] = -widths[median] / 2
    for side in (1, -1):
        moved = 0.0
        for level in range(median + side, len(values) if side > 0 else -1, side):
            gap = abs(values[level] - values[level - side])
            moved += _ROOM * max((widths[level] + widths[level - side]) / 2 - gap, 0.0)
            starts[level] = values[level] - values[median] + side * moved - widths[level] / 2


@inlined
def _rounding_step(values: Floats, counts: Integers, level: int) -> float:
    """The gap to the nearest value that is not far rarer; infinite for an atom, which has none."""
    step = np.inf
    for side in (1, -1):
        other = level + side
        while 0 <= other < len(values) and abs(other - level) <= _MOST_STRAYS:
            if counts[other] * _FAR_RARER >= counts[level]:
                step = min(step, abs(values[other] - values[level]))
                break
            other += side
    return step


@inlined
def _quantile_level(counts: Integers, share: float) -> int:
    """The commonest level counts only as much as the next, so no atom holds both quartiles."""
    most = next_most = total = 0
    for level in range(len(counts)):
        most, next_most = max(most, counts[level]), max(next_most, min(most, counts[level]))
        total += counts[level]
    level, seen = 0, min(counts[0], next_most)
    while seen < share * (total - most + next_most):
        level += 1
        seen += min(counts[level], next_most)
    return level
