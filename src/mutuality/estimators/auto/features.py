"""Decides which tied values to count exactly, as labels, and which to leave spread out."""

import numpy as np

from mutuality.arrays import Floats, Integers, Rows
from mutuality.data.canonical import canonical_order
from mutuality.data.levels import Levels, find_levels
from mutuality.data.sample import Sample
from mutuality.estimators.auto.table import GIVEN, Feature, Table, X, Y
from mutuality.numerics.column import Column, sort_column
from mutuality.numerics.tallies import combine, tally

_FEW_LEVELS = 12
_ATOM_SHARE, _ATOM_ROWS = 0.1, 8
_ROWS_PER_CELL = 8  # fewer, and the order of the values is worth more than their exact counts
LONE_ROWS = 0.03  # the share alone in their cell, up to which a table can simply be counted


def build_table(sample: Sample) -> tuple[Table, Rows]:
    """The table, in an order that only the data decides, and the sample's row at each place."""
    joint = sample.joint
    order = canonical_order([find_levels(column) for column in joint])
    rows = order.rows.order
    place_of = np.empty_like(rows)
    place_of[rows] = np.arange(sample.n)
    rng = np.random.default_rng(sample.seed ^ order.fingerprint)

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
                features.append(Feature(role, numbers, None, unspread))
            else:
                codes = codes.take(rows)
                filled = None if is_whole else _fill(numbers, codes, rng)
                features.append(Feature(role, filled, codes, unspread))
    return Table(features, sample.n, rng, sample.workers), rows


def _choose_labels(sample: Sample) -> list[tuple[Integers | None, bool]]:
    """For each column its labels, if any, and whether they say all there is to say about it.

    The finest choice that leaves enough rows in each combination of labels wins.
    """
    n, origins = sample.n, sample.origins
    if all(origin.levels for origin in origins):
        everything = [sample.codes(axis) for axis in range(len(origins))]
        if np.mean(tally(combine(everything, n)) == 1) <= LONE_ROWS:
            return [(codes, True) for codes in everything]

    def choose(
        few_levels: int, in_condition: int, atom_share: float
    ) -> list[tuple[Integers | None, bool]]:
        chosen: list[tuple[Integers | None, bool]] = []
        for axis, (levels, is_category, _) in enumerate(origins):
            if levels is None:
                chosen.append((None, False))
            elif len(levels.counts) <= (
                in_condition if axis in sample.axes[GIVEN] else few_levels
            ) or (is_category and len(levels.counts) > 2):
                chosen.append((levels.of_row, True))
            else:
                is_atom = levels.counts >= max(atom_share * n, _ATOM_ROWS)
                codes = (is_atom.cumsum() * is_atom).take(levels.of_row)
                is_whole = levels.counts[~is_atom].sum() < _ATOM_ROWS
                chosen.append((codes if is_atom.any() else None, is_whole))
        return chosen

    coarsest = choose(0, 0, 2)
    cells = _cells(coarsest, n)
    # A condition that is only approximated leaks dependence, so it is held exactly if it can be.
    finenesses = [
        (_FEW_LEVELS, n // _ROWS_PER_CELL, _ATOM_SHARE),
        (_FEW_LEVELS, _FEW_LEVELS, _ATOM_SHARE),
        (2, 2, 4 * _ATOM_SHARE),
    ]
    choices = (choose(*fineness) for fineness in finenesses)
    for choice in choices:
        if _cells(choice, n) <= max(n / _ROWS_PER_CELL, 2 * cells):
            return choice
    return coarsest


def _unspread(levels: Levels | None, rows: Rows) -> Floats | None:
    """As the input of a regression, a tied value is better without the noise that spreads it."""
    if levels is None or 2 * len(levels.values) > len(rows):
        return None
    values = levels.values - levels.values[len(levels.values) // 2]
    values /= np.abs(values).max()
    lower, upper = values[levels.counts.cumsum().searchsorted([0.1 * len(rows), 0.9 * len(rows)])]
    return np.asarray((values - (lower + upper) / 2) * 2.5 / (upper - lower or 2.5)).take(
        levels.of_row.take(rows)
    )


def _cells(choice: list[tuple[Integers | None, bool]], n: int) -> int:
    labels = [codes for codes, _ in choice if codes is not None]
    return int(combine(labels, n).max()) + 1 if labels else 1


def _fill(numbers: Column, codes: Integers, rng: np.random.Generator) -> Column:
    """Give atoms noise like the other values, so that only the label tells them apart."""
    is_atom = codes > 0
    others = numbers.ascending[~is_atom.take(numbers.order)]
    values = numbers.values.copy()
    draws = rng.random(np.count_nonzero(is_atom)) * (len(others) - 1)
    values[is_atom] = np.interp(draws, np.arange(len(others)), others)
    return sort_column(values)
