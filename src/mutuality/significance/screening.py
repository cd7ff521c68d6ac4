"""A test that stops as soon as its outcome is clear, for when there are many to run."""

import numpy as np

from mutuality.data.prepare import Prepared
from mutuality.estimators import Estimator
from mutuality.kernels.tallies import combine
from mutuality.results import IndependenceTest
from mutuality.significance.resampling import FIRST_STAGE, resample

_FIRST_PART, _GROWTH = 1000, 4  # rows; a part is at most this share of the whole, too
_OVERWHELMING = 12.0  # standard deviations of the null, which chance all but never reaches


def screen(data: Prepared, estimator: Estimator, n_resamples: int, enough: int) -> IndependenceTest:
    """A non-link stops once `enough` resamples are as large (Besag and Clifford, 1991).

    A strong link in a long table shows in a part of its rows, which is much quicker to resample.
    """
    if data.n >= _FIRST_PART * _GROWTH and n_resamples > FIRST_STAGE:
        first = resample(data, estimator, FIRST_STAGE)
        if first.pvalue * (FIRST_STAGE + 1) > enough:
            return first
        size = _FIRST_PART
        while _is_overwhelming(first) and size * _GROWTH <= data.n:
            if found := _on_part(data, size, estimator, n_resamples):
                return found
            size *= _GROWTH
    return resample(data, estimator, n_resamples, enough)


def _is_overwhelming(test: IndependenceTest) -> bool:
    null = test.null_distribution
    return bool(test.statistic > max(null.max(), null.mean() + _OVERWHELMING * null.std()))


def _on_part(
    data: Prepared, size: int, estimator: Estimator, n_resamples: int
) -> IndependenceTest | None:
    """The test on random rows, or on the start of a series, if that settles it."""
    rows = np.arange(size, dtype=np.uint32) if data.is_series else data.sample.canonical_rows()
    sample = data.sample.take(rows[:size])
    if any(one.levels and len(one.levels.counts) == 1 for one in sample.origins):
        return None
    groups = None if data.groups is None else combine([data.groups[rows[:size]]], size)
    part = data._replace(sample=sample, n=size, groups=groups)
    try:
        found = resample(part, estimator, n_resamples, enough=1)
    except ValueError:  # too few rows for the estimator's settings
        return None
    return found if found.n_resamples == n_resamples and _is_overwhelming(found) else None
