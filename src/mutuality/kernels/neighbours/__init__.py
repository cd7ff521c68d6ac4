"""Exact neighbour searches: a sorted line in one dimension, strips in two, a tree beyond.

A radius and the distances compared with it come from the same floating-point operations, so
"strictly within" needs no epsilon.

A space may hold several samples end to end, which `bounds` part. Each is searched on its own.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.kernels.column import Space
from mutuality.kernels.neighbours import balls, line, plane
from mutuality.kernels.neighbours.boxes import count_in_boxes, neighbour_extents
from mutuality.kernels.neighbours.theiler import Theiler, uncount_close
from mutuality.parallel import Workers

__all__ = [
    "Norm",
    "Theiler",
    "count_in_boxes",
    "count_within",
    "kth_distances",
    "neighbour_extents",
]

Norm: TypeAlias = Literal["max", "euclidean"]


def kth_distances(
    space: Space,
    ks: Sequence[int],
    norm: Norm,
    workers: Workers,
    theiler: Theiler | None = None,
    bounds: Integers | None = None,
) -> Floats:
    """For each k, ascending and below n, the distance from each row to its k-th nearest other."""
    distances = np.empty((len(ks), len(space[0].values)))
    bounds = np.array([0, distances.shape[1]]) if bounds is None else bounds
    wanted, is_line = np.array(ks, np.int64), len(space) == 1 and not theiler
    euclidean = norm == "euclidean" and not is_line
    if theiler and len(theiler.times) - theiler.most_left_out <= ks[-1]:
        raise ValueError(f"a Theiler window of {theiler.window:.0f} leaves too few neighbours")
    left: Iterable[int] = range(len(bounds) - 1)
    if len(space) == 2:
        gave_up = plane.find_distances(
            space, bounds, wanted, euclidean, distances, theiler, workers
        )
        left = gave_up.nonzero()[0]
    for own, _, out in _one_by_one(space, bounds, left, distances):
        if is_line:
            line.find_distances(own[0], wanted, out, workers)
        else:
            balls.find_distances(own, wanted, euclidean, out, theiler, workers)
    return np.sqrt(distances, out=distances) if euclidean else distances


def count_within(
    space: Space,
    radii: Floats,
    norm: Norm,
    workers: Workers,
    theiler: Theiler | None = None,
    bounds: Integers | None = None,
    *,
    boundary: bool = False,
) -> Integers:
    """For each row of `radii` (set, row), the points within that radius, the centre included."""
    bounds = np.array([0, radii.shape[1]]) if bounds is None else bounds
    euclidean = norm == "euclidean" and len(space) > 1
    if euclidean:
        radii = radii * radii
    if boundary:
        radii = np.nextafter(radii, np.inf)  # no float lies between, so `<` acts as `<=`
    counts = np.empty(radii.shape, np.int64)
    if len(space) == 1:
        line.count(space[0], bounds, radii, counts, workers)
    else:
        for own, rows, out in _one_by_one(space, bounds, range(len(bounds) - 1), counts):
            balls.count(own, radii[:, rows], euclidean, out, workers)
    if theiler:
        uncount_close(space, radii, euclidean, theiler, counts, workers)
    return counts


def _one_by_one(
    space: Space, bounds: Integers, samples: Iterable[int], results: Any
) -> Iterator[tuple[Space, slice, Any]]:
    """Each sample's space, its rows, and a contiguous array whose content goes into `results`."""
    for sample in samples:
        if len(bounds) == 2:
            yield space, slice(None), results
            continue
        rows = slice(bounds[sample], bounds[sample + 1])
        out = np.empty(results[:, rows].shape, results.dtype)
        yield [column.section(rows.start, rows.stop) for column in space], rows, out
        results[:, rows] = out
