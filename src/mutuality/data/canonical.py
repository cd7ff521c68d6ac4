"""An order of rows and of columns that depends only on the data.

Random draws are dealt out in this order, so shuffling the rows, swapping x and y or changing
units leaves every estimate as it was.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mutuality.arrays import Integers, Rows
from mutuality.data.levels import Levels
from mutuality.numerics.column import sort_column

Hashes = NDArray[np.uint64]


def column_order(levels: Sequence[Levels]) -> list[int]:
    """Columns sorted by a fingerprint of how each one's ranks pair up with all the others'."""
    own = [_mix(column.of_row.view(np.uint64)) for column in levels]
    together = _mix(np.sum(own, axis=0, dtype=np.uint64))
    fingerprints = [int(_mix(hashes + together).sum()) for hashes in own]
    return sorted(range(len(levels)), key=fingerprints.__getitem__)


def row_keys(levels: Sequence[Levels]) -> Integers:
    """A pseudo-random key for each row. Rows share a key when they are identical."""
    hashes = np.zeros(len(levels[0].of_row), np.uint64)
    for column in column_order(levels):
        hashes = _mix(hashes + levels[column].of_row.view(np.uint64))
    return hashes.view(np.int64)


def row_order(levels: Sequence[Levels]) -> Rows:
    """The rows in a scrambled order, identical ones side by side."""
    return sort_column(row_keys(levels).astype(np.float64)).order


def _mix(numbers: Hashes) -> Hashes:
    """The SplitMix64 scrambler, which is one to one."""
    numbers = numbers + np.uint64(0x9E3779B97F4A7C15)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        numbers ^= numbers >> np.uint64(shift)
        numbers *= np.uint64(multiplier)
    return numbers ^ (numbers >> np.uint64(31))
