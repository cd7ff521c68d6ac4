"""From one query to a result, with its pointwise values and its error bar."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.notes import notes_on
from mutuality.data.refine import narrowed_to
from mutuality.engine.answers import Pointwise, information
from mutuality.engine.descriptions import ceiling
from mutuality.estimators import Estimator
from mutuality.inference.intervals import Interval, Measure
from mutuality.parallel import Workers


def estimate_fields(
    measure: Measure,
    dataset: Dataset,
    query: Batch,
    estimator: Estimator,
    workers: Workers,
    base: float,
    input_size: int,
    missed_side: int = 1,
) -> dict[str, Any]:
    """The fields of an `Estimate`, for a refined query. `Interval` describes `missed_side`."""
    found = measure(dataset, query, estimator, workers)
    finding, unit = found.findings.only(), math.log(base)
    are_series = dataset.are_series(query)
    (value,), (stderr,) = found.averaged(are_series, estimator, dataset.groups).tolist()
    local = finding.local if base == math.e else finding.local / unit
    if len(local) < input_size or dataset.input_rows is not None:
        rows = found.rows if dataset.input_rows is None else dataset.input_rows[found.rows]
        local, own = np.full(input_size, np.nan), local
        local[rows] = own
    local.setflags(write=False)
    interval = Interval(
        measure, dataset, query, estimator, workers.requested, finding.shortfall, missed_side
    )
    return {
        "value": value / unit,
        "stderr": stderr / unit,
        "local": local,
        "n": len(found.rows),
        "n_dropped": input_size - len(found.rows),
        "base": float(base),
        "estimator": estimator.name,
        "path": finding.path,
        "lower_bound": finding.lower_bound,
        "notes": notes_on(dataset, query, are_series.item()),
        "_margins": interval.margins,
        "_ceiling": partial(ceiling, dataset, query, estimator),
    }


def term(
    dataset: Dataset,
    whole: Batch,
    x: list[int],
    y: list[int],
    estimator: Estimator,
    workers: Workers,
    given: Sequence[int] = (),
) -> Pointwise:
    """The information between some columns of a refined query, on all of its rows."""
    query = Batch.of(x, y, given, whole.rows)
    refined = narrowed_to(dataset, query, estimator.needs, estimator.name)
    return information(*refined, estimator, workers)
