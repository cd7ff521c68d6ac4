"""Two columns, by neighbours and the Gaussian copula. It is compiled, and takes a whole batch."""

from typing import NamedTuple

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.sample import Sample
from mutuality.estimators.auto.neighbours import path_after
from mutuality.estimators.finding import Findings
from mutuality.kernels.column import Column
from mutuality.kernels.shrinkage import FAR, NEAR, bound_along, shrink_pairs
from mutuality.kernels.views import scores_by_rank, view_side
from mutuality.models.balls import information_terms

_NO_LEVELS = np.empty(0, np.int64)


class Pairs(NamedTuple):
    findings: Findings
    bias: Floats  # of the neighbours; infinite where they are too noisy or too coarse to tell
    least: Floats  # nats that the pair surely shares


def is_searchable_pair(sample: Sample) -> bool:
    """Whether it has two columns, and rows enough for the farther neighbour."""
    fewest = sample.n if len(sample.bounds) == 2 else np.diff(sample.bounds).min()
    return len(sample.joint) == 2 and bool(fewest > FAR * (2 if sample.theiler else 1))


def measure_pairs(batch: Sample) -> Pairs:
    count, scores = len(batch.bounds) - 1, scores_by_rank(batch.bounds)
    (x, x_scores, of_x), (y, y_scores, of_y) = (_view(c, batch.bounds, scores) for c in batch.joint)
    terms = information_terms(batch.holding([x], [y], []), [NEAR, FAR], "max", "digamma")[0]
    local, outcomes = np.zeros(batch.n), np.empty((6, count))
    shrink_pairs(terms, x_scores, y_scores, of_x, of_y, batch.bounds, local, outcomes)
    bias, noise, correction = outcomes[:3]
    least = np.zeros(count)
    if not batch.theiler:  # or else next rows may only be close in time
        bound_along(x.order, y_scores, batch.bounds, least)
        bound_along(y.order, x_scores, batch.bounds, least)
    paths = [path_after("Gaussian copula", *own) for own in outcomes[3:].T.tolist()]
    found = Findings(local, paths, np.zeros(count, np.bool_), noise, correction)
    # Neighbours that fall short of a bound are too far apart to see the structure.
    return Pairs(found, np.where(least > np.maximum(outcomes[-1], 0), np.inf, bias), least)


def _view(column: Column, bounds: Integers, scores: Floats) -> tuple[Column, Floats, Flags]:
    """The column as the neighbours see it, its normal scores, and its traits in each sample."""
    view, by_row = np.empty(len(scores)), np.empty((2, len(scores)))
    traits = np.zeros((len(bounds) - 1, 4), np.bool_)
    own = column.order, column.ascending, column.levels.counts if column.levels else _NO_LEVELS
    view_side(*own, column.is_category, bounds, scores, view, by_row, traits)
    return Column(by_row[0], column.order, view), by_row[1], traits
