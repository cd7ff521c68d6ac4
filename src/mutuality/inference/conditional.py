"""Many tests of one column against another, given a few more, in closed form.

Discrete columns in strata are tested by their counts, and all others by their residuals.
"""

import math
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Generic, TypeVar

import numpy as np

from mutuality.arrays import Codes, Flags, Floats, Integers
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.groups import NO_GROUP, is_constant_within
from mutuality.engine.answers import Answers, blank_answers
from mutuality.inference import additive
from mutuality.inference.components import Outcome, combined
from mutuality.inference.covariances import memory_factor, test_residuals
from mutuality.inference.expansions import Expansion, are_discrete, most_functions
from mutuality.inference.partialling import ROWS_PER_STRATUM, Condition, Residuals
from mutuality.kernels.contingency import measure_tables
from mutuality.kernels.tallies import combine
from mutuality.lazy import cached_property
from mutuality.models.cells import centred
from mutuality.parallel import Workers
from mutuality.progress import Tick

Key = TypeVar("Key", bound=Hashable)

LEAST_ROWS = 10
MOST_ROWS = 20_000  # of a regression. On more, its misfit would pass for dependence

_OF_TABLE = np.array([0.45, 0.3, 0.25])  # weights of a table's tests: within strata, pooled, trend
_MOST_CELLS = 2**20  # of a table of counts
_VALUES_KEPT = 10_000_000  # in each cache
_VALUES_PER_STEP = 20_000_000  # between two chances to stop


class Tester(Generic[Key]):
    """Of columns that `expand` gives on the same `n` rows. It keeps what tests share."""

    def __init__(
        self,
        expand: Callable[[Key], Expansion],
        n: int,
        groups: Integers | None = None,
        x_leads: bool = False,
    ) -> None:
        self._n, self._groups, self._x_leads = n, groups, x_leads
        kept = max(_VALUES_KEPT // (n * most_functions(n) + 1), 2)
        self._expand = lru_cache(8 * kept)(expand)
        self._smooth = lru_cache(8 * kept)(self._smooth_of)
        self._gaps = lru_cache(8 * kept)(self._gaps_of)
        self._conditions = lru_cache(kept)(self._condition)
        self._residuals = lru_cache(8 * kept)(self._residuals_of)

    def test(self, x: Key, y: Key, given: tuple[Key, ...]) -> Outcome:
        gappy = self._gappy(x, y, *given)
        rows, condition = self._conditions(given, gappy)
        if condition is None:
            return Outcome(math.nan, math.nan, len(rows))
        sides = self._expand(x), self._expand(y)
        counts = np.array([*(one.level_count for one in sides), condition.depth])
        is_table = condition.is_stratified and all(one.is_discrete for one in sides)
        residuals = (self._residuals(one, given, gappy) for one in (x, y))
        if not (is_table and counts.prod(dtype=float) <= _MOST_CELLS):
            return test_residuals(next(residuals), next(residuals), condition, self._x_leads)
        widening = memory_factor(*residuals) if self._x_leads else 1.0
        codes = np.array([*(one.codes[rows] for one in sides), condition.strata], np.int32)
        is_label = np.array([*(one.is_label for one in sides), True])
        pvalues, evidence, _ = _test_tables(codes, counts, is_label, np.arange(3)[None], widening)
        return Outcome(pvalues.item(), evidence.item(), len(rows))

    def roughly_left(self, columns: list[Key], queries: Integers) -> Floats:
        """About the evidence that tests would find. The queries have places among the columns."""
        functions = np.array([self._smooth(one) for one in columns])
        return self._n * additive.information_left(functions, queries)

    def left_of(
        self, y: Key, given: tuple[Key, ...]
    ) -> tuple[Integers, Condition, Residuals] | None:
        """The rows that have all, and what is left of y on those, unless they are too few."""
        gappy = self._gappy(y, *given)
        rows, condition = self._conditions(given, gappy)
        return (rows, condition, self._residuals(y, given, gappy)) if condition else None

    def _smooth_of(self, column: Key) -> Floats:
        functions = self._expand(column).orthonormal(additive.FUNCTIONS)
        if self._groups is None:
            return functions
        return centred(functions.astype(np.float64), combine([self._groups + 1], self._n))

    def _gappy(self, *columns: Key) -> frozenset[Key]:
        return frozenset(one for one in columns if self._gaps(one) is not None)

    def _gaps_of(self, column: Key) -> Flags | None:
        gaps = self._expand(column).codes < 0
        return gaps if gaps.any() else None

    def _condition(
        self, given: tuple[Key, ...], gappy: frozenset[Key]
    ) -> tuple[Integers, Condition | None]:
        is_complete = np.full(self._n, True) if self._groups is None else self._groups != NO_GROUP
        for column in gappy:
            is_complete &= self._expand(column).codes >= 0
        if len(rows := np.flatnonzero(is_complete)) < LEAST_ROWS:
            return rows, None
        groups = None if self._groups is None else self._groups[rows]
        return rows, Condition([self._on(one, rows) for one in given], len(rows), groups)

    def _residuals_of(
        self, column: Key, given: tuple[Key, ...], gappy: frozenset[Key]
    ) -> Residuals:
        rows, condition = self._conditions(given, gappy)
        assert condition
        return condition.residuals(self._on(column, rows))

    def _on(self, column: Key, rows: Integers) -> Expansion:
        return self._expand(column) if len(rows) == self._n else self._expand(column).on(rows)


class TableTester:
    """Answers queries on the rows of a dataset. Its values are evidence, which serves to rank.

    It takes the rows to be independent, and flags with `is_series` where they are not.
    A trait of whole groups is left with no rows and that flag. Both need resampling.
    """

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def __reduce__(self) -> tuple[type, tuple[Dataset]]:
        return TableTester, (self._dataset,)  # without the caches

    def __call__(self, batch: Batch, workers: Workers, tick: Tick) -> Answers:
        dataset, answers = self._dataset, blank_answers(len(batch))
        is_table, of_traits = (
            self._are_tables(batch),
            self._traits[batch.columns[:, :2]].any(axis=1),
        )
        answers["is_series"] = dataset.are_series(batch) | of_traits
        tick(int(of_traits.sum()))
        tables, step = np.flatnonzero(is_table), max(_VALUES_PER_STEP // (dataset.n + 1), 1)
        for start in range(0, len(tables), step):
            workers.require_running()
            places = tables[start : start + step]
            answers["pvalue"][places], answers["value"][places], answers["n"][places] = (
                _test_tables(
                    dataset.codes, dataset.level_counts, dataset.is_category, batch.columns[places]
                )
            )
            tick(len(places))
        for place in np.flatnonzero(~(is_table | of_traits)).tolist():
            workers.require_running()
            x, y, *given = batch.columns[place].tolist()
            with workers.one_at_a_time(dataset.n):
                found = self._tester.test(x, y, tuple(sorted(given)))
            answers["pvalue"][place], answers["value"][place], answers["n"][place] = found
            tick(1)
        return answers

    def rough(self, batch: Batch, workers: Workers, tick: Tick) -> Answers:
        """Only values, which rank the conditions of a pair. Its queries should come together."""
        answers, is_table = blank_answers(len(batch)), self._are_tables(batch)
        answers[is_table] = self(batch[np.flatnonzero(is_table)], workers, tick)  # these are quick
        others = np.flatnonzero(~is_table)
        starts = np.flatnonzero(np.diff(batch.columns[others, :2], axis=0).any(axis=1)) + 1
        for own in filter(len, np.split(others, starts)):
            workers.require_running()
            columns, places = np.unique(batch.columns[own], return_inverse=True)
            queries = places.reshape(len(own), -1)
            answers["value"][own] = self._tester.roughly_left(columns.tolist(), queries)
            tick(len(own))
        return answers

    def _are_tables(self, batch: Batch) -> Flags:
        """Those whose strata are plainly large enough, and which so need no preparation."""
        dataset = self._dataset
        counts = dataset.level_counts[batch.columns].astype(np.float64)
        is_discrete = are_discrete(dataset, batch.columns).all(axis=1)
        is_small = counts[:, 2:].prod(axis=1) * ROWS_PER_STRATUM <= dataset.n
        is_small &= counts.prod(axis=1) <= _MOST_CELLS
        return np.asarray(is_discrete & is_small & (dataset.groups is None))

    @cached_property
    def _traits(self) -> Flags:
        """The columns that vary, but not within any group."""
        dataset = self._dataset
        if dataset.groups is None:
            return np.zeros(len(dataset.names), np.bool_)
        rows = (dataset.codes >= 0) & (dataset.groups != NO_GROUP)
        each = zip(dataset.codes, rows, strict=True)
        are_constant = [is_constant_within(codes[own], dataset.groups[own]) for codes, own in each]
        return np.asarray(are_constant & (dataset.level_counts > 1))

    @cached_property
    def _tester(self) -> Tester[int]:
        dataset = self._dataset
        if dataset.n <= MOST_ROWS:
            return Tester(lambda column: Expansion.of(dataset, column), dataset.n, dataset.groups)
        rng = np.random.default_rng(dataset.handling.seed)
        rows = np.sort(rng.choice(dataset.n, MOST_ROWS, replace=False))
        groups = None if dataset.groups is None else dataset.groups[rows]
        return Tester(lambda one: Expansion.of(dataset.on_rows([one], rows), 0), MOST_ROWS, groups)


def notes_on_rows(dataset: Dataset) -> list[str]:
    note = f"Tests that need a regression used {MOST_ROWS:,} of the {dataset.n:,} rows, at random."
    return [note] * (dataset.n > MOST_ROWS)


def test_in_closed_form(dataset: Dataset, batch: Batch, workers: Workers, tick: Tick) -> Answers:
    """As a task for the engine."""
    return TableTester(dataset)(batch, workers, tick)


def rank_conditions(dataset: Dataset, batch: Batch, workers: Workers, tick: Tick) -> Answers:
    """As a task for the engine."""
    return TableTester(dataset).rough(batch, workers, tick)


def _test_tables(
    codes: Codes, level_counts: Integers, is_label: Flags, queries: Integers, widening: float = 1.0
) -> tuple[Floats, Floats, Integers]:
    found, rows = np.empty((2, len(_OF_TABLE), len(queries))), np.empty(len(queries), np.int64)
    measure_tables(codes, level_counts, queries, found, rows)
    sides = queries[:, :2]
    found[1, -1, (is_label[sides] & (level_counts[sides] > 2)).any(axis=1)] = 0  # no up or down
    return *combined(found[0] / widening, found[1], _OF_TABLE[:, None]), rows
