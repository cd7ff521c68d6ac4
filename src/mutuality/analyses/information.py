"""Mutual information between two variables, and among many."""

import math
from typing import Any

from mutuality.analyses.single import estimate_fields, term
from mutuality.data.adjusting import adjusted
from mutuality.data.angles import Period
from mutuality.data.arguments import read_query
from mutuality.data.batch import Batch
from mutuality.data.containers import split_columns
from mutuality.data.dataset import Dataset
from mutuality.data.handling import Duplicates, Rng, Serial, handling_of
from mutuality.data.reduction import determined
from mutuality.data.refine import narrowed_to, refine
from mutuality.data.variables import Categorical, NanPolicy, by_role
from mutuality.engine.answers import Pointwise, information
from mutuality.estimators import Estimator, resolve
from mutuality.estimators.finding import Finding, chain_rule, total
from mutuality.parallel import Workers
from mutuality.results.estimates import MutualInfo
from mutuality.settings import require_number


def mutual_info(
    x: Any,
    y: Any,
    *,
    given: Any = None,
    groups: Any = None,
    time: Any = None,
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
        groups: Each row's subject or trial. Rows are then compared within their groups, or the
            groups with each other if `x` or `y` is constant within them. Errors count groups.
        time: Each row's time, by default from a dated pandas index. False ignores that.
        estimator: A name from `mutuality.estimators.BY_NAME`, or an object such as `KSG(k=8)`.
        base: Of the logarithm: e for nats, 2 for bits.
        nan_policy: "omit" leaves out rows with a missing value, and "raise" refuses them.
        categorical: Arguments ("x", "y", "given") or column names whose numbers are only labels.
        period: The period of angles, such as 360: by column or argument, `{"x": 360}`, or one
            number for every column that spans no more than that.
        duplicates: "auto" counts a repeated row once when it looks like a copy and not like
            rounding. "keep" and "drop" decide for all repeated rows.
        serial: Whether the rows are a series in time. Trends that would link `x` and `y` are then
            taken out, and the value, its error and any test allow for their memory. "auto" says
            so when both change smoothly from row to row, or have times and any memory.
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
    handling = handling_of(categorical, period, nan_policy, duplicates, serial, rng)
    with Workers(workers) as threads:
        dataset, query = read_query(by_role(x, y, given, groups), handling, threads, time)
        refined = refine(dataset, query, method.needs, method.name, threads)
        return MutualInfo(
            **estimate_fields(information, *refined, method, threads, base, dataset.n)
        )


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
    handling = handling_of(categorical, period, nan_policy, duplicates, serial, rng)
    with Workers(workers) as threads:
        dataset, query = read_query({"x": table}, handling, threads)
        refined = refine(dataset, query, method.needs, method.name, threads, reduces=False)
        if refined[1].x_size > 1 and refined[0].are_series(refined[1])[0]:
            refined = narrowed_to(*adjusted(*refined), method.needs, method.name)
        return MutualInfo(**estimate_fields(_among_all, *refined, method, threads, base, dataset.n))


def _among_all(dataset: Dataset, query: Batch, method: Estimator, workers: Workers) -> Pointwise:
    columns, _, times = query.by_role(query.columns[0].tolist())  # given where trends stay in

    def between(x: list[int], y: list[int]) -> Finding:
        return term(dataset, query, x, y, method, workers, times).findings.only()

    if not (terms := chain_rule(columns, between)):
        return information(dataset, query, method, workers)  # which is 0, as there is no y
    found = total(terms)
    # A continuous column that follows from the others shares infinitely much with them.
    if any(map(dataset.is_continuous, determined(dataset, columns, query.rows))):
        found = found._replace(lower_bound=True)
    return Pointwise.of(found, dataset.rows(query.rows))
