"""Measures pairs of columns of few levels, given a third column."""

import math

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.moments.bins import Binned
from mutuality.kernels.moments.fine import fine_bar, standard_score
from mutuality.kernels.moments.layers import (
    EXCESS,
    FREEDOM,
    LONE_ROWS,
    Tables,
    bends,
    blend_in,
    compare,
    count_layer,
    tabulate,
)
from mutuality.kernels.moments.pairs import (
    CHANCE,
    FINE,
    FREEDOMS,
    IS_COUNTED,
    NOISE,
    SHELLS,
    STDERR,
    VALUE,
    Columns,
    N,
    share_beyond_chance,
)
from mutuality.kernels.moments.products import (
    across_strata,
    along_strata,
    pooled_trend,
    within_runs,
)
from mutuality.kernels.moments.strata import (
    GROUPS,
    STRATA,
    WHOLE,
    Profiles,
    Strata,
    describe,
    stratify,
)
from mutuality.kernels.moments.tables import Memo

_GROUPS_FROM, _GROUPS_ONLY = 0.01, 0.03  # nats, between which the tables of groups take over
_MOST_LONE = 0.12  # of the rows, alone in their cell of a group's table
_MOST_LEAK, _MOST_LEAK_IN_TESTS = 12.0, 5.0  # as a χ², where chance gives about 1
_CLEARLY, _NEGLIGIBLE = 3.5, 0.012  # what single strata must add, in their noise and in nats
_OVERSHOOT = 0.6  # and as a share of the value, since their sparse tables overstate dependence
_LEAST_DENSE_ROWS = 2000  # with fewer, neighbours see quick changes that runs miss
_STRONG = 0.05  # nats, from which models measure two dense columns better


@kernel
def measure_given(
    columns: Columns,
    triples: Integers,
    binned: Binned,
    strata: Strata,
    profiles: Profiles,
    tables: Tables,
    outcomes: Floats,
    local: Floats,
) -> None:
    """Write the outcome of each triple that strata can show whole. `local` may be empty.

    Next triples share their strata if they have one condition, and no gaps in x or y.
    """
    n, codes = columns.codes.shape[1], columns.codes
    kept, ends = np.empty(n, np.int32), np.empty(n, np.int64)
    memo = Memo(np.empty(3 * n + 1), np.zeros(3 * n + 1, np.int64))
    products, found = np.empty((len(strata.size), 2)), np.empty((WHOLE + 1, 3))
    described = np.zeros(len(codes), np.int64)  # for which cut of a condition
    cuts, shared, has_strata = 0, -1, False
    for query in range(len(triples)):
        x, y, given = triples[query, 0], triples[query, 1], triples[query, 2]
        has_gaps = min(columns.present[x], columns.present[y]) < n
        if has_gaps or given != shared:
            for row in range(n):
                kept[row] = min(codes[x, row], codes[y, row], codes[given, row])
            has_strata = stratify(columns, given, kept, binned, ends, strata)
            cuts, shared = cuts + 1, -1 if has_gaps else given
        for column in (x, y):
            if has_strata and described[column] != cuts:
                describe(columns, column, kept, binned, ends, strata, profiles)
                described[column] = cuts
        if not (has_strata and profiles.is_usable[x] and profiles.is_usable[y]):
            continue
        outcome, rows = outcomes[query], strata.size[strata.layers[WHOLE]]
        trend, total, variance = pooled_trend(strata, profiles, x, y, products)
        if not variance:
            continue
        slope = total / variance
        stray, leak = across_strata(strata, profiles, x, y, products, slope)
        near, wide = within_runs(strata, profiles, x, y, products, slope)
        is_weak = trend < 2 * rows * _GROUPS_FROM  # a stronger trend is seldom even, nor missed
        if leak > _MOST_LEAK or max(near, wide * is_weak) > fine_bar(rows):
            continue
        tabulate(strata, profiles, x, y, tables)
        compare(strata, profiles, x, y, tables, found)
        if found[GROUPS, LONE_ROWS] > _MOST_LONE * rows:
            continue
        bent, owner = bends(strata, profiles, x, y, tables), cuts * len(codes) + x
        has_order = profiles.has_order[x] & profiles.has_order[y]
        _by_trend(
            strata,
            profiles,
            x,
            y,
            trend if has_order else 1.0,
            total,
            slope * has_order,
            outcome,
            local,
        )
        _by_counts(strata, profiles, x, y, tables, found, bent, memo, owner, outcome, local)
        if _is_all(strata, profiles, x, y, tables, found, stray, memo, owner, outcome[VALUE]):
            outcome[N] = rows
            if has_order and leak < _MOST_LEAK_IN_TESTS:
                is_number = not columns.is_category[given]  # the order of labels means nothing
                change = along_strata(strata, profiles, x, y, products) if is_number else 0.0
                _note_shells(trend, change, bent, found, outcome)


@inlined
def _by_trend(
    strata: Strata,
    profiles: Profiles,
    x: int,
    y: int,
    statistic: float,
    total: float,
    slope: float,
    outcome: Floats,
    local: Floats,
) -> None:
    """Start from the pooled trend. A row's value is its log density ratio to first order."""
    n = strata.size[strata.layers[WHOLE]]
    value = (statistic - 1) / (2 * (n - strata.layers[GROUPS]))
    outcome[VALUE], outcome[NOISE] = value, math.sqrt(0.5) / n
    outcome[STDERR] = math.sqrt(2 * max(value, 0.0) / n + outcome[NOISE] ** 2)
    for place in range(n if len(local) else 0):
        product = np.float64(profiles.residuals[x, place]) * profiles.residuals[y, place]
        local[strata.rows[place]] = value + slope * (product - total / n)


@inlined
def _by_counts(
    strata: Strata,
    profiles: Profiles,
    x: int,
    y: int,
    tables: Tables,
    found: Floats,
    bent: float,
    memo: Memo,
    owner: int,
    outcome: Floats,
    local: Floats,
) -> None:
    """Move on to the whole table and then to those of groups, as far as they show more."""
    n = strata.size[strata.layers[WHOLE]]
    best, best_layer = (-math.inf, 0.0, 0.0), WHOLE
    for layer in range(WHOLE, STRATA, -1):
        if layer == WHOLE:  # a trend or a bend is quicker to show, but does not measure all
            trend = share_beyond_chance(1 + 2 * n * outcome[VALUE], 1.0, CHANCE)
            share = max(trend, share_beyond_chance(bent, 3.0, CHANCE))
        else:  # pooling all strata loses a share of the value
            share = min((outcome[VALUE] - _GROUPS_FROM) / (_GROUPS_ONLY - _GROUPS_FROM), 1.0)
        share = max(share, _share_of(found[layer], n, outcome[VALUE]))
        if share > 0:
            counted = count_layer(strata, profiles, x, y, layer, tables, memo, owner)
            if counted[0] > best[0]:  # each layer loses something, strata or rare classes
                best, best_layer = counted, layer
            if layer == GROUPS or best[0] > outcome[VALUE]:
                for field, target in ((VALUE, best[0]), (STDERR, best[1]), (NOISE, best[2])):
                    outcome[field] += share * (target - outcome[field])
                outcome[IS_COUNTED] = share > 0.5
                blend_in(strata, profiles, x, y, best_layer, tables, share, local)


@inlined
def _is_all(
    strata: Strata,
    profiles: Profiles,
    x: int,
    y: int,
    tables: Tables,
    found: Floats,
    stray: float,
    memo: Memo,
    owner: int,
    value: float,
) -> bool:
    """Whether pooling strata has lost little of the information."""
    n, count = strata.size[strata.layers[WHOLE]], strata.layers[GROUPS]
    is_pooled = strata.layers[WHOLE] < 2 * count
    dense = 2 - int(profiles.is_sparse[x]) - int(profiles.is_sparse[y])
    if is_pooled and ((dense == 2 and value > _STRONG) or (dense and n < _LEAST_DENSE_ROWS)):
        return False
    if _share_of(found[STRATA], n, value) or share_beyond_chance(stray, count - 1.0, CHANCE):
        layer = int(strata.layers[STRATA])  # STRATA itself, but no literal to compile for
        finest, _, noise = count_layer(strata, profiles, x, y, layer, tables, memo, owner)
        return finest - value < max(_OVERSHOOT * value, _CLEARLY * noise, _NEGLIGIBLE)
    return True


@inlined
def _note_shells(trend: float, change: float, bent: float, found: Floats, outcome: Floats) -> None:
    """The parts of a p-value."""
    for tier, (statistic, degrees) in enumerate(((trend, 1), (change, 1), (bent, 3))):
        outcome[SHELLS + tier], outcome[FREEDOMS + tier] = statistic, degrees
    for layer in range(len(found)):
        freedom = max(found[layer, FREEDOM], 1.0)
        spread, skewness = math.sqrt(2 * freedom), math.sqrt(8 / freedom)
        outcome[FINE + layer] = standard_score(found[layer, EXCESS], spread, skewness)


@inlined
def _share_of(found: Floats, n: int, value: float) -> float:
    """Of a layer's excess over the value so far, that is beyond chance."""
    freedom = max(found[FREEDOM], 1.0)
    return share_beyond_chance(freedom + found[EXCESS] - 2 * n * value, freedom, CHANCE)
