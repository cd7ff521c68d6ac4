"""Theiler's (1986) window: rows that are close in time do not count as neighbours."""

from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats, Integers, Rows
from mutuality.numerics.column import Space
from mutuality.numerics.jit import inlined, kernel
from mutuality.numerics.lanes import LANES, Lanes, broadcast, load, store, where
from mutuality.numerics.tree import extend
from mutuality.parallel import Workers


class Theiler(NamedTuple):
    times: Floats  # of each row, as distinct whole numbers
    window: float

    def take(self, rows: Rows | slice) -> "Theiler":
        return Theiler(self.times[rows], self.window)

    def left_out(self) -> Integers:
        """For each row, how many others are within its window."""
        ascending = np.sort(self.times)
        last = ascending.searchsorted(self.times + self.window, "right")
        return last - ascending.searchsorted(self.times - self.window) - 1


@inlined
def unless_close(distance: Lanes, elapsed: Lanes, window: float) -> Lanes:
    """A row stays its own neighbour."""
    return where((broadcast(0.0) < abs(elapsed)) & (abs(elapsed) <= window), np.inf, distance)


def count_close(
    space: Space, radii: Floats, euclidean: bool, theiler: Theiler, workers: Workers
) -> Integers:
    """For each row of `radii` (set, row), the others strictly within both it and the window."""
    order, reach = theiler.times.argsort(kind="stable"), int(theiler.left_out().max())
    n, reach = len(order), min(reach, int(theiler.window))

    def padded(rows: list[Floats]) -> Floats:
        return np.pad(
            [row.take(order) for row in rows],
            ((0, 0), (reach, reach + LANES)),
            constant_values=np.inf,
        )

    points, limits = (
        padded([theiler.times, *(column.values for column in space)]),
        padded(list(radii)),
    )
    found, counts = np.zeros_like(limits), np.empty(radii.shape, np.int64)
    arguments = points, limits, euclidean, theiler.window, reach, found
    workers.run(
        _count, *arguments, size=-(-n // LANES), seconds=radii.size * reach * len(space) * 0.4e-9
    )
    counts[:, order] = found[:, reach : reach + n]
    return counts


@kernel
def _count(
    points: Floats,
    limits: Floats,
    euclidean: bool,
    window: float,
    reach: int,
    found: Floats,
    start: int,
    stop: int,
) -> None:
    """The first row of `points` holds the times."""
    for which in range(len(limits)):
        for first in range(reach + start * LANES, reach + stop * LANES, LANES):
            inside, limit = broadcast(0.0), load(limits, (which, first))
            for other in range(first - reach, first + reach + 1):
                distance = broadcast(0.0)
                for axis in range(1, len(points)):
                    gap = load(points, (axis, first)) - load(points, (axis, other))
                    distance = extend(distance, gap, euclidean)
                is_close = abs(load(points, (0, first)) - load(points, (0, other))) <= window
                inside = inside + where(is_close & (distance < limit), 1.0 * (other != first), 0.0)
            store(found, (which, first), inside)
