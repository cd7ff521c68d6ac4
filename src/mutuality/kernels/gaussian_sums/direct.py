"""The sum pair by pair, skipping only terms too small to change it."""

import numpy as np

from mutuality.arrays import Floats
from mutuality.kernels import tree as kd
from mutuality.kernels.column import sort_column
from mutuality.kernels.decay import exp_minus
from mutuality.kernels.jit import kernel
from mutuality.kernels.lanes import LANES, broadcast, store
from mutuality.parallel import Workers

_NEGLIGIBLE_SQUARED_DISTANCE = 64.0  # a term of 1e-14, beside the point's own term of 1


def sums(points: Floats, workers: Workers) -> Floats:
    totals = np.empty(points.shape[1])
    tree = kd.build_tree([sort_column(axis) for axis in points])
    kd.walk(_sum, tree, totals, workers=workers, prunes=False)
    return totals


@kernel
def _sum(tree: kd.Tree, totals: Floats, start: int, stop: int) -> None:
    queries, by_lane = np.empty((tree.points.shape[1], LANES)), np.empty(LANES)
    reach = broadcast(_NEGLIGIBLE_SQUARED_DISTANCE)
    for packet in range(start, stop):
        kd.gather_packet(tree, packet, queries)
        total = broadcast(0.0)
        node = kd.next_leaf(tree, 0, queries, reach, True)
        while node < len(tree.after):
            for place in range(tree.start[node], tree.stop[node], 2):
                first, second = kd.distances_to_pair(tree, place, queries, True)
                total = total + exp_minus(first * 0.5) + exp_minus(second * 0.5)
            node = kd.next_leaf(tree, node + 1, queries, reach, True)
        store(by_lane, 0, total)
        kd.scatter_rows(tree, packet, by_lane, totals)
