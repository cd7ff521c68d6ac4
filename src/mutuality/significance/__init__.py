"""Tests of independence: `setting` picks the null, `scan` is the default statistic."""

from typing import Any

from mutuality.data.angles import Period
from mutuality.data.copies import Duplicates
from mutuality.data.gaps import NanPolicy
from mutuality.data.handling import Handling, Rng
from mutuality.data.prepare import prepare
from mutuality.data.serial import Serial
from mutuality.data.variables import Categorical, by_role
from mutuality.estimators import Estimator, resolve
from mutuality.parallel import Workers
from mutuality.results import IndependenceTest
from mutuality.significance.resampling import require_resamples, resample


def independence_test(
    x: Any,
    y: Any,
    *,
    given: Any = None,
    groups: Any = None,
    n_resamples: int = 999,
    estimator: str | Estimator = "auto",
    nan_policy: NanPolicy = "omit",
    categorical: Categorical = None,
    period: Period = None,
    duplicates: Duplicates = "auto",
    serial: Serial = "auto",
    rng: Rng = 0,
    workers: int | None = None,
) -> IndependenceTest:
    """Test whether `x` and `y` are independent, or independent once `given` is known.

    One of them is rearranged many times: at random, among rows that are alike in `given`, or by
    circular shifts if the rows are a series. The result's `null` says which.

    Args:
        groups: A label for each row, such as its subject or trial. Rows stay within their group.
        n_resamples: The smallest possible p-value is 1 / (1 + n_resamples).
        estimator: "auto" uses a statistic chosen for power. Any other uses its own estimate.

    The other arguments are those of `mutual_info`.

    Examples:
        >>> import numpy as np, mutuality as mu
        >>> x, noise = np.random.default_rng(0).normal(size=(2, 200))
        >>> mu.independence_test(x, x**2 + 2 * noise)
        p = 0.001 (n = 200, auto, permutation, 999 resamples)
    """
    method = resolve(estimator)
    require_resamples(n_resamples)
    handling = Handling(categorical, period, nan_policy, duplicates, serial, rng)
    with Workers(workers) as threads:
        data = prepare(by_role(x, y, given, groups), method, handling, threads)
        return resample(data, method, int(n_resamples))
