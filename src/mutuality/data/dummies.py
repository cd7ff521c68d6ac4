"""Finds the one-hot or dummy columns that stand for one label."""

import math
from collections.abc import Iterator

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.dataset import Dataset
from mutuality.data.redundancy import BEYOND_CHANCE
from mutuality.parallel import serial_blas


def dummy_blocks(
    dataset: Dataset, columns: list[int], rows: Flags | None
) -> Iterator[tuple[list[int], Integers]]:
    """Columns of two levels of which no row marks two, with the label of each of the rows."""
    columns = [column for column in columns if dataset.level_counts.item(column) == 2]
    if len(columns) < 2:
        return
    marks = dataset.codes[columns] == 1
    marks = marks if rows is None else marks[:, rows]
    n = marks.shape[1]
    marks ^= 2 * marks.sum(axis=1, keepdims=True) > n  # the rarer level, however it is coded
    with serial_blas:
        as_numbers = marks.astype(np.float64)
        overlaps = as_numbers @ as_numbers.T
    sizes = overlaps.diagonal()
    left = np.argsort(-sizes, kind="stable")
    while len(left) > 1:
        first, rest = left[0], left[1:]
        # One label of a block may hold most rows. Then the others lie within its rarer level.
        outside, within = (
            _apart(rest[overlaps[first, rest] == shared], overlaps) for shared in (0, sizes[rest])
        )
        is_turned = sizes[within].sum() > sizes[outside].sum()
        block = sorted([first, *(within if is_turned else outside)])
        own = marks[block] ^ (is_turned & np.equal(block, first))[:, None]
        if _is_no_accident(own.sum(axis=1), n, len(columns)):
            labels = np.where(own.any(axis=0), own.argmax(axis=0) + 1, 0)
            yield [columns[place] for place in block], labels
            rest = rest[~np.isin(rest, block)]
        left = rest


def _apart(candidates: Integers, overlaps: Floats) -> list[int]:
    """Each in turn that shares no row with those before it."""
    chosen = []
    while len(candidates):
        chosen.append(candidates.item(0))
        candidates = candidates[overlaps[chosen[-1], candidates] == 0]
    return chosen


def _is_no_accident(sizes: Integers, n: int, among: int) -> bool:
    """Rare marks, like the words of texts, miss each other by chance."""
    free = n - np.cumsum(sizes) + sizes  # the rows that the marks before each one leave
    surprise = sum(
        _log_choices(n, size) - _log_choices(room, size)
        for size, room in zip(sizes.tolist(), free.tolist(), strict=True)
    )
    return surprise > BEYOND_CHANCE + _log_choices(among, len(sizes))


def _log_choices(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
