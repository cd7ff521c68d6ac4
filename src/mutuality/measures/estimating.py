"""From prepared data to a result, with its error bar."""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.prepare import Prepared
from mutuality.estimators import Auto, Estimator, Finding, Sample
from mutuality.estimators.finding import as_finding
from mutuality.measures.uncertainty import Halves, Margins, mean_and_error, memory
from mutuality.results import Estimate, MutualInfo

Result = TypeVar("Result", bound=Estimate)


def information_in(data: Prepared, estimator: Estimator, base: float = math.e) -> MutualInfo:
    measure = estimator.local_mutual_info if data.sample.x and data.sample.y else None
    return estimate(MutualInfo, measure, None, data, estimator, base)


def estimate(
    result: type[Result],
    measure: Callable[[Sample], Floats | Finding] | None,
    log_units: Floats | float | None,
    data: Prepared,
    estimator: Estimator,
    base: float,
    least_rows: int = 0,
) -> Result:
    """Without a `measure`, a variable is constant and the result is exactly 0.

    `least_rows` is what the interval's halves need, if that is more than the estimator does.
    """
    found = as_finding(measure(data.sample) if measure else np.zeros(data.n), estimator.name)
    local = found.local if log_units is None else found.local + log_units
    value, stderr = mean_and_error(local, float(found.noise))
    stderr *= estimator.spread_factor * (math.sqrt(memory(local)) if data.is_series else 1)
    halves = measure and Halves(
        data.sample, measure, log_units, least_rows or estimator.min_rows, data.is_series
    )
    missed_side = (-1 if result is Estimate else 1) * isinstance(estimator, Auto)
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
