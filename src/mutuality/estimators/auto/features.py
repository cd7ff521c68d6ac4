"""Decides which tied values to count exactly, as labels, and which to leave spread out."""

import math
from typing import TypeAlias

import numpy as np

from mutuality.arrays import Floats, Integers, Rows
from mutuality.data.canonical import canonical_order
from mutuality.data.levels import Levels, find_levels
from mutuality.data.sample import Origin, Sample
from mutuality.estimators.auto.table import GIVEN, Draws, Feature, Table, X, Y
from mutuality.kernels.column import SORT_SECONDS_PER_ROW, Column, sort_column
from mutuality.kernels.tallies import combine, tally

# A column's labels, if any, and whether they say all there is to say about it.
_Labels: TypeAlias = tuple[Integers | None, bool]

_FEW_LEVELS = 12  # such as months or a rating scale: counting them loses nothing
_ATOM_SHARE, _ATOM_ROWS = 0.1, 8  # a value this common would spoil a smooth density
_NORMAL_INTERDECILE = 2.5  # in standard deviations
_ROWS_PER_CELL = 8  # fewer, and the order of the values is worth more than their exact counts
_LONE_ROWS = 0.03  # the share alone in their cell, up to which a table can simply be counted


def build_table(sample: Sample) -> tuple[Table, Rows]:
    """The table, in an order that only the data decides, and the sample's row at each place."""
    joint = sample.joint
    order = canonical_order(
        sample.workers.map(find_levels, joint, sample.n * SORT_SECONDS_PER_ROW / 4)
    )
    rows = order.rows.order
    place_of = np.empty_like(rows)
    place_of[rows] = np.arange(sample.n)
    draws = Draws(sample.seed ^ order.fingerprint)

    x, y, given = (sorted(axes, key=order.turns.__getitem__) for axes in sample.axes)
    if y and order.turns[y[0]] < order.turns[x[0]]:
        x, y = y, x
    labels = _choose_labels(sample)
    features = []
    for role, axes in ((X, x), (Y, y), (GIVEN, given)):
        for axis in axes:
            column, (codes, is_whole) = joint[axis], labels[axis]
            numbers = Column(
                column.values.take(rows), place_of.take(column.order), column.ascending
            )
            unspread = _unspread(sample.origins[axis].levels, rows)
            if codes is None:
                features.append(Feature(role, numbers, None, unspread, axis))
            else:
                codes = codes.take(rows)
                filled = None if is_whole else _fill(numbers, codes, draws.rng)
                features.append(Feature(role, filled, codes, unspread, axis))
    theiler = sample.theiler and sample.theiler.take(rows)
    return Table(features, sample.n, draws, sample.workers, theiler), rows


def _choose_labels(sample: Sample) -> list[_Labels]:
    """The finest choice that leaves enough rows in each combination of labels."""
    n, origins = sample.n, sample.origins
    if not any(origin.levels for origin in origins):
        return [(None, False)] * len(origins)
    if all(one.levels and is_countable(one.levels) for one in origins):
        everything = [sample.codes(axis) for axis in range(len(origins))]
        if np.mean(tally(combine(everything, n)) == 1) <= _LONE_ROWS:
            return [(codes, True) for codes in everything]

    def choose(in_x_and_y: int, in_condition: int, atom_share: float) -> list[_Labels]:
        free = len(sample.x) + len(sample.y)
        return [
            _labels_of(
                origin, in_x_and_y if axis < free else in_condition, max(atom_share * n, _ATOM_ROWS)
            )
            for axis, origin in enumerate(origins)
        ]

    coarsest = choose(0, 0, math.inf)
    most_cells = max(n / _ROWS_PER_CELL, 2 * _cells(coarsest, n))
    for fineness in (
        # A condition that is only approximated leaks dependence, so it is the last to give way.
        (_FEW_LEVELS, n // _ROWS_PER_CELL, _ATOM_SHARE),
        (_FEW_LEVELS, _FEW_LEVELS, _ATOM_SHARE),
        (2, 2, 4 * _ATOM_SHARE),
    ):
        if _cells(choice := choose(*fineness), n) <= most_cells:
            return choice
    return coarsest


def is_countable(levels: Levels) -> bool:
    return bool(np.count_nonzero(levels.counts == 1) <= _LONE_ROWS * len(levels.of_row))


def _labels_of(origin: Origin, few_levels: int, atom_rows: float) -> _Labels:
    levels = origin.levels
    if levels is None:
        return None, False
    # Two categories can pass for numbers, but more have no order.
    if len(levels.counts) <= few_levels or (origin.is_category and len(levels.counts) > 2):
        return levels.of_row, True
    is_atom = levels.counts >= atom_rows
    if not is_atom.any():
        return None, False
    codes = (is_atom.cumsum() * is_atom).take(levels.of_row)
    return codes, bool(levels.counts[~is_atom].sum() < _ATOM_ROWS)


def _unspread(levels: Levels | None, rows: Rows) -> Floats | None:
    """As the input of a regression, a tied value is better without the noise that spreads it."""
    if levels is None or not 1 < len(levels.values) <= len(rows) / 2:
        return None
    values = levels.values - levels.values[len(levels.values) // 2]
    values /= np.abs(values).max()
    lower, upper = values[levels.counts.cumsum().searchsorted([0.1 * len(rows), 0.9 * len(rows)])]
    spread = (upper - lower) / _NORMAL_INTERDECILE or 1.0
    return np.asarray((values - (lower + upper) / 2) / spread).take(levels.of_row.take(rows))


def _cells(choice: list[_Labels], n: int) -> int:
    labels = [codes for codes, _ in choice if codes is not None]
    return int(combine(labels, n).max()) + 1 if labels else 1


def _fill(numbers: Column, codes: Integers, rng: np.random.Generator) -> Column:
    """Give atoms noise like the other values, so that only the label tells them apart."""
    is_atom = codes > 0
    others = numbers.ascending[~is_atom.take(numbers.order)]
    values = numbers.values.copy()
    places = rng.random(np.count_nonzero(is_atom)) * (len(others) - 1)
    below = places.astype(np.int64)  # np.interp would search for each
    values[is_atom] = others[below] + (places - below) * np.diff(others)[below]
    return sort_column(values)
