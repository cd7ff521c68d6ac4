"""Runs a test of independence on one refined query."""

import math
from typing import Protocol

import numpy as np

from mutuality import limits
from mutuality.arrays import Floats, Rows
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.groups import is_between_groups
from mutuality.estimators import Estimator
from mutuality.inference.between import between_groups
from mutuality.inference.correlations import correlations_of
from mutuality.inference.omnibus import Omnibus
from mutuality.inference.reestimation import Reestimation
from mutuality.inference.setting import SMALLEST_CELL, Setting, set_up
from mutuality.parallel import Workers, serial_blas
from mutuality.settings import require_integer

FIRST_STAGE = 31  # resamples, which rule out most non-links

_SECONDS_PER_BATCH = 2e-3  # of resamples that are measured together, in the cache
_SAME = 1e-9  # statistics that differ by less are tied, but were summed in another order
_LEAST_BYTES_PER_RESAMPLE = 40


class Statistic(Protocol):
    seconds: float  # for one resample, roughly

    def measure(self, orders: Rows) -> Floats:
        """As (resample, quantity), with y's rows in each of these orders."""

    def score(self, measured: Floats) -> Floats:
        """One number for each resample, after the data's own."""


def require_resamples(count: int) -> None:
    require_integer("n_resamples", count, at_least=1, at_most=limits.RESAMPLES)
    limits.require_memory(_LEAST_BYTES_PER_RESAMPLE * int(count), f"a test of {count:,} resamples")


class Resampling:
    """It keeps its resamples, so asking for more goes on from where it stopped."""

    def __init__(
        self, dataset: Dataset, query: Batch, estimator: Estimator, workers: Workers
    ) -> None:
        self.setting: Setting | None = None  # unless x or y is constant, or a trait of groups
        self.null = "permutation"
        self._statistic: Statistic | None = None  # unless the condition determines x or y
        self._measured: list[Floats] = []
        self._done, self._workers = 0, workers
        if not (query.x_size and query.y_size):
            return
        with serial_blas:
            if dataset.handling.serial is not True and is_between_groups(dataset, query):
                correlations, permutations = between_groups(dataset, query, workers)
                self.null, self._draw = "permutation of groups", permutations.draw
                self._statistic, cases = Omnibus(correlations, None), len(correlations.y)
            else:
                self._set_up(dataset, query, estimator)
                cases = dataset.count(query.rows)
            if self._statistic:
                as_they_are = np.arange(cases, dtype=np.uint32)[None]
                self._measured.append(self._statistic.measure(as_they_are))

    def _set_up(self, dataset: Dataset, query: Batch, estimator: Estimator) -> None:
        needs = estimator.needs
        # The omnibus statistic regresses away what varies within a cell, so it affords larger ones.
        is_omnibus, n = needs.statistic == "omnibus", dataset.count(query.rows)
        cell_size = max(SMALLEST_CELL, round(math.cbrt(n)) * is_omnibus)
        self.setting = setting = set_up(dataset, query, needs, cell_size, self._workers)
        self.null, self._draw = setting.name, setting.null.draw
        if not ((sample := setting.sample).x and sample.y):
            return
        if needs.reads == "numbers":
            sample.require_numbers(estimator.name)
        if is_omnibus:
            self._statistic = Omnibus(correlations_of(setting), setting)
        else:
            self._statistic = Reestimation(sample, estimator)

    def scores(self, most: int, enough: float = math.inf) -> Floats:
        """The data's own, then each resample's. It stops once over `enough` are as large."""
        if not (statistic := self._statistic):
            return np.zeros(1 + most)
        step, draw = math.ceil(_SECONDS_PER_BATCH / statistic.seconds), self._draw
        with serial_blas:
            while True:
                stop = most if enough == math.inf else min(max(2 * self._done, FIRST_STAGE), most)
                parts = [range(i, min(i + step, stop)) for i in range(self._done, stop, step)]
                self._measured += self._workers.map(
                    lambda part: statistic.measure(draw(part)), parts, step * statistic.seconds
                )
                scores, self._done = statistic.score(np.vstack(self._measured)), stop
                if stop == most or as_large(scores) > enough:
                    return scores


def as_large(scores: Floats) -> int:
    """As the data's own, which is one of them."""
    return int(np.count_nonzero(scores >= scores[0] - _SAME * (1 + abs(scores[0]))))


def pvalue_of(scores: Floats) -> float:
    return as_large(scores) / len(scores)
