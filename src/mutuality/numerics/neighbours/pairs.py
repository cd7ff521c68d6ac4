"""KSG on many pairs of short columns in one call, so that Python does not set the pace."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Flags, Floats, Integers, Rows
from mutuality.numerics.column import Column
from mutuality.numerics.digamma import add_digamma, digamma
from mutuality.numerics.jit import kernel
from mutuality.numerics.neighbours.line import count_sorted
from mutuality.numerics.neighbours.plane import lay_out, search_strips, strips_shape


class Stack(NamedTuple):
    """The fields of several `Column`s, each as (column, row)."""

    values: Floats
    order: Rows
    ascending: Floats


def stack(columns: Sequence[Column]) -> Stack:
    return Stack(*map(np.array, zip(*columns, strict=True)))


def pair_terms(columns: Stack, pairs: Integers, ks: Sequence[int]) -> Floats:
    """Pointwise KSG as (pair, k, row), or NaN for a pair whose shape needs a tree."""
    n = columns.values.shape[1]
    terms, shape = np.empty((len(pairs), len(ks), n)), strips_shape(n, ks[-1])
    terms[:] = [[digamma(k) + digamma(n)] for k in ks]
    strips = np.empty(shape), np.empty(shape), np.empty(shape, np.uint32)
    gave_up = np.zeros((len(pairs), 1), np.bool_)
    _subtract_margins(*columns, pairs, np.array(ks, np.int64), *strips, gave_up, terms)
    terms[gave_up.ravel()] = np.nan
    return terms


@kernel
def _subtract_margins(
    values: Floats,
    order: Rows,
    ascending: Floats,
    pairs: Integers,
    ks: Integers,
    xs: Floats,
    ys: Floats,
    rows: Rows,
    gave_up: Flags,
    terms: Floats,
) -> None:
    n = values.shape[1]
    radii, counts = np.empty((len(ks), n)), np.empty((len(ks), n), np.int64)
    # Numba would compile each callee anew for a literal False, 0 or -1.
    euclidean, start, sign = n < 0, n - n, n - n - 1
    for pair in range(len(pairs)):
        x, y = pairs[pair, 0], pairs[pair, 1]
        lay_out(values[x], order[x], ascending[x], order[y], ascending[y], xs, ys, rows)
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
            for column in (x, y):
                count_sorted(ascending[column], order[column], radii, counts, start, n)
                add_digamma(terms[pair], sign, counts)
