"""The default's first stage: moments for weak dependence, and counts for columns of few levels.

Near independence, moments have noise of about 1/n, where neighbours have 1/√n.
"""

import numpy as np

from mutuality.data.arguments import dataset_of
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.handling import Handling
from mutuality.data.refine import is_pair_given_one
from mutuality.data.sample import Sample
from mutuality.estimators.finding import Finding
from mutuality.kernels.moments.bins import MOST_BINS
from mutuality.kernels.shrinkage import NEGLIGIBLE
from mutuality.kernels.tallies import LONE_ROWS
from mutuality.models.moments import WEAK, Moments, by_counts, by_moments, by_strata
from mutuality.parallel import Workers


def at_least_moments(found: Finding, sample: Sample) -> Finding:
    """For a pair. Neighbours can lose in their noise a bend that moments show beyond doubt."""
    if found.value >= WEAK or sample.timing:
        return found
    seen = by_moments(dataset_of(sample.joint, Handling()), np.array([[0, 1]]), sample.workers)
    value = min(seen.value[0], WEAK)  # beyond that, sums of squares can overshoot
    if not seen.n[0] or value <= max(found.value, 0):
        return found
    noise = max(found.noise, seen.stderr[0])
    return Finding(seen.local * value / seen.value[0], "moments", found.lower_bound, noise, value)


def first_stage(dataset: Dataset, batch: Batch, workers: Workers) -> Moments | None:
    if is_pair_given_one(batch):
        return by_strata(dataset, batch.columns, workers)
    if batch.dimensions > 2:
        return None
    pairs = batch.columns
    found = by_moments(dataset, pairs, workers)
    is_open = (found.n == 0) | (found.value > WEAK) | (found.hidden > NEGLIGIBLE)
    found.withdraw(is_open)
    few = np.flatnonzero(is_open & (dataset.level_counts[pairs].max(axis=1) <= MOST_BINS))
    if len(few):
        counted = by_counts(dataset, pairs[few], workers, shrinks=True)
        are_categories = dataset.is_category[pairs[few]].all(axis=1)
        counted.withdraw((counted.lone_share > LONE_ROWS) & ~are_categories)
        found.outcomes[few] = counted.outcomes
        found = found._replace(local=counted.local)
    return found
