"""Two columns, by neighbours and the Gaussian copula. It is compiled, and takes a whole batch."""

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.sample import Sample
from mutuality.estimators.auto.choice import Contest, Offer
from mutuality.estimators.auto.neighbours import path_after
from mutuality.estimators.finding import Finding, Findings
from mutuality.kernels.column import Column
from mutuality.kernels.scores import normal_scores
from mutuality.kernels.shrinkage import FAR, NEAR, bound_along, shrink_pairs
from mutuality.kernels.tallies import LONE_ROWS, tally
from mutuality.kernels.views import scores_by_rank, view_side
from mutuality.models.balls import information_terms
from mutuality.models.views import labels_in

_NO_LEVELS = np.empty(0, np.int64)


def is_searchable_pair(sample: Sample) -> bool:
    """Whether it has two columns, and rows enough for the farther neighbour."""
    fewest = sample.n if len(sample.bounds) == 2 else np.diff(sample.bounds).min()
    return len(sample.joint) == 2 and bool(fewest > FAR * (2 if sample.theiler else 1))


def has_rare_labels(sample: Sample) -> bool:
    """A row with too few others of its label finds neighbours in the next, which means nothing."""
    rare = (np.mean(tally(codes) <= NEAR) for codes in labels_in(sample.joint))
    return any(share > LONE_ROWS for share in rare)


def by_neighbours(sample: Sample, _: Contest) -> Offer | None:
    if not is_searchable_pair(sample) or has_rare_labels(sample):
        return None
    found, are_final = measure_pairs(sample)
    return Offer(found.only(), bool(are_final[0]))


def by_ranks(sample: Sample, contest: Contest) -> Offer | None:
    """A bound that holds however fine the curve is. It is offered only if it says more."""
    if not is_searchable_pair(sample):
        return None
    scores = [normal_scores(column).values for column in sample.joint]
    least = float(_least_shared(sample, *scores)[0])
    if least <= max([0, *(rival.value for rival in contest.rivals)]):
        return None
    return Offer(Finding(np.full(sample.n, least), "ranks", True, sample.n**-0.5))


def measure_pairs(batch: Sample) -> tuple[Findings, Flags]:
    """With whether each answer is final, which it is if neighbours are neither noisy nor biased."""
    count, scores = len(batch.bounds) - 1, scores_by_rank(batch.bounds)
    (x, x_scores, of_x), (y, y_scores, of_y) = (_view(c, batch.bounds, scores) for c in batch.joint)
    terms = information_terms(batch.holding([x], [y], []), [NEAR, FAR], "max", "digamma")[0]
    local, outcomes = np.zeros(batch.n), np.empty((6, count))
    shrink_pairs(terms, x_scores, y_scores, of_x, of_y, batch.bounds, local, outcomes)
    is_final, noise, shortfall = outcomes[:3]
    paths = [path_after("Gaussian copula", *own) for own in outcomes[3:].T.tolist()]
    # Neighbours that fall short of a bound are too far apart to see the structure.
    are_blind = _least_shared(batch, x_scores, y_scores) > np.maximum(outcomes[-1], 0)
    found = Findings(local, paths, np.zeros(count, np.bool_), noise, shortfall)
    return found, (is_final > 0) & ~are_blind


def _least_shared(batch: Sample, x_scores: Floats, y_scores: Floats) -> Floats:
    least = np.zeros(len(batch.bounds) - 1)
    if not batch.theiler:  # or else next rows may only be close in time
        bound_along(batch.x[0].order, y_scores, batch.bounds, least)
        bound_along(batch.y[0].order, x_scores, batch.bounds, least)
    return least


def _view(column: Column, bounds: Integers, scores: Floats) -> tuple[Column, Floats, Flags]:
    """The column as the neighbours see it, its normal scores, and its traits in each sample."""
    view, by_row = np.empty(len(scores)), np.empty((2, len(scores)))
    traits = np.zeros((len(bounds) - 1, 4), np.bool_)
    own = column.order, column.ascending, column.levels.counts if column.levels else _NO_LEVELS
    view_side(*own, column.is_category, bounds, scores, view, by_row, traits)
    return Column(by_row[0], column.order, view), by_row[1], traits
