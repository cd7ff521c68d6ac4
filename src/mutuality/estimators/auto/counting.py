"""Tables of counts, for columns whose values recur."""

import numpy as np

from mutuality.data.sample import Sample
from mutuality.estimators.auto.choice import Contest, Offer
from mutuality.estimators.counts import Counts
from mutuality.estimators.finding import Finding
from mutuality.models.labels import is_countable
from mutuality.models.views import labels_in


def information_of_labels(sample: Sample) -> Finding:
    x, y, given = map(labels_in, sample.sides)
    return (
        Counts().information(x, y, given, sample.n) if x and y else Finding(np.zeros(sample.n), "")
    )


def by_counts(sample: Sample, _: Contest) -> Offer | None:
    """Of every value as a label, if nearly all of them recur."""
    if not all(column.levels and is_countable(column.levels) for column in sample.joint):
        return None
    found = Counts().local_mutual_info(sample)
    return None if found.lower_bound else Offer(found)
