"""Each row's subject or trial, and whether a column tells the rows of a group apart."""

from collections.abc import Sequence

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.kernels.tallies import combine

NO_GROUP = -1


def groups_from(labels: Sequence[Floats], notes: list[str]) -> Integers | None:
    """One code for each combination of labels."""
    if not labels or not (n := len(labels[0])):
        return None
    groups = combine([np.nan_to_num(label).astype(np.int64) for label in labels], n)
    if missing := np.count_nonzero(is_missing := np.isnan(labels).any(axis=0)):
        notes.append(f"Left out {missing:,} of {n:,} rows for a missing group.")
    return np.where(is_missing, NO_GROUP, groups)


def with_a_group(dataset: Dataset, rows: Flags | None) -> Flags | None:
    """Those of the rows that have one."""
    if dataset.groups is None or (has_one := dataset.groups != NO_GROUP).all():
        return rows
    return np.asarray(has_one if rows is None else has_one & rows)


def groups_on(dataset: Dataset, rows: Flags | Integers | None) -> Integers:
    """Of these rows, numbered afresh from 0."""
    assert dataset.groups is not None
    own = dataset.groups if rows is None else dataset.groups[rows]
    return combine([own], len(own))


def is_constant_within(codes: Integers, groups: Integers) -> bool:
    one_of_each = np.empty(groups.max(initial=0) + 1, codes.dtype)
    one_of_each[groups] = codes
    return bool((one_of_each[groups] == codes).all())


def is_between_groups(dataset: Dataset, query: Batch) -> bool:
    """Whether x or y is a trait of whole groups, so that only the groups are independent cases."""
    if dataset.groups is None or not (query.x_size and query.y_size):
        return False
    rows = dataset.rows(query.rows)
    return any(
        all(is_constant_within(dataset.codes[one, rows], dataset.groups[rows]) for one in side)
        for side in query.by_role(query.columns[0].tolist())[:2]
    )
