"""Kullback-Leibler divergence between two samples."""

import dataclasses
import math
from functools import partial
from typing import Any

import numpy as np

from mutuality.arrays import Flags
from mutuality.data.angles import Period, unwrap_angles
from mutuality.data.containers import concatenated
from mutuality.data.copies import Duplicates
from mutuality.data.gaps import NanPolicy
from mutuality.data.handling import Handling, Rng
from mutuality.data.prepare import Prepared, prepare_variables, require_room
from mutuality.data.sample import Sample
from mutuality.data.variables import Categorical, Variable, read_arguments, split_arguments
from mutuality.estimators import KSG, Auto, Estimator, Finding, resolve
from mutuality.estimators.divergences import by_default, by_neighbours, rows_of_p
from mutuality.measures.estimating import estimate
from mutuality.parallel import Workers, serial_blas
from mutuality.results import Divergence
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
    if not isinstance(method, (Auto, KSG)):
        raise ValueError(f"{method.name} does not estimate divergence; use 'auto' or 'ksg'")
    require_number("base", base, above=1)
    handling = Handling(categorical, period, nan_policy, duplicates, False, rng).checked()
    with Workers(workers) as threads, serial_blas:
        pool, used_of_p = _pooled(p, q, method, handling, threads)
        n = int(used_of_p.sum())
        measure = partial(_divergence, method) if pool.sample.x else None
        rows = pool._replace(n=n, used=used_of_p)
        found = estimate(
            Divergence, measure, None, rows, method, base, least_rows=4 * method.min_rows
        )
    # The rows of q add their own share of noise, which the values at p's rows do not show.
    widening = math.sqrt(1 + n / (pool.n - n)) / method.spread_factor
    return dataclasses.replace(found, stderr=found.stderr * widening)


def _pooled(
    p: Any, q: Any, method: Estimator, handling: Handling, workers: Workers
) -> tuple[Prepared, Flags]:
    """Both samples as x, with y = 1 for the rows of q, and which rows of p it holds."""
    sizes = [len(split_arguments({"x": sample}, None)[0].values) for sample in (p, q)]
    notes: list[str] = []
    columns = read_arguments({"x": concatenated([p, q], "p and q")}, handling.categorical)
    require_room(sum(sizes), len(columns))
    variables = [v._replace(label="p or q" + v.label.removeprefix("x")) for v in columns]
    variables = unwrap_angles(variables, handling.period, notes)
    origin = Variable("y", None, "the sample", np.repeat([0.0, 1.0], sizes), True)
    for name, rows in (("p", slice(sizes[0])), ("q", slice(sizes[0], None))):
        # Each sample has its own gaps and copies, which the pool could not tell from rounding.
        own = [
            v._replace(label=name + v.label.removeprefix("p or q"), values=v.values[rows])
            for v in variables
        ]
        _require_rows(name, len(own[0].values), method)
        alone = prepare_variables(own, method, handling, workers, notes)
        if alone.used is not None:
            origin.values[rows][~alone.used] = np.nan
    as_they_are = handling._replace(nan_policy="omit", duplicates="keep")
    pool = prepare_variables([*variables, origin], method, as_they_are, workers, [])
    return pool._replace(notes=notes), np.isfinite(origin.values[: sizes[0]])


def _divergence(method: Auto | KSG, sample: Sample) -> Finding:
    of_p = int(rows_of_p(sample).sum())
    _require_rows("p or q", min(of_p, sample.n - of_p), method)
    return by_default(sample) if isinstance(method, Auto) else by_neighbours(sample, int(method.k))


def _require_rows(name: str, count: int, method: Estimator) -> None:
    if count < method.min_rows:
        raise ValueError(f"too few rows in {name}: {count}, and it needs {method.min_rows}")
