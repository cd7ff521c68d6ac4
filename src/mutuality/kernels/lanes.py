"""Short vectors of floats that kernels keep in SIMD registers.

LLVM vectorises only innermost loops. Ours need the opposite: a bundle of points carried through
loops over axes, candidates and tree nodes. Inside a kernel, `Lanes` support `+ - * / abs < <=`
with other lanes or a float, and the functions below. The NumPy bodies say what each means, and run
when the JIT is off; the decorators say how Numba compiles it.
"""

from typing import TypeAlias

import numpy as np

from mutuality.arrays import Flags, Floats
from mutuality.kernels import simd

LANES = simd.WIDTH
Lanes: TypeAlias = Floats
Index: TypeAlias = int | tuple[int, int]


@simd.compiled_as_load
def load(array: Floats, index: Index) -> Lanes:
    """The values from `index` on, along the last axis of a C-contiguous array."""
    return _window(array, index).copy()


@simd.compiled_as_store
def store(array: Floats, index: Index, values: Lanes) -> None:
    _window(array, index)[:] = values


@simd.compiled_as(simd.emit_identity)
def broadcast(value: float) -> Lanes:
    return np.full(LANES, value)


@simd.compiled_as(simd.emit_minimum)
def smaller(first: Lanes, second: Lanes | float) -> Lanes:
    return np.where(first < second, first, second)


@simd.compiled_as(simd.emit_maximum)
def larger(first: Lanes, second: Lanes | float) -> Lanes:
    return np.where(first > second, first, second)


@simd.compiled_as(simd.emit_select)
def where(mask: Flags, if_true: Lanes | float, if_false: Lanes | float) -> Lanes:
    return np.where(mask, if_true, if_false)


@simd.compiled_as(simd.emit_any, returns=simd.BOOLEAN)
def any_lane(mask: Flags) -> bool:
    return bool(mask.any())


@simd.compiled_as(simd.emit_sum, returns=simd.FLOAT)
def sum_lanes(values: Lanes) -> float:
    return float(values.sum())


@simd.compiled_as_unpredictable
def toss(condition: bool, if_true: int, if_false: int) -> int:
    """A choice that no processor can predict. For Intel's, LLVM would make it a slow branch."""
    return if_true if condition else if_false


def _window(array: Floats, index: Index) -> Floats:
    row, start = index if isinstance(index, tuple) else (0, index)
    return np.atleast_2d(array)[row, start : start + LANES]
