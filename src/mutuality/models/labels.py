"""Decides which tied values to count exactly, as labels, and which to leave spread out."""

import math
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Integers
from mutuality.data.sample import Sample
from mutuality.kernels.column import Column, Levels, sort_column
from mutuality.kernels.tallies import LONE_ROWS, combine, tally
from mutuality.kernels.ties import CATEGORY_SPACING, CATEGORY_WIDTH
from mutuality.kernels.views import ATOM_ROWS, ATOM_SHARE, FEW_LEVELS

_ROWS_PER_CELL = 8  # fewer, and the order of the values is worth more than their exact counts


class Labels(NamedTuple):
    codes: Integers  # every level's, or only the atoms' with 0 for the other rows
    is_whole: bool  # whether they say all there is to say about the column


def choose_labels(sample: Sample) -> list[Labels | None]:
    """For each column, the finest choice that leaves enough rows in each combination of labels."""
    n, joint = sample.n, sample.joint
    if not any(column.levels for column in joint):
        return [None] * len(joint)
    if all(column.levels and is_countable(column.levels) for column in joint):
        everything = [sample.codes(axis) for axis in range(len(joint))]
        if np.mean(tally(combine(everything, n)) == 1) <= LONE_ROWS:
            return [Labels(codes, True) for codes in everything]

    def choose(in_x_and_y: int, in_condition: int, atom_share: float) -> list[Labels | None]:
        free, atom_rows = len(sample.x) + len(sample.y), max(atom_share * n, ATOM_ROWS)
        return [
            _labels_of(column, in_x_and_y if axis < free else in_condition, atom_rows)
            for axis, column in enumerate(joint)
        ]

    coarsest = choose(0, 0, math.inf)
    most_cells = max(n / _ROWS_PER_CELL, 2 * _cells(coarsest, n))
    for fineness in (
        # A condition that is only approximated leaks dependence, so it is the last to give way.
        (FEW_LEVELS, n // _ROWS_PER_CELL, ATOM_SHARE),
        (FEW_LEVELS, FEW_LEVELS, ATOM_SHARE),
        (2, 2, 4 * ATOM_SHARE),
    ):
        if _cells(choice := choose(*fineness), n) <= most_cells:
            return choice
    return coarsest


def is_countable(levels: Levels) -> bool:
    return bool(np.count_nonzero(levels.counts == 1) <= LONE_ROWS * len(levels.of_row))


def separated(column: Column, labels: Labels | None, rng: np.random.Generator) -> list[Column]:
    """The column as numbers, as categories, or as one of each if only its atoms are labels."""
    if labels is None or (column.levels and labels.codes is column.levels.of_row):
        return [column._replace(is_category=labels is not None)]
    categories = as_categories(labels.codes, rng)
    return [categories] if labels.is_whole else [_filled(column, labels.codes, rng), categories]


def as_categories(labels: Integers, rng: np.random.Generator) -> Column:
    codes = combine([labels], len(labels))
    counts = np.bincount(codes)
    column = sort_column(codes * CATEGORY_SPACING + rng.random(len(codes)) * CATEGORY_WIDTH)
    levels = Levels(np.arange(len(counts), dtype=np.float64), counts, codes)
    return column._replace(levels=levels, is_category=True)


def _labels_of(column: Column, few_levels: int, atom_rows: float) -> Labels | None:
    if (levels := column.levels) is None:
        return None
    # Two categories can pass for numbers, but more have no order.
    if len(levels.counts) <= few_levels or (column.is_category and len(levels.counts) > 2):
        return Labels(levels.of_row, True)
    is_atom = levels.counts >= atom_rows
    if not is_atom.any():
        return None
    codes = (is_atom.cumsum() * is_atom).take(levels.of_row)
    return Labels(codes, bool(levels.counts[~is_atom].sum() < ATOM_ROWS))


def _cells(choice: list[Labels | None], n: int) -> int:
    labels = [one.codes for one in choice if one]
    return int(combine(labels, n).max()) + 1 if labels else 1


def _filled(column: Column, codes: Integers, rng: np.random.Generator) -> Column:
    """Give atoms noise like the other values, so that only the label tells them apart."""
    is_atom = codes > 0
    others = column.ascending[~is_atom.take(column.order)]
    values = column.values.copy()
    places = rng.random(np.count_nonzero(is_atom)) * (len(others) - 1)
    below = places.astype(np.int64)  # np.interp would search for each
    values[is_atom] = others[below] + (places - below) * np.diff(others)[below]
    return sort_column(values)
