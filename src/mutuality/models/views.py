"""The forms in which models see a sample's columns."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.kernels.column import Column, Levels, reordered
from mutuality.kernels.scale import robust_spread
from mutuality.kernels.scores import normal_scores

_FARTHEST, _MOST_FLAGS = 1e4, 20  # robust standard deviations; levels of a label
_NARROWEST_GAP = 1e-11  # still tells values apart once gaps are summed
_WIDEST_GAP = 6.0  # in robust standard deviations: keeps clusters apart and outliers in sight
_NORMAL_INTERDECILE = 2.5  # in standard deviations


def numbers_in(columns: Iterable[Column]) -> list[Column]:
    return [column for column in columns if not column.is_category]


def labels_in(columns: Iterable[Column]) -> list[Integers]:
    return [column.as_levels().of_row for column in columns if column.is_category]


def stacked(columns: Iterable[Column]) -> Floats:
    return np.array([column.values for column in columns])


def standardised(column: Column) -> Column:
    median = column.ascending[len(column.values) // 2]
    spread = robust_spread(column.ascending) or column.ascending[-1] - column.ascending[0]
    values, ascending = ((u - median) / spread for u in (column.values, column.ascending))
    return Column(values, column.order, ascending)


def gaps_closed(column: Column) -> Column:
    """The raw values, which keep clusters and tight linear relations, with wide gaps narrowed."""
    steps = (column.ascending[1:] - column.ascending[:-1]) / robust_spread(column.ascending)
    ascending = np.zeros(len(column.values))
    steps.clip(_NARROWEST_GAP, _WIDEST_GAP).cumsum(out=ascending[1:])
    ascending -= ascending[len(ascending) // 2]
    return reordered(ascending, column.order)


def scores_of(columns: Iterable[Column]) -> list[Column]:
    """Normal scores, each column's with a jitter of its own."""
    return [normal_scores(column, stream) for stream, column in enumerate(columns)]


def has_many_ties(column: Column) -> bool:
    return bool(column.levels and 1 < len(column.levels.values) <= len(column.values) / 2)


def design(
    columns: Sequence[Column],
    view: Callable[[Column], Column] = standardised,
    most_flags: int = _MOST_FLAGS,
) -> Floats:
    """Inputs of order 1 for a regression: numbers, then flags of labels, the coarsest first."""
    inputs = [_untied(column, view) for column in numbers_in(columns)]
    for labels in sorted(labels_in(columns), key=np.max):
        common = np.argsort(-np.bincount(labels), kind="stable")[: min(most_flags, labels.max())]
        inputs += [1.0 * (labels == level) for level in common]
    return np.array(inputs).clip(-_FARTHEST, _FARTHEST)


def _untied(column: Column, view: Callable[[Column], Column]) -> Floats:
    """As an input, a tied value is better without the noise that spreads it."""
    if not column.levels:
        return view(column).values
    if has_many_ties(column):
        return _between_deciles(column.levels).take(column.levels.of_row)
    ascending = column.levels.values.repeat(column.levels.counts)
    seen = view(reordered(ascending, column.order)).ascending
    middles = column.levels.counts.cumsum() - (column.levels.counts + 1) // 2
    return np.asarray(seen.take(middles).take(column.levels.of_row))


def _between_deciles(levels: Levels) -> Floats:
    """Standardised by the deciles, since the quartiles may be one level."""
    values, n = levels.values - levels.values[len(levels.values) // 2], len(levels.of_row)
    values /= np.abs(values).max()
    lower, upper = values[levels.counts.cumsum().searchsorted([0.1 * n, 0.9 * n])]
    spread = (upper - lower) / _NORMAL_INTERDECILE or 1.0
    return np.asarray((values - (lower + upper) / 2) / spread)


def levels_and_spreads(columns: Sequence[Column]) -> Floats:
    """Centred functions in which a change of level or of spread shows."""
    functions = design(columns, normal_scores)
    functions = np.vstack([functions, np.abs(functions)])
    return np.asarray(functions - functions.mean(axis=1, keepdims=True))
