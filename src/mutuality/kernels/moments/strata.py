"""Cuts a condition into strata, and describes a column of few levels within each of them.

A part is a stratum, a group of next strata, or all rows, numbered in that order. A place is a
row's position along the condition.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mutuality.arrays import Codes, Flags, Floats, Integers, Rows
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.moments.bins import ROWS_PER_RUN, Binned, cut
from mutuality.kernels.moments.fine import standard_score, within_cells
from mutuality.kernels.moments.functions import Functions, empty_functions, make_functions
from mutuality.kernels.moments.pairs import Columns

MOST_CLASSES = 24  # bins of a column
STRATA, GROUPS, WHOLE = range(3)  # the layers of parts
SQUARES, CUBES, FOURTH, SLOPE = range(4)  # the sums over a stratum's residuals

_LEAST_ROWS = 500  # with fewer, strata are too wide to hold the condition still
_MOST_MERGED = 0.3  # of the rows, in bins of several levels, within which nothing is seen
_MOST_DRIFT = 0.15  # of a column's variance within groups, that their strata explain
_UNEVEN = 4.5  # a standard score, high because a false alarm slows every pair of the column


class Strata(NamedTuple):
    rows: Rows  # by place
    layers: Integers  # the first part of each, and the number of parts
    start: Integers  # each part's first place
    size: Integers
    parent: Integers  # the part of the next layer that holds it
    first_run: Integers  # by stratum. Runs are a few rows, of whole levels
    run_starts: Integers
    tilt: Floats  # by place: the rank within the stratum, centred and of unit length


class Profiles(NamedTuple):
    """One slot for each column. Each part numbers only the classes that occur in it."""

    is_usable: Flags
    is_sparse: Flags  # whether one class holds two thirds of the rows
    has_order: Flags  # numbers do, and so do two categories
    class_at: NDArray[np.uint8]  # (slot, place), as its stratum numbers it
    residuals: NDArray[np.float32]  # (slot, place): the first function, less its stratum's mean
    sums: Floats  # (slot, stratum, sum)
    classes: Integers  # (slot, part)
    sizes: Integers  # (slot, part, class)
    above: NDArray[np.uint8]  # (slot, part, class): its number in the parent
    functions: Functions  # of the classes of all rows


def empty_strata(most: int, n: int) -> Strata:
    start, size, parent, first_run = np.empty((4, 2 * most + 1), np.int64)
    rows, layers, runs = np.empty(n, np.uint32), np.empty(4, np.int64), np.empty(n + 1, np.int64)
    return Strata(rows, layers, start, size, parent, first_run, runs, np.empty(n))


def empty_profiles(slots: int, most: int, n: int) -> Profiles:
    shape = slots, 2 * most + 1, MOST_CLASSES
    return Profiles(
        np.empty(slots, np.bool_),
        np.empty(slots, np.bool_),
        np.empty(slots, np.bool_),
        np.empty((slots, n), np.uint8),
        np.empty((slots, n), np.float32),
        np.empty((slots, most, 4)),
        np.empty(shape[:2], np.int64),
        np.empty(shape, np.int64),
        np.empty(shape, np.uint8),
        empty_functions(slots, MOST_CLASSES),
    )


@kernel
def stratify(
    columns: Columns, given: int, kept: Codes, binned: Binned, ends: Integers, strata: Strata
) -> bool:
    """On the rows at which `kept` is not negative. False if the condition gives no strata."""
    count, n = _cut(columns, given, kept, binned, ends), 0
    if count < 2 or 2 * count >= len(strata.size) or binned.n[0] < _LEAST_ROWS:
        return False
    for row in columns.order[given, : columns.present[given]]:
        if kept[row] >= 0:
            strata.rows[n], n = row, n + 1
    groups = 2 * int(math.sqrt(count) / 2) + 1  # odd, so that they are the same from either end
    if columns.is_category[given] or (binned.is_exact[0] and count * count <= math.sqrt(n) * 4):
        groups = count
    whole = count + groups
    strata.layers[STRATA], strata.layers[GROUPS] = 0, count
    strata.layers[WHOLE], strata.layers[WHOLE + 1] = whole, whole + 1
    for part in range(whole + 1):
        strata.size[part], strata.start[part], strata.parent[part] = 0, n, whole
    start = strata.first_run[0] = strata.run_starts[0] = 0
    for stratum in range(count):
        strata.parent[stratum] = count + (2 * stratum + 1) * groups // (2 * count)
        for part in (stratum, strata.parent[stratum], whole):
            strata.size[part] += binned.sizes[0, stratum]
            strata.start[part] = min(strata.start[part], start)
        start += binned.sizes[0, stratum]
        _look_inside(columns.codes[given], strata, stratum)
    return True


@kernel
def _cut(columns: Columns, column: int, kept: Codes, binned: Binned, ends: Integers) -> int:
    order, by_level = columns.order[column, : columns.present[column]], columns.is_category[column]
    cut(order, columns.ascending[column], kept, by_level, binned, 0, ends)
    return int(binned.bins[0])


@inlined
def _look_inside(codes: Codes, strata: Strata, stratum: int) -> None:
    """Write the stratum's runs and its tilt. Ties stay together, so their order does not matter."""
    start, run, length = strata.start[stratum], strata.first_run[stratum], 0.0
    first, stop = start, start + strata.size[stratum]
    for end in range(start + 1, stop + 1):
        if end == stop or codes[strata.rows[end]] != codes[strata.rows[first]]:
            for place in range(first, end):
                strata.tilt[place] = first + end - start - stop
                length += strata.tilt[place] ** 2
            if end == stop or end - strata.run_starts[run] >= ROWS_PER_RUN:
                strata.run_starts[run + 1], run = end, run + 1
            first = end
    strata.first_run[stratum + 1] = run
    for place in range(start, stop):
        strata.tilt[place] /= math.sqrt(max(length, 1.0))


@kernel
def describe(
    columns: Columns,
    column: int,
    kept: Codes,
    binned: Binned,
    ends: Integers,
    strata: Strata,
    profiles: Profiles,
) -> None:
    """Fill the column's slot. It is usable if bins and strata are fine enough to show it whole."""
    count, n = _cut(columns, column, kept, binned, ends), binned.n[0]
    profiles.is_usable[column] = False
    profiles.has_order[column] = count == 2 or not columns.is_category[column]
    if not 1 < count <= MOST_CLASSES:
        return
    sizes, below, level, merged = binned.sizes[0, :count], 0, 0, 0
    profiles.is_sparse[column] = False
    for size in sizes:
        profiles.is_sparse[column] |= 3 * size > 2 * n
        below += size
        merged += size * (ends[level] < below)
        while ends[level] < below:
            level += 1
        level += 1
    if merged <= _MOST_MERGED * n:
        _number_classes(binned.bin_of[0], count, strata, profiles, column)
        make_functions(sizes, False, profiles.functions, column)
        scores = profiles.functions.values[column, :, 0]
        drift = _centre(binned.bin_of[0], scores, strata, profiles, column)
        is_even = _unevenness(strata, profiles, column) < _UNEVEN
        profiles.is_usable[column] = is_even and drift < _MOST_DRIFT


@inlined
def _number_classes(
    bin_of: NDArray[np.uint8], bins: int, strata: Strata, profiles: Profiles, slot: int
) -> None:
    parts, whole = strata.layers[WHOLE + 1], strata.layers[WHOLE]
    counts, numbers = np.zeros((parts, bins), np.int64), np.empty((parts, bins), np.uint8)
    rows, class_at = strata.rows, profiles.class_at[slot]
    for stratum in range(strata.layers[GROUPS]):
        for place in places_of(strata, stratum):
            counts[stratum, bin_of[rows[place]]] += 1
    for part in range(whole):
        for number in range(bins):
            counts[strata.parent[part], number] += counts[part, number]
    for part in range(whole, -1, -1):
        found = 0
        for number in range(bins):
            if counts[part, number]:
                numbers[part, number] = found
                profiles.sizes[slot, part, found] = counts[part, number]
                profiles.above[slot, part, found] = numbers[strata.parent[part], number]
                found += 1
        profiles.classes[slot, part] = found
    for stratum in range(strata.layers[GROUPS]):
        for place in places_of(strata, stratum):
            class_at[place] = numbers[stratum, bin_of[rows[place]]]


@inlined
def _centre(
    bin_of: NDArray[np.uint8], scores: Floats, strata: Strata, profiles: Profiles, slot: int
) -> float:
    """Write the residuals and their sums. Returns the drift, which is 1 if nothing else varies."""
    totals, within, between = np.zeros(strata.layers[WHOLE]), 0.0, 0.0
    rows, residuals, count = strata.rows, profiles.residuals[slot], strata.layers[GROUPS]
    for stratum in range(count):
        size, total = strata.size[stratum], 0.0
        for place in places_of(strata, stratum):
            total += scores[bin_of[rows[place]]]
        squares = cubes = fourth = slope = 0.0
        varies = profiles.classes[slot, stratum] > 1
        for place in places_of(strata, stratum):
            u = (scores[bin_of[rows[place]]] - total / size) * varies
            residuals[place], slope = u, slope + u * strata.tilt[place]
            squares, cubes, fourth = squares + u**2, cubes + u**3, fourth + u**4
        sums = profiles.sums[slot, stratum]
        sums[SQUARES], sums[CUBES], sums[SLOPE] = squares, cubes, slope
        sums[FOURTH] = max(fourth - 3 * squares**2 / size, 0.0)  # in excess of a normal's
        totals[strata.parent[stratum]] += total
        within, between = within + squares, between + total**2 / size
    for group in range(count, len(totals)):
        between -= totals[group] ** 2 / strata.size[group]
    if not within:
        return 1.0
    n, groups = strata.size[len(totals)], len(totals) - count
    return float(1 - (within / (n - count)) / ((within + between) / (n - groups)))


@inlined
def _unevenness(strata: Strata, profiles: Profiles, slot: int) -> float:
    """A standard score for whether the column still follows the condition within strata."""
    excess = variance = third = 0.0
    class_at, weights = profiles.class_at[slot], np.empty(MOST_CLASSES)
    count, starts = strata.layers[GROUPS], strata.run_starts
    table = np.zeros((strata.first_run[count], MOST_CLASSES), np.int32)
    lengths = np.empty(len(table), np.int64)
    for run in range(len(table)):
        lengths[run] = starts[run + 1] - starts[run]
        for place in range(starts[run], starts[run + 1]):
            table[run, class_at[place]] += 1
    for stratum in range(count):
        first, last = strata.first_run[stratum], strata.first_run[stratum + 1]
        sizes = profiles.sizes[slot, stratum, : profiles.classes[slot, stratum]]
        if min(last - first, len(sizes)) > 1:
            own, spread, skewness = within_cells(
                table[first:last], lengths[first:last], sizes, strata.size[stratum], weights
            )
            excess, variance = excess + own, variance + spread**2
            third += skewness * spread**3
    return standard_score(excess, math.sqrt(variance), third / variance**1.5) if variance else 0.0


@inlined
def places_of(strata: Strata, part: int) -> range:
    """Unsigned, which spares each index a check for its sign."""
    return range(np.uint64(strata.start[part]), np.uint64(strata.start[part] + strata.size[part]))
