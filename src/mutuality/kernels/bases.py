"""Functions of a column's ranks, in which dependence of any smooth shape shows as correlation."""

from collections.abc import Iterable

import numpy as np

from mutuality.arrays import Floats


def cosines(ranks: Floats, waves: Iterable[int]) -> list[Floats]:
    """Of ranks from 0 to 1, each with so many half periods."""
    return [np.cos(np.pi * wave * ranks) for wave in waves]
