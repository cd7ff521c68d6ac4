"""Exact neighbour searches: a sorted line in one dimension, strips in two, a tree beyond.

A radius and the distances compared with it come from the same floating-point operations, so
"strictly within" needs no epsilon.
"""

from collections.abc import Sequence
from typing import Literal, TypeAlias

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
    space: Space, ks: Sequence[int], norm: Norm, workers: Workers, theiler: Theiler | None = None
) -> Floats:
    """For each k, ascending and below n, the distance from each row to its k-th nearest other."""
    distances = np.empty((len(ks), len(space[0].values)))
    wanted = np.array(ks, np.int64)
    if theiler and len(theiler.times) - theiler.most_left_out <= ks[-1]:
        raise ValueError(f"a Theiler window of {theiler.window:.0f} leaves too few neighbours")
    if len(space) == 1 and not theiler:
        line.find_distances(space[0], wanted, distances, workers)
        return distances
    euclidean = norm == "euclidean"
    arguments = space, wanted, euclidean, distances, theiler, workers
    if len(space) != 2 or not plane.find_distances(*arguments):
        balls.find_distances(*arguments)
    return np.sqrt(distances, out=distances) if euclidean else distances


def count_within(
    space: Space,
    radii: Floats,
    norm: Norm,
    workers: Workers,
    theiler: Theiler | None = None,
    *,
    boundary: bool = False,
) -> Integers:
    """For each row of `radii` (set, row), the points within that radius, the centre included."""
    euclidean = norm == "euclidean" and len(space) > 1
    if euclidean:
        radii = radii * radii
    if boundary:
        radii = np.nextafter(radii, np.inf)  # no float lies between, so `<` acts as `<=`
    counts = np.empty(radii.shape, np.int64)
    if len(space) == 1:
        line.count(space[0], radii, counts, workers)
    else:
        balls.count(space, radii, euclidean, counts, workers)
    if theiler:
        uncount_close(space, radii, euclidean, theiler, counts, workers)
    return counts
