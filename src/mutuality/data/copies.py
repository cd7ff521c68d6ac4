"""Finds rows that repeat an observation, as a join or a resample leaves them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mutuality.arrays import Flags, Integers
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.kernels.canonical import chain_hashes
from mutuality.kernels.column import sort_column
from mutuality.kernels.neighbours import kth_distances
from mutuality.kernels.repeats import (
    find_copied_columns,
    find_repeating_pairs,
    mark_copies,
    place_in_steps,
    repeat_together,
)
from mutuality.parallel import Workers

_FINE_GRID = 4.0  # cells, over n to the power 1.5
_MOST_COLUMNS = 16  # the finest, in which crowded rows are looked for


def with_copied_columns(table: Dataset) -> Dataset:
    """Flag the columns whose own repeats look like copies, as `may_hold_copies` needs."""
    is_copied = np.zeros(len(table.names), np.bool_)
    if table.handling.duplicates == "auto":
        find_copied_columns(table.ascending, table.present, table.level_counts, is_copied)
    return replace(table, may_be_copied=is_copied)


def may_hold_copies(dataset: Dataset, batch: Batch) -> Flags:
    """For each query, whether its columns look copied each on its own, which is quick to see."""
    policy, flagged = dataset.handling.duplicates, dataset.may_be_copied
    if policy != "auto" or flagged is None:
        return np.full(len(batch), policy != "keep")
    if not flagged.any():
        return np.zeros(len(batch), np.bool_)
    are_numbers = ~dataset.is_category[batch.columns]
    return np.asarray((flagged[batch.columns] | ~are_numbers).all(axis=1) & are_numbers.any(axis=1))


def would_show_few_copies(dataset: Dataset, pairs: Integers) -> Flags:
    """Whether their grid is so fine that chance crowds fewer rows than a few times √n."""
    first, second = dataset.level_counts[pairs[:, 0]], dataset.level_counts[pairs[:, 1]]
    are_tied = np.maximum(first, second) < dataset.n
    return np.asarray(are_tied & (first * second > _FINE_GRID * dataset.n**1.5))


def pairs_repeat_together(dataset: Dataset, pairs: Integers) -> Flags:
    """A test that any pair with copies passes, at the cost of one pass over its rows."""
    together = np.zeros(len(pairs), np.bool_)
    if dataset.handling.duplicates == "auto" and dataset.is_tied.any():
        columns = dataset.order, dataset.present, dataset.codes, dataset.level_counts
        find_repeating_pairs(*columns, dataset.is_category, pairs, together)
    return together


def original_rows(
    dataset: Dataset, columns: Sequence[int], rows: Flags | None, workers: Workers, notes: list[str]
) -> Flags | None:
    """The `rows`, less each that only repeats an earlier one in these columns."""
    is_unique = any(dataset.level_counts.item(column) == dataset.n for column in columns)
    if dataset.handling.duplicates == "keep" or is_unique:
        return rows
    judged = dataset.rows(rows)
    kept = judged[~_copies(dataset, list(columns), judged, workers)]
    if len(kept) == len(judged):
        return rows
    notes.append(f"Copies were counted once, leaving {len(kept):,} of {len(judged):,} rows.")
    return dataset.flags(kept)


def _copies(dataset: Dataset, columns: list[int], rows: Integers, workers: Workers) -> Flags:
    """Which of the rows to leave out: all but the first of each group of copies."""
    is_automatic, none = dataset.handling.duplicates == "auto", np.zeros(len(rows), np.bool_)
    numbers = [column for column in columns if not dataset.is_category[column]]
    if (is_automatic and not numbers) or len(rows) < 2:
        return none
    keys = sort_column(_hashes(dataset, columns, rows).view(np.int64).astype(np.float64))
    is_new = np.append(True, keys.ascending[1:] != keys.ascending[:-1])
    starts = np.flatnonzero(is_new)
    firsts, sizes = np.minimum.reduceat(keys.order, starts), np.diff(starts, append=len(rows))
    are_copies = sizes > 1
    if is_automatic:
        numbers.sort(key=lambda column: -dataset.level_counts[column])
        is_crowded = np.zeros(len(sizes), np.bool_)
        if not mark_copies(sizes, is_crowded, len(rows), are_copies):  # even at best
            return none
        is_crowded = _crowded(dataset, numbers[:_MOST_COLUMNS], rows, rows[firsts], workers)
        if not mark_copies(sizes, is_crowded, len(rows), are_copies):
            return none
        if len(columns) > 1 and not _repeat_together(dataset, columns, numbers, rows):
            return none
    is_copy = np.empty(len(rows), np.bool_)
    is_copy[keys.order] = are_copies.repeat(sizes)
    is_copy[firsts] = False
    return is_copy


def _hashes(dataset: Dataset, columns: list[int], rows: Integers) -> np.ndarray:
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
