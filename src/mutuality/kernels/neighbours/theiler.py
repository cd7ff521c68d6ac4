"""Theiler's (1986) window: rows that are close in time do not count as neighbours."""

from dataclasses import dataclass

import numpy as np

from mutuality.arrays import Floats, Integers, Rows
from mutuality.kernels.column import Space
from mutuality.kernels.jit import brief_kernel, inlined, kernel
from mutuality.kernels.lanes import LANES, Lanes, broadcast, load, store, where
from mutuality.kernels.tree import extend
from mutuality.lazy import cached_property
from mutuality.parallel import Workers


@dataclass(frozen=True, eq=False)
class Theiler:
    times: Floats  # of each row, as distinct whole numbers
    window: float

    def take(self, rows: Rows | slice) -> "Theiler":
        return Theiler(self.times[rows], self.window)

    @cached_property
    def order(self) -> Integers:
        return self.times.argsort(kind="stable")

    @cached_property
    def left_out(self) -> Integers:
        """For each row, how many others are within its window."""
        counts = np.empty(len(self.times), np.int64)
        _count_in_window(self.times.take(self.order), self.order, int(self.window), counts)
        return counts

    @cached_property
    def most_left_out(self) -> int:
        return int(self.left_out.max())


@brief_kernel
def _count_in_window(ascending: Floats, order: Integers, window: int, counts: Integers) -> None:
    """The times are distinct whole numbers, so a window ends at most `window` places away."""
    for place in range(len(order)):
        now = ascending[place]
        first, last = max(place - window, 0), min(place + window, len(order) - 1)
        while ascending[np.uint64(first)] < now - window:
            first += 1
        while ascending[np.uint64(last)] > now + window:
            last -= 1
        counts[np.uint64(order[place])] = last - first


@inlined
def unless_close(distance: Lanes, elapsed: Lanes, window: float) -> Lanes:
    """A row stays its own neighbour."""
    return where((broadcast(0.0) < abs(elapsed)) & (abs(elapsed) <= window), np.inf, distance)


def uncount_close(
    space: Space,
    radii: Floats,
    euclidean: bool,
    theiler: Theiler,
    counts: Integers,
    workers: Workers,
) -> None:
    """Take from `counts` (set, row) the other rows within both the radius and the window."""
    n, reach = len(theiler.times), int(min(theiler.most_left_out, theiler.window))
    points = np.empty((1 + len(space), n + 2 * reach + LANES))
    for axis, values in zip(points, [theiler.times, *(one.values for one in space)], strict=True):
        _put_in_order(values, theiler.order, reach, axis)
    arguments = points, theiler.order, radii, euclidean, theiler.window, reach, counts
    seconds = radii.size * reach * len(space) * 0.4e-9
    workers.run(_uncount, *arguments, size=-(-n // LANES), seconds=seconds)


@brief_kernel
def _put_in_order(values: Floats, order: Integers, margin: int, out: Floats) -> None:
    for place in range(len(out)):
        out[place] = np.inf
    for place in range(len(order)):
        out[np.uint64(margin + place)] = values[np.uint64(order[place])]


@kernel
def _uncount(
    points: Floats,
    order: Integers,
    radii: Floats,
    euclidean: bool,
    window: float,
    reach: int,
    counts: Integers,
    start: int,
    stop: int,
) -> None:
    """`points` holds the times and then the axes, in order of time, after `reach` of padding."""
    by_lane = np.zeros(LANES)
    for which in range(len(radii)):
        for packet in range(start, stop):
            rows, own = order[packet * LANES : (packet + 1) * LANES], reach + packet * LANES
            for lane in range(len(rows)):
                by_lane[lane] = radii[which, rows[lane]]
            inside, radius = broadcast(0.0), load(by_lane, 0)
            for other in range(own - reach, own + reach + 1):
                distance = broadcast(0.0)
                for axis in range(1, len(points)):
                    gap = load(points, (axis, own)) - load(points, (axis, other))
                    distance = extend(distance, gap, euclidean)
                is_close = abs(load(points, (0, own)) - load(points, (0, other))) <= window
                inside = inside + where(is_close & (distance < radius), 1.0 * (other != own), 0.0)
            store(by_lane, 0, inside)
            for lane in range(len(rows)):
                counts[which, rows[lane]] -= int(by_lane[lane])
