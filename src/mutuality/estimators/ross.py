"""Ross (2014): nearest neighbours for one column of labels against one of numbers."""

from dataclasses import dataclass

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.needs import Needs
from mutuality.data.sample import Sample
from mutuality.estimators.base import Estimator
from mutuality.estimators.counts import Counts
from mutuality.estimators.finding import Finding
from mutuality.kernels.digamma import add_digamma, digamma
from mutuality.kernels.neighbours import count_within, kth_distances
from mutuality.lazy import cached_property


@dataclass(frozen=True)
class Ross(Estimator):
    """ψ(n) + ⟨ψ(k) - ψ(c) - ψ(m)⟩, which `mutuality.sklearn` needs for scikit-learn's numbers.

    A row's class has c rows, and m rows of any class are nearer than its k-th neighbour in it.
    A small class lowers k, and a class of one row is left out.
    """

    k: int = 3

    @cached_property
    def needs(self) -> Needs:
        return Needs("std", reads="both", series="neither")

    def local_mutual_info(self, sample: Sample) -> Floats | Finding:
        if all(column.is_category for column in sample.joint):
            return Counts(correction="none").local_mutual_info(sample)
        axis = 1 if sample.y[0].is_category else 0
        codes, workers = sample.codes(axis), sample.workers
        used = np.flatnonzero(np.bincount(codes)[codes] > 1).astype(np.uint32)
        if not len(used):
            return np.zeros(sample.n)
        numbers, codes = sample.joint[1 - axis].take(used), codes[used]
        order = codes.argsort(kind="stable").astype(np.uint32)
        radii, terms = np.empty((2, 1, len(used)))
        for rows in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
            k = min(self.k, len(rows) - 1)
            radii[:, rows] = kth_distances([numbers.take(rows)], [k], "max", workers)
            terms[:, rows] = digamma(len(used)) + digamma(k) - digamma(len(rows))
        add_digamma(terms, -1, count_within([numbers], radii, "max", workers))
        local = np.full(sample.n, terms.mean())
        local[used] = terms[0]
        return local
