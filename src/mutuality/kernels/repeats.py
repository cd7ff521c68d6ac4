"""Tells rows that are copies from rows that rounding made equal."""

import math

import numpy as np

from mutuality.arrays import Codes, Flags, Floats, Integers, Rows
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.lanes import toss
from mutuality.kernels.levels import list_levels

_COPIES_PER_CROWDED, _BY_CHANCE = 2, 2  # the second in repeated rows, with no crowded one at all
_ODDS_OF_COPIES = 3  # by which equal rows must be likelier at one value than at the next
_STEP_OVER_SMALLEST, _LIKE = 3, 0.25  # how far rounding steps may differ
_SURELY = 4.0  # standard errors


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
def repeat_together(order: Rows, codes: Codes, rest: Codes, seen: Codes) -> bool:
    """Whether rows that tie in one column agree in the `rest`, more than rows at next values do.

    Prices pile up on round numbers, which repeats rows without crowding them. But such rows are no
    more alike in the other columns than their neighbours are. `seen` is (code of the rest, 3).
    """
    for code in range(len(seen)):
        seen[code, 0] = -2  # then come the rows seen at that level, and at the one before it
    level, previous, here, before = 0, -1, 0, 0
    tied = following = tied_alike = following_alike = 0
    for place in range(len(order)):
        row = order[place]
        if rest[row] < 0:
            continue
        is_new, previous = codes[row] != previous, codes[row]
        level, before, here = level + is_new, toss(is_new, here, before), toss(is_new, 0, here)
        other = np.uint64(rest[row])
        age, latest = level - seen[other, 0], seen[other, 1]
        alike_before = seen[other, 2] * (age == 0) + latest * (age == 1)
        alike_here = latest * (age == 0)
        seen[other, 0], seen[other, 1], seen[other, 2] = level, alike_here + 1, alike_before
        tied, following, here = tied + here, following + before, here + 1
        tied_alike, following_alike = tied_alike + alike_here, following_alike + alike_before
    odds = (tied_alike + 0.5) / (tied - tied_alike + 0.5)
    odds_nearby = (following_alike + 0.5) / (following - following_alike + 0.5)
    return tied_alike > _BY_CHANCE and odds > _ODDS_OF_COPIES * odds_nearby


@kernel
def find_joined_pairs(
    order: Rows,
    ascending: Floats,
    present: Integers,
    codes: Codes,
    fineness: Integers,
    pairs: Integers,
    are_joined: Flags,
) -> None:
    """Flag the pairs that `repeat_together` along their finer column, if that comes in lumps."""
    seen, are_lumpy = np.empty((order.shape[1], 3), np.int32), np.zeros(len(present), np.bool_)
    for column in range(len(present)):
        if 1 < fineness[column] < present[column]:
            are_lumpy[column] = _is_lumpy(ascending[column, : present[column]], fineness[column])
    for pair in range(len(pairs)):
        for side in range(2):
            x, y = pairs[pair, side], pairs[pair, 1 - side]
            if are_lumpy[x] and fineness[x] >= fineness[y]:
                are_joined[pair] |= repeat_together(
                    order[x, : present[x]], codes[x], codes[y], seen
                )


@inlined
def _is_lumpy(ascending: Floats, levels: int) -> bool:
    """Whether the counts at next rounding steps differ by more than Poisson's noise."""
    values, places, counts = np.empty(levels), np.empty(levels), np.empty(levels, np.int64)
    list_levels(ascending, values, counts)
    place_in_steps(values, places)
    statistic = freedom = 0.0
    for level in range(levels - 1):
        own, after = counts[level], counts[level + 1] * (places[level + 1] - places[level] == 1)
        if 1 < own + after <= math.sqrt(len(ascending)):
            # The cap keeps a few steep steps from deciding.
            statistic += min((own - after) ** 2 / (own + after), _SURELY)
            freedom += 1
    return statistic > freedom + _SURELY * math.sqrt(2 * freedom)
