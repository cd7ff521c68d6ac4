"""P-values of pairs in closed form, from the same moments that estimate weak dependence."""

import math

import numpy as np
from scipy import special

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.refine import need_refining
from mutuality.engine.answers import Answers, stand
from mutuality.estimators import Estimator
from mutuality.inference.components import SMALLEST, harmonic_mean
from mutuality.inference.omnibus import FEW_ROWS_OF_PAIR
from mutuality.kernels.moments.bins import ROWS_PER_RUN
from mutuality.kernels.tallies import combine
from mutuality.models.cells import UNEVEN, unevenness
from mutuality.models.moments import Moments, by_moments, by_strata
from mutuality.parallel import Workers

# The trend, the shells up to each tier, and the three fine statistics.
_WEIGHTS = np.array([0.5, 0.12, 0.1, 0.12, 0.05, 0.05, 0.06])
_LEAST_ROWS = 50  # with fewer the tails are rough
_LEAST_ROWS_GIVEN = 2000  # with fewer, a wavy condition leaks through its strata
_LINKED = 0.05  # a smaller p-value is checked for a leak
_DECISIVE = 1e-6  # on few rows resampling is keener, which only a larger p-value needs


def test_by_moments(
    estimator: Estimator, dataset: Dataset, batch: Batch, answers: Answers, workers: Workers
) -> int:
    """Answer the queries whose tails hold, and return their number. The rest must be resampled."""
    ready = np.flatnonzero(~need_refining(dataset, batch))
    is_pair = batch.dimensions <= 2
    measure, least = (by_moments, _LEAST_ROWS) if is_pair else (by_strata, _LEAST_ROWS_GIVEN)
    if not (len(ready) and (found := measure(dataset, batch.columns[ready], workers))):
        return 0
    pvalues = pvalues_of(found)
    holds = stand(found, dataset, batch[ready], estimator)
    holds &= (found.n >= least) & ((found.n > FEW_ROWS_OF_PAIR) | (pvalues < _DECISIVE))
    holds &= found.shells[1].any(axis=1)  # a pair whose tails may not hold has none
    if not is_pair:
        links = holds & (pvalues < _LINKED)
        holds[links] = ~_follow_finely(dataset, batch.columns[ready[links]])
    answers["pvalue"][ready[holds]] = pvalues[holds]
    answers["n"][ready[holds]] = found.n[holds]
    return int(holds.sum())


def _follow_finely(dataset: Dataset, triples: Integers) -> Flags:
    """Whether both columns follow the third within its strata, which would pass for a link."""
    do_follow = np.zeros(len(triples), np.bool_)
    for given in np.unique(triples[:, 2][~dataset.is_category[triples[:, 2]]]).tolist():
        own, rows = triples[:, 2] == given, dataset.order[given, : dataset.present[given]]
        columns, pairs = np.unique(triples[own, :2], return_inverse=True)
        counts = dataset.levels(given).counts
        starts = (counts.cumsum() - counts).repeat(counts)  # tied rows stay together
        runs = starts // ROWS_PER_RUN
        strata = runs // max(math.isqrt(len(rows)) // ROWS_PER_RUN, 1)
        levels = dataset.codes[columns].take(rows, axis=1).astype(np.float64)
        cells = (combine([one], len(rows)) for one in (strata, runs))
        scores = unevenness(levels, *cells).clip(0)
        do_follow[own] = scores[pairs.reshape(-1, 2)].prod(axis=1) > UNEVEN
    return do_follow


def pvalues_of(found: Moments) -> Floats:
    statistics, freedoms = found.shells
    of_shells = special.chdtrc(freedoms.cumsum(axis=1).clip(SMALLEST), statistics.cumsum(axis=1))
    each = np.hstack([of_shells, special.ndtr(-found.fine_scores)])
    weights = _WEIGHTS * np.hstack([freedoms > 0, np.isfinite(found.fine_scores)])
    return harmonic_mean(each, weights)
