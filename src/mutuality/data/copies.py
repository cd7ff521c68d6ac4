"""Finds rows that repeat an observation, as a join or a resample leaves them."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from mutuality.arrays import Flags
from mutuality.data.levels import Levels
from mutuality.numerics.column import Column

Duplicates: TypeAlias = Literal["auto", "keep", "drop"]

# When most gaps between values are this many times the smallest, ties by chance are rare.
_FINE_RESOLUTION = 20


def find_originals(
    levels: Sequence[Levels], row_keys: Column, duplicates: Duplicates, notes: list[str]
) -> Flags | None:
    """The rows that remain when each group of copies keeps only its first; None if all do.

    Under "auto", identical rows are copies when the group is small and has, in some finely
    resolved column, a value that no other row has. Rounded data and big atoms fail that test.
    """
    n = len(row_keys.values)
    telling = [column for column in levels if _is_finely_resolved(column)]
    if duplicates == "keep" or (duplicates == "auto" and not telling):
        return None
    is_new = row_keys.ascending[1:] != row_keys.ascending[:-1]
    if is_new.all():
        return None
    bounds = np.flatnonzero(np.concatenate([[True], is_new, [True]]))
    firsts, sizes = np.minimum.reduceat(row_keys.order, bounds[:-1]), np.diff(bounds)
    are_copies = sizes > 1
    if duplicates == "auto":
        are_copies &= sizes <= math.sqrt(n) / 2
        are_copies &= np.any([c.counts[c.of_row[firsts]] == sizes for c in telling], axis=0)
    if not are_copies.any():
        return None
    originals = np.empty(n, np.bool_)
    originals[row_keys.order] = ~are_copies.repeat(sizes)
    originals[firsts] = True
    notes.append(f"Copies were counted once, leaving {originals.sum():,} of {n:,} rows.")
    return originals


def _is_finely_resolved(column: Levels) -> bool:
    gaps = column.values[1:] - column.values[:-1]
    wide = np.count_nonzero(gaps / _FINE_RESOLUTION > gaps.min(initial=np.inf))
    return bool(wide > len(gaps) / 2)
