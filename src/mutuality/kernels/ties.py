"""Spreads equal values at random over a small interval each, so that no distance is zero.

The intervals do not overlap and the draws are independent of the data. The original value can
be read off the new one, so the mutual information is exactly what it was.

No sort is needed. Each level's rows are shuffled, and then given the order statistics of a
uniform sample, which are running sums of exponential spacings.
"""

import numpy as np

from mutuality.arrays import Flags, Floats, Integers, Rows
from mutuality.kernels.canonical import order_columns
from mutuality.kernels.intervals import lay_out_intervals
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.levels import list_levels
from mutuality.kernels.shuffles import scale_down, scramble
from mutuality.kernels.sorting import has_ties

# In robust standard deviations: a row's neighbours share its category whenever enough do.
CATEGORY_WIDTH, CATEGORY_SPACING = 0.125, 1024.0

_SPACINGS = -np.log((np.arange(1024) + 0.5) / 1024)  # quantiles, since a logarithm is slow
_PICK = np.uint64(len(_SPACINGS) - 1)


@kernel
def spread_ties(
    order: Rows,
    ascending: Floats,
    bounds: Integers,
    is_category: Flags,
    seed: int,
    values: Floats,
    counts: Integers,
    codes: Integers,
) -> None:
    """Change `order` and `ascending` (axis, row), sample by sample.

    A column that is spread leaves its `Levels` in `values`, `counts` and `codes`. The first count
    of any other is 0.
    """
    dimensions = len(order)
    axes, found = np.empty(dimensions, np.int64), np.empty(dimensions, np.int64)
    is_tied = np.empty(dimensions, np.bool_)
    for sample in range(len(bounds) - 1):
        rows, any_tied = slice(bounds[sample], bounds[sample + 1]), False
        for axis in range(dimensions):
            is_tied[axis] = is_category[axis] or has_ties(ascending[axis, rows])
            any_tied, counts[axis, rows.start] = any_tied or is_tied[axis], 0
        if not any_tied:
            continue
        for axis in range(dimensions):
            _write_codes(order[axis, rows], ascending[axis, rows], codes[axis])
            if is_tied[axis]:
                found[axis] = list_levels(
                    ascending[axis, rows], values[axis, rows], counts[axis, rows]
                )
        # Each table gets its own draws, so that their noise averages out over many tables.
        stream = seed ^ order_columns(codes, ascending, is_category, rows.start, rows.stop, axes)

        # A radix sort, from the last column to the first, and then once more for all but the first.
        latest = axes[-1]
        for step in range(1, 2 * dimensions - 1):
            axis = axes[abs(dimensions - 1 - step)]
            if is_tied[axis]:
                own = counts[axis, rows][: found[axis]]
                _distribute(order[latest, rows], codes[axis], own, order[axis, rows])
            latest = axis if step < dimensions else latest

        for position in range(dimensions):
            axis = axes[position]
            if is_tied[axis]:
                levels = slice(rows.start, rows.start + found[axis])
                _spread(
                    order[axis, rows],
                    ascending[axis, rows],
                    values[axis, levels],
                    counts[axis, levels],
                    is_category[axis],
                    scramble(scramble(np.uint64(stream)) + np.uint64(position)),
                )


@inlined
def _write_codes(order: Rows, ascending: Floats, codes: Integers) -> None:
    level, previous = 0, ascending[0]
    for place in range(len(order)):
        level += ascending[place] != previous
        codes[order[place]], previous = level, ascending[place]


@inlined
def _distribute(rows: Rows, codes: Integers, counts: Integers, order: Rows) -> None:
    """Sort by level, and keep the order of `rows` within each."""
    filled, total = np.empty(len(counts), np.uint32), 0
    for level in range(len(counts)):
        filled[level], total = total, total + counts[level]
    for place in range(len(rows)):
        own = np.uint64(codes[rows[place]])
        order[filled[own]] = rows[place]
        filled[own] += 1


@inlined
def _spread(
    order: Rows,
    ascending: Floats,
    values: Floats,
    counts: Integers,
    is_category: bool,
    stream: np.uint64,
) -> None:
    n, count = len(order), len(values)
    starts, widths, firsts = np.empty(count), np.empty(count), np.empty(count, np.uint32)
    if is_category:
        for level in range(count):
            starts[level], widths[level] = level * CATEGORY_SPACING, CATEGORY_WIDTH
    else:
        lay_out_intervals(values, counts, n, starts, widths)
    draws, level_at = np.empty(n + count, np.uint64), np.zeros(n, np.uint32)
    for place in range(len(draws)):
        draws[place] = scramble(stream + np.uint64(place))
    first = 0
    for level in range(count):
        firsts[level], level_at[first] = first, level
        first += counts[level]

    own, total = np.uint32(0), 0.0
    for place in range(n):  # Fisher and Yates, within each level
        own = level_at[place] = max(own, level_at[place])
        other = np.uint64(firsts[own] + scale_down(draws[place], place - firsts[own] + 1))
        order[place], order[other] = order[other], order[place]
        total += _SPACINGS[draws[place] & _PICK]
        ascending[place] = total

    bases, before = np.empty(count), 0.0
    for level in range(count):
        last = ascending[np.uint64(firsts[level] + counts[level] - 1)]
        widths[level] /= last - before + _SPACINGS[draws[np.uint64(n + level)] & _PICK]
        bases[level], before = before, last
    for place in range(n):
        own = level_at[place]
        ascending[place] = starts[own] + (ascending[place] - bases[own]) * widths[own]
