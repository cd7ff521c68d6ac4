"""What the functions on many pairs share: their limits, their tiles and their matrix."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from mutuality import limits
from mutuality.arrays import Floats, Integers
from mutuality.data.dataset import Dataset
from mutuality.data.tables import Table
from mutuality.engine.answers import Answers
from mutuality.engine.running import most_columns
from mutuality.estimators import Estimator
from mutuality.inference.sequential import false_discovery_rates
from mutuality.results.tables import Matrix

_LARGEST_BLOCK, _LEAST_BLOCKS = 200, 8  # columns in one; along a side, so that threads end together
_LEAST_BYTES_PER_CELL = 100
_SMALLEST_Q = 0.01  # that a true link must be able to reach
_REASONS_TO_LIST = 10


def require_matrix(rows: int, columns: int) -> None:
    job = f"a matrix of {rows:,} by {columns:,}"
    limits.require_at_most(limits.CELLS, rows * columns, "cells", job)
    limits.require_memory(rows * columns * _LEAST_BYTES_PER_CELL, job)


def tiles(dataset: Dataset, rows: int, columns: int | None) -> Iterator[Integers]:
    """The cells of a matrix as (pair, 2), block by block, so that each needs few columns.

    Without `columns`, they are those above the diagonal of a square one.
    """
    largest = min(_LARGEST_BLOCK, most_columns(dataset))
    height, width = (min(-(-n // _LEAST_BLOCKS), largest) for n in (rows, columns or rows))
    for top in range(0, rows, height):
        for left in range(0 if columns else top, columns or rows, width):
            down, across = np.mgrid[
                top : min(top + height, rows), left : min(left + width, columns or rows)
            ]
            cells = np.column_stack([down.ravel(), across.ravel()])
            if len(cells := cells if columns else cells[cells[:, 0] < cells[:, 1]]):
                yield cells


def smallest_pvalue(count: int, tries: int = 1) -> Callable[[int], float]:
    """What each of so many links must reach, to pass the false discovery rate among `count`."""
    return lambda links: _SMALLEST_Q * links / count / tries


def notes_on_pairs(answers: Answers, known: tuple[str, ...]) -> list[str]:
    reasons = dict.fromkeys(answers["reason"][answers["n"] == 0])
    notes = [reason for reason in reasons if reason and reason not in known][:_REASONS_TO_LIST]
    if count := np.count_nonzero(answers["had_copies"]):
        notes.append(f"Copies of a row were counted once in {count:,} pair(s).")
    if count := np.count_nonzero(answers["is_series"]):
        notes.append(
            f"The rows were read as a series in {count:,} pair(s), which widens their errors."
        )
    return notes


def matrix_of(
    table: Table,
    cells: Integers,
    answers: Answers,
    pvalues: Floats | None,
    estimator: Estimator,
    base: float,
    is_directed: bool = False,
) -> Matrix:
    """From the answers for these cells. A square matrix without direction is mirrored."""
    shape = len(table.features), len(table.targets or table.features)

    def spread(values: np.ndarray, blank: object) -> np.ndarray:
        matrix = np.full(shape, blank, values.dtype)
        matrix[cells[:, 0], cells[:, 1]] = values
        if not (table.targets or is_directed):
            matrix[cells[:, 1], cells[:, 0]] = values
        return matrix

    notes = table.dataset.notes
    return Matrix(
        values=spread(answers["value"] / math.log(base), np.nan),
        stderr=spread(answers["stderr"] / math.log(base), np.nan),
        n=spread(answers["n"], 0),
        lower_bound=spread(answers["lower_bound"], False),
        reasons=spread(answers["reason"], None),
        pvalues=None if pvalues is None else spread(pvalues, np.nan),
        qvalues=None if pvalues is None else spread(false_discovery_rates(pvalues), np.nan),
        base=float(base),
        estimator=estimator.name,
        notes=(*notes, *notes_on_pairs(answers, notes)),
        _library=table.library,
        rows=[table.names[column] for column in table.features],
        columns=[table.names[column] for column in table.targets or table.features],
        is_square=not table.targets,
        is_directed=is_directed,
    )
