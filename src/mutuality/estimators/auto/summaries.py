"""Replaces many columns by a few learned functions of them, which can only lose information."""

import itertools

import numpy as np

from mutuality.arrays import Floats
from mutuality.estimators.auto.table import GIVEN, Feature, Table, X, Y, stacked
from mutuality.kernels.column import has_ties, sort_column
from mutuality.models.canonical import canonical_variates, smooth_basis

_LEAST_ROWS, _MOST_ROWS = 300, 50_000  # fewer cannot learn one, and more take too much memory
_MOST_VARIATES = 4  # about what the models that follow can resolve
_REACH = 10.0  # robust standard deviations; a row beyond would set the width of every bump
_ROWS_PER_COLUMN, _ROWS_PER_COMPONENT = 2.5, 10  # under the first no covariance can be fitted
_NEW_VARIANCE = 0.5  # the share of a variate that earlier ones must leave unexplained


def summarised(table: Table) -> Table | None:
    """The table with x and y cut down to their leading canonical variates, if there are any."""
    sides = table.of(X), table.of(Y)
    if table.of(GIVEN) or len(table.features) == 2 or not _LEAST_ROWS <= table.n <= _MOST_ROWS:
        return None
    of_x, of_y = (smooth_basis(table.design(side).clip(-_REACH, _REACH)) for side in sides)
    variates = canonical_variates(of_x, of_y, _MOST_VARIATES)
    features = []
    for side, candidates in zip(sides, variates, strict=True):
        columns = [sort_column(variate) for variate in _fresh(candidates)[: len(side)]]
        if len(side) == 1 or any(has_ties(column.ascending) for column in columns):
            features += side
        else:
            features += [Feature(side[0].role, column) for column in columns]
    return table.holding(features) if len(variates[0]) else None


def narrowed(table: Table) -> Table:
    """With too few rows for any model, each role keeps only its leading principal components."""
    if _ROWS_PER_COLUMN * len(table.columns) <= max(table.n, 3 * _ROWS_PER_COLUMN):
        return table
    features = [Feature(f.role, None, f.labels) for f in table.features if f.labels is not None]
    for role, axes in enumerate(table.axes):
        if axes:
            scores = stacked(table.scores[axis] for axis in axes)
            count = max(len(axes) * table.n // (_ROWS_PER_COMPONENT * len(table.columns)), 1)
            components = np.linalg.svd(scores, full_matrices=False)[0][:, :count].T @ scores
            features += [Feature(role, sort_column(component)) for component in components]
    return table.holding(features)


def _fresh(variates: Floats) -> list[Floats]:
    """Those that are not mostly a cubic in the earlier ones."""
    kept: list[Floats] = []
    for variate in variates:
        factors = [np.ones(len(variate)), *kept]
        terms = np.array(
            [a * b * c for a, b, c in itertools.combinations_with_replacement(factors, 3)]
        )
        left = variate - np.linalg.lstsq(terms.T, variate)[0] @ terms
        if left.var() > _NEW_VARIANCE * variate.var():
            kept.append(variate)
    return kept
