"""Measures the pairs between two blocks of columns. Threads and Dask both run these functions."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mutuality.arrays import Integers
from mutuality.data.handling import Handling
from mutuality.data.prepare import Prepared, prepare_variables
from mutuality.data.variables import Variable
from mutuality.estimators import Estimator
from mutuality.estimators.base import MOST_ROWS_IN_BULK
from mutuality.kernels.column import Column
from mutuality.lazy import cached_property
from mutuality.measures.estimating import information_in
from mutuality.measures.uncertainty import means_and_errors
from mutuality.parallel import Workers
from mutuality.progress import Tick
from mutuality.significance.screening import screen
from mutuality.tables.columns import Item

Cells: TypeAlias = NDArray[np.void]
CELL = np.dtype(
    [
        *((name, np.float64) for name in ("value", "stderr", "pvalue")),
        *((name, np.int32) for name in ("n", "resamples")),
        *((name, np.bool_) for name in ("lower_bound", "is_series", "had_copies")),
        ("reason", object),
    ]
)
ENOUGH = 10  # resamples as large as the data, after which a pair is clearly no link

_REASONS_TO_LIST = 10
_VALUES_PER_BATCH = 50_000  # that fit in the cache


def blank_cells(shape: int | tuple[int, int]) -> Cells:
    return np.full(shape, np.array((np.nan, np.nan, np.nan, 0, 0, False, False, False, None), CELL))


def notes_on(cells: Cells, known: list[str]) -> list[str]:
    reasons = dict.fromkeys(cells["reason"][cells["reason"].astype(bool)])
    notes = [reason for reason in reasons if reason not in known][:_REASONS_TO_LIST]
    if count := np.count_nonzero(cells["had_copies"]):
        notes.append(f"Copies of a row were counted once in {count:,} pair(s).")
    if count := np.count_nonzero(cells["is_series"]):
        notes.append(
            f"The rows were read as a series in {count:,} pair(s), which widens their errors."
        )
    return notes


@dataclass(frozen=True)
class Question:
    """What is asked of every pair."""

    estimator: Estimator
    handling: Handling
    given: list[Variable]

    is_symmetric: ClassVar[bool] = True

    @property
    def tries(self) -> int:
        """The settings that are tried on each pair, for which its p-value must allow."""
        return 1

    def prepare(self, x: Item, y: Item | None, workers: Workers) -> Prepared:
        variables = [v._replace(role="x") for v in x.variables]
        variables += [v._replace(role="y") for v in (y.variables if y else [])] + self.given
        return prepare_variables(variables, self.estimator, self.handling, workers, [])


class Block:
    def __init__(self, items: list[Item], question: Question) -> None:
        self.items, self._question = items, question

    @cached_property
    def alone(self) -> list[tuple[Column, bool] | None]:
        """For each column that is the same in any pair: its prepared form, and if it is smooth."""
        return [self._alone(item) for item in self.items]

    def _alone(self, item: Item) -> tuple[Column, bool] | None:
        first, *others = item.variables
        if not (others or first.is_category or len(first.values) > MOST_ROWS_IN_BULK):
            with suppress(ValueError):
                data = self._question.prepare(item, None, Workers(1))
                if data.used is None and data.sample.x and not data.sample.origins[0].levels:
                    return data.sample.x[0], data.is_series
        return None


class Tile(NamedTuple):
    question: Question
    rows: Block
    columns: Block
    pairs: Integers  # (pair, 2): places in the two blocks


def estimate_tile(tile: Tile, workers: Workers, tick: Tick) -> Cells:
    cells = blank_cells(len(tile.pairs))
    if not (tile.question.given or tile.question.handling.serial is True):
        _estimate_in_bulk(tile, cells, workers, tick)

    def estimate(data: Prepared) -> dict[str, Any]:
        found = information_in(data, tile.question.estimator)
        return {"value": found.value, "stderr": found.stderr, "lower_bound": found.lower_bound}

    if cells["n"].all():
        return cells
    with workers.in_turn(len(tile.rows.items[0].variables[0].values)):
        return _one_by_one(estimate, tile, cells, workers, tick)


def test_tile(n_resamples: int, tile: Tile, workers: Workers, tick: Tick) -> Cells:
    def test(data: Prepared) -> dict[str, Any]:
        found = screen(data, tile.question.estimator, n_resamples, ENOUGH)
        return {"pvalue": found.pvalue, "resamples": found.n_resamples}

    return _one_by_one(test, tile, blank_cells(len(tile.pairs)), workers, tick)


def _one_by_one(
    ask: Callable[[Prepared], dict[str, Any]],
    tile: Tile,
    cells: Cells,
    workers: Workers,
    tick: Tick,
) -> Cells:
    """Fill in the cells that have no rows yet."""
    for index in np.flatnonzero(cells["n"] == 0):
        workers.require_running()
        x, y = tile.rows.items[tile.pairs[index, 0]], tile.columns.items[tile.pairs[index, 1]]
        answer: dict[str, Any]
        try:
            if problem := x.problem or y.problem:
                raise ValueError(problem)
            data = tile.question.prepare(x, y, workers)
            answer = {"n": data.n, "is_series": data.is_series, "had_copies": data.had_copies}
            answer |= ask(data)
        except ValueError as error:
            answer = {"reason": str(error)}
        for name, value in answer.items():
            cells[name][index] = value
        tick(1)
    return cells


def _estimate_in_bulk(tile: Tile, cells: Cells, workers: Workers, tick: Tick) -> None:
    estimator, alone = tile.question.estimator, tile.rows.alone + tile.columns.alone
    columns = [one[0] for one in alone if one]
    if not columns or not (measure := estimator.for_pairs(columns)):
        return
    is_plain = np.array([one is not None for one in alone])
    is_smooth = np.array([bool(one and one[1]) for one in alone])
    pairs = tile.pairs + np.array([0, len(tile.rows.items)])
    chosen = np.flatnonzero(is_plain[pairs].all(axis=1) & ~is_smooth[pairs].all(axis=1))
    pairs = (is_plain.cumsum() - 1)[pairs[chosen]]
    n, found = len(columns[0].values), np.empty((len(chosen), 2))
    step = max(_VALUES_PER_BATCH // n, 1)
    for start in range(0, len(chosen), step):
        workers.require_running()
        means_and_errors(*measure(pairs[start : start + step]), found[start : start + step])
    is_settled = np.isfinite(found).all(axis=1)
    chosen, (values, errors) = chosen[is_settled], found[is_settled].T
    cells["value"][chosen], cells["n"][chosen] = values, n
    cells["stderr"][chosen] = errors * estimator.spread_factor
    tick(len(chosen))
