"""What the functions on many pairs share: their limits, their tiles and their matrix."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from mutuality import limits
from mutuality.arrays import Floats
from mutuality.data.dataset import most_columns
from mutuality.data.tables import Table
from mutuality.engine.answers import Answers
from mutuality.estimators import Estimator
from mutuality.inference.sequential import false_discovery_rates
from mutuality.results.grid import Grid
from mutuality.results.store import BYTES_PER_PAIR, Store
from mutuality.results.tables import Matrix

_LARGEST_BLOCK, _LEAST_BLOCKS = 400, 8  # columns in one; along a side, so that threads end together
_LEAST_VALUES = 150_000  # rows times cheap pairs, which repay the steps around a block
_LEAST_BYTES_PER_TEST = 80
_SMALLEST_Q = 0.01  # that a true link must be able to reach
_REASONS_TO_LIST = 10


def require_matrix(grid: Grid, test: bool) -> None:
    job = f"a matrix of {grid.height:,} by {grid.width:,}"
    limits.require_at_most(limits.CELLS, grid.height * grid.width, "cells", job)
    limits.require_memory(grid.size * (BYTES_PER_PAIR + _LEAST_BYTES_PER_TEST * test), job)


def tile_shape(grid: Grid, rows: int, are_cheap: bool = False) -> tuple[int, int]:
    """Of the blocks of a matrix, each of which then needs few columns for its many pairs."""
    largest = min(_LARGEST_BLOCK, most_columns(rows))
    least = math.isqrt(_LEAST_VALUES // max(rows, 1)) * are_cheap
    height, width = (
        min(max(-(-n // _LEAST_BLOCKS), least), largest) for n in (grid.height, grid.width)
    )
    return height, width


def smallest_pvalue(count: int, tries: int = 1) -> Callable[[int], float]:
    """What each of so many links must reach, to pass the false discovery rate among `count`."""
    return lambda links: _SMALLEST_Q * links / count / tries


def notes_on_pairs(answers: Answers, known: tuple[str, ...]) -> list[str]:
    counts = (int(np.count_nonzero(answers[name])) for name in ("had_copies", "is_series"))
    return list(_notes(answers["reason"][answers["n"] == 0], known, *counts))


def _notes(
    reasons: Iterable[str | None], known: Iterable[str], copied: int, series: int
) -> Iterator[str]:
    said = set(known)
    yield from [one for one in dict.fromkeys(reasons) if one and one not in said][:_REASONS_TO_LIST]
    if copied:
        yield f"Rows that repeat both columns, as after a join, weigh as one in {copied:,} pair(s)."
    if series:
        yield (
            f"The rows were read as a series in {series:,} pair(s). Their errors allow for that, "
            "and any trend that both columns have was taken out."
        )


def matrix_of(
    table: Table, grid: Grid, store: Store, pvalues: Floats | None, estimator: Estimator
) -> Matrix:
    if pvalues is not None:
        store.put_tests(pvalues, false_discovery_rates(pvalues))
    notes, series = table.dataset.notes, store.series * (not grid.is_directed)
    return Matrix(
        base=store.base,
        estimator=estimator.name,
        notes=(*notes, *_notes(store.reasons, notes, store.copied, series)),
        _library=table.library,
        _store=store,
        rows=[table.names[column] for column in table.features],
        columns=[table.names[column] for column in table.targets or table.features],
        _grid=grid,
    )
