"""Neighbours in one dimension, where the sorted column is the whole index."""

import numpy as np

from mutuality.arrays import Floats, Integers, Rows
from mutuality.kernels.column import Column
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.lanes import LANES, broadcast, larger, load, smaller, store, toss
from mutuality.parallel import Workers

_SEARCHES_IN_STEP = 64  # independent binary searches keep the processor busy while loads land


def find_distances(column: Column, ks: Integers, distances: Floats, workers: Workers) -> None:
    n = len(column.values)
    for k, out in zip(ks, distances, strict=True):
        padded = np.concatenate([np.full(k, -np.inf), column.ascending, np.full(k + LANES, np.inf)])
        seconds = n * (5 + k / 4) * 1e-9
        workers.run(_kth_distances, padded, column.order, k, out, size=n, seconds=seconds)


def count(
    column: Column, bounds: Integers, radii: Floats, counts: Integers, workers: Workers
) -> None:
    n = len(column.values)
    arguments = column.ascending, column.order, bounds, radii, counts
    workers.run(_count, *arguments, size=n, seconds=radii.size * 20e-9)


@kernel
def _kth_distances(padded: Floats, order: Rows, k: int, out: Floats, start: int, stop: int) -> None:
    """A point and its k nearest are a run of k + 1 sorted values: take the tightest such run."""
    by_lane = np.empty(LANES)
    for first in range(start, stop, LANES):
        centre = load(padded, first + k)
        tightest = broadcast(np.inf)
        for low in range(first, first + k + 1):
            reach = larger(centre - load(padded, low), load(padded, low + k) - centre)
            tightest = smaller(tightest, reach)
        store(by_lane, 0, tightest)
        for lane in range(min(LANES, stop - first)):
            out[order[first + lane]] = by_lane[lane]


@kernel
def _count(
    ascending: Floats,
    order: Rows,
    bounds: Integers,
    radii: Floats,
    counts: Integers,
    start: int,
    stop: int,
) -> None:
    reach = np.empty(_SEARCHES_IN_STEP)
    highest = np.empty(_SEARCHES_IN_STEP, np.int64)
    lowest = np.empty(_SEARCHES_IN_STEP, np.int64)
    for sample in range(len(bounds) - 1):
        low, high = bounds[sample], bounds[sample + 1]
        own = ascending[low:high]
        for which in range(len(radii)):
            for first in range(max(start, low), min(stop, high), _SEARCHES_IN_STEP):
                size, widest = min(_SEARCHES_IN_STEP, min(stop, high) - first), 0.0
                for query in range(size):
                    reach[query] = radii[which, order[np.uint64(first + query)]]
                    widest = max(widest, reach[query])
                _find_edges(own, first - low, size, reach, widest, 1, highest)
                _find_edges(own, first - low, size, reach, widest, -1, lowest)
                for query in range(size):
                    inside = highest[query] - lowest[query] + 1 if reach[query] > 0 else 0
                    counts[which, order[np.uint64(first + query)]] = inside


@inlined
def _find_edges(
    ascending: Floats,
    first: int,
    size: int,
    reach: Floats,
    widest: float,
    side: int,
    edges: Integers,
) -> None:
    """The outermost place within reach of each query, above (side 1) or below it (side -1)."""
    inner, outer = (first, first + size - 1) if side > 0 else (first + size - 1, first)
    room = len(ascending) - outer if side > 0 else outer + 1
    window = 8
    while window < room and side * (ascending[outer + side * window] - ascending[outer]) < widest:
        window *= 2
    span = size - 1 + min(window, room)
    for query in range(size):
        edges[query] = inner
    while span > 1:
        half = span >> 1
        for query in range(size):
            probe = edges[query] + side * half
            here, there = ascending[np.uint64(first + query)], ascending[np.uint64(probe)]
            gap = there - here if side > 0 else here - there
            edges[query] = toss(gap < reach[query], probe, edges[query])
        span -= half
