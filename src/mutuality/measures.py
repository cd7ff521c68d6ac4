"""The questions that users ask, each written once for every estimator."""

import math
from typing import Any, TypeVar

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.angles import Period
from mutuality.data.copies import Duplicates
from mutuality.data.gaps import NanPolicy
from mutuality.data.prepare import Prepared, Rng, prepare
from mutuality.data.variables import Categorical, Role
from mutuality.estimators import Estimator, Finding, resolve
from mutuality.parallel import Workers
from mutuality.results import Estimate, MutualInfo
from mutuality.settings import require_number

Result = TypeVar("Result", bound=Estimate)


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
        rng: The seed or generator behind tie-breaking and fitting. None takes a fresh seed.
        workers: The most threads to use; None or -1 for one per core. It never changes the result.

    Raises:
        ValueError: For unequal lengths, infinities, too few rows or an impossible setting.
        TypeError: For data or a setting of the wrong type.

    Example:
        >>> rng = np.random.default_rng(0)
        >>> x, noise = rng.normal(size=(2, 10_000))
        >>> mutual_info(x, x + noise)  # the truth is log(2) / 2 = 0.347
        0.341 nats (n = 10,000, auto)
    """
    method = resolve(estimator)
    require_number("base", base, above=1)
    arguments: dict[Role, Any] = {"x": x, "y": y}
    if given is not None:
        arguments["given"] = given
    with Workers(workers) as threads:
        data = prepare(arguments, method, categorical, period, nan_policy, duplicates, rng, threads)
        _require_numbers(data, method.takes_categories, method.name)
        varies = data.sample.x and data.sample.y
        nats = method.local_mutual_info(data.sample) if varies else np.zeros(data.n)
    return _summarise(MutualInfo, nats, None, data, method, base)


def entropy(
    x: Any,
    *,
    estimator: str | Estimator = "auto",
    base: float = math.e,
    nan_policy: NanPolicy = "omit",
    categorical: Categorical = None,
    period: Period = None,
    duplicates: Duplicates = "auto",
    rng: Rng = 0,
    workers: int | None = None,
) -> Estimate:
    """Estimate the entropy of `x`: Shannon's for labels, and differential for numbers.

    A rounded value stands for its rounding interval, so consecutive integers give their Shannon
    entropy too. Dates count in seconds. The keywords are those of `mutual_info`.

    Example:
        >>> x = np.random.default_rng(0).normal(size=10_000)
        >>> entropy(x)  # the truth is log(2πe) / 2 = 1.419
        1.417 nats (n = 10,000, auto)
    """
    method = resolve(estimator)
    require_number("base", base, above=1)
    with Workers(workers) as threads:
        data = prepare({"x": x}, method, categorical, period, nan_policy, duplicates, rng, threads)
        _require_numbers(data, method.counts_categories, f"the entropy of {method.name}")
        nats = method.local_entropy(data.sample) if data.sample.x else np.zeros(data.n)
    log_units = None if method.ignores_units else sum(data.log_units)
    return _summarise(Estimate, nats, log_units, data, method, base)


def _require_numbers(data: Prepared, takes_categories: bool, what: str) -> None:
    if data.categories and not takes_categories:
        raise ValueError(
            f"{what} needs numbers, but {data.categories[0]} holds categories. "
            "The default estimator takes them"
        )


def _summarise(
    result: type[Result],
    nats: Floats | Finding,
    log_units: Floats | float | None,
    data: Prepared,
    estimator: Estimator,
    base: float,
) -> Result:
    found = nats if isinstance(nats, Finding) else Finding(nats, estimator.name)
    local = found.local if log_units is None else found.local + log_units
    if base != math.e:
        local = local / math.log(base)
    value = float(local.sum()) / data.n
    if data.used is not None:
        by_input_row = np.full(len(data.used), np.nan)
        by_input_row[data.used] = local
        local = by_input_row
    local.setflags(write=False)
    dropped = len(local) - data.n
    return result(
        value,
        local,
        data.n,
        dropped,
        float(base),
        estimator.name,
        found.path,
        found.lower_bound,
        tuple(data.notes),
    )
