"""Cuts space into small cells of about equally many rows."""

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.kernels.tallies import combine


def halve(cells: Integers, points: Floats, least: int) -> Integers:
    """Halve each cell along its widest axis, for as long as the halves keep `least` rows.

    `points` is (axis, row). Cells with close numbers tend to be close in space.
    """
    rows = np.arange(len(cells))
    while (sizes := np.bincount(cells)).max() >= 2 * least:
        spreads = [np.bincount(cells, u * u) - np.bincount(cells, u) ** 2 / sizes for u in points]
        along = points[np.argmax(spreads, axis=0).take(cells), rows]
        places = np.empty_like(cells)
        places[np.lexsort((along, cells))] = rows
        middles = sizes.cumsum() - np.where(sizes >= 2 * least, sizes // 2, 0)
        cells = combine([cells, places >= middles.take(cells)], len(cells))
    return cells


def centred(functions: Floats, cells: Integers) -> Floats:
    """Each row of `functions` less its mean within each cell."""
    if len(sizes := np.bincount(cells)) == 1:
        return np.asarray(functions - functions.mean(axis=1, keepdims=True))
    return functions - np.array([np.bincount(cells, f) / sizes for f in functions]).take(cells, 1)
