"""Nearest neighbours in two dimensions, with no tree to build.

The order along x is cut into strips, and each strip is laid out in order of y. A packet of
consecutive points slides along its own strip, then along the strips beside it, for as long as
any lane could still find something nearer.
"""

import math

import numpy as np

from mutuality.arrays import Flags, Floats, Integers, Rows
from mutuality.kernels.column import Space
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.lanes import LANES, Lanes, any_lane, broadcast, larger, load, smaller, where
from mutuality.kernels.neighbours.nearest import offer, reset, worst
from mutuality.kernels.neighbours.theiler import Theiler, unless_close
from mutuality.kernels.tree import extend
from mutuality.parallel import Workers

_PATIENCE = 3  # in multiples of the usual work; by then a tree is faster
_SPARE_STRIPS = 4  # the outermost strips are slow on any shape


def find_distances(
    space: Space,
    bounds: Integers,
    ks: Integers,
    euclidean: bool,
    distances: Floats,
    theiler: Theiler | None,
    workers: Workers,
) -> Flags:
    """Fill in `distances`, and flag the samples that were given up, as strips suit them badly.

    Those have a shape, such as a thin cross, where the density along x and y differs by far.
    """
    x, y = space
    n, k, samples = len(x.values), int(ks[-1]), len(bounds) - 1
    # Fastest by measurement: strips a little wider than a typical neighbour distance.
    width = LANES * math.ceil(math.sqrt(n / samples * (k + LANES)) / (2 * LANES))
    shape = n // width + samples, LANES + width + LANES
    edges, owners = np.empty((2, shape[0] + 1), np.int64)
    strips = np.empty(shape), np.empty(shape), np.empty(shape, np.uint32), edges, owners
    count = _deal(x.order, y.order, bounds, *strips[2:])
    workers.run(_lay_out, x.values, y.values, *strips[:4], size=count, seconds=n * 5e-9)
    gave_up = np.zeros(samples, np.bool_)
    times = theiler and theiler.times.take(strips[2], mode="clip")  # the padding has no rows
    window = theiler.window if theiler else 0.0
    arguments = *strips, times, window, x.ascending, ks, euclidean, distances, gave_up
    workers.run(_search, *arguments, size=count, seconds=n * k * 11e-9)
    return gave_up


@kernel
def _deal(
    x_order: Rows, y_order: Rows, bounds: Integers, rows: Rows, edges: Integers, owners: Integers
) -> int:
    """Deal each sample's rows into strips of its own, and return the number of strips.

    A strip holds the ranks of x from its edge to the next, and `owners` gets its sample.
    """
    width, strips = rows.shape[1] - 2 * LANES, 0
    strip_of, filled = np.empty(len(x_order), np.uint16), np.empty(len(rows), np.int64)
    for sample in range(len(bounds) - 1):
        for edge in range(bounds[sample], bounds[sample + 1], width):
            members = x_order[edge : min(edge + width, bounds[sample + 1])]
            for member in range(len(members)):
                strip_of[members[member]] = strips
            edges[strips], owners[strips], filled[strips] = edge, sample, LANES
            strips += 1
    edges[strips], owners[strips] = len(x_order), -1
    for rank in range(len(y_order)):
        home = strip_of[y_order[rank]]
        rows[home, np.uint64(filled[home])] = y_order[rank]
        filled[home] += 1
    return strips


@kernel
def _lay_out(
    x: Floats, y: Floats, xs: Floats, ys: Floats, rows: Rows, edges: Integers, start: int, stop: int
) -> None:
    """Put each row's point in its place. Infinite y at both ends of a strip stops every scan."""
    for strip in range(start, stop):
        own_x, own_y, own_rows = xs[strip], ys[strip], rows[strip]
        end = LANES + edges[strip + 1] - edges[strip]
        for place in range(LANES):
            own_x[place], own_y[place] = 0.0, -np.inf
        for place in range(LANES, end):
            row = own_rows[np.uint64(place)]
            own_x[np.uint64(place)], own_y[np.uint64(place)] = x[row], y[row]
        for place in range(end, len(own_x)):
            own_x[place], own_y[place] = 0.0, np.inf


@kernel
def _search(
    xs: Floats,
    ys: Floats,
    rows: Rows,
    edges: Integers,
    owners: Integers,
    times: Floats | None,
    window: float,
    x_ascending: Floats,
    ks: Integers,
    euclidean: bool,
    distances: Floats,
    gave_up: Flags,
    start: int,
    stop: int,
) -> None:
    nearest, steps_left = np.empty((ks[-1], LANES)), 0
    steps_per_strip = _PATIENCE * (ks[-1] + LANES) * (ys.shape[1] - 2 * LANES) // LANES
    for home in range(start, stop):
        sample = owners[home]
        if home == start or sample != owners[home - 1]:
            ahead = home
            while ahead < stop and owners[ahead] == sample:
                ahead += 1
            steps_left = steps_per_strip * (ahead - home + _SPARE_STRIPS)
        if steps_left < 0 or gave_up[sample]:
            gave_up[sample] = True
            continue
        end = LANES + edges[home + 1] - edges[home]
        for first in range(LANES, end, LANES):
            size = min(LANES, end - first)
            x, y = load(xs, (home, first)), load(ys, (home, first))
            now = broadcast(0.0) if times is None else load(times, (home, first))
            own, floor = (x, y, now), broadcast(0.0)
            reset(nearest, where(y < np.inf, np.inf, -np.inf))  # spare lanes want nothing
            steps_left -= _slide(
                xs, ys, times, window, home, first + 1, first - 1, own, floor, euclidean, nearest
            )
            for side in (1, -1):
                strip = home + side
                while strip >= 0 and owners[strip] == sample:
                    edge = edges[strip] if side > 0 else edges[strip + 1] - 1
                    floor = extend(broadcast(0.0), x - x_ascending[edge], euclidean)
                    if not any_lane(floor < worst(nearest)):
                        break
                    up = _place_of(ys, strip, ys[home, first + size // 2]) - LANES // 2
                    steps_left -= _slide(
                        xs, ys, times, window, strip, up, up - 1, own, floor, euclidean, nearest
                    )
                    strip += side
            for which in range(len(ks)):
                for lane in range(size):
                    distances[which, rows[home, first + lane]] = nearest[ks[which] - 1, lane]


@inlined
def _slide(
    xs: Floats,
    ys: Floats,
    times: Floats | None,
    window: float,
    strip: int,
    up: int,
    down: int,
    own: tuple[Lanes, Lanes, Lanes],
    floor: Lanes,
    euclidean: bool,
    nearest: Floats,
) -> int:
    """Offer each lane the points of a strip, outwards from `up` and `down` plus its own number.

    `floor` is the part of the distance that the way across to this strip already accounts for.
    Returns the number of steps taken.
    """
    (x, y, now), steps = own, 0
    while True:
        steps += 1
        above, below = load(ys, (strip, up)) - y, y - load(ys, (strip, down))
        passed = smaller(above, below)  # negative until both scans are beyond the lane's own y
        at_least = floor + passed * abs(passed) if euclidean else larger(floor, passed)
        if not any_lane(at_least < worst(nearest)):
            return steps
        upper = _length(load(xs, (strip, up)) - x, above, euclidean)
        lower = _length(load(xs, (strip, down)) - x, below, euclidean)
        if times is not None:
            upper = unless_close(upper, load(times, (strip, up)) - now, window)
            lower = unless_close(lower, load(times, (strip, down)) - now, window)
        offer(nearest, upper, lower)
        up, down = min(up + 1, ys.shape[1] - LANES), max(down - 1, 0)


@inlined
def _length(across: Lanes, along: Lanes, euclidean: bool) -> Lanes:
    return extend(across * across if euclidean else abs(across), along, euclidean)


@inlined
def _place_of(ys: Floats, strip: int, y: float) -> int:
    """The first place in a strip at or above `y`."""
    below, span = 0, ys.shape[1] - 1
    while span > 1:
        half = span >> 1
        below += half * (ys[np.uint64(strip), np.uint64(below + half)] < y)
        span -= half
    return below + 1
