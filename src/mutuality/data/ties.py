"""Spreads equal values over a small interval each, so that no distance is zero.

The intervals do not overlap and the draws are independent of the data. The original value can
be read off the new one, so the mutual information is exactly what it was.
"""

import math

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data.levels import Levels
from mutuality.data.scale import NORMAL_IQR
from mutuality.numerics.jit import inlined, kernel

# In robust standard deviations: a row's neighbours share its category whenever enough do.
_CATEGORY_WIDTH, CATEGORY_SPACING = 0.125, 1024.0
_FAR_RARER, _MOST_STRAYS = 30, 50  # off-grid values do not set a rounding step
_ROOM = 3  # an atom's own width, and as much again on each side so that its edges do not blur
_LEAST_RELATIVE_WIDTH = 1e-9  # every interval must hold many floats, wherever it lies


def spread_categories(levels: Levels, draws: Floats) -> tuple[Floats, float, float]:
    return levels.of_row * CATEGORY_SPACING + draws * _CATEGORY_WIDTH, 0.0, 0.0


def spread_numbers(levels: Levels, draws: Floats) -> tuple[Floats, Floats, Floats]:
    """The new values, and the log of each row's interval before and after.

    A tied value is spread over its rounding step, the gap to the nearest other value. An atom,
    such as the zeros in rainfall, has no such room, so the values beside it are moved away.
    """
    starts, widths, log_steps, log_cells = np.empty((4, len(levels.values)))
    _lay_out_intervals(
        levels.values, levels.counts, len(draws), starts, widths, log_steps, log_cells
    )
    return (
        starts[levels.of_row] + draws * widths[levels.of_row],
        log_steps[levels.of_row],
        log_cells[levels.of_row],
    )


@kernel
def _lay_out_intervals(
    values: Floats,
    counts: Integers,
    n: int,
    starts: Floats,
    widths: Floats,
    log_steps: Floats,
    log_cells: Floats,
) -> None:
    median = _quantile_level(counts, 0.5)
    interquartile = values[_quantile_level(counts, 0.75)] - values[_quantile_level(counts, 0.25)]
    spread = interquartile / NORMAL_IQR
    for level in range(len(values)):
        step = _rounding_step(values, counts, level)
        least = (abs(values[level] - values[median]) + spread) * _LEAST_RELATIVE_WIDTH
        if counts[level] > 1:
            least = max(least, (counts[level] - 1) / n * spread)
            widths[level] = cell = max(min(step, interquartile), least) if step < np.inf else least
        else:
            widths[level], cell = least, max(step, least) if step < np.inf else least
        # An atom has no width, and counts in an entropy as a label does.
        log_steps[level], log_cells[level] = (
            math.log(step if step < np.inf else 1.0),
            math.log(cell),
        )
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
