"""From queries on a dataset to their samples: mask the gaps, spread the ties, and rescale.

Each step is one kernel call for the whole batch.
"""

from itertools import pairwise

import numpy as np

from mutuality.arrays import Floats, Integers, Rows
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.needs import Needs, Scale
from mutuality.data.sample import Sample
from mutuality.kernels import scale as scaling
from mutuality.kernels.column import Column, Levels, reordered
from mutuality.kernels.intervals import log_intervals
from mutuality.kernels.neighbours import Theiler
from mutuality.kernels.sorting import number_complete_rows, restrict_queries
from mutuality.kernels.ties import spread_ties
from mutuality.parallel import Workers

_ALL_ROWS = np.empty(0, np.bool_)
_SECONDS_PER_VALUE = 2e-9  # of a step, roughly
_FAULTS = {
    scaling.TOO_WIDE: "has values too far apart to compute with. "
    "If an extreme value stands for 'missing', replace it with NaN",
    scaling.TOO_NARROW: "has values too close together to compute with. Rescale it",
    scaling.BADLY_SCALED: "is too large or too small to use with scale='none'",
}


class UnrefinedError(ValueError):
    """Gaps leave a query too few rows or a constant column, so it must go through `refine`."""


def prepare(dataset: Dataset, batch: Batch, needs: Needs, workers: Workers) -> Sample:
    """The queries' samples, end to end. Their columns must be categories on the same axes."""
    is_category, seed = dataset.is_category[batch.columns[0]], dataset.handling.seed
    rows, bounds, order, ascending = _without_gaps(dataset, batch, needs.min_rows, workers)
    levels: list[Levels | None] = [None] * len(order)
    if np.count_nonzero(dataset.is_tied[batch.columns]):
        found = (
            np.empty(order.shape),
            np.empty(order.shape, np.int64),
            np.empty(order.shape, np.int64),
        )
        spread_ties(order, ascending, bounds, is_category, seed, *found)
        levels = list(map(Levels, *found))
    units = _given_units(dataset, batch, needs.scale, ascending, bounds)
    values, units = _rescaled(dataset, batch, needs.scale, order, ascending, bounds, units, workers)

    names = [dataset.names[column] for column in batch.columns[0].tolist()]
    columns = [
        Column(values[axis], order[axis], ascending[axis], levels[axis], kind, names[axis])
        for axis, kind in enumerate(is_category.tolist())
    ]
    if len(bounds) == 2 and levels[0]:
        columns = [column.section(0, len(rows)) for column in columns]
    if not batch.y_size:
        columns = list(map(_with_log_unit, columns, units[0]))
    if needs.scale == "rank":
        columns = [one if one.is_category else _as_ranks(one, bounds, seed) for one in columns]

    timing = None
    if dataset.handling.serial is True and len(batch) == 1:
        timing = Theiler(dataset.times[rows].astype(np.float64), float(dataset.handling.theiler))
    return Sample(*batch.by_role(columns), rows, bounds, seed, workers, timing, dataset.fits)


def _without_gaps(
    dataset: Dataset, batch: Batch, least: int, workers: Workers
) -> tuple[Rows, Integers, Rows, Floats]:
    """The complete rows, the bounds between queries, and each axis in order, as (axis, row)."""
    new_rows = np.empty((len(batch), dataset.n), np.int32)
    rows, bounds = np.empty(new_rows.size + 1, np.uint32), np.empty(len(batch) + 1, np.int64)
    allowed = _ALL_ROWS if batch.rows is None else batch.rows
    if number_complete_rows(dataset.codes, batch.columns, allowed, new_rows, rows, bounds) < least:
        raise UnrefinedError
    shape = batch.dimensions, int(bounds[-1])
    order, ascending = np.empty(shape, np.uint32), np.empty(shape)
    old = dataset.order, dataset.ascending, dataset.present, batch.columns
    new, seconds = (new_rows, bounds, order, ascending), order.size * _SECONDS_PER_VALUE
    workers.run(restrict_queries, *old, *new, size=batch.columns.size, seconds=seconds)
    if len(bounds) > 2 and (ascending[:, bounds[:-1]] == ascending[:, bounds[1:] - 1]).any():
        raise UnrefinedError
    if _keeps_order(dataset, batch, shape[1]):  # so the copy need not be held
        order = dataset.order
    return rows[: shape[1]], bounds, order, ascending


def _keeps_order(dataset: Dataset, batch: Batch, n: int) -> bool:
    """Whether one query takes the whole dataset as it is, with no ties to put in another order."""
    is_whole = len(batch) == 1 and n == dataset.n and not dataset.is_tied.any()
    return is_whole and batch.columns[0].tolist() == list(range(len(dataset.names)))


def _given_units(
    dataset: Dataset, batch: Batch, scale: Scale, ascending: Floats, bounds: Integers
) -> Floats | None:
    """As (query, axis), unless the sample's own spreads are the units."""
    if scale == "std" and dataset.deviations is not None:
        # As other tools do, lags take their unit from the whole series.
        return dataset.deviations[batch.columns]
    if scale != "none":
        return None
    units, is_category = np.ones(batch.columns.shape), dataset.is_category[batch.columns[0]]
    if is_category.any() and not is_category.all():  # categories are spaced in the numbers' units
        for own, (start, stop) in zip(units, pairwise(bounds), strict=True):
            spreads = map(scaling.robust_spread, ascending[~is_category, start:stop])
            own[is_category] = 1 / (max(spreads) or 1.0)
    return units


def _rescaled(
    dataset: Dataset,
    batch: Batch,
    scale: Scale,
    order: Rows,
    ascending: Floats,
    bounds: Integers,
    units: Floats | None,
    workers: Workers,
) -> tuple[Floats, Floats]:
    """Rescale `ascending`, and return the values by row and the units."""
    rule = scaling.STANDARD if scale == "std" else scaling.ROBUST
    rule, units = (
        (rule, np.ones(batch.columns.shape)) if units is None else (scaling.AS_GIVEN, units)
    )
    values, faults = np.empty(order.shape), np.zeros(units.shape, np.int64)
    arguments = order, ascending, bounds, dataset.is_category[batch.columns[0]], rule, units
    seconds = order.size * _SECONDS_PER_VALUE
    workers.run(scaling.rescale, *arguments, values, faults, size=units.size, seconds=seconds)
    if scale == "rank":  # ranks need only the order
        faults[faults == scaling.TOO_WIDE] *= not np.isfinite(ascending).all()
    if np.count_nonzero(faults):
        place = faults.argmax()
        raise ValueError(f"{dataset.names[batch.columns.flat[place]]} {_FAULTS[int(faults.max())]}")
    return values, units


def _with_log_unit(column: Column, unit: float) -> Column:
    """A tied value stands for its rounding step, however wide it was spread."""
    if column.is_category or not column.levels:
        return column._replace(log_unit=float(np.log(unit)))
    log_steps, log_widths = log_intervals(column.levels)
    return column._replace(log_unit=log_steps - log_widths + np.log(unit))


def _as_ranks(column: Column, bounds: Integers, seed: int) -> Column:
    """Replace values by a sorted uniform sample: evenly spaced ranks would tie in distance."""
    draws = [np.sort(np.random.default_rng(seed).random(size)) for size in np.diff(bounds)]
    values, order, ascending = reordered(np.concatenate(draws), column.order)[:3]
    log_unit = np.zeros(len(values)) + column.log_unit
    if len(draws) == 1:
        steps = np.gradient(column.ascending).clip(np.finfo(float).tiny)  # ties may not have parted
        log_unit[order] += np.log(steps) - np.log(np.gradient(ascending))
    return column._replace(values=values, ascending=ascending, log_unit=log_unit)
