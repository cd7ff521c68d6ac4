"""The value of a given rank, by quickselect without unpredictable branches."""

import numpy as np

from mutuality.arrays import Floats
from mutuality.kernels.jit import inlined


@inlined
def value_of_rank(values: Floats, rank: int, spare: Floats) -> float:
    """Among the first `len(spare)` values, counting from 0."""
    low, high = 0, len(spare)
    for place in range(high):
        spare[place] = values[place]
    while True:
        pivot = spare[(low + high) // 2]
        split = _move_to_front(spare, low, high, pivot)
        if rank < split:
            high = split
            continue
        if split == low:  # the pivot is the least, so set it aside with its equals
            split = _move_to_front(spare, low, high, np.nextafter(pivot, np.inf))
            if rank < split or split == low:
                return float(pivot)
        low = split


@inlined
def _move_to_front(values: Floats, low: int, high: int, limit: float) -> int:
    split = low
    for place in range(low, high):
        value = values[np.uint64(place)]
        values[np.uint64(place)] = values[np.uint64(split)]
        values[np.uint64(split)] = value
        split += value < limit
    return split
