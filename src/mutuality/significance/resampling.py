"""Runs a test on prepared data."""

import math
from typing import Protocol

import numpy as np

from mutuality import limits
from mutuality.arrays import Floats, Rows
from mutuality.data.prepare import Prepared
from mutuality.estimators import Auto, Estimator
from mutuality.parallel import serial_blas
from mutuality.results import IndependenceTest
from mutuality.settings import require_integer
from mutuality.significance.nulls import Permutations, Shifts
from mutuality.significance.reestimation import Reestimation
from mutuality.significance.scan import Scan
from mutuality.significance.setting import set_up

_SECONDS_PER_BATCH = 2e-3  # of resamples that are measured together, in the cache
_SAME = 1e-9  # statistics that differ by less are tied, but were summed in another order
_LEAST_BYTES_PER_RESAMPLE = 40
# Rows, so that they can move; resamples that settle most non-links.
_SMALLEST_CELL, FIRST_STAGE = 3, 31


class Statistic(Protocol):
    seconds: float  # for one resample, roughly

    def measure(self, orders: Rows) -> Floats:
        """As (resample, quantity), with y's rows in each of these orders."""

    def score(self, measured: Floats) -> Floats:
        """One number for each resample, after the data's own."""


def require_resamples(count: int) -> None:
    require_integer("n_resamples", count, at_least=1, at_most=limits.RESAMPLES)
    limits.require_memory(_LEAST_BYTES_PER_RESAMPLE * int(count), f"a test of {count:,} resamples")


def resample(
    data: Prepared, estimator: Estimator, n_resamples: int, enough: float = math.inf
) -> IndependenceTest:
    """It stops early once more than `enough` resamples are as large as the data."""
    is_default = isinstance(estimator, Auto)
    scores, name = np.zeros(1 + n_resamples), "permutation"
    if data.sample.x and data.sample.y:
        # The scan regresses away what varies within a cell, so it can afford larger ones.
        cell_size = max(_SMALLEST_CELL, round(math.cbrt(data.n)) * is_default)
        with serial_blas:
            setting = set_up(data, cell_size, keeps_values=estimator.ignores_units)
            sample, name = setting.sample, setting.name
            if sample.x and sample.y:  # unless the condition determines one of them
                statistic = Scan(setting) if is_default else Reestimation(sample, estimator)
                scores = _scores(statistic, setting.null, n_resamples, enough, data)
    scores.setflags(write=False)
    pvalue = _as_large(scores) / len(scores)
    facts = name, data.n, data.n_dropped, estimator.name, tuple(data.notes)
    return IndependenceTest(pvalue, float(scores[0]), scores[1:], *facts)


def _scores(
    statistic: Statistic, null: Permutations | Shifts, most: int, enough: float, data: Prepared
) -> Floats:
    """The data's own, then each resample's."""
    step = math.ceil(_SECONDS_PER_BATCH / statistic.seconds)
    measured, done = [statistic.measure(np.arange(data.n, dtype=np.uint32)[None])], 0
    while True:
        stop = most if enough == math.inf else min(max(2 * done, FIRST_STAGE), most)
        batches = [range(start, min(start + step, stop)) for start in range(done, stop, step)]
        measured += data.sample.workers.map(
            lambda batch: statistic.measure(null.draw(batch)), batches, step * statistic.seconds
        )
        scores, done = statistic.score(np.vstack(measured)), stop
        if done == most or _as_large(scores) > enough:
            return scores


def _as_large(scores: Floats) -> int:
    return int(np.count_nonzero(scores >= scores[0] - _SAME * (1 + abs(scores[0]))))
