"""Finds rows that repeat an observation, as a join or a resample leaves them."""

from collections.abc import Iterator, Sequence

import numpy as np

from mutuality.arrays import Flags, Integers
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset, most_columns
from mutuality.data.heaps import are_heaps
from mutuality.kernels.canonical import Hashes, chain_hashes
from mutuality.kernels.column import sort_column
from mutuality.kernels.neighbours import kth_distances
from mutuality.kernels.repeats import (
    find_joined_pairs,
    mark_copies,
    place_in_steps,
    repeat_together,
)
from mutuality.parallel import Workers

_MOST_COLUMNS = 16  # the finest, by which identical rows are judged


def original_rows(
    dataset: Dataset, columns: Sequence[int], rows: Flags | None, workers: Workers, notes: list[str]
) -> Flags | None:
    """The `rows`, less each that only repeats an earlier one in these columns."""
    is_unique = any(dataset.level_counts.item(column) == dataset.n for column in columns)
    if dataset.handling.duplicates == "keep" or is_unique:
        return rows
    judged = dataset.rows(rows)
    copies = _copies(dataset, list(columns), judged, _hashes(dataset, columns, judged), workers)
    return _without(copies, judged, dataset.n, notes) if copies.any() else rows


def may_be_joined(table: Dataset, batch: Batch) -> Flags:
    """The pairs that a join may have repeated, beside other columns that tell the rows apart."""
    are_joined = np.zeros(len(batch), np.bool_)
    are_pairs = batch.x_size == batch.y_size == 1
    if table.handling.duplicates == "joined" and are_pairs and table.is_tied.any():
        columns = table.order, table.ascending, table.present, table.codes
        fineness = table.level_counts * ~table.is_category
        find_joined_pairs(*columns, fineness, batch.columns[:, :2].copy(), are_joined)
    return are_joined


def original_rows_of_table(
    table: Dataset, features: Flags, workers: Workers, notes: list[str]
) -> Flags | None:
    """The rows that repeat no earlier one in all columns, or None if those are all.

    Most tables show in their first few columns that no two rows are the same.
    """
    policy, rows = table.handling.duplicates, np.arange(table.n)
    if policy == "keep" or table.n < 2:
        return None
    hashes, fineness = np.zeros(table.n, np.uint64), np.zeros(len(features))
    for columns in _in_growing_steps(len(features), most_columns(table.n)):
        part = table.take(columns)
        are_compared = ~(features[columns] & _name_rows(part) & (policy == "auto"))
        if (part.level_counts[are_compared] == table.n).any():
            return None
        for place in np.flatnonzero(are_compared):
            chain_hashes(hashes, part.codes[place].astype(np.int64))
        fineness[columns] = part.level_counts * are_compared
        if np.diff(np.sort(hashes)).all():
            return None
    by_fineness = np.argsort(-fineness, kind="stable")[: np.count_nonzero(fineness)]
    are_labels = table.is_category[by_fineness]
    finest = np.append(*(by_fineness[kind][:_MOST_COLUMNS] for kind in (~are_labels, are_labels)))
    copies = _copies(table.take(finest), list(range(len(finest))), rows, hashes, workers)
    return _without(copies, rows, table.n, notes) if copies.any() else None


def _in_growing_steps(count: int, most: int) -> Iterator[Integers]:
    start = 0
    while start < count:
        stop = min(start + min(3 * start + 1, most), count)
        yield np.arange(start, stop)
        start = stop


def _name_rows(dataset: Dataset) -> Flags:
    """Row numbers and unique labels, which copies get anew."""
    names = dataset.level_counts == dataset.n
    for column in np.flatnonzero(names & ~dataset.is_category):
        names[column] = (np.diff(dataset.ascending[column]) == 1).all()
    return np.asarray(names)


def _without(copies: Flags, rows: Integers, n: int, notes: list[str]) -> Flags:
    kept = np.zeros(n, np.bool_)
    kept[rows] = ~copies
    notes.append(f"Copies were counted once, leaving {kept.sum():,} of {len(rows):,} rows.")
    return kept


def _copies(
    dataset: Dataset, columns: list[int], rows: Integers, hashes: Hashes, workers: Workers
) -> Flags:
    """Which of the rows to leave out: all but the first of each group of copies."""
    is_automatic, none = dataset.handling.duplicates != "drop", np.zeros(len(rows), np.bool_)
    numbers = [column for column in columns if not dataset.is_category[column]]
    if (is_automatic and not numbers) or len(rows) < 2:
        return none
    keys = sort_column(hashes.view(np.int64).astype(np.float64))
    is_new = np.append(True, keys.ascending[1:] != keys.ascending[:-1])
    starts = np.flatnonzero(is_new)
    firsts, sizes = np.minimum.reduceat(keys.order, starts), np.diff(starts, append=len(rows))
    are_copies = sizes > 1
    if is_automatic:
        numbers.sort(key=lambda column: -dataset.level_counts[column])
        is_crowded = np.zeros(len(sizes), np.bool_)
        if not mark_copies(sizes, is_crowded, len(rows), are_copies):  # even at best
            return none
        distinct = rows[firsts]
        is_crowded = _crowded(dataset, numbers[:_MOST_COLUMNS], rows, distinct, workers)
        if not mark_copies(sizes, is_crowded, len(rows), are_copies):
            return none
        if are_heaps(dataset, numbers[:_MOST_COLUMNS], distinct[are_copies]):
            return none
        if len(columns) > 1 and not _repeat_together(dataset, columns, numbers, rows):
            return none
        large = np.flatnonzero((sizes > 1) & ~are_copies)
        are_copies[large] = ~_are_atoms(dataset, numbers, distinct[large])
    is_copy = np.empty(len(rows), np.bool_)
    is_copy[keys.order] = are_copies.repeat(sizes)
    is_copy[firsts] = False
    return is_copy


def _are_atoms(dataset: Dataset, numbers: list[int], rows: Integers) -> Flags:
    """Whether each row is at zero or at a limit in every column, where real values pile up."""
    are_atoms = np.ones(len(rows), np.bool_)
    for column in numbers:
        values, _, codes = dataset.levels(column)
        if len(values):
            own = codes[rows]
            are_atoms &= (own <= 0) | (own == len(values) - 1) | (values[own] == 0)
    return are_atoms


def _hashes(dataset: Dataset, columns: Sequence[int], rows: Integers) -> Hashes:
    hashes = np.zeros(len(rows), np.uint64)
    for column in columns:
        chain_hashes(hashes, dataset.codes[column].take(rows).astype(np.int64))
    return hashes


def _crowded(
    dataset: Dataset, numbers: list[int], rows: Integers, distinct: Integers, workers: Workers
) -> Flags:
    """Which distinct rows have another within one rounding step in every column."""
    if len(distinct) == 1:
        return np.ones(1, np.bool_)
    space = []
    for column in numbers:
        values, _, codes = dataset.levels(column)
        occurs = np.bincount(codes[rows] + 1, minlength=len(values) + 1)[1:] > 0
        places, own = np.full(len(values) + 1, -2.0), np.empty(np.count_nonzero(occurs))
        if len(own):
            place_in_steps(values[occurs], own)
        places[:-1][occurs] = own  # the last is for gaps, whose code is -1
        space.append(sort_column(places[codes[distinct]]))
    return np.asarray(kth_distances(space, [1], "max", workers)[0] <= 1)


def _repeat_together(
    dataset: Dataset, columns: list[int], numbers: list[int], rows: Integers
) -> bool:
    """Judged along the finest column of numbers, against all the others."""
    finest, verdicts = dataset.level_counts[numbers[0]], []
    for column in (one for one in numbers[:2] if dataset.level_counts[one] == finest):
        others, rest = (
            _hashes(dataset, [one for one in columns if one != column], rows),
            np.full(dataset.n, -1, np.int32),
        )
        rest[rows] = np.unique(others, return_inverse=True)[1]
        order, seen = (
            dataset.order[column, : dataset.present[column]],
            np.empty((len(rows), 3), np.int32),
        )
        verdicts.append(repeat_together(order, dataset.codes[column], rest, seen))
    return any(verdicts)
