"""Makes a sample easier to measure, before any candidate sees it."""

import itertools
import math

import numpy as np

from mutuality.arrays import Rows
from mutuality.data.sample import Sample
from mutuality.kernels.column import Column, sort_column
from mutuality.kernels.tallies import combine, tally
from mutuality.models.components import principal_components
from mutuality.models.labels import choose_labels, separated, with_codes_as_categories
from mutuality.models.residuals import without_condition
from mutuality.models.strata import MOST_STRATA_PER_ROW
from mutuality.models.views import labels_in, numbers_in, scores_of, stacked

_LEAST_ROWS = 5
_MOST_COLUMNS = 50  # of x or of y; a mixture of more takes seconds, and has one component
_ROWS_PER_COLUMN, _ROWS_PER_COMPONENT = 2.5, 10  # under the first no covariance can be fitted
_MOST_COMPONENTS = 12
_MOST_LEVELS, _MOST_STRATA = 512, 4000  # of x and y, and in all: each is evaluated apart
_ROWS_PER_LEVEL = 4  # with fewer, a level's mean is mostly noise


def rows_that_tell(sample: Sample, rows: Rows) -> tuple[Sample | None, Rows]:
    """A row that is alone with its labels of the condition has none to be compared with."""
    sample = with_codes_as_categories(sample)
    if not (labels := labels_in(sample.given)):
        return sample, rows
    kept = np.flatnonzero(tally(combine(labels, sample.n)) > 1).astype(np.uint32)
    if len(kept) < _LEAST_ROWS:
        return None, rows
    return (sample.take(kept) if len(kept) < sample.n else sample), rows[kept]


def simplified(sample: Sample) -> tuple[Sample, float]:
    """With the condition taken out of x and y, and each column either numbers or categories.

    The number says how intricately both sides followed the condition.
    """
    labels = choose_labels(sample)
    residuals, _, intricacies = without_condition(sample, labels, jointly=True)
    columns = [*residuals, *sample.given]
    of_x, of_y = (max((intricacies[axis] for axis in axes), default=0) for axes in sample.axes[:2])

    def side(axes: list[int]) -> list[Column]:
        kept = ((columns[axis], labels[axis]) for axis in axes)
        return [part for one, own in kept if one for part in separated(one, own, sample.rng)]

    return sample.holding(*map(side, sample.axes)), math.sqrt(of_x * of_y)


def fits_mixtures(sample: Sample) -> bool:
    return _has_few_strata(sample) and not _is_short(sample) and not any(_are_wide(sample))


def narrowed(sample: Sample) -> Sample | None:
    """With only the leading principal components of the roles that have too many columns."""
    if not _has_few_strata(sample) or (_is_short(sample) and numbers_in(sample.given)):
        return None  # a part of a condition would leave false dependence
    numbers = numbers_in(sample.joint)
    every_score = iter(scores_of(numbers))

    def narrow(side: list[Column], is_wide: bool) -> list[Column]:
        scores = stacked(itertools.islice(every_score, len(numbers_in(side))))
        if not (len(scores) and (is_wide or _is_short(sample))):
            return side
        count = max(len(scores) * sample.n // (_ROWS_PER_COMPONENT * len(numbers)), 1)
        count = min(count, _MOST_COMPONENTS)
        components = principal_components(scores, count).leading(count)
        return [*(column for column in side if column.is_category), *map(sort_column, components)]

    return sample.holding(*map(narrow, sample.sides, [*_are_wide(sample), False]))


def _are_wide(sample: Sample) -> list[bool]:
    return [len(numbers_in(side)) > _MOST_COLUMNS for side in (sample.x, sample.y)]


def _is_short(sample: Sample) -> bool:
    return len(numbers_in(sample.joint)) > max(sample.n / _ROWS_PER_COLUMN, 3)


def _has_few_strata(sample: Sample) -> bool:
    if not labels_in(sample.joint):
        return True
    x, y, every = (
        combine(labels_in(side), sample.n).max() + 1 for side in (sample.x, sample.y, sample.joint)
    )
    most = min(_MOST_LEVELS, max(sample.n / _ROWS_PER_LEVEL, 2))
    # A density can do without the labels of the condition, once a regression has taken them out.
    are_shown = max(x, y) == 1 or every <= MOST_STRATA_PER_ROW * sample.n
    return bool(max(x, y) <= most and every <= _MOST_STRATA and are_shown)
