"""Nearest neighbours and counts within a radius, in any dimension."""

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.kernels import tree as kd
from mutuality.kernels.column import Space
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.lanes import (
    LANES,
    Lanes,
    any_lane,
    broadcast,
    load,
    smaller,
    store,
    where,
)
from mutuality.kernels.neighbours.nearest import offer, reset, worst
from mutuality.kernels.neighbours.theiler import Theiler, unless_close
from mutuality.parallel import Workers

_DEEPEST_TREE = 64


def find_distances(
    space: Space,
    ks: Integers,
    euclidean: bool,
    distances: Floats,
    theiler: Theiler | None,
    workers: Workers,
) -> None:
    tree = kd.build_tree(space)
    times = theiler and np.append(theiler.times.take(tree.rows), np.full(LANES, np.inf))
    window = theiler.window if theiler else 0.0
    kd.walk(_search, tree, ks, euclidean, times, window, distances, workers=workers)


def count(space: Space, radii: Floats, euclidean: bool, counts: Integers, workers: Workers) -> None:
    tree = kd.build_tree(space)
    for reach, out in zip(radii, counts, strict=True):
        kd.walk(_count, tree, reach, euclidean, out, workers=workers)


@kernel
def _search(
    tree: kd.Tree,
    ks: Integers,
    euclidean: bool,
    times: Floats | None,
    window: float,
    distances: Floats,
    start: int,
    stop: int,
) -> None:
    queries = np.empty((tree.points.shape[1], LANES))
    nearest = np.empty((ks[-1] + 1, LANES))  # slot 0 goes to the point itself
    pending = np.empty(_DEEPEST_TREE, np.int64)
    for packet in range(start, stop):
        kd.gather_packet(tree, packet, queries)
        reset(nearest, broadcast(np.inf))
        now = broadcast(0.0) if times is None else load(times, packet * LANES)
        pending[0], depth = 0, 1
        while depth:
            depth -= 1
            node = pending[depth]
            if not any_lane(kd.distance_to_box(tree, node, queries, euclidean) < worst(nearest)):
                continue
            if kd.is_leaf(tree, node):
                _offer_leaf(tree, node, queries, euclidean, times, now, window, nearest)
                continue
            near, far = node + 1, tree.after[node + 1]
            axis = tree.split_axis[node]
            if queries[axis, LANES // 2] > tree.upper[near, axis]:
                near, far = far, near
            pending[depth], pending[depth + 1] = far, near
            depth += 2
        for which in range(len(ks)):
            kd.scatter_rows(tree, packet, nearest[ks[which]], distances[which])


@inlined
def _offer_leaf(
    tree: kd.Tree,
    node: int,
    queries: Floats,
    euclidean: bool,
    times: Floats | None,
    now: Lanes,
    window: float,
    nearest: Floats,
) -> None:
    for place in range(tree.start[node], tree.stop[node], 2):
        first, second = kd.distances_to_pair(tree, place, queries, euclidean)
        if times is not None:
            first = unless_close(first, now - times[place], window)
            second = unless_close(second, now - times[place + 1], window)
        if any_lane(smaller(first, second) < worst(nearest)):
            offer(nearest, first, second)


@kernel
def _count(
    tree: kd.Tree, radii: Floats, euclidean: bool, counts: Integers, start: int, stop: int
) -> None:
    queries, by_lane = np.empty((tree.points.shape[1], LANES)), np.empty(LANES)
    for packet in range(start, stop):
        kd.gather_packet(tree, packet, queries)
        kd.gather_rows(tree, packet, radii, by_lane)
        radius, inside = load(by_lane, 0), broadcast(0.0)
        node = 0
        while node < len(tree.after):
            touched = kd.distance_to_box(tree, node, queries, euclidean) < radius
            if any_lane(touched):
                across = kd.distance_across_box(tree, node, queries, euclidean)
                if not any_lane(touched & (radius <= across)):  # each ball holds all of it or none
                    inside = inside + where(touched, float(tree.stop[node] - tree.start[node]), 0.0)
                elif kd.is_leaf(tree, node):
                    for place in range(tree.start[node], tree.stop[node], 2):
                        first, second = kd.distances_to_pair(tree, place, queries, euclidean)
                        inside = inside + where(first < radius, 1.0, 0.0)
                        inside = inside + where(second < radius, 1.0, 0.0)
                else:
                    node += 1
                    continue
            node = tree.after[node]
        store(by_lane, 0, inside)
        kd.scatter_rows(tree, packet, by_lane, counts)
