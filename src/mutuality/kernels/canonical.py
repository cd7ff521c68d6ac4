"""An order of rows and of columns that depends only on the data.

Random draws are dealt out in this order, so shuffling the rows, swapping x and y or changing
units leaves every estimate as it was.
"""

import numpy as np
from numpy.typing import NDArray

from mutuality.arrays import Flags, Floats, Integers
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.shuffles import scramble

Hashes = NDArray[np.uint64]

_OFFSET = np.uint64(0x2545F4914F6CDD1D)  # any large number: squares then hold the sum too
_SHAPE_STEPS = 1e6  # coarse enough that a change of units cannot move a shape


@kernel
def order_columns(
    codes: Integers, ascending: Floats, is_category: Flags, start: int, stop: int, axes: Integers
) -> int:
    """Write the `axes` in order, and return a fingerprint of the table, from these rows of it.

    A column's fingerprint is how its levels pair up with those of all the others. Columns that
    pair up alike are told apart by their kind and their shape.
    """
    hashes, keys = np.zeros(stop - start, np.uint64), np.empty(len(axes), np.uint64)
    shapes = np.empty(len(axes))
    for axis in range(len(axes)):
        own = codes[axis, start:stop]
        for row in range(len(own)):
            hashes[row] += (np.uint64(own[row]) + _OFFSET) * (np.uint64(own[row]) + _OFFSET)
    for row in range(len(hashes)):
        hashes[row] = scramble(hashes[row])
    for axis in range(len(axes)):
        own, key = codes[axis, start:stop], np.uint64(0)
        for row in range(len(own)):
            key += hashes[row] * np.uint64(own[row])
        keys[axis], shapes[axis] = key, 0.0
    for axis in range(len(axes)):
        for other in range(len(axes)):
            if other != axis and keys[other] == keys[axis]:  # which is rare, and shapes are slow
                shapes[axis] = _shape(ascending[axis, start:stop], is_category[axis])
                break
    for axis in range(len(axes)):
        place = 0
        for other in range(len(axes)):
            place += (keys[other], shapes[other], other) < (keys[axis], shapes[axis], axis)
        axes[place] = axis
    return int(np.int64(keys[axes[0]] >> np.uint64(1)))


@inlined
def _shape(ascending: Floats, is_category: bool) -> float:
    """Where the mean lies within the range."""
    total = 0.0
    for place in range(len(ascending)):
        total += (ascending[place] - ascending[0]) / (ascending[-1] - ascending[0])
    return -1.0 if is_category else float(np.rint(total / len(ascending) * _SHAPE_STEPS))


@kernel
def chain_hashes(hashes: Hashes, codes: Integers) -> None:
    """Mix one more column into each row's hash."""
    for row in range(len(codes)):
        hashes[row] = scramble(hashes[row] + np.uint64(codes[row]))
