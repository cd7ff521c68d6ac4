"""Measures pairs of a dataset's columns by their moments, or by counting their levels."""

import math
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Codes, Flags, Floats, Integers, Rows
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.lanes import LANES, broadcast, load, store
from mutuality.kernels.moments.bins import MOST_BINS, ROWS_PER_RUN, Binned, cut
from mutuality.kernels.moments.fine import (
    along_order,
    as_chi_squared,
    close_in_both,
    fine_bar,
    standard_score,
    within_cells,
)
from mutuality.kernels.moments.functions import (
    MOST_FUNCTIONS,
    TIER_OF_NUMBER,
    TIERS,
    Functions,
    make_functions,
)
from mutuality.kernels.moments.shells import (
    FREEDOM,
    STATISTIC,
    UNCOUNTED,
    correlate,
    sum_shells,
    tier_of,
)
from mutuality.kernels.moments.tables import Memo, count_information, count_rows

# The columns of an outcome. The last are the shells' statistics and freedom, and the fine scores.
N, VALUE, STDERR, NOISE, IS_BOUND, IS_COUNTED, LONE, HIDDEN, DOUBTED = range(9)
SHELLS, FREEDOMS, FINE, WIDTH = 9, 9 + TIERS, 9 + 2 * TIERS, 12 + 2 * TIERS

CHANCE = 2.9  # the standard score from which a shell counts: chance reaches it once in 500
_WORTH_A_LOOK = 1.0  # the score of the cells, from which a dearer statistic is tried too
_CHANCE_PER_LOG = 1.3  # for a table, the squared score over the log of its freedom
_RARE = 5.0  # the excess kurtosis of a flag on a tenth of the rows
_LEAST_SPARE_ROWS = 50  # beyond the first of each label, for χ² to hold
_SMALL_TABLE = 20  # degrees of freedom, up to which counting is as precise as anything


class Columns(NamedTuple):
    """The fields of a dataset that the kernels read."""

    order: Rows
    ascending: Floats
    present: Integers
    codes: Codes
    is_category: Flags


@kernel
def count_pairs(
    columns: Columns,
    pairs: Integers,
    shrinks: bool,
    binned: Binned,
    memo: Memo,
    outcomes: Floats,
    local: Floats,
) -> None:
    """Write the outcome of each pair whose levels fit in a table. `local` may be empty.

    If it `shrinks`, a table of two categories counts only by what it has beyond chance.
    """
    table, ends = (
        np.empty((MOST_BINS, MOST_BINS + 1), np.int32),
        np.empty(columns.codes.shape[1], np.int64),
    )
    pointwise = np.empty((MOST_BINS * (len(local) > 0), MOST_BINS))
    by_level, weights = True, np.empty(MOST_BINS)
    for pair in range(len(pairs)):
        x = _slot_of(columns, pairs[pair, 0], pairs[pair, 1], by_level, binned, 0, ends)[0]
        y = _slot_of(columns, pairs[pair, 1], pairs[pair, 0], by_level, binned, 1, ends)[0]
        if min(binned.bins[x], binned.bins[y]) > 1:
            count_rows(binned, x, y, table)
            _count(table, binned, x, y, memo, outcomes[pair], pointwise)
            if (
                shrinks
                and columns.is_category[pairs[pair, 0]]
                and columns.is_category[pairs[pair, 1]]
            ):
                _shrink(table, binned, x, y, weights, outcomes[pair], pointwise)
            _spread(pointwise, columns, pairs[pair], binned, x, y, local)


@kernel
def measure_pairs(
    columns: Columns,
    pairs: Integers,
    binned: Binned,
    functions: Functions,
    memo: Memo,
    outcomes: Floats,
    local: Floats,
) -> None:
    """The same by moments, unless a column is constant, or has many labels against labels."""
    most, rows = functions.values.shape[1], columns.codes.shape[1]
    table, ends = np.empty((most, most), np.int32), np.empty(rows, np.int64)
    pointwise = np.empty((most * (len(local) > 0), most))
    sums, shells = np.empty((MOST_FUNCTIONS, LANES)), np.empty((3, TIERS))
    waves, totals, weights = np.empty(most, np.int64), np.empty(rows, np.int64), np.empty(most)
    shares, ranks = np.empty(TIERS), np.empty((3, rows), np.int32)
    for pair in range(len(pairs)):
        first, second = pairs[pair, 0], pairs[pair, 1]
        if columns.is_category[second] and not columns.is_category[first]:
            first, second = second, first
        x = _with_functions(columns, first, second, binned, functions, 0, ends)
        y = _with_functions(columns, second, first, binned, functions, 1, ends)
        if not (functions.number[x] and functions.number[y]):
            if functions.number[y] and not columns.is_category[second] and binned.bins[x] != 1:
                _of_many_labels(
                    columns, first, second, binned, functions, y, shells, outcomes[pair], local
                )
            continue
        if columns.is_category[second] and binned.bins[x] == 2:
            first, second, x, y = second, first, y, x
        n, outcome, is_category = binned.n[x], outcomes[pair], columns.is_category[first]
        of_x, of_y = binned.sizes[x, : binned.bins[x]], binned.sizes[y, : binned.bins[y]]
        count_rows(binned, x, y, table)
        has_shells = not columns.is_category[second] or len(of_y) == 2
        if has_shells:
            correlate(table, len(of_x), len(of_y), functions, x, y, sums)
            sum_shells(sums, n, functions, x, y, is_category, shells)
        if columns.is_category[second]:
            _count(table, binned, x, y, memo, outcome, pointwise)
            fine = _shrink(table, binned, x, y, weights, outcome, pointwise)
            if has_shells:
                outcome[SHELLS], outcome[FREEDOMS] = shells[STATISTIC, 0], shells[FREEDOM, 0]
            else:
                outcome[SHELLS], outcome[FREEDOMS] = as_chi_squared(*fine)
        else:
            is_curved = _add_up(shells, n, shares, outcome)
            is_small = (len(of_x) - 1) * (len(of_y) - 1) <= _SMALL_TABLE
            is_rare = max(functions.kurtosis[x, 0], functions.kurtosis[y, 0]) > _RARE
            # Sums of squares hold only near independence, which a rare value is soon far from.
            if is_curved and (is_rare or is_small):
                _count(table, binned, x, y, memo, outcome, pointwise)
            elif len(local):
                _linear(sums, shares, functions, x, y, is_category, binned, outcome, pointwise)
            _note_fine(along_order(binned, x, y, waves, totals), 0, outcome)
            _note_fine(along_order(binned, y, x, waves, totals), 1, outcome)
            if len(of_x) * len(of_y) > 2 * (functions.number[x] + 1) * (functions.number[y] + 1):
                _note_fine(within_cells(table, of_x, of_y, n, weights), 2, outcome)
                if (
                    outcome[FINE + 2] > _WORTH_A_LOOK
                    and outcome[HIDDEN] < np.inf
                    and not is_category
                ):
                    close = close_in_both(binned, x, y, ranks)
                    _flag_fine(close, close[1] ** 2 / 2, outcome)
            if binned.has_island[x] or binned.has_island[y]:
                outcome[HIDDEN] = np.inf
        _spread(pointwise, columns, pairs[pair], binned, x, y, local)


@inlined
def _slot_of(
    columns: Columns,
    column: int,
    other: int,
    by_level: bool,
    binned: Binned,
    spare: int,
    ends: Integers,
) -> tuple[int, bool]:
    """A column's own slot serves every pair in which the other has no gap. True if newly filled."""
    is_own = columns.present[other] == columns.codes.shape[1]
    slot = column if is_own else len(columns.present) + spare
    is_new = not (is_own and binned.n[slot] > 0)
    if is_new:
        order, ascending = (
            columns.order[column, : columns.present[column]],
            columns.ascending[column],
        )
        cut(order, ascending, columns.codes[other], by_level, binned, slot, ends)
    return slot, is_new


@inlined
def _with_functions(
    columns: Columns,
    column: int,
    other: int,
    binned: Binned,
    functions: Functions,
    spare: int,
    ends: Integers,
) -> int:
    is_category = columns.is_category[column]
    slot, is_new = _slot_of(columns, column, other, is_category, binned, spare, ends)
    if is_new:
        functions.number[slot] = 0
        if binned.bins[slot] > 1:
            make_functions(binned.sizes[slot, : binned.bins[slot]], is_category, functions, slot)
    return slot


@inlined
def _count(
    table: Codes, binned: Binned, x: int, y: int, memo: Memo, outcome: Floats, pointwise: Floats
) -> None:
    is_spare = x >= len(binned.n) - 2
    memo.owner[0] += 1  # no class is empty, so this entry is free to number the spare slots' uses
    owner = len(binned.n) + memo.owner[0] if is_spare else x + 1
    of_x, of_y = binned.sizes[x, : binned.bins[x]], binned.sizes[y, : binned.bins[y]]
    found = count_information(table, of_x, of_y, binned.n[x], memo, owner, pointwise)
    outcome[VALUE], outcome[STDERR], outcome[NOISE], outcome[IS_BOUND], outcome[LONE] = found
    outcome[N], outcome[IS_COUNTED] = binned.n[x], True


@kernel
def _shrink(
    table: Codes,
    binned: Binned,
    x: int,
    y: int,
    weights: Floats,
    outcome: Floats,
    pointwise: Floats,
) -> tuple[float, float, float]:
    """A large table counts by what its value or its χ² has beyond chance. Returns that χ²."""
    of_x, of_y, n = (
        binned.sizes[x, : binned.bins[x]],
        binned.sizes[y, : binned.bins[y]],
        binned.n[x],
    )
    fine, freedom = (
        within_cells(table, of_x, of_y, n, weights),
        (len(of_x) - 1.0) * (len(of_y) - 1.0),
    )
    if freedom > _SMALL_TABLE:
        # Chance adds more to a larger table, so it takes a higher score to count.
        excess = max(2 * n * outcome[VALUE], fine[0])
        share = share_beyond_chance(
            freedom + excess, freedom, math.sqrt(_CHANCE_PER_LOG * math.log(freedom))
        )
        outcome[VALUE] *= share
        for row in range(len(of_x) if len(pointwise) else 0):
            for column in range(len(of_y)):
                pointwise[row, column] *= share
    return fine


@kernel
def _of_many_labels(
    columns: Columns,
    labels: int,
    numbers: int,
    binned: Binned,
    functions: Functions,
    slot: int,
    shells: Floats,
    outcome: Floats,
    local: Floats,
) -> None:
    """An analysis of variance of the numbers' functions. Each shell counts beyond chance."""
    order, n = columns.order[labels, : columns.present[labels]], binned.n[slot]
    codes, values, bin_of = columns.codes[labels], functions.values[slot], binned.bin_of[slot]
    squares, sums, size, levels = broadcast(0.0), broadcast(0.0), 0, 0
    for place in range(len(order)):
        row = order[place]
        if columns.codes[numbers, row] >= 0:
            sums, size = sums + load(values, (int(np.int64(bin_of[row])), 0)), size + 1
        if size and (place + 1 == len(order) or codes[order[place + 1]] != codes[row]):
            squares, levels = squares + sums * sums / float(size), levels + 1
            sums, size = broadcast(0.0), 0
    if levels < 2 or n - levels < _LEAST_SPARE_ROWS:
        return
    # The total is fixed, so a sum between so many labels varies less than a χ² variable.
    statistics, stretch = np.empty(LANES), n / (n - levels)
    store(statistics, 0, squares * (stretch * (n - 1) / n))
    for tier in range(TIERS):
        shells[STATISTIC, tier] = shells[FREEDOM, tier] = shells[UNCOUNTED, tier] = 0.0
    for function in range(functions.number[slot]):
        shells[STATISTIC, TIER_OF_NUMBER[function]] += statistics[function]
        shells[FREEDOM, TIER_OF_NUMBER[function]] += (levels - 1) * stretch
    value = 0.0
    for tier in range(TIERS):
        statistic, freedom = shells[STATISTIC, tier], shells[FREEDOM, tier]
        share = share_beyond_chance(statistic, freedom, CHANCE)
        value -= math.log1p(-min(share * (statistic - freedom) / n, 0.99)) / 2
        if functions.kurtosis[slot, 0] < 1:  # or else a few rows would decide the tail
            outcome[SHELLS + tier], outcome[FREEDOMS + tier] = statistic, freedom
    outcome[N], outcome[VALUE], outcome[NOISE] = n, value, math.sqrt(shells[FREEDOM, 0] / 2) / n
    outcome[STDERR] = math.sqrt(2 * value / n + outcome[NOISE] ** 2)
    outcome[IS_BOUND] = levels > n / ROWS_PER_RUN
    for row in range(len(local)):
        local[row] = value


@inlined
def _add_up(shells: Floats, n: int, shares: Floats, outcome: Floats) -> bool:
    """The trend counts in full, and a later shell by its share beyond chance. True if any does."""
    trend, counted = min(shells[STATISTIC, 0] / (n - 1), 1 - 1e-12), shells[FREEDOM, 0]
    value, is_curved = -(math.log1p(-trend) + counted / max(n - counted / 2 - 2, 1.0)) / 2, False
    shares[0], suspected = 1.0, 0.0
    for tier in range(TIERS):
        statistic, freedom = shells[STATISTIC, tier], shells[FREEDOM, tier]
        outcome[SHELLS + tier], outcome[FREEDOMS + tier] = statistic, freedom
        if tier:
            excess = (statistic - freedom) / (2 * n)
            shares[tier] = share_beyond_chance(statistic, freedom, CHANCE)
            value, counted = value + shares[tier] * excess, counted + shares[tier] * freedom
            outcome[DOUBTED] += (1 - shares[tier]) * excess
            # A bend that was too faint to count may yet be real, as far as it is beyond its noise.
            suspected += (1 - shares[tier]) * max(excess - math.sqrt(freedom / 2) / n, 0.0)
            outcome[HIDDEN] += excess * (shares[tier] > 0)
            is_curved |= shares[tier] > 0 or shells[UNCOUNTED, tier] > CHANCE**2
    outcome[N], outcome[VALUE], outcome[NOISE] = n, value, math.sqrt(counted / 2) / n
    outcome[STDERR] = math.sqrt(2 * max(value, 0.0) / n + outcome[NOISE] ** 2 + suspected**2)
    return is_curved


@inlined
def share_beyond_chance(statistic: float, freedom: float, score: float) -> float:
    """Of a χ² variable's excess. It rises smoothly from 0, where the variable has this score."""
    if not freedom:
        return 0.0
    variance = 2 / (9 * freedom)  # of its cube root, by Wilson and Hilferty
    limit = freedom * (1 - variance + score * math.sqrt(variance)) ** 3
    return 1 - ((limit - freedom) / (statistic - freedom)) ** 4 if statistic > limit else 0.0


@inlined
def _note_fine(found: tuple[float, float, float], place: int, outcome: Floats) -> None:
    excess, spread, skewness = found
    if skewness:
        outcome[FINE + place] = standard_score(excess, spread, skewness)
        _flag_fine(found, outcome[N], outcome)


@inlined
def _flag_fine(found: tuple[float, float, float], per_chi: float, outcome: Floats) -> None:
    """If the excess is more than the value explains: `per_chi` for each unit of χ² per row."""
    excess, spread, skewness = found
    beyond = excess - 2 * per_chi * max(outcome[VALUE], 0.0)
    if standard_score(beyond, spread, skewness) > fine_bar(outcome[N]):
        outcome[HIDDEN] = np.inf


@inlined
def _linear(
    sums: Floats,
    shares: Floats,
    functions: Functions,
    x: int,
    y: int,
    is_category: bool,
    binned: Binned,
    outcome: Floats,
    pointwise: Floats,
) -> None:
    """Each cell's log density ratio to first order, centred on the value."""
    n, centre = binned.n[x], outcome[VALUE]
    for first in range(functions.number[x]):
        for second in range(functions.number[y]):
            centre -= shares[tier_of(first, second, is_category)] * (sums[first, second] / n) ** 2
    for row in range(binned.bins[x]):
        for column in range(binned.bins[y]):
            pointwise[row, column] = centre
        for second in range(functions.number[y]):
            slope = 0.0
            for first in range(functions.number[x]):
                weight = shares[tier_of(first, second, is_category)] * sums[first, second] / n
                slope += weight * functions.values[x, row, first]
            for column in range(binned.bins[y]):
                pointwise[row, column] += slope * functions.values[y, column, second]


@inlined
def _spread(
    pointwise: Floats,
    columns: Columns,
    pair: Integers,
    binned: Binned,
    x: int,
    y: int,
    local: Floats,
) -> None:
    """Give each complete row the value of its cell."""
    for row in range(len(local)):
        if min(columns.codes[pair[0], row], columns.codes[pair[1], row]) >= 0:
            local[row] = pointwise[binned.bin_of[x, row], binned.bin_of[y, row]]
