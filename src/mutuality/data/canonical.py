"""An order of rows and of columns that depends only on the data.

Random draws are dealt out in this order, so shuffling the rows, swapping x and y or changing
units leaves every estimate as it was.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mutuality.arrays import Integers
from mutuality.data.levels import Levels
from mutuality.kernels.column import Column, sort_column
from mutuality.kernels.jit import kernel
from mutuality.kernels.shuffles import scramble

Hashes = NDArray[np.uint64]


class CanonicalOrder(NamedTuple):
    turns: list[int]  # each column's place
    rows: Column  # pseudo-random keys, which only identical rows share
    fingerprint: int  # of the whole table


def canonical_order(levels: Sequence[Levels]) -> CanonicalOrder:
    n = len(levels[0].of_row)
    unordered = np.zeros(n, np.uint64)
    for column in levels:
        _add_hashes(unordered, column.of_row)
    # A column's fingerprint is how its ranks pair up with those of all the others.
    fingerprints = [_fingerprint(unordered, column.of_row) for column in levels]
    order = sorted(range(len(levels)), key=fingerprints.__getitem__)
    keys = np.zeros(n, np.uint64)
    for index in order:
        _chain_hashes(keys, levels[index].of_row)
    turns = [order.index(index) for index in range(len(levels))]
    return CanonicalOrder(
        turns, sort_column(keys.view(np.int64).astype(np.float64)), min(fingerprints) % 2**64
    )


@kernel
def in_turn(ranks: Integers, pairs: Integers) -> Integers:
    """Each pair of columns of `ranks` (column, row), in the order that `canonical_order` gives."""
    ordered = np.empty(pairs.shape, np.int64)
    for pair in range(len(pairs)):
        x, y = ranks[pairs[pair, 0]], ranks[pairs[pair, 1]]
        unordered = np.zeros(len(x), np.uint64)
        _add_hashes(unordered, x)
        _add_hashes(unordered, y)
        first = int(_fingerprint(unordered, y) < _fingerprint(unordered, x))
        ordered[pair, 0], ordered[pair, 1] = pairs[pair, first], pairs[pair, 1 - first]
    return ordered


@kernel
def _add_hashes(hashes: Hashes, ranks: Integers) -> None:
    for row in range(len(ranks)):
        hashes[row] += scramble(np.uint64(ranks[row]))


@kernel
def _chain_hashes(hashes: Hashes, ranks: Integers) -> None:
    for row in range(len(ranks)):
        hashes[row] = scramble(hashes[row] + np.uint64(ranks[row]))


@kernel
def _fingerprint(hashes: Hashes, ranks: Integers) -> int:
    total = np.uint64(0)
    for row in range(len(ranks)):
        total += scramble(hashes[row] + np.uint64(ranks[row]))
    return int(total)
