"""A test of whether two variables are independent."""

from typing import Any

from mutuality.data.angles import Period
from mutuality.data.arguments import read_query
from mutuality.data.handling import Duplicates, Rng, Serial, handling_of
from mutuality.data.notes import notes_on
from mutuality.data.refine import refine
from mutuality.data.variables import Categorical, NanPolicy, by_role
from mutuality.estimators import Estimator, resolve
from mutuality.inference.resampling import Resampling, pvalue_of, require_resamples
from mutuality.parallel import Workers
from mutuality.results.estimates import IndependenceTest


def independence_test(
    x: Any,
    y: Any,
    *,
    given: Any = None,
    groups: Any = None,
    time: Any = None,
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

    One of them is rearranged many times: at random, among rows that are alike in `given`, within
    or between `groups`, or by shifts or whole trials if the rows are a series. The result's `null`
    says which.

    Args:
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
    handling = handling_of(categorical, period, nan_policy, duplicates, serial, rng)
    with Workers(workers) as threads:
        dataset, query = read_query(by_role(x, y, given, groups), handling, threads, time)
        given_rows = dataset.n
        dataset, query = refine(dataset, query, method.needs, method.name, threads)
        test = Resampling(dataset, query, method, threads)
        scores = test.scores(int(n_resamples))
    scores.setflags(write=False)
    n = dataset.count(query.rows)
    notes = notes_on(dataset, query, dataset.are_series(query).item())
    facts = test.null, n, given_rows - n, method.name, notes
    return IndependenceTest(pvalue_of(scores), float(scores[0]), scores[1:], *facts)
