"""How close together the rows lie that follow each other on a path."""

import math

import numpy as np

from mutuality.arrays import Floats, Rows
from mutuality.kernels.jit import kernel
from mutuality.kernels.lanes import LANES, any_lane, broadcast, load, smaller, store, where

_TINY = 1e-150  # a running product is logged before it can vanish


@kernel
def add_closeness(points: Floats, paths: Rows, reach: int, blur: float, totals: Floats) -> None:
    """For each closed path, add -Σ log((blur² + mean squared gap) / 2) over steps up to `reach`.

    `points` is (axis, row), and a gap along one axis counts as 1 at most.
    """
    dimensions, n = points.shape
    walked, by_lane = np.zeros((dimensions, n + reach + LANES)), np.empty(LANES)
    for lane in range(LANES):
        by_lane[lane] = lane
    lane_numbers = load(by_lane, 0)
    for which in range(len(paths)):
        for axis in range(dimensions):
            for place in range(n):
                walked[axis, place] = points[axis, paths[which, place]]
            for place in range(reach):
                walked[axis, n + place] = walked[axis, place]
        product = broadcast(1.0)
        for first in range(0, n, LANES):
            is_row = lane_numbers < float(n - first)
            for step in range(1, reach + 1):
                squares = broadcast(dimensions * blur * blur)
                for axis in range(dimensions):
                    gap = load(walked, (axis, first + step)) - load(walked, (axis, first))
                    squares = squares + smaller(gap * gap, 1.0)
                product = product * where(is_row, squares * (0.5 / dimensions), 1.0)
            if first + LANES >= n or any_lane(product < _TINY):
                store(by_lane, 0, product)
                for lane in range(LANES):
                    totals[which] -= math.log(by_lane[lane])
                product = broadcast(1.0)
