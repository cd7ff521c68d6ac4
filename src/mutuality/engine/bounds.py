"""Holds estimates to what is known without estimating."""

from collections.abc import Iterator

import numpy as np

from mutuality.arrays import Codes, Flags, Floats, Integers
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.kernels.evenness import find_balanced
from mutuality.kernels.tallies import LONE_ROWS, combine
from mutuality.kernels.trends import pair_entropies

_ABOUT_ZERO = 0.002  # nats, which are not worth a second look at the rows
# A value may be slightly negative, so that noise averages out: by standard errors, and by nats.
_BEYOND_CHANCE, _SLIGHT = 4, 0.1


def least_stderr(n: Integers) -> Floats:
    """That of two unrelated coins, than which nothing is known better from n rows."""
    return np.asarray(0.5**0.5 / n)


def bounded(dataset: Dataset, batch: Batch, values: Floats, stderr: Floats, n: Integers) -> Floats:
    """No value exceeds the entropy of a discrete side, and that of a balanced design is zero.

    Estimates take off what chance adds to a random sample, which a design does not have.
    """
    values = np.where(values < -np.minimum(_BEYOND_CHANCE * stderr, _SLIGHT), 0.0, values)
    if not np.count_nonzero(is_tied := dataset.is_tied[batch.columns]):
        return values
    # A column that varies at all has more entropy than log(n) / n.
    high = values * n > np.log(n)
    low = (values < -_ABOUT_ZERO) & is_tied.all(axis=1)
    high &= is_tied[:, 0] | is_tied[:, batch.x_size]
    for queries in _by_condition(batch, high):
        ceilings = _ceilings(dataset, batch[queries])
        values[queries] = np.minimum(values[queries], ceilings)
    for queries in _by_condition(batch, low):
        values[queries[_are_balanced(dataset, batch[queries])]] = 0.0
    return values


def _by_condition(batch: Batch, chosen: Flags) -> Iterator[Integers]:
    left, conditions = chosen.nonzero()[0], batch.columns[:, batch.x_size + batch.y_size :]
    while len(left) > 1 and conditions.size:
        is_same = (conditions[left] == conditions[left[0]]).all(axis=1)
        yield left[is_same]
        left = left[~is_same]
    if len(left):
        yield left


def _ceilings(dataset: Dataset, batch: Batch) -> Floats:
    (codes, is_category, pairs), smaller = _as_pairs(dataset, batch), np.empty(len(batch))
    pair_entropies(codes, is_category, pairs, _allowed(dataset, batch), False, LONE_ROWS, smaller)
    return smaller


def _are_balanced(dataset: Dataset, batch: Batch) -> Flags:
    codes, _, pairs = _as_pairs(dataset, batch)
    strata = _joined(dataset, batch.by_role(batch.columns[0].tolist())[2])
    strata[~_allowed(dataset, batch)] = -1
    are_balanced = np.empty(len(batch), np.bool_)
    find_balanced(codes, codes.max(axis=1).astype(np.int64) + 1, pairs, strata, are_balanced)
    return are_balanced


def _allowed(dataset: Dataset, batch: Batch) -> Flags:
    """By the first query, whose condition all share."""
    rows = dataset.complete_rows(batch.by_role(batch.columns[0].tolist())[2], batch.rows)
    return np.ones(dataset.n, np.bool_) if rows is None else rows


def _as_pairs(dataset: Dataset, batch: Batch) -> tuple[Codes, Flags, Integers]:
    """Codes, their kinds, and each query's two. Only a batch of one has wider sides."""
    if batch.x_size == batch.y_size == 1:
        if len(dataset.names) <= batch.columns.size:
            return dataset.codes, dataset.is_category, batch.columns[:, :2].copy()
        used, pairs = np.unique(batch.columns[:, :2], return_inverse=True)
        return dataset.codes[used], dataset.is_category[used], pairs.reshape(-1, 2)
    sides = batch.by_role(batch.columns[0].tolist())[:2]
    is_category = np.array([dataset.is_category[side].all() for side in sides])
    return np.array([_joined(dataset, side) for side in sides]), is_category, np.array([[0, 1]])


def _joined(dataset: Dataset, columns: list[int]) -> Codes:
    """One code for each combination of levels. Gaps count as a level."""
    if not dataset.is_tied[columns].all():
        return np.arange(dataset.n, dtype=np.int32)
    labels = [dataset.codes[column].astype(np.int64) + 1 for column in columns]
    return combine(labels, dataset.n).astype(np.int32)
