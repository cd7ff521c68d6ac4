"""Replaces many columns by a few learned functions of them, which can only lose information."""

import itertools

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.sample import Sample
from mutuality.kernels.column import Column, sort_column
from mutuality.kernels.sorting import has_ties
from mutuality.models.canonical import canonical_variates, smooth_basis
from mutuality.models.views import design, numbers_in, scores_of, stacked

_LEAST_ROWS, _MOST_ROWS = 300, 50_000  # fewer cannot learn one, and more take too much memory
_MOST_VARIATES = 4  # about what the models that follow can resolve
_REACH = 10.0  # robust standard deviations; a row beyond would set the width of every bump
_ROWS_PER_COLUMN, _ROWS_PER_COMPONENT = 2.5, 10  # under the first no covariance can be fitted
_NEW_VARIANCE = 0.5  # the share of a variate that earlier ones must leave unexplained


def summarised(sample: Sample) -> Sample | None:
    """The sample with x and y cut down to their leading canonical variates, if there are any."""
    if sample.given or len(sample.joint) == 2 or not _LEAST_ROWS <= sample.n <= _MOST_ROWS:
        return None
    of_x, of_y = (smooth_basis(design(side).clip(-_REACH, _REACH)) for side in (sample.x, sample.y))
    variates = canonical_variates(of_x, of_y, _MOST_VARIATES)

    def summary(side: list[Column], candidates: Floats) -> list[Column]:
        columns = [sort_column(variate) for variate in _fresh(candidates)[: len(side)]]
        return side if len(side) == 1 or any(has_ties(c.ascending) for c in columns) else columns

    x, y = map(summary, (sample.x, sample.y), variates)
    return sample.holding(x, y, []) if len(variates[0]) else None


def narrowed(sample: Sample) -> Sample:
    """With too few rows for any model, each role keeps only its leading principal components."""
    numbers = numbers_in(sample.joint)
    if _ROWS_PER_COLUMN * len(numbers) <= max(sample.n, 3 * _ROWS_PER_COLUMN):
        return sample
    every_score = iter(scores_of(numbers))

    def narrow(side: list[Column]) -> list[Column]:
        labels = [column for column in side if column.is_category]
        if len(labels) == len(side):
            return side
        scores = stacked(itertools.islice(every_score, len(side) - len(labels)))
        count = max(len(scores) * sample.n // (_ROWS_PER_COMPONENT * len(numbers)), 1)
        components = np.linalg.svd(scores, full_matrices=False)[0][:, :count].T @ scores
        return [*labels, *map(sort_column, components)]

    return sample.holding(*map(narrow, sample.sides))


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
