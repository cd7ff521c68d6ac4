"""Cuts space into small cells of about equally many rows."""

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.kernels.tallies import combine

UNEVEN = 2.0  # the product of two columns' scores, at which they seem linked by 1.4 standard errors
_NOTHING = 1e-9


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


def unevenness(functions: Floats, cells: Integers, parts: Integers) -> Floats:
    """For each function, a standard score for whether the `parts` of a cell differ."""
    residuals, sizes = centred(functions, cells), np.bincount(parts)
    freedom = np.bincount(cells)[cells] - 1.0
    excess, variance = np.zeros((2, len(functions)))
    for place, own in enumerate(residuals):
        variances = np.bincount(cells, own**2)[cells] / freedom.clip(1)
        scores = own / np.sqrt(variances.clip(_NOTHING))
        # Each row that varies adds this share of a degree of freedom between the parts.
        expected = (variances > _NOTHING) @ (1 / sizes[parts] - 1 / (freedom + 1))
        excess[place] = np.square(np.bincount(parts, scores)) @ (1 / sizes.clip(1)) - expected
        variance[place] = 2 * expected
    return np.asarray(excess / np.sqrt(variance).clip(1))
