"""P-values of pairs in closed form, from the same moments that estimate weak dependence."""

import numpy as np
from scipy import special

from mutuality.arrays import Floats
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.refine import need_refining
from mutuality.engine.answers import Answers, stand
from mutuality.estimators import Estimator
from mutuality.inference.components import SMALLEST, harmonic_mean
from mutuality.inference.omnibus import FEW_ROWS_OF_PAIR
from mutuality.models.moments import Moments, by_moments, by_strata
from mutuality.parallel import Workers

# The trend, the shells up to each tier, and the three fine statistics.
_WEIGHTS = np.array([0.5, 0.12, 0.1, 0.12, 0.05, 0.05, 0.06])
_LEAST_ROWS = 50  # with fewer the tails are rough
_LEAST_ROWS_GIVEN = 2000  # with fewer, a wavy condition leaks through its strata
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
    answers["pvalue"][ready[holds]] = pvalues[holds]
    answers["n"][ready[holds]] = found.n[holds]
    return int(holds.sum())


def pvalues_of(found: Moments) -> Floats:
    statistics, freedoms = found.shells
    of_shells = special.chdtrc(freedoms.cumsum(axis=1).clip(SMALLEST), statistics.cumsum(axis=1))
    each = np.hstack([of_shells, special.ndtr(-found.fine_scores)])
    weights = _WEIGHTS * np.hstack([freedoms > 0, np.isfinite(found.fine_scores)])
    return harmonic_mean(each, weights)
