"""Each lane's smallest distances so far, ascending down the rows of a (slot, lane) array."""

from mutuality.arrays import Floats
from mutuality.kernels.jit import inlined
from mutuality.kernels.lanes import Lanes, larger, load, smaller, store


@inlined
def reset(nearest: Floats, bound: Lanes) -> None:
    for slot in range(len(nearest)):
        store(nearest, (slot, 0), bound)


@inlined
def worst(nearest: Floats) -> Lanes:
    """The distance that a candidate must beat to matter."""
    return load(nearest, (len(nearest) - 1, 0))


@inlined
def offer(nearest: Floats, first: Lanes, second: Lanes) -> None:
    """Insert two candidates without a branch. Two at once halves the loads and stores."""
    for slot in range(len(nearest)):
        held = load(nearest, (slot, 0))
        held, first = smaller(held, first), larger(held, first)
        held, second = smaller(held, second), larger(held, second)
        store(nearest, (slot, 0), held)
