"""Allows for rows that are not independent, since they come in groups or are a series."""

from dataclasses import replace

import numpy as np

from mutuality.arrays import Flags
from mutuality.data.batch import Batch
from mutuality.data.clock import Clock
from mutuality.data.cycles import with_cycles_noted
from mutuality.data.dataset import Dataset
from mutuality.data.detrending import Detrender, Roles, Series
from mutuality.data.groups import groups_on, is_between_groups
from mutuality.data.memory import is_brief
from mutuality.data.notes import note_on_series
from mutuality.data.sweeps import is_swept
from mutuality.kernels.tallies import tally


def may_mislead(dataset: Dataset, batch: Batch) -> Flags:
    """The queries that are series, except for pairs in which one column soon forgets."""
    flags = dataset.are_series(batch)
    if batch.dimensions == 2 and dataset.handling.serial == "auto" and flags.any():
        pairs, brief = batch.columns[flags], np.zeros(len(dataset.names), np.bool_)
        for column in set(pairs.ravel().tolist()):
            brief[column] = is_brief(dataset.codes[column])
        flags[flags] = ~brief[pairs].any(axis=1)
    return flags


def adjusted(dataset: Dataset, query: Batch) -> tuple[Dataset, Batch]:
    """A query with complete rows, detrended if it is a series, with a note on how it was read."""
    dataset = replace(dataset, handling=dataset.handling._replace(may_adjust=False))
    if is_between_groups(dataset, query):
        count = groups_on(dataset, query.rows).max() + 1
        note = f"One side is constant within groups, so the {count:,} groups were compared."
        return _noted(_with_serial(dataset, False), note), query
    if dataset.groups is not None:
        dataset, query = _without_lone_rows(dataset, query)
    if not dataset.are_series(query)[0]:
        return dataset, query
    if dataset.groups is None and not may_mislead(dataset, query)[0]:
        x, y = query.columns[0].tolist()
        return with_cycles_noted(dataset, [Roles((x,), (y,), ())]), query
    return _as_series(dataset, query)


def _without_lone_rows(dataset: Dataset, query: Batch) -> tuple[Dataset, Batch]:
    rows, groups = dataset.rows(query.rows), groups_on(dataset, query.rows)
    dataset = _noted(dataset, f"Rows were compared within their {groups.max() + 1:,} groups.")
    if not (lone := np.count_nonzero(is_lone := tally(groups) == 1)):
        return dataset, query
    note = f"Left out {lone:,} rows that are alone in their group."
    return _noted(dataset, note), replace(query, rows=dataset.flags(rows[~is_lone]))


def _with_serial(dataset: Dataset, serial: bool) -> Dataset:
    return replace(dataset, handling=dataset.handling._replace(serial=serial))


def _noted(dataset: Dataset, note: str) -> Dataset:
    return replace(dataset, notes=(*dataset.notes, note))


def _as_series(dataset: Dataset, query: Batch) -> tuple[Dataset, Batch]:
    """Declared one, in order of time, and without the trends that would link its sides."""
    own = _with_serial(_by_time(dataset, query), True)
    if is_found := dataset.handling.serial == "auto":
        own = _noted(own, note_on_series(dataset))
    detrender = Detrender(own, is_eager=False)
    x, y, given = map(tuple, query.by_role(list(range(query.dimensions))))
    if not y:  # a total correlation, which is false if any two of its columns have a course
        first, *others = sorted(x, key=detrender.has_course, reverse=True)
        x, y = (first,), tuple(others)
    is_guessed = is_found and dataset.clock is None and dataset.groups is None
    if is_guessed and _are_swept(own, x, y, detrender.are_stationary(x + y)):
        return dataset, query
    roles = detrender.roles(x, y, given)
    own = with_cycles_noted(detrender.dataset(), [roles])
    columns = [column for side in roles for column in side]
    if not query.y_size:  # back in the query's order
        columns[: query.x_size] = [columns[place] for place in np.argsort(x + y)]
    rows, lags = own.complete_rows(columns), None
    if own.groups is not None and tally(groups_on(own, None)).max() == 2:  # too short for a memory
        own = _with_serial(own, False)
    if roles.earlier:
        lags = 1 * (np.arange(len(columns)) >= len(columns) - len(roles.earlier))[None]
    return own, Batch(np.array([columns]), query.x_size, query.y_size, rows, lags)


def _are_swept(dataset: Dataset, x: Series, y: Series, are_stationary: bool) -> bool:
    return all(
        is_swept(dataset.values(u, None), dataset.values(v, None), are_stationary)
        for u, v in zip(x, y, strict=False)
    )


def _by_time(dataset: Dataset, query: Batch) -> Dataset:
    """The query's own columns and rows, with a clock."""
    rows, clock = dataset.rows(query.rows), dataset.clock
    if clock is None:
        groups = np.zeros(dataset.n, np.int64) if dataset.groups is None else dataset.groups + 1
        order = groups.argsort(kind="stable")
        places = np.flatnonzero(dataset.flags(rows)[order])
        rows, clock = order[places], Clock.of(groups[order], None, []).take(places)
        return replace(dataset.on_rows(query.columns[0], rows), clock=clock)
    return dataset.on_rows(query.columns[0], rows)
