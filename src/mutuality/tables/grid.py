"""Cuts the pairs of a table into tiles, and runs them on threads or on a Dask cluster."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mutuality import limits
from mutuality.arrays import Flags, Floats
from mutuality.data.prepare import require_room
from mutuality.parallel import Workers, serial_blas
from mutuality.progress import Tick, progress_bar
from mutuality.tables.cluster import run_on_cluster
from mutuality.tables.columns import Item
from mutuality.tables.tiles import (
    ENOUGH,
    Block,
    Cells,
    Question,
    Tile,
    blank_cells,
    estimate_tile,
    test_tile,
)

_LARGEST_BLOCK, _LEAST_BLOCKS = 100, 8  # columns in one; along a side, so that threads end together
# Resamples for a pair, and for all, in the first round; then from round to round.
_FIRST_RESAMPLES, _IN_FIRST_ROUND, _GROWTH = (99, 999), 50_000, 10
_LEAST_BYTES_PER_CELL = 100
_SMALLEST_Q = 0.01  # that a true link must be able to reach


class Means(NamedTuple):
    """The keywords that say where work runs. They never change a result."""

    workers: int | None
    client: Any
    progress: bool | None


class Grid:
    """The pairs of `rows` by `columns`, or those among `rows` if there are no columns."""

    def __init__(
        self, rows: list[Item], columns: list[Item], question: Question, means: Means
    ) -> None:
        _require_room(rows, columns, question)
        self._question, self._means = question, means
        self._rows = self._blocks(rows)
        self._columns = self._blocks(columns) or self._rows
        self.wanted: Flags = np.ones((len(rows), len(columns or rows)), np.bool_)
        if not columns:
            self.wanted = np.triu(self.wanted, 1)
            self.wanted |= self.wanted.T & (not question.is_symmetric)

    def estimates(self) -> Cells:
        return self._run(estimate_tile, self.wanted, "Estimating")

    def tests(self, wanted: Flags, smallest: Callable[[int], float]) -> Cells:
        """`smallest(links)` is the p-value that a link must be able to reach, among so many.

        Clear non-links stop early. The others get more resamples, round by round.
        """
        tested = blank_cells((len(wanted), wanted.shape[1]))
        most = int(np.clip(_IN_FIRST_ROUND // max(wanted.sum(), 1), *_FIRST_RESAMPLES))
        while wanted.any():
            cells = self._run(partial(test_tile, most), wanted, f"Testing, to 1 in {most + 1:,}")
            tested[wanted] = cells[wanted]
            as_large = np.rint(cells["pvalue"] * (cells["resamples"] + 1))
            needed = math.ceil(1 / smallest(int(np.count_nonzero(as_large == 1)) or 1)) - 1
            needed = min(needed, limits.RESAMPLES)
            wanted = (cells["resamples"] == most) & (as_large <= ENOUGH) & (most < needed)
            most = min(needed, _GROWTH * (most + 1) - 1)
        return tested

    def tested(self, cells: Cells) -> tuple[Floats, Floats]:
        """p-values and q-values for the cells that have a value."""
        wanted = np.isfinite(cells["value"])
        count, tries = np.count_nonzero(wanted), self._question.tries
        pvalues = self.tests(wanted, lambda links: _SMALLEST_Q * links / count / tries)["pvalue"]
        pvalues = np.minimum(pvalues * tries, 1)
        return pvalues, false_discovery_rates(pvalues)

    def _blocks(self, items: list[Item]) -> list[tuple[slice, Block]]:
        size = min(max(len(items) // _LEAST_BLOCKS, 1), _LARGEST_BLOCK)
        spans = (slice(start, start + size) for start in range(0, len(items), size))
        return [(span, Block(items[span], self._question)) for span in spans]

    def _run(
        self, measure: Callable[[Tile, Workers, Tick], Cells], wanted: Flags, title: str
    ) -> Cells:
        spans, tiles = [], []
        for (down, rows), (across, columns) in itertools.product(self._rows, self._columns):
            if len(pairs := np.argwhere(wanted[down, across])):
                spans.append((down, across))
                tiles.append(Tile(self._question, rows, columns, pairs))
        count, client, progress = self._means
        with Workers(count) as workers, progress_bar(progress, title, int(wanted.sum())) as tick:
            if client is not None:
                found = run_on_cluster(client, measure, tiles, tick)
            else:
                inner = workers.within if len(tiles) > 1 else lambda: workers
                with serial_blas:
                    found = workers.map(lambda tile: measure(tile, inner(), tick), tiles, 1e-3)
        cells = blank_cells((len(wanted), wanted.shape[1]))
        for span, part in zip(spans, found, strict=True):
            cells[span][wanted[span]] = part
        return cells


def _require_room(rows: list[Item], columns: list[Item], question: Question) -> None:
    other = (columns or rows)[0]
    require_room(len(other.variables[0].values), 1 + len(other.variables) + len(question.given))
    cells = len(rows) * len(columns or rows)
    job = f"a matrix of {len(rows):,} by {len(columns or rows):,}"
    limits.require_at_most(limits.CELLS, cells, "cells", job)
    limits.require_memory(cells * _LEAST_BYTES_PER_CELL, job)


def false_discovery_rates(pvalues: Floats) -> Floats:
    """Benjamini and Hochberg's (1995) q-values, of the p-values that are not NaN."""
    order = pvalues.argsort(axis=None)[: np.count_nonzero(np.isfinite(pvalues))]
    rates = pvalues.take(order) * len(order) / np.arange(1, len(order) + 1)
    qvalues = np.full(pvalues.shape, np.nan)
    qvalues.put(order, np.minimum.accumulate(rates[::-1])[::-1])
    return qvalues
