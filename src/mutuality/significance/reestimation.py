"""An estimator's own value as the statistic of a test."""

import numpy as np

from mutuality.arrays import Floats, Rows
from mutuality.data.sample import Sample
from mutuality.estimators import Estimator
from mutuality.estimators.base import MOST_ROWS_IN_BULK
from mutuality.estimators.finding import local_values
from mutuality.kernels.column import Column
from mutuality.significance.nulls import inverses


class Reestimation:
    def __init__(self, sample: Sample, estimator: Estimator) -> None:
        self._sample, self._estimator = sample, estimator
        self._is_plain = (
            len(sample.joint) == 2
            and sample.n <= MOST_ROWS_IN_BULK
            and not sample.theiler
            and not (estimator.looks_at_ties and any(one.levels for one in sample.origins))
        )
        self.seconds = 50e-6 * (not self._is_plain) + sample.n * len(sample.joint) ** 2 * 30e-9

    def measure(self, orders: Rows) -> Floats:
        sample, values = self._sample, np.full(len(orders), np.nan)
        moved = [  # a rearranged column needs no new sort
            [Column(c.values.take(order), inverse.take(c.order), c.ascending) for c in sample.y]
            for order, inverse in zip(orders, inverses(orders), strict=True)
        ]
        if self._is_plain and (
            in_bulk := self._estimator.for_pairs(sample.x + [y for (y,) in moved])
        ):
            local, noises = in_bulk(np.outer(np.arange(1, len(orders) + 1), [0, 1]))
            values = np.where(np.isnan(noises), np.nan, local.mean(axis=1))
        for index in np.flatnonzero(np.isnan(values)):
            values[index] = self._value(moved[index], orders[index])
        return values[:, None]

    def score(self, measured: Floats) -> Floats:
        return measured[:, 0]

    def _value(self, y: list[Column], order: Rows) -> float:
        sample, origins = self._sample, list(self._sample.origins)
        for axis in sample.axes[1]:
            if levels := origins[axis].levels:
                moved = levels._replace(of_row=levels.of_row.take(order))
                origins[axis] = origins[axis]._replace(levels=moved)
        found = self._estimator.local_mutual_info(sample._replace(y=y, origins=origins))
        return float(local_values(found).sum()) / sample.n
