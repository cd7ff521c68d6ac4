"""Measures on many columns at once, and between two samples."""

import math
from functools import partial
from typing import Any

import numpy as np

from mutuality.data.angles import Period, unwrap_angles
from mutuality.data.containers import concatenated, split_columns
from mutuality.data.copies import Duplicates
from mutuality.data.gaps import NanPolicy
from mutuality.data.handling import Handling, Rng
from mutuality.data.prepare import prepare, prepare_variables, require_room
from mutuality.data.sample import Sample
from mutuality.data.serial import Serial
from mutuality.data.variables import Categorical, Variable, read_arguments, split_arguments
from mutuality.estimators import KSG, Auto, Estimator, Finding, resolve
from mutuality.estimators.divergences import by_default, by_neighbours, rows_of_p
from mutuality.estimators.finding import as_finding, total
from mutuality.measures import estimate, require_numbers
from mutuality.parallel import Workers, serial_blas
from mutuality.results import Divergence, MutualInfo
from mutuality.settings import require_number
from mutuality.uncertainty import Halves, Margins, mean_and_error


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

    Example:
        >>> a, b = np.random.default_rng(0).integers(2, size=(2, 1000))
        >>> round(total_correlation({"a": a, "b": b, "parity": a ^ b}, base=2).value, 2)
        1.0
    """
    method = resolve(estimator)
    require_number("base", base, above=1)
    if len(split_columns(table, "the table")[0]) < 2:
        raise ValueError("the table needs at least two columns")
    handling = Handling(categorical, period, nan_policy, duplicates, serial, rng)
    with Workers(workers) as threads:
        data = prepare({"x": table}, method, handling, threads)
        require_numbers(data, method.takes_categories, method.name)
        measure = partial(_by_halves, method) if len(data.sample.x) > 1 else None
        return estimate(MutualInfo, measure, None, data, method, base)


def _by_halves(method: Estimator, sample: Sample, axes: list[int] | None = None) -> Finding:
    """The chain rule: what two halves of the columns share, then what each holds within."""
    axes = axes or list(range(len(sample.x)))
    halves = axes[: len(axes) // 2], axes[len(axes) // 2 :]
    between = as_finding(method.local_mutual_info(sample.between(*halves)), method.name)
    return total([between, *(_by_halves(method, sample, half) for half in halves if len(half) > 1)])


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

    Example:
        >>> p, q = np.random.default_rng(0).normal(size=(2, 5000))
        >>> round(divergence(p, q + 1).value, 1)  # the truth is 0.5
        0.5
    """
    method = resolve(estimator)
    if not isinstance(method, (Auto, KSG)):
        raise ValueError(f"{method.name} does not estimate divergence; use 'auto' or 'ksg'")
    require_number("base", base, above=1)
    handling = Handling(categorical, period, nan_policy, duplicates, False, rng).checked()
    sizes = [len(split_arguments({"x": sample}, None)[0].values) for sample in (p, q)]
    notes: list[str] = []
    columns = read_arguments({"x": concatenated([p, q], "p and q")}, categorical)
    require_room(sum(sizes), len(columns))
    variables = [v._replace(label="p or q" + v.label.removeprefix("x")) for v in columns]
    variables = unwrap_angles(variables, period, notes)
    origin = Variable("y", None, "the sample", np.repeat([0.0, 1.0], sizes), True)
    with Workers(workers) as threads, serial_blas:
        for name, rows in (("p", slice(sizes[0])), ("q", slice(sizes[0], None))):
            # Each sample has its own gaps and copies, which the pool could not tell from rounding.
            own = [
                v._replace(label=name + v.label.removeprefix("p or q"), values=v.values[rows])
                for v in variables
            ]
            _require_rows(name, len(own[0].values), method)
            alone = prepare_variables(own, method, handling, threads, notes)
            if alone.used is not None:
                origin.values[rows][~alone.used] = np.nan
        pooled = handling._replace(nan_policy="omit", duplicates="keep")
        data = prepare_variables([*variables, origin], method, pooled, threads, [])
        used = np.ones(sum(sizes), np.bool_) if data.used is None else data.used
        is_p = origin.values[used] == 0
        measure = partial(_divergence, method)
        found = measure(data.sample) if data.sample.x else Finding(np.zeros(is_p.sum()), "")
    value, error = mean_and_error(found.local, found.noise)
    # The rows of q add their own share of noise, which the values at p's rows do not show.
    error *= math.sqrt(1 + is_p.sum() / (~is_p).sum())
    unit, local = math.log(base), np.full(sizes[0], np.nan)
    local[used[: sizes[0]]] = found.local / unit
    local.setflags(write=False)
    halves = (
        Halves(data.sample, measure, None, 4 * method.min_rows, False) if data.sample.x else None
    )
    return Divergence(
        value / unit,
        error / unit,
        local,
        len(found.local),
        sizes[0] - len(found.local),
        float(base),
        method.name,
        found.path,
        found.lower_bound,
        tuple(notes),
        Margins(halves, found.leaning, int(isinstance(method, Auto))).at,
    )


def _divergence(method: Auto | KSG, sample: Sample) -> Finding:
    of_p = int(rows_of_p(sample).sum())
    _require_rows("p or q", min(of_p, sample.n - of_p), method)
    return by_default(sample) if isinstance(method, Auto) else by_neighbours(sample, int(method.k))


def _require_rows(name: str, count: int, method: Estimator) -> None:
    if count < method.min_rows:
        raise ValueError(f"too few rows in {name}: {count}, and it needs {method.min_rows}")
