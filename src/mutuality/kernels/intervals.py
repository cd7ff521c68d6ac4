"""The interval that stands for each level of a tied column of numbers."""

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.kernels.column import Levels
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.scale import NORMAL_IQR

_FAR_RARER, _MOST_STRAYS = 30, 50  # off-grid values do not set a rounding step
_ROOM = 3  # an atom's own width, and as much again on each side so that its edges do not blur
_LEAST_RELATIVE_WIDTH = 1e-9  # every interval must hold many floats, wherever it lies


def log_intervals(levels: Levels) -> tuple[Floats, Floats]:
    """The log of each row's interval, before and after the ties are spread."""
    starts, widths, steps = np.empty((3, len(levels.values)))
    lay_out_intervals(levels.values, levels.counts, len(levels.of_row), starts, widths)
    _find_rounding_steps(levels.values, levels.counts, steps)
    is_atom = np.isinf(steps)  # it has no width, and counts in an entropy as a label does
    cells = np.where(is_atom | (levels.counts > 1), widths, np.maximum(steps, widths))
    steps[is_atom] = 1.0
    return np.log(steps).take(levels.of_row), np.log(cells).take(levels.of_row)


@kernel
def lay_out_intervals(
    values: Floats, counts: Integers, n: int, starts: Floats, widths: Floats
) -> None:
    """A tied value gets its rounding step, the gap to the nearest other value.

    An atom, such as the zeros in rainfall, has no such room, so the values beside it move away.
    """
    lower, median, upper = _quartile_levels(counts)
    interquartile = values[upper] - values[lower]
    spread = interquartile / NORMAL_IQR
    _find_rounding_steps(values, counts, widths)
    for level in range(len(values)):
        least = (abs(values[level] - values[median]) + spread) * _LEAST_RELATIVE_WIDTH
        has_room = counts[level] > 1 and widths[level] < np.inf
        room = min(widths[level], interquartile) if has_room else 0.0
        widths[level] = max(least, (counts[level] - 1) * (spread / n), room)
    starts[median] = -widths[median] / 2
    for side in (1, -1):
        moved = 0.0
        for place in range(median + side, len(values) if side > 0 else -1, side):
            outer, inner = np.uint64(place), np.uint64(place - side)
            gap = abs(values[outer] - values[inner])
            moved += _ROOM * max((widths[outer] + widths[inner]) / 2 - gap, 0.0)
            starts[outer] = values[outer] - values[median] + side * moved - widths[outer] / 2


@kernel
def _find_rounding_steps(values: Floats, counts: Integers, steps: Floats) -> None:
    """The gap to the nearest value that is not far rarer; infinite for an atom, which has none."""
    for level in range(len(values)):
        steps[level] = np.inf
        for side in (1, -1):
            other = level + side
            while 0 <= other < len(values) and abs(other - level) <= _MOST_STRAYS:
                if counts[np.uint64(other)] * _FAR_RARER >= counts[level]:
                    steps[level] = min(steps[level], abs(values[np.uint64(other)] - values[level]))
                    break
                other += side


@inlined
def _quartile_levels(counts: Integers) -> tuple[int, int, int]:
    """The commonest level counts only as much as the next, so no atom holds both quartiles."""
    most = next_most = total = 0
    for level in range(len(counts)):
        most, next_most = max(most, counts[level]), max(next_most, min(most, counts[level]))
        total += counts[level]
    total += next_most - most
    seen = lower = median = upper = 0
    for level in range(len(counts)):
        seen += min(counts[level], next_most)
        lower += 4 * seen < total
        median += 2 * seen < total
        upper += 4 * seen < 3 * total
    return lower, median, upper
