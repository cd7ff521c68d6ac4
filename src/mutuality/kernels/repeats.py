"""Tells rows that are copies from rows that rounding made equal."""

import math

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.kernels.jit import kernel
from mutuality.kernels.levels import list_levels

_COPIES_PER_CROWDED, _BY_CHANCE = 2, 2  # the second in repeated rows, with no crowded one at all
_STEP_OVER_SMALLEST, _LIKE = 3, 0.25  # how far rounding steps may differ


@kernel
def mark_copies(sizes: Integers, is_crowded: Flags, n: int, are_copies: Flags) -> bool:
    """Flag the small groups of identical rows, and return whether they are copies.

    Rounding repeats a row less often than it puts one a single step away. So they are copies if
    they outnumber such crowded groups, and the large ones, two to one.
    """
    largest, repeats, crowded = max(math.sqrt(n) / 2, 2), 0, 0
    for group in range(len(sizes)):
        are_copies[group] = 1 < sizes[group] <= largest
        repeats += are_copies[group]
        crowded += is_crowded[group] | (sizes[group] > largest)
    return repeats > _COPIES_PER_CROWDED * crowded + _BY_CHANCE


@kernel
def place_in_steps(values: Floats, places: Floats) -> None:
    """Places for distinct values that are 1 apart across a rounding step, and else 2.

    A step is a gap near the smallest, or one like both its neighbours, as in the logs of counts.
    """
    smallest, last = np.inf, len(values) - 1
    for level in range(last):
        smallest = min(smallest, values[level + 1] - values[level])
    places[0] = 0.0
    for level in range(last):
        gap = values[level + 1] - values[level]
        is_step = gap / _STEP_OVER_SMALLEST <= smallest
        if not is_step and 0 < level < last - 1:
            before, after = values[level] - values[level - 1], values[level + 2] - values[level + 1]
            is_step = abs(gap - before) < gap * _LIKE and abs(after - gap) < after * _LIKE
        places[level + 1] = places[level] + 2.0 - is_step


@kernel
def find_copied_columns(
    ascending: Floats, present: Integers, level_counts: Integers, is_copied: Flags
) -> None:
    """Flag each column whose own repeated values look like copies."""
    n = ascending.shape[1]
    values, places, counts = np.empty(n), np.empty(n), np.empty(n, np.int64)
    is_crowded, are_copies = np.empty(n, np.bool_), np.empty(n, np.bool_)
    for column in range(len(present)):
        is_copied[column] = False
        if 1 < level_counts[column] < present[column]:
            count = list_levels(ascending[column, : present[column]], values, counts)
            place_in_steps(values[:count], places)
            for level in range(count):
                is_crowded[level] = (level > 0 and places[level] - places[level - 1] == 1) or (
                    level + 1 < count and places[level + 1] - places[level] == 1
                )
            is_copied[column] = mark_copies(counts[:count], is_crowded, present[column], are_copies)
