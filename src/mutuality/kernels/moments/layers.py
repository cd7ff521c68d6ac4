"""A pair's tables of counts in each part of a condition, beside what its strata lead one to expect.

Pooling both tables over strata lets no dependence leak in from the condition. Their divergence is
at most the conditional information, and has far less noise than that of single strata.
"""

import math
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Codes, Floats, Integers
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.moments.strata import (
    GROUPS,
    MOST_CLASSES,
    WHOLE,
    Profiles,
    Strata,
    places_of,
)
from mutuality.kernels.moments.tables import Memo, count_information

EXCESS, FREEDOM, LONE_ROWS = range(3)  # what `compare` finds in a layer

_PRIOR_ROWS = 0.1  # added to expected counts, which may be zero
_LEAST_CLASS = 0.6  # rows over the root of a part's, so that a cell expects 0.36 or more


class Tables(NamedTuple):
    """As (part, class of x, class of y). The mean and variance are under independence."""

    observed: Codes
    expected: Floats
    variance: Floats
    pointwise: Floats


def empty_tables(most: int) -> Tables:
    shape = 2 * most + 1, MOST_CLASSES, MOST_CLASSES
    return Tables(np.empty(shape, np.int32), *np.empty((3, *shape)))


@kernel
def tabulate(strata: Strata, profiles: Profiles, x: int, y: int, tables: Tables) -> None:
    """Fill the tables of the strata, and clear the others.

    No row is paired with itself in an expected count, which would hide some of the dependence.
    """
    observed, expected, variance, _ = tables
    classes, sizes = profiles.classes, profiles.sizes
    of_x, of_y = profiles.class_at[x], profiles.class_at[y]
    for part in range(np.uint64(strata.layers[WHOLE + 1])):
        for row in range(np.uint64(classes[x, part])):
            for column in range(np.uint64(classes[y, part])):
                cell = part, row, column
                observed[cell], expected[cell], variance[cell] = 0, 0.0, 0.0
    for stratum in range(np.uint64(strata.layers[GROUPS])):
        for place in places_of(strata, stratum):
            observed[stratum, of_x[place], of_y[place]] += 1
        n = strata.size[stratum]
        inverse = 1 / max(n - 1, 1)
        for row in range(np.uint64(classes[x, stratum])):
            for column in range(np.uint64(classes[y, stratum])):
                a, b, cell = (
                    sizes[x, stratum, row],
                    sizes[y, stratum, column],
                    (stratum, row, column),
                )
                expected[cell] = (a * b - observed[cell]) * inverse if n > 1 else 1.0
                variance[cell] = a * b * inverse**3 * (n - a) * (n - b)


@kernel
def compare(
    strata: Strata, profiles: Profiles, x: int, y: int, tables: Tables, found: Floats
) -> None:
    """Add each table to its parent's, and write Pearson's χ² as (layer, quantity).

    One is added to each expected count, so that rare cells give it no heavy tail.
    """
    observed, expected, variance, _ = tables
    classes, above = profiles.classes, profiles.above
    for layer in range(WHOLE + 1):
        statistic, freedom, lone = 0.0, 0.0, 0
        for part in range(np.uint64(strata.layers[layer]), np.uint64(strata.layers[layer + 1])):
            parent = np.uint64(strata.parent[part])
            for row in range(np.uint64(classes[x, part])):
                for column in range(np.uint64(classes[y, part])):
                    cell = part, row, column
                    count, mean, spread = observed[cell], expected[cell], variance[cell]
                    weight = 1 / (mean + 1)
                    statistic += weight * (count - mean) ** 2
                    freedom, lone = freedom + weight * spread, lone + (count == 1)
                    if layer < WHOLE:
                        pooled = parent, above[x, part, row], above[y, part, column]
                        observed[pooled] += count
                        expected[pooled] += mean
                        variance[pooled] += spread
        found[layer, EXCESS], found[layer, FREEDOM] = statistic - freedom, freedom
        found[layer, LONE_ROWS] = lone


@kernel
def bends(strata: Strata, profiles: Profiles, x: int, y: int, tables: Tables) -> float:
    """A rough χ² with three degrees, from the whole table, for the shell next after the trend."""
    whole, functions, statistic = strata.layers[WHOLE], profiles.functions, 0.0
    for first in range(min(functions.number[x], 2)):
        for second in range(1 - first, min(functions.number[y], 2)):
            total = variance = 0.0
            for row in range(profiles.classes[x, whole]):
                for column in range(profiles.classes[y, whole]):
                    cell = whole, row, column
                    weight = functions.values[x, row, first] * functions.values[y, column, second]
                    total += weight * (tables.observed[cell] - tables.expected[cell])
                    variance += weight**2 * (tables.expected[cell] + tables.observed[cell]) / 2
            statistic += total**2 / variance if variance else 0.0
    return statistic


@kernel
def count_layer(
    strata: Strata,
    profiles: Profiles,
    x: int,
    y: int,
    layer: int,
    tables: Tables,
    memo: Memo,
    owner: int,
) -> tuple[float, float, float]:
    """The divergence of a layer's tables, its standard error and its noise.

    It is the information counted in each part, less what is there because its strata differ.
    """
    total = squares = noises = 0.0
    n, shape = strata.size[strata.layers[WHOLE]], (MOST_CLASSES, MOST_CLASSES)
    table, expected, pointwise = np.empty(shape, np.int32), np.empty(shape), np.empty(shape)
    for part in range(strata.layers[layer], strata.layers[layer + 1]):
        size, first = strata.size[part], layer * n + strata.start[part]
        rows, of_x = _joined(profiles, x, part, size)
        columns, of_y = _joined(profiles, y, part, size)
        for row in range(len(of_x)):
            for column in range(len(of_y)):
                table[row, column], expected[row, column] = 0, 0.0
        for row in range(len(rows)):
            for column in range(len(columns)):
                table[rows[row], columns[column]] += tables.observed[part, row, column]
                expected[rows[row], columns[column]] += tables.expected[part, row, column]
        own = Memo(memo.excess[first:], memo.owner[first:])
        noises += (size * count_information(table, of_x, of_y, size, own, owner, pointwise)[2]) ** 2
        for row in range(len(of_x)):
            for column in range(len(of_y)):
                if table[row, column] and size > 1:
                    plain = (of_x[row] * of_y[column] - table[row, column]) / (size - 1)
                    ratio = (expected[row, column] + _PRIOR_ROWS) / (plain + _PRIOR_ROWS)
                    pointwise[row, column] -= math.log(ratio)
                    total += table[row, column] * pointwise[row, column]
                    squares += table[row, column] * pointwise[row, column] ** 2
        for row in range(len(rows)):
            for column in range(len(columns)):
                tables.pointwise[part, row, column] = pointwise[rows[row], columns[column]]
    return total / n, math.sqrt(max(squares - total**2 / n, 0.0) + noises) / n, noises**0.5 / n


@kernel
def _joined(profiles: Profiles, slot: int, part: int, n: int) -> tuple[Integers, Integers]:
    """Each class's new number, and the new sizes, once rare ones have joined their neighbours.

    The correction for chance holds only under independence, so it would bias a sparse table.
    Classes join from both ends towards the middle, so that the direction does not matter.
    """
    count, least = profiles.classes[slot, part], _LEAST_CLASS * math.sqrt(n)
    numbers, sizes, found = np.empty(count, np.int64), np.zeros(count, np.int64), 0
    for number in range(count):
        numbers[number] = -1
    for step in (1, -1):
        number, passed, first = 0 if step > 0 else count - 1, 0, found
        while profiles.has_order[slot] and 2 * (passed + profiles.sizes[slot, part, number]) <= n:
            found += found == first or sizes[found - 1] >= least
            numbers[number], size = found - 1, profiles.sizes[slot, part, number]
            sizes[found - 1] += size
            number, passed = number + step, passed + size
    for number in range(count):
        if numbers[number] < 0:
            numbers[number], sizes[found] = found, profiles.sizes[slot, part, number]
            found += 1
    return numbers, sizes[:found]


@inlined
def blend_in(
    strata: Strata,
    profiles: Profiles,
    x: int,
    y: int,
    layer: int,
    tables: Tables,
    share: float,
    local: Floats,
) -> None:
    """Move each row's value by this share towards that of its cell in a layer just counted."""
    for stratum in range(strata.layers[GROUPS] if len(local) else 0):
        for place in places_of(strata, stratum):
            part, row, column = stratum, profiles.class_at[x, place], profiles.class_at[y, place]
            for _ in range(layer):
                row, column = profiles.above[x, part, row], profiles.above[y, part, column]
                part = strata.parent[part]
            own = strata.rows[place]
            local[own] += share * (tables.pointwise[part, row, column] - local[own])
