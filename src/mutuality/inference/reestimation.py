"""An estimator's own value as the statistic of a test."""

import numpy as np

from mutuality.arrays import Floats, Rows
from mutuality.data.arguments import dataset_of
from mutuality.data.batch import Batch
from mutuality.data.clock import Clock
from mutuality.data.handling import Handling
from mutuality.data.sample import Sample
from mutuality.engine.answers import estimate
from mutuality.estimators import Estimator
from mutuality.progress import unwatched


class Reestimation:
    """Each rearrangement of y is a column of its own, so resamples are a batch like any other."""

    def __init__(self, sample: Sample, estimator: Estimator) -> None:
        handling, clock = Handling(seed=sample.seed), None
        self._rows = np.arange(sample.n)
        if sample.timing:
            # In order of time, a resample is as smooth as the data, and is estimated alike.
            self._rows = sample.timing.order
            handling = handling._replace(serial=True, theiler=int(sample.timing.window))
            steps = sample.timing.times[self._rows].astype(np.int64)
            clock = Clock(steps, np.zeros(sample.n, np.int64), steps)
        self._dataset = dataset_of(sample.joint, handling, clock=clock)
        self._axes, self._estimator, self._workers = sample.axes, estimator, sample.workers
        is_pair = len(sample.joint) == 2 and not sample.timing
        self.seconds = 100e-6 * (not is_pair) + sample.n * len(sample.joint) ** 2 * 15e-9

    def measure(self, orders: Rows) -> Floats:
        x, y, given = self._axes
        fixed, in_place = len(x) + len(given), np.arange(orders.shape[1])
        sources = np.vstack([np.tile(in_place, (fixed, 1)), orders.repeat(len(y), axis=0)])
        dataset = self._dataset.moved(x + given + y * len(orders), sources[:, self._rows])
        of_y = np.arange(fixed, len(sources)).reshape(len(orders), len(y))
        batch = Batch.of(range(len(x)), of_y, range(len(x), fixed))
        answers = estimate(self._estimator, dataset, batch, self._workers.within(), unwatched)
        for reason in filter(None, answers["reason"]):
            raise ValueError(reason)
        return np.asarray(answers["value"][:, None])

    def score(self, measured: Floats) -> Floats:
        return measured[:, 0]
