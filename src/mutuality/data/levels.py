"""A column seen as its distinct values, for the steps that deal with ties."""

from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data.scale import quartiles
from mutuality.numerics.column import Column, smallest_step

# Values this close, relative to the spread, differ only by arithmetic, like 0.3 and 0.1 + 0.2.
_SAME_VALUE = 1e-13


class Levels(NamedTuple):
    values: Floats  # distinct and ascending
    counts: Integers
    of_row: Integers


def has_ties(column: Column) -> bool:
    return smallest_step(column.ascending) <= _tolerance(column)


def find_levels(column: Column) -> Levels:
    is_new = np.ones(len(column.values), np.bool_)
    np.greater(np.diff(column.ascending), _tolerance(column), out=is_new[1:])
    firsts = np.flatnonzero(is_new)
    counts = np.diff(firsts, append=len(is_new))
    of_row = np.empty(len(is_new), np.int64)
    of_row[column.order] = np.repeat(np.arange(len(firsts)), counts)
    return Levels(column.ascending[firsts], counts, of_row)


def _tolerance(column: Column) -> float:
    lower, _, upper = quartiles(column.ascending)
    return _SAME_VALUE * (upper - lower)
