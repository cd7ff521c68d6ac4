"""Runs a test on prepared data."""

import math
from typing import Protocol

import numpy as np

from mutuality.arrays import Floats, Rows
from mutuality.data.prepare import Prepared
from mutuality.estimators import Auto, Estimator
from mutuality.parallel import serial_blas
from mutuality.results import IndependenceTest
from mutuality.significance.reestimation import Reestimation
from mutuality.significance.scan import Scan
from mutuality.significance.setting import set_up

_SECONDS_PER_BATCH = 2e-3  # of resamples that are measured together, in the cache
_SAME = 1e-9  # statistics that differ by less are tied, but were summed in another order
_SMALLEST_CELL = 3


class Statistic(Protocol):
    seconds: float  # for one resample, roughly

    def measure(self, orders: Rows) -> Floats:
        """As (resample, quantity), with y's rows in each of these orders."""

    def score(self, measured: Floats) -> Floats:
        """One number for each resample, after the data's own."""


def resample(data: Prepared, estimator: Estimator, n_resamples: int) -> IndependenceTest:
    is_default = isinstance(estimator, Auto)
    scores, name = np.zeros(1 + n_resamples), "permutation"
    if data.sample.x and data.sample.y:
        # The scan regresses away what varies within a cell, so it can afford larger ones.
        cell_size = max(_SMALLEST_CELL, round(math.cbrt(data.n)) * is_default)
        with serial_blas:
            setting = set_up(data, cell_size, keeps_values=estimator.ignores_units)
            sample, null, name = setting.sample, setting.null, setting.name
            if sample.x and sample.y:  # unless the condition determines one of them
                statistic: Statistic = (
                    Scan(setting) if is_default else Reestimation(sample, estimator)
                )
                own = statistic.measure(np.arange(data.n, dtype=np.uint32)[None])
                resamples = range(int(min(n_resamples, null.most)))
                step = math.ceil(_SECONDS_PER_BATCH / statistic.seconds)
                measured = data.sample.workers.map(
                    lambda start: statistic.measure(null.draw(resamples[start : start + step])),
                    resamples[::step],
                    step * statistic.seconds,
                )
                scores = statistic.score(np.vstack([own, *measured]))
    pvalue = np.count_nonzero(scores >= scores[0] - _SAME * (1 + abs(scores[0]))) / len(scores)
    scores.setflags(write=False)
    return IndependenceTest(
        float(pvalue),
        float(scores[0]),
        scores[1:],
        name,
        data.n,
        data.n_dropped,
        estimator.name,
        tuple(data.notes),
    )
