"""Mutual information between two variables, and among many."""

import math
from functools import partial
from typing import Any

from mutuality.data.angles import Period
from mutuality.data.containers import split_columns
from mutuality.data.copies import Duplicates
from mutuality.data.gaps import NanPolicy
from mutuality.data.handling import Handling, Rng
from mutuality.data.prepare import prepare
from mutuality.data.serial import Serial
from mutuality.data.variables import Categorical, by_role
from mutuality.estimators import Estimator, Finding, Sample, resolve
from mutuality.estimators.finding import as_finding, total
from mutuality.measures.estimating import estimate, information_in
from mutuality.parallel import Workers
from mutuality.results import MutualInfo
from mutuality.settings import require_number


def mutual_info(
    x: Any,
    y: Any,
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
) -> MutualInfo:
    """Estimate how much `x` and `y` tell about each other, beyond what `given` tells.

    Args:
        x: One row per observation, in one or more columns: an array, a list, or a pandas,
            polars or pyarrow series or table. Text, booleans and categoricals are categories.
        y: The same, with as many rows.
        given: Variables to condition on.
        estimator: A name from `mutuality.estimators.BY_NAME`, or an object such as `KSG(k=8)`.
        base: Of the logarithm: e for nats, 2 for bits.
        nan_policy: "omit" leaves out rows with a missing value, and "raise" refuses them.
        categorical: Arguments ("x", "y", "given") or column names whose numbers are only labels.
        period: The full turn of angles, such as 360: by column or argument, `{"x": 360}`, or one
            number for every column that spans no more than that.
        duplicates: "auto" counts a repeated row once when it looks like a copy and not like
            rounding. "keep" and "drop" decide for all repeated rows.
        serial: Whether the rows are a series in time, which widens the error bar. "auto" says so
            when both `x` and `y` change smoothly from row to row. True also keeps rows that
            are close in time from counting as neighbours, which removes a bias.
        rng: The seed or generator behind tie-breaking and fitting. None takes a fresh seed.
        workers: The most threads to use; None or -1 for one per core. It never changes the result.

    Raises:
        ValueError: For unequal lengths, infinities, too few rows or an impossible setting.
        TypeError: For data or a setting of the wrong type.

    Examples:
        >>> import numpy as np, mutuality as mu
        >>> rng = np.random.default_rng(0)
        >>> x, noise = rng.normal(size=(2, 10_000))
        >>> mu.mutual_info(x, x + noise)  # the truth is log(2) / 2 = 0.347
        0.341 ± 0.007 nats (n = 10,000, auto)
    """
    method = resolve(estimator)
    require_number("base", base, above=1)
    handling = Handling(categorical, period, nan_policy, duplicates, serial, rng)
    with Workers(workers) as threads:
        data = prepare(by_role(x, y, given), method, handling, threads)
        return information_in(data, method, base)


def total_correlation(
    table: Any,
    *,
    estimator: str | Estimator = "auto",
    base: float = math.e,
    nan_policy: NanPolicy = "omit",
    categorical: Categorical = None,
    period: Period = None,
    duplicates: Duplicates = "auto",
    serial: Serial = "auto",
    rng: Rng = 0,
    workers: int | None = None,
) -> MutualInfo:
    """Estimate all that the columns of `table` share: their entropies less their joint entropy.

    The keywords are those of `mutual_info`, which it equals for two columns.

    Examples:
        >>> import numpy as np, mutuality as mu
        >>> a, b = np.random.default_rng(0).integers(2, size=(2, 1000))
        >>> round(mu.total_correlation({"a": a, "b": b, "parity": a ^ b}, base=2).value, 2)
        1.0
    """
    method = resolve(estimator)
    require_number("base", base, above=1)
    if len(split_columns(table, "the table")[0]) < 2:
        raise ValueError("the table needs at least two columns")
    handling = Handling(categorical, period, nan_policy, duplicates, serial, rng)
    with Workers(workers) as threads:
        data = prepare({"x": table}, method, handling, threads)
        measure = partial(_by_halves, method) if len(data.sample.x) > 1 else None
        return estimate(MutualInfo, measure, None, data, method, base)


def _by_halves(method: Estimator, sample: Sample, axes: list[int] | None = None) -> Finding:
    """The chain rule: what two halves of the columns share, then what each holds within."""
    axes = axes or list(range(len(sample.x)))
    halves = axes[: len(axes) // 2], axes[len(axes) // 2 :]
    between = as_finding(method.local_mutual_info(sample.between(*halves)), method.name)
    return total([between, *(_by_halves(method, sample, half) for half in halves if len(half) > 1)])
