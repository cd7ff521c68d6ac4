"""The table of counts of two binned columns, and the information that counting finds in it."""

import math
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Codes, Floats, Integers
from mutuality.kernels.digamma import digamma
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.moments.bins import Binned
from mutuality.kernels.tallies import correct_for_chance, excess_of_classes, unseen_entropy


class Memo(NamedTuple):
    """The chance excess of one column against a class of each size, which its next pair reuses."""

    excess: Floats
    owner: Integers  # the number of the column that each entry is for


@kernel
def count_rows(binned: Binned, x: int, y: int, table: Codes) -> None:
    """Write the table of two slots as (bin of x, bin of y), from the listed rows of one."""
    walked, other = (x, y) if binned.listed[x] <= binned.listed[y] else (y, x)
    width, cells = table.shape[1], table.reshape(-1)
    own_step, other_step = (width, 1) if walked == x else (1, width)
    for row in range(binned.bins[x]):
        for column in range(binned.bins[y]):
            table[row, column] = 0
    order, bin_at, bin_of = binned.order[walked], binned.bin_at[walked], binned.bin_of[other]
    for place in range(binned.listed[walked]):
        cells[np.uint64(bin_at[place] * own_step + bin_of[order[place]] * other_step)] += 1
    background = binned.background[walked]
    for column in range(binned.bins[other] if background >= 0 else 0):
        rest = binned.sizes[other, column]
        for row in range(binned.bins[walked]):
            rest -= cells[row * own_step + column * other_step]
        cells[background * own_step + column * other_step] = rest


@kernel
def count_information(
    table: Codes, of_x: Integers, of_y: Integers, n: int, memo: Memo, owner: int, pointwise: Floats
) -> tuple[float, float, float, bool, int]:
    """The value, its standard error and noise, whether it is a bound, and the lone rows.

    It is `Counts` with its correction for chance. `pointwise` gets each cell's value, unless it is
    empty. An `owner` stands for the sizes `of_x`.
    """
    total = squares = chance = entropy_x = entropy_y = 0.0
    whole, lone, twos = digamma(n), 0, 0
    for column in range(len(of_y)):
        size = of_y[column]
        if memo.owner[size] != owner:
            memo.owner[size], memo.excess[size] = owner, _excess_against(of_x, size, n)
        chance += memo.excess[size] * size / n
        entropy_y += size * (whole - digamma(size)) / n
    for row in range(len(of_x)):
        surprise = whole - digamma(of_x[row])
        entropy_x += of_x[row] * surprise / n
        for column in range(len(of_y)):
            count = table[row, column]
            local = digamma(max(count, 1)) + surprise - digamma(of_y[column])
            total, squares = total + count * local, squares + count * local**2
            lone, twos = lone + (count == 1), twos + (count == 2)
            if len(pointwise):
                pointwise[row, column] = local
    freedom = float((len(of_x) - 1) * (len(of_y) - 1))
    unseen = unseen_entropy(lone, twos, n) - _unseen_in(of_x, n) - _unseen_in(of_y, n)
    ceiling = min(entropy_x, entropy_y)
    stretch, noise, is_bound = correct_for_chance(total / n, chance, unseen, ceiling, freedom, n)
    for row in range(len(of_x) if len(pointwise) else 0):
        for column in range(len(of_y)):
            pointwise[row, column] = (pointwise[row, column] - chance) * stretch
    variance = max(squares / n - (total / n) ** 2, 0.0) * stretch**2
    return (total / n - chance) * stretch, math.sqrt(variance / n + noise**2), noise, is_bound, lone


@inlined
def _unseen_in(sizes: Integers, n: int) -> float:
    lone = twos = 0
    for size in sizes:
        lone, twos = lone + (size == 1), twos + (size == 2)
    return unseen_entropy(lone, twos, n)


@inlined
def _excess_against(sizes: Integers, other: int, n: int) -> float:
    total = 0.0
    for size in sizes:
        total += excess_of_classes(size, other, n) * size / n
    return total
