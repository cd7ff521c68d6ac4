"""Entropy, alone or given a condition."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from mutuality.analyses.single import estimate_fields, term
from mutuality.data.angles import Period
from mutuality.data.arguments import read_query
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.handling import Duplicates, Rng, Serial, handling_of
from mutuality.data.refine import refine
from mutuality.data.variables import Categorical, NanPolicy, Role
from mutuality.engine import answers
from mutuality.engine.answers import Pointwise
from mutuality.estimators import Estimator, resolve
from mutuality.estimators.finding import Finding, total
from mutuality.parallel import Workers
from mutuality.results.estimates import Estimate
from mutuality.settings import require_number

_OF_THE_REST = "This is the entropy of the other columns. That of all is minus infinity."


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

    By default, numbers that keep to 20 values or fewer count as labels. In others a rounded value
    stands for its rounding interval, so consecutive integers give their Shannon entropy too.
    Dates count in seconds. With `given` it is what remains once that is known: less by what
    `mutual_info` finds, which for series is what they share beyond their trends.
    The keywords are those of `mutual_info`.

    Examples:
        >>> import numpy as np, mutuality as mu
        >>> x = np.random.default_rng(0).normal(size=10_000)
        >>> mu.entropy(x)  # the truth is log(2πe) / 2 = 1.419
        1.417 ± 0.007 nats (n = 10,000, auto)
    """
    method = resolve(estimator)
    require_number("base", base, above=1)
    handling = handling_of(categorical, period, nan_policy, duplicates, serial, rng)
    with Workers(workers) as threads:
        arguments: dict[Role, Any] = {"x": x} if given is None else {"x": x, "given": given}
        dataset, query = read_query(arguments, handling, threads)
        refined = refine(dataset, query, method.needs, method.name, threads)
        # Structure that an estimator misses leaves an entropy too high.
        fields = estimate_fields(_entropy_left, *refined, method, threads, base, dataset.n, -1)
    if refined[1].x_size < sum(map(dataset.is_continuous, range(query.x_size))):
        fields["notes"] += (_OF_THE_REST,)
    return Estimate(**fields)


def _entropy_left(dataset: Dataset, query: Batch, method: Estimator, workers: Workers) -> Pointwise:
    """H(x | given) = H(x) - I(x; given)."""
    x, _, given = query.by_role(query.columns[0].tolist())
    alone = answers.entropy(dataset, Batch.of(x, [], rows=query.rows), method, workers)
    if not (x and given):
        return alone
    if dataset.are_series(pair := Batch.of(x, given, rows=query.rows))[0]:
        shared = _shared_by_series(dataset, pair, method, workers)
    else:
        shared = term(dataset, query, x, given, method, workers).findings.only()
    if shared.lower_bound:
        shared = shared._replace(path=f"{shared.path}, which may leave it too high")
    less = shared._replace(local=-shared.local, lower_bound=False)
    return Pointwise.of(total([alone.findings.only(), less]), alone.rows)


def _shared_by_series(
    dataset: Dataset, pair: Batch, method: Estimator, workers: Workers
) -> Finding:
    """As `mutual_info` has it, beyond their trends. A row that it leaves out gets the mean."""
    handling = dataset.handling._replace(duplicates="keep", may_adjust=True)
    dataset = replace(dataset, handling=handling, input_rows=None)
    own, query = refine(dataset, pair, method.needs, method.name, workers)
    found = answers.information(own, query, method, workers)
    shared = found.findings.only()
    local = np.full(dataset.n, shared.value)
    local[found.rows if own.input_rows is None else own.input_rows[found.rows]] = shared.local
    return shared._replace(local=local[dataset.rows(pair.rows)])
