"""Measures pairs of columns of few levels, given a third column."""

import math

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.moments.bins import Binned
from mutuality.kernels.moments.fine import fine_bar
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
    IS_COUNTED,
    NOISE,
    STDERR,
    VALUE,
    Columns,
    N,
    share_beyond_chance,
)
from mutuality.kernels.moments.products import across_strata, pooled_trend, within_runs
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
_MOST_LEAK = 12.0  # as a χ², where chance gives about 1
_CLEARLY, _NEGLIGIBLE = 3.5, 0.015  # what single strata must add, in their noise and in nats
_OVERSHOOT = 1.5  # by up to this factor, their sparse tables overstate dependence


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
        outcome, whole = outcomes[query], strata.layers[WHOLE]
        stray = _by_trend(strata, profiles, x, y, products, outcome, local)
        if math.isfinite(stray):
            tabulate(strata, profiles, x, y, tables)
            compare(strata, profiles, x, y, tables, found)
            owner = cuts * len(codes) + x
            if _by_counts(
                strata, profiles, x, y, tables, found, stray, memo, owner, outcome, local
            ):
                outcome[N] = strata.size[whole]


@inlined
def _by_trend(
    strata: Strata,
    profiles: Profiles,
    x: int,
    y: int,
    products: Floats,
    outcome: Floats,
    local: Floats,
) -> float:
    """Start from the pooled trend. Returns how far strata stray, or infinity if they are too wide."""
    statistic, total, variance = pooled_trend(strata, profiles, x, y, products)
    if not variance:
        return math.inf
    slope = total / variance
    stray, leak = across_strata(strata, profiles, x, y, products, slope)
    n, has_order = strata.size[strata.layers[WHOLE]], profiles.has_order[x] & profiles.has_order[y]
    if leak > _MOST_LEAK or within_runs(strata, profiles, x, y, products, slope) > fine_bar(n):
        return math.inf
    value = (statistic - 1) / (2 * (n - strata.layers[GROUPS])) if has_order else 0.0
    outcome[VALUE], outcome[NOISE] = value, math.sqrt(0.5) / n
    outcome[STDERR] = math.sqrt(2 * max(value, 0.0) / n + outcome[NOISE] ** 2)
    for place in range(n if len(local) else 0):
        product = np.float64(profiles.residuals[x, place]) * profiles.residuals[y, place]
        local[strata.rows[place]] = value + has_order * slope * (product - total / n)
    return stray


@inlined
def _by_counts(
    strata: Strata,
    profiles: Profiles,
    x: int,
    y: int,
    tables: Tables,
    found: Floats,
    stray: float,
    memo: Memo,
    owner: int,
    outcome: Floats,
    local: Floats,
) -> bool:
    """Move on to ever finer tables, as far as they show more. False if that is not far enough."""
    n, count = strata.size[strata.layers[WHOLE]], strata.layers[GROUPS]
    if found[GROUPS, LONE_ROWS] > _MOST_LONE * n:
        return False
    best, best_layer = (-math.inf, 0.0, 0.0), WHOLE
    for layer in range(WHOLE, STRATA, -1):
        if layer == WHOLE:  # a trend or a bend is quicker to show, but does not measure all
            trend = share_beyond_chance(1 + 2 * n * outcome[VALUE], 1.0, CHANCE)
            share = max(
                trend, share_beyond_chance(bends(strata, profiles, x, y, tables), 3.0, CHANCE)
            )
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

    value = outcome[VALUE]
    if _share_of(found[STRATA], n, value) or share_beyond_chance(stray, count - 1.0, CHANCE):
        finest, _, noise = count_layer(
            strata, profiles, x, y, np.int64(STRATA), tables, memo, owner
        )  # type: ignore[arg-type]
        return bool(finest < _OVERSHOOT * value + max(_CLEARLY * noise, _NEGLIGIBLE))
    return True


@inlined
def _share_of(found: Floats, n: int, value: float) -> float:
    """Of a layer's excess over the value so far, that is beyond chance."""
    freedom = max(found[FREEDOM], 1.0)
    return share_beyond_chance(freedom + found[EXCESS] - 2 * n * value, freedom, CHANCE)
