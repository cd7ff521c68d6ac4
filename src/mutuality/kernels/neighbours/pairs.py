"""Neighbour counts for many pairs of short columns in one call, so that Python sets no pace."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Flags, Floats, Integers, Rows
from mutuality.kernels.column import Column
from mutuality.kernels.jit import kernel
from mutuality.kernels.neighbours.line import count_sorted
from mutuality.kernels.neighbours.plane import deal, lay_out, search_strips, strips_shape


class Stack(NamedTuple):
    """The fields of several `Column`s, each as (column, row)."""

    values: Floats
    order: Rows
    ascending: Floats


def stack(columns: Sequence[Column]) -> Stack:
    return Stack(*map(np.array, zip(*columns, strict=True)))


def count_margins(columns: Stack, pairs: Integers, ks: Sequence[int]) -> tuple[Integers, Flags]:
    """The rows of each margin within the k-th joint distance, as (margin, pair, k, row).

    The flags mark the pairs that are left uncounted, since their shape needs a tree.
    """
    n = columns.values.shape[1]
    counts, shape = np.empty((2, len(pairs), len(ks), n), np.int64), strips_shape(n, ks[-1])
    strips = np.empty(shape), np.empty(shape), np.empty(shape, np.uint32)
    gave_up = np.zeros((len(pairs), 1), np.bool_)
    _count_each(*columns, pairs, np.array(ks, np.int64), *strips, gave_up, counts)
    counts[:, gave_up.ravel()] = 1
    return counts, gave_up.ravel()


@kernel
def _count_each(
    values: Floats,
    order: Rows,
    ascending: Floats,
    pairs: Integers,
    ks: Integers,
    xs: Floats,
    ys: Floats,
    rows: Rows,
    gave_up: Flags,
    counts: Integers,
) -> None:
    n = values.shape[1]
    radii = np.empty((len(ks), n))
    euclidean, start = np.bool_(False), np.int64(0)
    for pair in range(len(pairs)):
        x, y = pairs[pair, 0], pairs[pair, 1]
        deal(order[x], order[y], rows)
        lay_out(values[x], values[y], xs, ys, rows, start, len(xs))
        search_strips(
            xs,
            ys,
            rows,
            None,
            0.0,
            ascending[x],
            ks,
            euclidean,
            radii,
            gave_up[pair],
            start,
            len(xs),
        )
        if not gave_up[pair, 0]:
            count_sorted(ascending[x], order[x], radii, counts[0, pair], start, n)
            count_sorted(ascending[y], order[y], radii, counts[1, pair], start, n)
