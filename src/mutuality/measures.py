"""The questions that users ask, each written once for every estimator."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.angles import Period
from mutuality.data.copies import Duplicates
from mutuality.data.gaps import NanPolicy
from mutuality.data.handling import Handling, Rng
from mutuality.data.prepare import Prepared, prepare
from mutuality.data.serial import Serial
from mutuality.data.variables import Categorical, by_role
from mutuality.estimators import Auto, Estimator, Finding, Sample, resolve
from mutuality.estimators.finding import as_finding, total
from mutuality.parallel import Workers
from mutuality.results import Estimate, MutualInfo
from mutuality.settings import require_number
from mutuality.uncertainty import Halves, Margins, mean_and_error, memory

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

    Example:
        >>> rng = np.random.default_rng(0)
        >>> x, noise = rng.normal(size=(2, 10_000))
        >>> mutual_info(x, x + noise)  # the truth is log(2) / 2 = 0.347
        0.341 ± 0.007 nats (n = 10,000, auto)
    """
    method = resolve(estimator)
    require_number("base", base, above=1)
    handling = Handling(categorical, period, nan_policy, duplicates, serial, rng)
    with Workers(workers) as threads:
        data = prepare(by_role(x, y, given), method, handling, threads)
        require_numbers(data, method.takes_categories, method.name)
        return information_in(data, method, base)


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

    Example:
        >>> x = np.random.default_rng(0).normal(size=10_000)
        >>> entropy(x)  # the truth is log(2πe) / 2 = 1.419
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
        if any(origin.is_category for origin in data.sample.origins[:own]):
            require_numbers(data, method.counts_categories, f"the entropy of {method.name}")
        require_numbers(data, method.takes_categories, method.name)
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


def information_in(data: Prepared, estimator: Estimator, base: float = math.e) -> MutualInfo:
    measure = estimator.local_mutual_info if data.sample.x and data.sample.y else None
    return estimate(MutualInfo, measure, None, data, estimator, base)


def require_numbers(data: Prepared, takes_categories: bool, what: str) -> None:
    if data.categories and not takes_categories:
        raise ValueError(
            f"{what} needs numbers, but {data.categories[0]} holds categories. "
            "The default estimator takes them"
        )


def estimate(
    result: type[Result],
    measure: Callable[[Sample], Floats | Finding] | None,
    log_units: Floats | float | None,
    data: Prepared,
    estimator: Estimator,
    base: float,
) -> Result:
    """Without a `measure`, a variable is constant and the result is exactly 0."""
    found = as_finding(measure(data.sample) if measure else np.zeros(data.n), estimator.name)
    local = found.local if log_units is None else found.local + log_units
    value, stderr = mean_and_error(local, float(found.noise))
    stderr *= estimator.spread_factor * (math.sqrt(memory(local - value)) if data.is_series else 1)
    halves = measure and Halves(data.sample, measure, log_units, estimator.min_rows, data.is_series)
    missed_side = (1 if result is MutualInfo else -1) * isinstance(estimator, Auto)
    if base != math.e:
        unit = math.log(base)
        local, value, stderr = local / unit, value / unit, stderr / unit
    if data.used is not None:
        by_input_row = np.full(len(data.used), np.nan)
        by_input_row[data.used] = local
        local = by_input_row
    local.setflags(write=False)
    return result(
        value,
        stderr,
        local,
        data.n,
        data.n_dropped,
        float(base),
        estimator.name,
        found.path,
        found.lower_bound,
        tuple(data.notes),
        Margins(halves, found.leaning, missed_side).at,
    )
