"""Neighbourhoods with their own half-width along each axis, as KSG's second variant needs."""

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.kernels import tree as kd
from mutuality.kernels.column import Space
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.lanes import LANES, Lanes, any_lane, broadcast, larger, load, store, where
from mutuality.parallel import Workers


def neighbour_extents(space: Space, radii: Floats, workers: Workers) -> Floats:
    """Along each axis, the farthest point within or on each row's maximum-norm radius."""
    extents = np.empty((len(space), len(radii)))
    kd.walk(_extents, kd.build_tree(space), radii, extents, workers=workers)
    return extents


def count_in_boxes(space: Space, half_widths: Floats, workers: Workers) -> Integers:
    """The points within or on each row's box, its centre included. `half_widths` is (axis, row)."""
    counts = np.empty(half_widths.shape[1], np.int64)
    kd.walk(_count, kd.build_tree(space), half_widths, counts, workers=workers)
    return counts


@kernel
def _extents(tree: kd.Tree, radii: Floats, extents: Floats, start: int, stop: int) -> None:
    queries, farthest = np.empty((len(extents), LANES)), np.empty((len(extents), LANES))
    by_lane = np.empty(LANES)
    for packet in range(start, stop):
        kd.gather_packet(tree, packet, queries)
        kd.gather_rows(tree, packet, radii, by_lane)
        radius = load(by_lane, 0)
        for axis in range(len(queries)):
            store(farthest, (axis, 0), broadcast(0.0))
        node = kd.next_leaf(tree, 0, queries, radius, False)
        while node < len(tree.after):
            for place in range(tree.start[node], tree.stop[node]):
                is_neighbour = kd.distances_to_pair(tree, place, queries, False)[0] <= radius
                if any_lane(is_neighbour):
                    for axis in range(len(queries)):
                        gap = abs(load(queries, (axis, 0)) - tree.points[place, axis])
                        so_far = load(farthest, (axis, 0))
                        store(farthest, (axis, 0), larger(so_far, where(is_neighbour, gap, 0.0)))
            node = kd.next_leaf(tree, node + 1, queries, radius, False)
        for axis in range(len(queries)):
            kd.scatter_rows(tree, packet, farthest[axis], extents[axis])


@kernel
def _count(tree: kd.Tree, half_widths: Floats, counts: Integers, start: int, stop: int) -> None:
    queries, reach = np.empty((len(half_widths), LANES)), np.empty((len(half_widths), LANES))
    by_lane = np.empty(LANES)
    for packet in range(start, stop):
        kd.gather_packet(tree, packet, queries)
        for axis in range(len(queries)):
            kd.gather_rows(tree, packet, half_widths[axis], reach[axis])
        inside = broadcast(0.0)
        node = 0
        while node < len(tree.after):
            if not any_lane(_overshoot(tree.lower, tree.upper, node, queries, reach) <= 0.0):
                node = tree.after[node]
                continue
            if kd.is_leaf(tree, node):
                for place in range(tree.start[node], tree.stop[node]):
                    overshoot = _overshoot(tree.points, tree.points, place, queries, reach)
                    inside = inside + where(overshoot <= 0.0, 1.0, 0.0)
            node += 1
        store(by_lane, 0, inside)
        kd.scatter_rows(tree, packet, by_lane, counts)


@inlined
def _overshoot(lower: Floats, upper: Floats, index: int, queries: Floats, reach: Floats) -> Lanes:
    """How far a node, or a point, lies outside each query's box. Its sign is exact."""
    overshoot = broadcast(-np.inf)
    for axis in range(len(queries)):
        gap = kd.gap_along(lower, upper, index, queries, axis)
        overshoot = larger(overshoot, gap - load(reach, (axis, 0)))
    return overshoot
