"""A k-d tree that is searched by packets: `LANES` nearby points walk it together.

Nodes are numbered depth first. A node's left child follows it, and `after[node]` is the first
node beyond its subtree, so a walk needs no stack: step to `node + 1` to enter, `after` to skip.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mutuality import limits
from mutuality.arrays import Flags, Floats, Integers, Rows
from mutuality.kernels.column import Space
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.lanes import LANES, Lanes, any_lane, broadcast, larger, load
from mutuality.parallel import Workers

_LEAF_SIZE = 2 * LANES  # a leaf is scanned in lanes, which is cheaper than descending
_VISITS, _SECONDS_PER_COMPARISON = 200, 0.1e-9  # visits for a row double with each dimension


class Tree(NamedTuple):
    points: Floats  # (place, axis), in tree order, then one point at infinity
    rows: Rows  # the row at each place
    start: Integers  # a node holds the places from start to stop
    stop: Integers
    after: Integers
    split_axis: Integers
    lower: Floats  # (node, axis): the corners of its bounding box
    upper: Floats


def build_tree(space: Space) -> Tree:
    n, dimensions = len(space[0].values), len(space)
    values = np.array([column.values for column in space])
    orders = np.array([column.order for column in space])
    nodes = 2 * -(-n // _LEAF_SIZE) - 1
    start, stop, after, split_axis = np.zeros((4, nodes), np.int64)
    lower, upper = np.empty((2, nodes, dimensions))
    points, rows = np.full((n + 1, dimensions), np.inf), np.empty(n, np.uint32)
    tree = Tree(points, rows, start, stop, after, split_axis, lower, upper)
    _grow(tree, values, orders)
    return tree


def walk(
    search: Callable[..., None],
    tree: Tree,
    *arguments: object,
    workers: Workers,
    prunes: bool = True,
) -> None:
    """Call the kernel `search(tree, *arguments, start, stop)` on every packet."""
    n, dimensions = len(tree.rows), tree.points.shape[1]
    visited = min(n, _VISITS << dimensions) if prunes else n
    comparisons = n * visited * dimensions
    job = f"a search of {n:,} rows in {dimensions:,} dimensions"
    limits.require_at_most(limits.COMPARISONS, comparisons, "comparisons to make", job)
    seconds = comparisons * _SECONDS_PER_COMPARISON
    workers.run(search, tree, *arguments, size=-(-n // LANES), seconds=seconds)


@kernel
def _grow(tree: Tree, values: Floats, orders: Rows) -> None:
    """Halve each node along its widest axis, keeping its rows sorted along every axis."""
    n = len(tree.rows)
    goes_left, spare = np.empty(n, np.bool_), np.empty(n, np.uint32)
    tree.stop[0] = n
    for node in range(len(tree.after)):
        start, stop = tree.start[node], tree.stop[node]
        leaves = (stop - start + _LEAF_SIZE - 1) // _LEAF_SIZE
        tree.after[node] = node + 2 * leaves - 1
        widest = 0.0
        for axis in range(len(values)):
            tree.lower[node, axis] = values[axis, orders[axis, start]]
            tree.upper[node, axis] = values[axis, orders[axis, stop - 1]]
            if tree.upper[node, axis] - tree.lower[node, axis] > widest:
                widest = tree.upper[node, axis] - tree.lower[node, axis]
                tree.split_axis[node] = axis
        if leaves == 1:
            continue
        left, right = node + 1, node + 2 * (leaves // 2)
        middle = start + leaves // 2 * _LEAF_SIZE
        tree.start[left], tree.stop[left] = start, middle
        tree.start[right], tree.stop[right] = middle, stop
        for place in range(start, stop):
            goes_left[orders[tree.split_axis[node], np.uint64(place)]] = place < middle
        for axis in range(len(values)):
            if axis != tree.split_axis[node]:
                _partition(orders[axis, start:stop], goes_left, spare)
    for place in range(n):
        tree.rows[place] = orders[0, place]
        for axis in range(len(values)):
            tree.points[place, axis] = values[axis, orders[0, place]]


@inlined
def _partition(rows: Rows, goes_left: Flags, spare: Rows) -> None:
    left = 0
    for place in range(len(rows)):
        row = rows[place]
        rows[np.uint64(left)] = spare[np.uint64(place - left)] = row  # both, to avoid a branch
        left += goes_left[row]
    for place in range(len(rows) - left):
        rows[np.uint64(left + place)] = spare[place]


@inlined
def is_leaf(tree: Tree, node: int) -> bool:
    return bool(tree.after[node] == node + 1)


@inlined
def gather_packet(tree: Tree, packet: int, queries: Floats) -> None:
    """Copy a packet's points into `queries` (axis, lane). Spare lanes repeat the last point."""
    for lane in range(LANES):
        place = min(packet * LANES + lane, len(tree.rows) - 1)
        for axis in range(len(queries)):
            queries[axis, lane] = tree.points[place, axis]


@inlined
def gather_rows(tree: Tree, packet: int, by_row: Floats, by_lane: Floats) -> None:
    for lane in range(LANES):
        by_lane[lane] = by_row[tree.rows[min(packet * LANES + lane, len(tree.rows) - 1)]]


@inlined
def scatter_rows(tree: Tree, packet: int, by_lane: Floats, by_row: Floats | Integers) -> None:
    for lane in range(min(LANES, len(tree.rows) - packet * LANES)):
        by_row[tree.rows[packet * LANES + lane]] = by_lane[lane]


@inlined
def extend(distance: Lanes, gap: Lanes, euclidean: bool) -> Lanes:
    """Add one axis to a distance. Inside kernels, Euclidean distances stay squared."""
    return distance + gap * gap if euclidean else larger(distance, abs(gap))


@inlined
def distances_to_pair(
    tree: Tree, place: int, queries: Floats, euclidean: bool
) -> tuple[Lanes, Lanes]:
    """The distances to the points at `place` and the next, which share each load of the queries."""
    first = second = broadcast(0.0)
    for axis in range(len(queries)):
        query = load(queries, (axis, 0))
        first = extend(first, query - tree.points[np.uint64(place), axis], euclidean)
        second = extend(second, query - tree.points[np.uint64(place + 1), axis], euclidean)
    return first, second


@inlined
def gap_along(lower: Floats, upper: Floats, box: int, queries: Floats, axis: int) -> Lanes:
    """The distance to a box along one axis; negative for a query between its sides."""
    query = load(queries, (axis, 0))
    return larger(lower[np.uint64(box), axis] - query, query - upper[np.uint64(box), axis])


@inlined
def distance_to_box(tree: Tree, node: int, queries: Floats, euclidean: bool) -> Lanes:
    """Never more than the distance to a point in the node, since rounding is monotone."""
    distance = broadcast(0.0)
    for axis in range(len(queries)):
        gap = gap_along(tree.lower, tree.upper, node, queries, axis)
        distance = extend(distance, larger(gap, 0.0), euclidean)
    return distance


@inlined
def distance_across_box(tree: Tree, node: int, queries: Floats, euclidean: bool) -> Lanes:
    """Never less than the distance to a point in the node."""
    distance = broadcast(0.0)
    for axis in range(len(queries)):
        gap = gap_along(tree.upper, tree.lower, node, queries, axis)  # to the far side
        distance = extend(distance, gap, euclidean)
    return distance


@inlined
def next_leaf(tree: Tree, node: int, queries: Floats, radius: Lanes, euclidean: bool) -> int:
    """The first leaf from `node` on that some query's radius reaches, or one past the last node."""
    while node < len(tree.after):
        if not any_lane(distance_to_box(tree, node, queries, euclidean) <= radius):
            node = tree.after[node]
        elif is_leaf(tree, node):
            break
        else:
            node += 1
    return node
