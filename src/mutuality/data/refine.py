"""Decides which rows and columns one query really has, and notes what was left out.

Most pairs of a table need none of this, and go straight to `prepare`.
"""

from dataclasses import replace

import numpy as np

from mutuality import limits
from mutuality.arrays import Flags
from mutuality.data.adjusting import adjusted, may_mislead
from mutuality.data.batch import Batch
from mutuality.data.copies import may_be_joined, original_rows
from mutuality.data.dataset import Dataset
from mutuality.data.groups import with_a_group
from mutuality.data.memory import theiler_window, thinning_step
from mutuality.data.needs import Needs
from mutuality.data.reduction import Sides, reduced
from mutuality.kernels.column import Levels
from mutuality.parallel import Workers

_LEAST_BYTES_PER_VALUE = 34  # that any estimate takes
_ROLES = ("x", "y", "given")


def require_room(rows: int, dimensions: int) -> None:
    """For one estimate."""
    limits.require_at_most(limits.DIMENSIONS, dimensions, "columns", "one estimate")
    limits.require_memory(_LEAST_BYTES_PER_VALUE * rows * dimensions, "one estimate")


def is_pair_given_one(batch: Batch) -> bool:
    return (batch.x_size, batch.y_size, batch.dimensions) == (1, 1, 3)


def need_refining(dataset: Dataset, batch: Batch) -> Flags:
    """The queries that `refine` might change, other than by a column that repeats the condition."""
    is_plain = batch.dimensions <= 2 or (is_pair_given_one(batch) and batch.rows is None)
    handling = dataset.handling
    needs_window = handling.serial is True and handling.theiler == "auto"
    if not is_plain or needs_window or batch.lags is not None or dataset.groups is not None:
        return np.ones(len(batch), np.bool_)
    flags = (dataset.level_counts[batch.columns] < 2).any(axis=1)
    if handling.duplicates in ("auto", "drop") or handling.serial is True:
        flags |= dataset.is_tied[batch.columns].any(axis=1)
    if handling.serial == "auto":
        flags |= may_mislead(dataset, batch)
    return np.asarray(flags | may_be_joined(dataset, batch))


def refine(
    dataset: Dataset, query: Batch, needs: Needs, name: str, workers: Workers, reduces: bool = True
) -> tuple[Dataset, Batch]:
    """The query as the estimator called `name` is to get it, and the dataset that it refers to.

    Its `rows` are complete, and its x or y may be left with no column. Unless it `reduces`,
    columns that follow from others stay.
    """
    for problem in filter(None, map(dataset.problems.get, query.columns[0].tolist())):
        raise ValueError(problem)
    if query.lags is not None:
        require_room(dataset.n, query.dimensions)
        dataset = dataset.lagged(query.columns[0], query.lags[0], query.rows)
        query = Batch(np.arange(query.dimensions)[None], query.x_size, query.y_size)
    columns, notes = query.columns[0].tolist(), []
    sides, rows = query.by_role(columns), dataset.complete_rows(columns, query.rows)
    if rows is not query.rows:
        allowed = dataset.n if query.rows is None else np.count_nonzero(query.rows)
        if gaps := allowed - dataset.count(rows):
            notes.append(f"Left out {gaps:,} of {allowed:,} rows for a missing value.")
    rows = with_a_group(dataset, rows)
    may_be_copied = dataset.handling.duplicates != "joined" or may_be_joined(dataset, query)[0]
    if may_be_copied and all(map(dataset.is_tied.item, columns)):
        originals = original_rows(dataset, columns, rows, workers, notes)
        if originals is not rows:
            dataset = replace(dataset, copies=dataset.count(rows) - dataset.count(originals))
            rows = originals
    _require_rows(dataset, sides, rows, needs.min_rows, name)

    for side in sides:
        for column in side.copy():
            if dataset.is_tied.item(column) and not _varies(dataset, column, rows):
                notes.append(f"{dataset.names[column]} is constant, so it carries no information.")
                side.remove(column)
    if reduces:
        dataset, sides = reduced(dataset, sides, rows, needs, notes)
    if notes:
        dataset = replace(dataset, notes=(*dataset.notes, *notes))
    if rows is not query.rows or sum(map(len, sides)) < len(columns):
        query = Batch.of(*sides, rows)
    may_adjust = dataset.handling.may_adjust and query.x_size and query.y_size
    if may_adjust and (dataset.groups is not None or dataset.are_series(query)[0]):
        return narrowed_to(*adjusted(dataset, query), needs, name)
    if dataset.handling.serial is True:
        return _in_time(dataset, query, needs, name)
    return dataset, query


def _in_time(dataset: Dataset, query: Batch, needs: Needs, name: str) -> tuple[Dataset, Batch]:
    sides, rows, notes = query.by_role(query.columns[0].tolist()), query.rows, list[str]()
    if dataset.handling.may_thin and needs.series == "thinning":
        rows = _thinned(dataset, sides, rows, notes)
    dataset = _with_window(dataset, sides, rows, needs, name, notes)
    return replace(dataset, notes=(*dataset.notes, *notes)), replace(query, rows=rows)


def narrowed_to(dataset: Dataset, query: Batch, needs: Needs, name: str) -> tuple[Dataset, Batch]:
    """`refine` for a part of a refined query, whose copies are judged already."""
    handling = dataset.handling._replace(duplicates="keep", may_adjust=False)
    as_it_is = replace(dataset, handling=handling)
    return refine(as_it_is, query, needs, name, Workers(1), reduces=query.y_size > 0)


def _require_rows(
    dataset: Dataset, sides: Sides, rows: Flags | None, least: int, name: str
) -> None:
    if (n := dataset.count(rows)) < least:
        roles = ", ".join(role for role, side in zip(_ROLES, sides, strict=True) if side)
        dropped = f" once {dataset.n - n:,} with a missing value or copied are left out"
        raise ValueError(
            f"too few rows in {roles}: {n:,}{dropped * (n < dataset.n)}, and {name} with these "
            f"settings needs at least {least:,}"
        )


def _varies(dataset: Dataset, column: int, rows: Flags | None) -> bool:
    if rows is None:
        return bool(dataset.level_counts[column] > 1)
    codes = dataset.codes[column, rows]
    return bool(codes.min() < codes.max())


def _levels(dataset: Dataset, sides: Sides, rows: Flags | None) -> list[list[Levels]]:
    kept = None if rows is None else np.flatnonzero(rows)
    every = [[dataset.levels(column) for column in side] for side in sides]
    return every if kept is None else [[one.take(kept) for one in side] for side in every]


def _thinned(dataset: Dataset, sides: Sides, rows: Flags | None, notes: list[str]) -> Flags | None:
    if not sides[2] or (step := thinning_step(*_levels(dataset, sides, rows))) == 1:
        return rows
    notes.append(f"One row in {step} was used, since the condition is slower than that.")
    return dataset.flags(dataset.rows(rows)[::step])


def _with_window(
    dataset: Dataset, sides: Sides, rows: Flags | None, needs: Needs, name: str, notes: list[str]
) -> Dataset:
    """With a Theiler window of so many steps, and no more thinning to come."""
    window = dataset.handling.theiler
    if window == "auto":
        times = dataset.times if rows is None else dataset.times[rows]
        x, y, _ = _levels(dataset, (sides[0], sides[1], []), rows)
        window = theiler_window([x, y], times) if x else 0
    if window and needs.series == "neither":
        notes.append(f"{name} has no Theiler window, so rows close in time still count.")
        window = 0
    return replace(dataset, handling=dataset.handling._replace(theiler=window, may_thin=False))
