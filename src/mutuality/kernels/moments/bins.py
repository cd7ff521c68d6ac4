"""Cuts a column into bins of ranks, on the rows that it shares with another. Ties stay together."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mutuality.arrays import Codes, Floats, Integers, Rows
from mutuality.kernels.jit import inlined, kernel

MOST_BINS = 255  # they are numbered in a byte
_LEAST_BINS = 10
ROWS_PER_RUN = 4  # as many as KSG's neighbours
_SHORE, _WIDE = 8, 3.0  # a break is so many times wider than this many levels on either side
_RESOLVED = 5.0  # times the root of n: rows in which the fine statistics see a tight relation
_EVEN_SHARE = 0.25  # of the spacing of bins; the rest favours the tails, where scores are steep


class Binned(NamedTuple):
    """One slot for each column of a dataset, and two for columns that gaps have changed.

    The rows of a level that holds over a quarter are not listed, which makes sparse columns quick.
    """

    n: Integers  # the rows in all
    listed: Integers  # how many of them `order` lists
    order: Rows  # (slot, place)
    bin_at: NDArray[np.uint8]  # (slot, place)
    bin_of: NDArray[np.uint8]  # (slot, row)
    bins: Integers
    sizes: Integers  # (slot, bin)
    background: Integers  # the bin of that level, or -1
    runs: Integers  # short runs of places, much finer than bins
    run_ends: Codes  # (slot, run)
    is_exact: NDArray[np.bool_]  # whether each level has a bin of its own
    has_island: NDArray[
        np.bool_
    ]  # whether some values stand apart, too few for the bins to resolve
    values: Floats  # scratch, by level


def empty_binned(slots: int, n: int) -> Binned:
    counts = np.zeros((5, slots), np.int64)
    return Binned(
        counts[0],
        counts[1],
        np.empty((slots, n + 1), np.uint32),
        np.empty((slots, n), np.uint8),
        np.empty((slots, n), np.uint8),
        counts[2],
        np.empty((slots, MOST_BINS), np.int64),
        counts[3],
        counts[4],
        np.empty((slots, n // ROWS_PER_RUN + 2), np.int32),
        np.empty(slots, np.bool_),
        np.empty(slots, np.bool_),
        np.empty(n),
    )


@kernel
def cut(
    order: Rows,
    ascending: Floats,
    other: Codes,
    by_level: bool,
    binned: Binned,
    slot: int,
    ends: Integers,
) -> None:
    """Fill a slot from a sorted column, less the rows at which `other` has a gap.

    `by_level` gives each level a bin, or leaves no bins if there are too many. `ends` gets the
    number of rows up to the end of each level.
    """
    kept, sizes = binned.order[slot], binned.sizes[slot]
    n, levels = _keep(order, ascending, other, kept, ends, binned.values)
    binned.n[slot], binned.bins[slot] = n, 0
    if not n or (by_level and levels > MOST_BINS):
        return
    count = _by_level(ends[:levels], sizes) if by_level else _by_rank(ends[:levels], sizes)
    binned.bins[slot], binned.is_exact[slot] = count, count == levels
    binned.has_island[slot] = not by_level and _has_island(binned.values[:levels], ends)

    commonest, largest = 0, ends[0]
    for level in range(1, levels):
        if ends[level] - ends[level - 1] > largest:
            commonest, largest = level, ends[level] - ends[level - 1]
    stop = ends[commonest]
    bin_at, bin_of, first, skipped = binned.bin_at[slot], binned.bin_of[slot], 0, 0
    binned.background[slot] = -1
    for number in range(count):
        members = kept[first : first + sizes[number]]
        for place in range(len(members)):
            bin_of[members[place]] = number
        if first + sizes[number] == stop and sizes[number] == largest and 4 * largest > n:
            binned.background[slot], skipped = number, largest
        else:
            moved = first - skipped
            for place in range(len(members)):
                kept[np.uint64(moved + place)] = members[place]
                bin_at[np.uint64(moved + place)] = number
        first += sizes[number]
    binned.listed[slot] = n - skipped

    run_ends, runs, last = binned.run_ends[slot], 0, 0
    for level in range(levels):
        end = ends[level] - skipped * (level >= commonest)
        is_full = end - last >= ROWS_PER_RUN
        run_ends[np.uint64(runs)], runs, last = end, runs + is_full, end if is_full else last
    binned.runs[slot] = runs + (last < n - skipped)


@inlined
def _keep(
    order: Rows, ascending: Floats, other: Codes, kept: Rows, ends: Integers, values: Floats
) -> tuple[int, int]:
    """List the rows that `other` has too, and where each level ends among them."""
    n, levels, previous = 0, 0, -np.inf
    for place in range(len(order)):
        row, value = order[place], ascending[place]
        is_kept = int(other[row] >= 0)
        levels += is_kept & (value != previous)
        kept[np.uint64(n)] = row
        n += is_kept
        level, previous = np.uint64(max(levels - 1, 0)), value if is_kept else previous
        ends[level], values[level] = n, previous
    return n, levels


@inlined
def _has_island(values: Floats, ends: Integers) -> bool:
    n, first, smallest = ends[len(values) - 1], 0, np.inf
    for level in range(_SHORE, len(values) - _SHORE + 1):
        at = np.uint64(level)
        before, after = np.uint64(level - _SHORE), np.uint64(level + _SHORE - 1)
        below = values[np.uint64(level - 1)]
        if values[at] - below > _WIDE * max(below - values[before], values[after] - values[at]):
            smallest, first = min(smallest, ends[level - 1] - first), ends[level - 1]
    return bool(first and min(smallest, n - first) < _RESOLVED * math.sqrt(n))


@inlined
def _by_level(ends: Integers, sizes: Integers) -> int:
    for level in range(len(ends)):
        sizes[level] = ends[level] - (ends[level - 1] if level else 0)
    return len(ends)


@inlined
def _by_rank(ends: Integers, sizes: Integers) -> int:
    """Each edge moves to the nearer end of the level that it falls in."""
    n, count, first, level = ends[-1], 0, 0, 0
    wanted = min(max(round(math.sqrt(n)), _LEAST_BINS), MOST_BINS)  # about one row to a cell
    if len(ends) <= _LEAST_BINS:
        return _by_level(ends, sizes)
    for number in range(1, wanted + 1):
        share = number / wanted
        edge = n * (_EVEN_SHARE * share + (1 - _EVEN_SHARE) * share * share * (3 - 2 * share))
        span = len(ends) - level
        while span > 1:  # a binary search for the level
            half = span >> 1
            level += half * (ends[np.uint64(level + half - 1)] < edge)
            span -= half
        start, stop = ends[level - 1] if level else 0, ends[level]
        end = start if edge - start < stop - edge else stop
        if end > first:
            sizes[count], count, first = end - first, count + 1, end
    return count
