"""Finds rows that repeat an observation, as a join or a resample leaves them."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from mutuality.arrays import Flags
from mutuality.data.canonical import row_keys
from mutuality.data.levels import Levels

Duplicates: TypeAlias = Literal["auto", "keep", "drop"]

# When the typical gap between values is this many times the smallest, ties by chance are rare.
_FINE_RESOLUTION = 20


def find_copies(levels: Sequence[Levels], duplicates: Duplicates, notes: list[str]) -> Flags:
    """The rows to leave out: all but the first of each group of copies.

    Under "auto", identical rows are copies when the group is small and has, in some finely
    resolved column, a value that no other row has. Rounded data and big atoms fail that test.
    """
    n = len(levels[0].of_row)
    telling = [column for column in levels if _is_finely_resolved(column)]
    if duplicates == "keep" or (duplicates == "auto" and not telling):
        return np.zeros(n, np.bool_)
    _, firsts, group, sizes = np.unique(row_keys(levels), True, True, True)
    copies: Flags = firsts[group] != np.arange(n)
    if duplicates == "auto":
        size = sizes[group]
        copies &= np.any([column.counts[column.of_row] == size for column in telling], axis=0)
        copies &= size <= math.sqrt(n) / 2
    if copies.any():
        notes.append(f"Copies were counted once, which left out {copies.sum():,} of {n:,} rows.")
    return copies


def _is_finely_resolved(column: Levels) -> bool:
    gaps = np.diff(column.values)
    return len(gaps) > 1 and bool(np.median(gaps) > _FINE_RESOLUTION * gaps.min())
