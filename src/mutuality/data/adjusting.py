"""Allows for rows that are not independent, since they come in groups or are a series."""

from dataclasses import replace

import numpy as np

from mutuality.data.batch import Batch
from mutuality.data.clock import Clock
from mutuality.data.cycles import with_cycles_noted
from mutuality.data.dataset import Dataset
from mutuality.data.detrending import Detrender
from mutuality.data.groups import groups_on, is_between_groups
from mutuality.data.trends import is_curve_and_noise
from mutuality.kernels.tallies import tally


def adjusted(dataset: Dataset, query: Batch) -> tuple[Dataset, Batch]:
    """For a query whose rows are complete. Groups get the note that says how they are read."""
    dataset = replace(dataset, handling=dataset.handling._replace(may_adjust=False))
    if is_between_groups(dataset, query):
        count = groups_on(dataset, query.rows).max() + 1
        note = f"One side is constant within groups, so the {count:,} groups were compared."
        return _noted(
            replace(dataset, handling=dataset.handling._replace(serial=False)), note
        ), query
    if dataset.groups is not None:
        dataset, query = _without_lone_rows(dataset, query)
    return _as_series(dataset, query) if dataset.are_series(query)[0] else (dataset, query)


def _without_lone_rows(dataset: Dataset, query: Batch) -> tuple[Dataset, Batch]:
    rows, groups = dataset.rows(query.rows), groups_on(dataset, query.rows)
    dataset = _noted(dataset, f"Rows were compared within their {groups.max() + 1:,} groups.")
    if not (lone := np.count_nonzero(is_lone := tally(groups) == 1)):
        return dataset, query
    note = f"Left out {lone:,} rows that are alone in their group."
    return _noted(dataset, note), replace(query, rows=dataset.flags(rows[~is_lone]))


def _noted(dataset: Dataset, note: str) -> Dataset:
    return replace(dataset, notes=(*dataset.notes, note))


def _as_series(dataset: Dataset, query: Batch) -> tuple[Dataset, Batch]:
    """Declared one, in order of time, and without the trends that would link its sides."""
    handling = dataset.handling
    x, y, _ = query.by_role(query.columns[0].tolist())
    notes = []
    if handling.serial == "auto":
        if dataset.clock is None and dataset.groups is None and _may_be_sorted(dataset, query):
            return dataset, query
        reason = "each is much like the last" if dataset.clock is None else "they have times"
        notes.append(f"The rows were read as a series, since {reason}. If not, pass serial=False.")
    dataset = _by_time(dataset, query)
    dataset = replace(
        dataset, handling=handling._replace(serial=True), notes=(*dataset.notes, *notes)
    )
    detrender = Detrender(dataset, is_eager=False)
    roles = detrender.roles(*map(tuple, query.by_role(list(range(query.dimensions)))))
    dataset, columns = detrender.dataset(), [column for side in roles for column in side]
    dataset = with_cycles_noted(dataset, [roles])
    return dataset, Batch(np.array([columns]), len(x), len(y), dataset.complete_rows(columns))


def _may_be_sorted(dataset: Dataset, query: Batch) -> bool:
    """Without times, a side that only scatters around a curve may follow the key of a sort."""
    return any(
        all(
            is_curve_and_noise(dataset.codes[c, dataset.rows(query.rows)] / dataset.n)
            or is_curve_and_noise(_unit(dataset.values(c, query.rows)))
            for c in side
        )
        for side in query.by_role(query.columns[0].tolist())[:2]
    )


def _unit(values: np.ndarray) -> np.ndarray:
    return np.asarray(values / np.abs(values).max())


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
