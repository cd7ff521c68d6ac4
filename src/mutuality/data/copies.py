"""Finds rows that repeat an observation, as a join or a resample leaves them."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from mutuality.arrays import Flags, Floats, Rows
from mutuality.data.levels import Levels
from mutuality.kernels.column import Column, sort_column
from mutuality.kernels.neighbours import kth_distances
from mutuality.parallel import Workers

Duplicates: TypeAlias = Literal["auto", "keep", "drop"]

_COPIES_PER_CROWDED = 2
_STEP_OVER_SMALLEST, _LIKE = 3, 0.25  # how far rounding steps may differ


def find_originals(
    numbers: Sequence[Levels], row_keys: Column, duplicates: Duplicates, workers: Workers
) -> Flags | None:
    """The rows that remain when each group of copies keeps only its first; None if all do.

    Rounding repeats a row less often than it puts one a single step away. So under "auto", the
    small groups of identical rows are copies when they outnumber such crowded rows two to one.
    """
    n = len(row_keys.values)
    is_new = row_keys.ascending[1:] != row_keys.ascending[:-1]
    if duplicates == "keep" or is_new.all() or (duplicates == "auto" and not numbers):
        return None
    bounds = np.flatnonzero(np.concatenate([[True], is_new, [True]]))
    firsts, sizes = np.minimum.reduceat(row_keys.order, bounds[:-1]), bounds[1:] - bounds[:-1]
    are_copies = sizes > 1
    if duplicates == "auto":
        is_atom = sizes > max(math.sqrt(n) / 2, 2)
        are_copies &= ~is_atom
        repeats = np.count_nonzero(are_copies)
        if not repeats or repeats <= _COPIES_PER_CROWDED * np.count_nonzero(
            is_atom | _crowded(numbers, firsts, workers)
        ):
            return None
    originals = np.empty(n, np.bool_)
    originals[row_keys.order] = ~are_copies.repeat(sizes)
    originals[firsts] = True
    return originals


def _crowded(numbers: Sequence[Levels], rows: Rows, workers: Workers) -> Flags:
    """Which of these distinct rows have another within one rounding step in every column."""
    if len(rows) == 1:
        return np.ones(1, np.bool_)
    space = [sort_column(_in_steps(column.values)[column.of_row[rows]]) for column in numbers]
    return np.asarray(kth_distances(space, [1], "max", workers)[0] <= 1)


def _in_steps(values: Floats) -> Floats:
    """Positions that are 1 apart across a rounding step, and 2 across any wider gap.

    A step is a gap near the smallest, or one like both its neighbours, as in the logs of counts.
    """
    gaps = values[1:] - values[:-1]
    is_step = gaps / _STEP_OVER_SMALLEST <= gaps.min(initial=np.inf)
    is_like_next = np.abs(gaps[1:] - gaps[:-1]) < gaps[1:] * _LIKE
    is_step[1:-1] |= is_like_next[1:] & is_like_next[:-1]
    return np.concatenate([[0.0], (2.0 - is_step).cumsum()])
