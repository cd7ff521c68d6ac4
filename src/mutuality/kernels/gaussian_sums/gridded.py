"""The sum in time linear in n, for one or two dimensions.

exp(-(u - v)²/2) is proportional to the integral over g of exp(-(g - u)²) exp(-(g - v)²), and the
trapezoid rule gives that integral almost exactly. So every point is spread onto a grid with the
narrower Gaussian, and the grid is read back at every point with the same weights. Sums are
right to about six digits. The grid is built one tile at a time, and only where there are points.
"""

import math

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.kernels.column import sort_column
from mutuality.kernels.decay import exp_minus
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.lanes import LANES, broadcast, load, store, sum_lanes
from mutuality.parallel import Workers

_SPACING = 0.55  # balances the window's reach against the rule's error, 2 exp(-π²/(2 spacing²))
_WINDOW = LANES  # the cells that a point touches along each axis
_TILE = 128  # in cells; with its margins, a tile's grid fits in the second-level cache
_NODES = (np.arange(_WINDOW) + 1.0 - _WINDOW / 2) * _SPACING  # from the corner of a point's cell
_NORMALISER = _SPACING**2 / (math.pi / 2)


def sums(points: Floats, workers: Workers) -> Floats:
    n = points.shape[1]
    cells = np.zeros((2, n))
    cells[: len(points)] = workers.map(_in_cells, list(points), n * 30e-9)
    stride = cells[1].max() // _TILE + 2  # one spare, so that no row of tiles runs into the next
    by_tile = sort_column(np.floor(cells[0] / _TILE) * stride + np.floor(cells[1] / _TILE))
    order, keys = by_tile.order, by_tile.ascending
    bounds = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1], True])
    rows_of_tiles = keys[bounds[:-1], None] + [-stride, 0, stride]
    sources = keys.searchsorted(rows_of_tiles[..., None] + [-1, 2])
    del by_tile, keys
    cells, totals = cells.take(order, axis=1), np.empty(n)
    arguments = cells, bounds, sources, _NODES, totals
    workers.run(_sum_tiles, *arguments, size=len(sources), seconds=n * 150e-9)
    by_row = np.empty(n)
    by_row[order] = totals * _NORMALISER
    return by_row


def _in_cells(values: Floats) -> Floats:
    """Positions from 0 in grid cells, with gaps that no window spans shortened."""
    _, order, steps, *_ = sort_column(values)
    steps[1:], steps[0] = np.diff(steps) / _SPACING, 0.0
    positions = np.empty_like(values)
    positions[order] = np.minimum(steps, _WINDOW + 1, out=steps).cumsum(out=steps)
    return positions


@kernel
def _sum_tiles(
    cells: Floats,
    bounds: Integers,
    sources: Integers,
    nodes: Floats,
    totals: Floats,
    start: int,
    stop: int,
) -> None:
    """`sources[tile]` holds three ranges of places: the tile and the eight around it."""
    grid = np.zeros((_TILE + 3 * _WINDOW, _TILE + 3 * _WINDOW))
    down, across = np.empty(_WINDOW), np.empty(_WINDOW)
    for tile in range(start, stop):
        top = int(cells[0, bounds[tile]]) // _TILE * _TILE - _WINDOW
        left = int(cells[1, bounds[tile]]) // _TILE * _TILE - _WINDOW
        first_row, last_row, first_column, last_column = len(grid), 0, len(grid), 0
        for band in range(3):
            for place in range(sources[tile, band, 0], sources[tile, band, 1]):
                row, column = int(cells[0, place]) - top, int(cells[1, place]) - left
                if min(row, column) < 0 or max(row, column) > _TILE + 2 * _WINDOW:
                    continue
                first_row, last_row = min(first_row, row), max(last_row, row)
                first_column, last_column = min(first_column, column), max(last_column, column)
                _weigh(cells, place, nodes, down, across)
                for offset in range(_WINDOW):
                    cell = (row + offset, column)
                    store(grid, cell, load(grid, cell) + load(across, 0) * down[offset])
        for place in range(bounds[tile], bounds[tile + 1]):
            row, column = int(cells[0, place]) - top, int(cells[1, place]) - left
            _weigh(cells, place, nodes, down, across)
            total = broadcast(0.0)
            for offset in range(_WINDOW):
                total = total + load(grid, (row + offset, column)) * down[offset]
            totals[place] = sum_lanes(total * load(across, 0))
        for row in range(first_row, last_row + _WINDOW):
            for column in range(first_column, last_column + _WINDOW):
                grid[np.uint64(row), np.uint64(column)] = 0.0


@inlined
def _weigh(cells: Floats, place: int, nodes: Floats, down: Floats, across: Floats) -> None:
    vertical = load(nodes, 0) - (cells[0, place] - int(cells[0, place])) * _SPACING
    horizontal = load(nodes, 0) - (cells[1, place] - int(cells[1, place])) * _SPACING
    store(down, 0, exp_minus(vertical * vertical))
    store(across, 0, exp_minus(horizontal * horizontal))
