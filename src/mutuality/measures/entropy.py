"""Entropy, alone or given a condition."""

import math
from functools import partial
from typing import Any

from mutuality.arrays import Floats
from mutuality.data.angles import Period
from mutuality.data.copies import Duplicates
from mutuality.data.gaps import NanPolicy
from mutuality.data.handling import Handling, Rng
from mutuality.data.prepare import prepare, refuse_categories
from mutuality.data.serial import Serial
from mutuality.data.variables import Categorical
from mutuality.estimators import Estimator, Finding, Sample, resolve
from mutuality.estimators.finding import as_finding, total
from mutuality.measures.estimating import estimate
from mutuality.parallel import Workers
from mutuality.results import Estimate
from mutuality.settings import require_number


def entropy(
    x: Any,
    *,
    given: Any = None,
    estimator: str | Estimator = "auto",
    base: float = math.e,
    nan_policy: NanPolicy = "omit",
    categorical: Categorical = None,
    period: Period = None,
    duplicates: Duplicates = "auto",
    serial: Serial = "auto",
    rng: Rng = 0,
    workers: int | None = None,
) -> Estimate:
    """Estimate the entropy of `x`: Shannon's for labels, and differential for numbers.

    A rounded value stands for its rounding interval, so consecutive integers give their Shannon
    entropy too. Dates count in seconds. With `given` it is what remains once that is known.
    The keywords are those of `mutual_info`.

    Examples:
        >>> import numpy as np, mutuality as mu
        >>> x = np.random.default_rng(0).normal(size=10_000)
        >>> mu.entropy(x)  # the truth is log(2πe) / 2 = 1.419
        1.417 ± 0.007 nats (n = 10,000, auto)
    """
    method = resolve(estimator)
    require_number("base", base, above=1)
    handling = Handling(categorical, period, nan_policy, duplicates, serial, rng)
    with Workers(workers) as threads:
        data = prepare(
            {"x": x} if given is None else {"x": x, "given": given}, method, handling, threads
        )
        own = len(data.sample.x)
        if not method.counts_categories and any(o.is_category for o in data.sample.origins[:own]):
            refuse_categories(f"the entropy of {method.name}", data.categories[0])
        log_units = None if method.ignores_units else sum(data.log_units[:own])
        measure = partial(_entropy_left, method) if own else None
        return estimate(Estimate, measure, log_units, data, method, base)


def _entropy_left(method: Estimator, sample: Sample) -> Floats | Finding:
    """H(x | given) = H(x) - I(x; given)."""
    x, _, given = sample.axes
    alone = as_finding(method.local_entropy(sample.between(x, [])), method.name)
    if not given:
        return alone
    shared = as_finding(method.local_mutual_info(sample.between(x, given)), method.name)
    if shared.lower_bound:
        shared = shared._replace(path=f"{shared.path}, which may leave it too high")
    return total([alone, shared._replace(local=-shared.local, lower_bound=False)])
