"""Pairs of a dataset's columns, by moments or by counts. `kernels/moments` has the method."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.dataset import Dataset
from mutuality.kernels.moments import pairs as kernels
from mutuality.kernels.moments.bins import MOST_BINS, empty_binned
from mutuality.kernels.moments.functions import MOST_FUNCTIONS, empty_functions
from mutuality.kernels.moments.given import measure_given
from mutuality.kernels.moments.layers import empty_tables
from mutuality.kernels.moments.strata import empty_profiles, empty_strata
from mutuality.kernels.moments.tables import Memo
from mutuality.parallel import Workers

WEAK = 0.05  # nats, up to which sums of squares are close to the information

_VALUES_PER_STEP = 20_000_000  # between two chances to stop


class Moments(NamedTuple):
    """By pair. One that could not be measured has no rows."""

    outcomes: Floats
    local: Floats  # by the dataset's row, for a batch of one

    @property
    def n(self) -> Integers:
        return self.outcomes[:, kernels.N].astype(np.int64)

    @property
    def value(self) -> Floats:
        return self.outcomes[:, kernels.VALUE]

    @property
    def hidden(self) -> Floats:
        """Nats beyond the trend that chance hardly explains; infinite for fine structure."""
        return self.outcomes[:, kernels.HIDDEN]

    @property
    def stderr(self) -> Floats:
        return self.outcomes[:, kernels.STDERR]

    @property
    def lower_bound(self) -> Flags:
        return self.outcomes[:, kernels.IS_BOUND] > 0

    @property
    def lone_share(self) -> Floats:
        """Of the rows, that are alone in their cell of a table of counts."""
        return np.asarray(self.outcomes[:, kernels.LONE] / self.n.clip(1))

    @property
    def shells(self) -> tuple[Floats, Floats]:
        """Their χ² statistics and degrees of freedom, as (pair, tier)."""
        statistics = self.outcomes[:, kernels.SHELLS : kernels.FREEDOMS]
        return statistics, self.outcomes[:, kernels.FREEDOMS : kernels.FINE]

    @property
    def fine_scores(self) -> Floats:
        """As (pair, statistic). NaN where the shells leave nothing finer to look at."""
        return self.outcomes[:, kernels.FINE :]

    def withdraw(self, pairs: Flags) -> None:
        self.outcomes[pairs, kernels.N] = 0

    def details(self) -> tuple[str, bool, float, float]:
        """For a batch of one, the fields of a `Finding` after its pointwise values."""
        outcome = self.outcomes[0].tolist()
        path = "counts" if outcome[kernels.IS_COUNTED] else "moments"
        # An interval must reach what the later shells showed, and what their noise could hide.
        freedom = sum(outcome[kernels.FREEDOMS + 1 : kernels.FINE])
        doubted = max(outcome[kernels.DOUBTED], 0.0) + math.sqrt(2 * freedom) / outcome[kernels.N]
        return path, bool(outcome[kernels.IS_BOUND]), outcome[kernels.NOISE], doubted


def by_moments(dataset: Dataset, pairs: Integers, workers: Workers) -> Moments:
    slots, n = len(dataset.names) + 2, dataset.n
    scratch = empty_binned(slots, n), empty_functions(slots, _most_bins(n)), _empty_memo(n)
    return _in_steps(kernels.measure_pairs, dataset, pairs, scratch, workers)


def by_counts(
    dataset: Dataset, pairs: Integers, workers: Workers, shrinks: bool = False
) -> Moments:
    scratch = shrinks, empty_binned(len(dataset.names) + 2, dataset.n), _empty_memo(dataset.n)
    return _in_steps(kernels.count_pairs, dataset, pairs, scratch, workers)


def by_strata(dataset: Dataset, triples: Integers, workers: Workers) -> Moments | None:
    """Each pair given its third column. None if no pair has few enough levels."""
    n, most, pairs = dataset.n, _most_bins(dataset.n), triples[:, :2]
    few = np.flatnonzero((dataset.level_counts[pairs] <= MOST_BINS).all(axis=1))
    if not len(few):
        return None
    has_gaps = (dataset.present[pairs[few]] < n).any(axis=1)
    few = few[np.lexsort((triples[few, 2], has_gaps))]  # so that most share their strata
    profiles = empty_profiles(len(dataset.names), most, n)
    scratch = empty_binned(1, n), empty_strata(most, n), profiles, empty_tables(most)
    found = _in_steps(measure_given, dataset, triples[few], scratch, workers)
    outcomes = np.zeros((len(triples), kernels.WIDTH))
    outcomes[few] = found.outcomes
    return found._replace(outcomes=outcomes)


def _most_bins(n: int) -> int:
    return min(max(math.isqrt(n) + 1, MOST_FUNCTIONS), MOST_BINS)


def _empty_memo(n: int) -> Memo:
    return Memo(np.empty(n + 1), np.zeros(n + 1, np.int64))


def _in_steps(
    kernel: Callable[..., None],
    dataset: Dataset,
    pairs: Integers,
    scratch: tuple[object, ...],
    workers: Workers,
) -> Moments:
    n, step = dataset.n, max(_VALUES_PER_STEP // dataset.n, 1)
    columns = kernels.Columns(
        dataset.order, dataset.ascending, dataset.present, dataset.codes, dataset.is_category
    )
    outcomes, local = np.zeros((len(pairs), kernels.WIDTH)), np.empty(n * (len(pairs) == 1))
    outcomes[:, kernels.FINE :] = np.nan
    for start in range(0, len(pairs), step):
        workers.require_running()
        part = slice(start, start + step)
        kernel(columns, pairs[part], *scratch, outcomes[part], local)
    return Moments(outcomes, local)
