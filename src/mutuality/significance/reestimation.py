"""An estimator's own value as the statistic of a test."""

import numpy as np

from mutuality.arrays import Floats, Rows
from mutuality.data.sample import Sample
from mutuality.estimators import Estimator
from mutuality.estimators.finding import local_values
from mutuality.numerics.column import Column
from mutuality.significance.nulls import inverses


class Reestimation:
    def __init__(self, sample: Sample, estimator: Estimator) -> None:
        self._sample, self._estimator = sample, estimator
        self.seconds = 50e-6 + sample.n * len(sample.joint) ** 2 * 40e-9

    def measure(self, orders: Rows) -> Floats:
        return np.array(
            [[self._value(*both)] for both in zip(orders, inverses(orders), strict=True)]
        )

    def score(self, measured: Floats) -> Floats:
        return measured[:, 0]

    def _value(self, order: Rows, inverse: Rows) -> float:
        """A rearranged column needs no new sort."""
        sample = self._sample
        y = [Column(c.values.take(order), inverse.take(c.order), c.ascending) for c in sample.y]
        origins = list(sample.origins)
        for axis in sample.axes[1]:
            if levels := origins[axis].levels:
                moved = levels._replace(of_row=levels.of_row.take(order))
                origins[axis] = origins[axis]._replace(levels=moved)
        found = self._estimator.local_mutual_info(sample._replace(y=y, origins=origins))
        return float(local_values(found).sum()) / sample.n
