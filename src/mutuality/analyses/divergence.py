"""Kullback-Leibler divergence between two samples."""

import dataclasses
import math
from typing import Any

import numpy as np

from mutuality.analyses.single import estimate_fields
from mutuality.data.angles import Period, unwrap_angles
from mutuality.data.batch import Batch
from mutuality.data.containers import concatenated
from mutuality.data.dataset import Dataset
from mutuality.data.handling import Duplicates, Handling, Rng, handling_of
from mutuality.data.notes import notes_on
from mutuality.data.prepare import prepare
from mutuality.data.refine import refine, require_room
from mutuality.data.variables import (
    Categorical,
    NanPolicy,
    Variable,
    read_arguments,
    require_usable,
    split_arguments,
)
from mutuality.engine.answers import Pointwise
from mutuality.estimators import Estimator, resolve
from mutuality.estimators.finding import Finding
from mutuality.parallel import Workers, serial_blas
from mutuality.results.estimates import Divergence
from mutuality.settings import require_number


def divergence(
    p: Any,
    q: Any,
    *,
    estimator: str | Estimator = "auto",
    base: float = math.e,
    nan_policy: NanPolicy = "omit",
    categorical: Categorical = None,
    period: Period = None,
    duplicates: Duplicates = "auto",
    rng: Rng = 0,
    workers: int | None = None,
) -> Divergence:
    """Estimate the Kullback-Leibler divergence D(P ‖ Q) from a sample of each.

    The samples have the same columns, and any numbers of rows. `estimator` is "auto", or "ksg" for
    neighbours alone. `lower_bound` is set if much of p lies where q has no rows, for the truth may
    then be infinite. `local` and `n` are for the rows of p.

    Examples:
        >>> import numpy as np, mutuality as mu
        >>> p, q = np.random.default_rng(0).normal(size=(2, 5000))
        >>> round(mu.divergence(p, q + 1).value, 1)  # the truth is 0.5
        0.5
    """
    method = resolve(estimator)
    require_number("base", base, above=1)
    handling = handling_of(categorical, period, nan_policy, duplicates, False, rng)
    sizes = [len(split_arguments({"x": sample}, None)[0].values) for sample in (p, q)]
    with Workers(workers) as threads:
        pool, query = _pooled(concatenated([p, q], "p and q"), sizes, method, handling, threads)
        fields = estimate_fields(_log_ratios, pool, query, method, threads, base, sizes[0])
    # The rows of q add their own share of noise, which the values at p's rows do not show.
    n = fields["n"]
    fields["stderr"] *= math.sqrt(1 + n / (pool.count(query.rows) - n)) / method.needs.stderr_factor
    fields["notes"] = pool.notes
    return Divergence(**fields)


def _pooled(
    both: Any, sizes: list[int], method: Estimator, handling: Handling, workers: Workers
) -> tuple[Dataset, Batch]:
    """A refined query with both samples as x, and y = 1 for the rows of q."""
    notes: list[str] = []
    columns = read_arguments({"x": both}, handling.categorical, notes)
    require_room(sum(sizes), len(columns))
    variables = [v._replace(label="p or q" + v.label.removeprefix("x")) for v in columns]
    variables = unwrap_angles(variables, handling.period, notes)
    used = np.zeros(sum(sizes), np.bool_)
    for name, rows in (("p", slice(sizes[0])), ("q", slice(sizes[0], None))):
        # Each sample has its own gaps and copies, which the pool could not tell from rounding.
        own = [
            v._replace(label=name + v.label.removeprefix("p or q"), values=v.values[rows])
            for v in variables
        ]
        _require_rows(name, len(own[0].values), method)
        for variable in own:
            require_usable(variable, handling.nan_policy)
        alone, whole = Dataset.of(own, handling, workers), Batch.of(range(len(own)), [])
        alone, whole = refine(alone, whole, method.needs, method.name, workers, reduces=False)
        used[rows] = True if whole.rows is None else whole.rows
        notes += notes_on(alone, whole)
    origin = Variable("y", None, "the sample", np.repeat([0.0, 1.0], sizes), True)
    pool = Dataset.of([*variables, origin], Handling(seed=handling.seed), workers)
    query = Batch.of(range(len(variables)), [len(variables)], rows=used)
    pool, query = refine(pool, query, method.needs, method.name, workers)
    return dataclasses.replace(pool, notes=(*notes, *pool.notes)), query


def _log_ratios(pool: Dataset, query: Batch, method: Estimator, workers: Workers) -> Pointwise:
    rows = pool.rows(query.rows)
    of_p = rows[pool.codes[query.columns[0, -1], rows] == 0] if query.y_size else rows
    _require_rows("p or q", min(len(of_p), len(rows) - len(of_p)), method)
    if not query.x_size:  # both are the same constant
        return Pointwise.of(Finding(np.zeros(len(of_p)), method.name), of_p)._replace(stderr=0.0)
    with serial_blas:
        return Pointwise.of(
            method.local_divergence(prepare(pool, query, method.needs, workers)), of_p
        )


def _require_rows(name: str, count: int, method: Estimator) -> None:
    if count < (least := method.needs.min_rows):
        raise ValueError(f"too few rows in {name}: {count}, and it needs {least}")
