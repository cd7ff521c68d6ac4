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
from mutuality.models.views import has_many_ties, levels_and_spreads

_ROWS_PER_CELL = 8  # fewer, and the order of the values is worth more than their exact counts
_MOST_CODES = 8  # more columns in one role are counts or ratings, not codes
_SURELY = 4.0  # standard errors


class Labels(NamedTuple):
    codes: Integers  # every level's, or only the atoms' with 0 for the other rows
    is_whole: bool  # whether they say all there is to say about the column


def with_codes_as_categories(sample: Sample) -> Sample:
    """Numbers whose order means nothing, such as those of patients, become categories."""

    def recoded(side: list[Column], others: list[Column]) -> list[Column]:
        if not others or len(side) > _MOST_CODES:
            return side
        return [one._replace(is_category=True) if _is_code(one, others) else one for one in side]

    x, y, given = sample.sides
    return sample.holding(recoded(x, y), recoded(y, x), recoded(given, x + y))


def _is_code(column: Column, others: list[Column]) -> bool:
    """Whether rows at one level are alike in the other columns, and rows at next levels are not."""
    if column.is_category or not has_many_ties(column):
        return False
    _, counts, codes = column.as_levels()
    if len(counts) < 3 or np.median(counts) < 2:
        return False
    functions = levels_and_spreads(others)
    functions /= functions.std(axis=1, keepdims=True).clip(1e-9)
    means = np.array([np.bincount(codes, function) / counts for function in functions])
    within = np.square(functions - means[:, codes]).sum(axis=1) / (len(codes) - len(counts))
    # Both estimate the variance between levels, as long as their order means nothing.
    between = np.square(means) @ counts - within * (len(counts) - 1)
    weights = counts[1:] * counts[:-1] / (counts[1:] + counts[:-1])
    steps = np.square(np.diff(means)) @ weights - within * (len(counts) - 1)
    chance = np.sqrt(3 * (len(counts) - 1) * np.square(within).sum())
    # One column that follows the order is enough to give it meaning (von Neumann, 1941).
    noise = (between + within * (len(counts) - 1)) / math.sqrt(len(counts))
    is_ordered = (between - steps > np.maximum(steps, _SURELY * noise)).any()
    return bool(steps.sum() > max(_SURELY * chance, between.sum() / 2) and not is_ordered)


def choose_labels(sample: Sample) -> list[Labels | None]:
    """For each column, the finest choice that leaves enough rows in each combination of labels."""
    n, joint = sample.n, sample.joint
    if not any(column.levels for column in joint):
        return [None] * len(joint)
    if all(column.levels and is_countable(column.levels) for column in joint):
        everything = [sample.codes(axis) for axis in range(len(joint))]
        if _are_flags_in_strata(sample) or np.mean(tally(combine(everything, n)) == 1) <= LONE_ROWS:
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


def _are_flags_in_strata(sample: Sample) -> bool:
    """Then no value has an order to lean on, and counts are right however small the strata."""
    sides = sample.x + sample.y
    are_flags = len(sides) == 2 and all(len(one.as_levels().counts) <= 2 for one in sides)
    return are_flags and all(one.is_category for one in sample.given)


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
