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
from mutuality.kernels.repeats import find_copied_columns, mark_copies, place_in_steps
from mutuality.kernels.tallies import combine
from mutuality.parallel import Workers

_MOST_COLUMNS = 16  # the finest, in which crowded rows are looked for
_ODDS_OF_COPIES = 3  # by which equal rows must be likelier at one value than at the next


def table_without_copies(table: Dataset, workers: Workers) -> Dataset:
    """Judged on whole rows. A join may repeat only some columns, so those are flagged."""
    columns, notes = range(len(table.names)), list(table.notes)
    if (rows := original_rows(table, columns, None, workers, notes)) is not None:
        table = table.on_rows(columns, np.flatnonzero(rows))
    return with_copies_flagged(replace(table, notes=tuple(notes)))


def with_copies_flagged(table: Dataset) -> Dataset:
    is_copied = np.full(len(table.names), table.handling.duplicates == "drop")
    if table.handling.duplicates == "auto":
        find_copied_columns(table.ascending, table.present, table.level_counts, is_copied)
    return replace(table, may_be_copied=is_copied)


def may_hold_copies(dataset: Dataset, batch: Batch) -> Flags:
    """For each query, whether its own columns must be searched for copies."""
    policy, flagged = dataset.handling.duplicates, dataset.may_be_copied
    if policy != "auto" or flagged is None:
        return np.full(len(batch), policy != "keep")
    are_numbers = ~dataset.is_category[batch.columns]
    return np.asarray((flagged[batch.columns] | ~are_numbers).all(axis=1) & are_numbers.any(axis=1))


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
    """Whether rows that tie in the finest column agree in the rest, more than rows at next values.

    Prices heap on round numbers, which repeats rows without crowding them. But such rows are no
    more alike in the other columns than their neighbours are.
    """
    finest = dataset.level_counts[numbers[0]]
    verdicts = []
    for column in (one for one in numbers[:2] if dataset.level_counts[one] == finest):
        levels = combine([dataset.codes[column].take(rows) + np.int64(1)], len(rows))
        others = _hashes(dataset, [one for one in columns if one != column], rows)
        rest = np.unique(others, return_inverse=True)[1]
        alike, any_pairs = _pairs(rest * (len(rows) + 1) + levels), _pairs(levels)
        tied, following = ((alike[k] + 0.5) / (any_pairs[k] - alike[k] + 0.5) for k in (0, 1))
        verdicts.append(tied > _ODDS_OF_COPIES * following)
    return any(verdicts)


def _pairs(keys: Integers) -> tuple[float, float]:
    """The pairs of rows whose keys are equal, and those whose keys differ by 1."""
    distinct, counts = np.unique(keys, return_counts=True)
    following = (counts[1:] * counts[:-1])[np.diff(distinct) == 1].sum()
    return float(counts @ (counts - 1)) / 2, float(following)
