"""What both kinds of network share: the estimates of their edges, made when they are read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import InitVar, dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from mutuality.arrays import Integers
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.tables import Table
from mutuality.engine.answers import Answers, blank_answers, estimate
from mutuality.engine.descriptions import Descriptions, describe, without_unordered
from mutuality.engine.running import Execution, Task, stream
from mutuality.estimators import Auto, Estimator
from mutuality.inference.components import Outcome
from mutuality.inference.expansions import are_discrete
from mutuality.parallel import Workers
from mutuality.progress import Tick
from mutuality.results.store import Store
from mutuality.settings import require_choice

_MOST_ROWS = 2000  # of an estimate that fits models
_ROWS_TOGETHER = 20
_FAINT = 0.02  # nats


@dataclass
class EdgeEstimates:
    """An estimate takes far longer than the tests, and many callers only want the edges."""

    table: Table
    queries: Sequence[Batch]  # one for each edge
    tests: Sequence[Outcome]
    method: Estimator
    base: float
    threads: int | None
    progress: bool | None
    client: InitVar[Any]

    def __post_init__(self, client: Any) -> None:
        self._store, self._done = Store(len(self.queries), self.base, self._describe), 0
        self._store.put(np.arange(len(self.queries)), blank_answers(len(self.queries)))
        if client is not None:  # it may be closed by the time that they are read
            self.first(len(self.queries), client)

    def first(self, count: int, client: object = None) -> Store:
        """With so many edges estimated."""
        if len(places := np.arange(self._done, count)):
            self._store.put(places, self._estimate(places, client))
            self._done = count
        return self._store

    def notes(self) -> list[str]:
        long = (u for u, test in zip(self.queries, self.tests, strict=True) if test.n > _MOST_ROWS)
        if isinstance(self.method, Auto) and any(_is_slow(self.table.dataset, u) for u in long):
            return [f"Estimates that fit a model use {_MOST_ROWS:,} rows, at random; see `n`."]
        return []

    def _estimate(self, places: Integers, client: object) -> Answers:
        """An estimator that is named gets all rows, and has the last word."""
        if not isinstance(self.method, Auto):
            return self._run(partial(estimate, self.method), places, client)
        dataset, answers = self.table.dataset, _from_tests([self.tests[u] for u in places])
        # Seconds of fitting would add little to what a test on many rows says of a faint link.
        # With groups the test may have been by resampling, which caps its evidence.
        are_faint = (answers["value"] < _FAINT) & (answers["n"] > _MOST_ROWS / 2)
        are_faint &= dataset.groups is None
        are_slow = np.array([_is_slow(dataset, self.queries[place]) for place in places])
        if len(lines := np.flatnonzero(~(are_faint & are_slow))):
            found = self._run(partial(_on_a_sample, self.method), places[lines], client)
            is_short = found["value"] + 2 * found["stderr"] < answers["value"][lines]
            is_short &= ~found["is_series"]  # its test may also have seen trends
            answers[lines[~is_short]] = found[~is_short]
        return answers

    def _describe(self, places: Integers, with_trend: bool) -> Descriptions:
        found = self._run(partial(_described, self.method, with_trend), places)
        for line, place in enumerate(places):
            without_unordered(found[line : line + 1], self.queries[place], self.table.is_unordered)
        return found

    def _run(self, task: Task, places: Integers, client: object = None) -> Answers:
        parts = [self.queries[place] for place in places]
        with Workers(self.threads) as workers:
            execution = Execution(workers, client, self.progress)
            found = stream(task, self.table.dataset, parts, execution, "Estimating", len(parts))
            return np.concatenate([answers for _, answers in found])


def _described(method: Estimator, with_trend: bool, dataset: Dataset, *rest: Any) -> Descriptions:
    """A trend needs no thinning of a series, and deciding on that takes longer than the trend."""
    handling = dataset.handling._replace(may_thin=False)
    return describe(method, with_trend, replace(dataset, handling=handling), *rest)


def _is_slow(dataset: Dataset, query: Batch) -> bool:
    """Given numbers, the default fits models, which take seconds on many rows."""
    return query.dimensions > 2 and not are_discrete(dataset, query.columns).all()


def _on_a_sample(
    method: Estimator, dataset: Dataset, query: Batch, workers: Workers, tick: Tick
) -> Answers:
    may_need_changes = query.lags is None and dataset.are_series(query)[0]
    if query.lags is not None:
        dataset = dataset.lagged(query.columns[0], query.lags[0], None)
        query = Batch(np.arange(query.dimensions)[None], 1, 1)
    rows = dataset.rows(dataset.complete_rows(query.columns[0].tolist()))
    if len(rows) > _MOST_ROWS and _is_slow(dataset, query):
        rng = np.random.default_rng(dataset.handling.seed)
        # Rows are drawn in runs, so that those of a series or of a group can still be compared.
        rows = rows if may_need_changes else rng.permutation(rows)
        if dataset.groups is not None:
            rows = rows[np.argsort(dataset.groups[rows], kind="stable")]
        runs = rng.permutation(len(rows))[np.arange(len(rows)) // _ROWS_TOGETHER]
        rows = rows[np.argsort(runs, kind="stable")]
        query = replace(query, rows=dataset.flags(rows[:_MOST_ROWS]))
    return estimate(method, dataset, query, workers, tick)


def _from_tests(tests: Sequence[Outcome]) -> Answers:
    """A test's evidence for each row is a lower bound of the information (Bahadur, 1967)."""
    answers, (_, evidence, n) = blank_answers(len(tests)), np.transpose(tests)
    answers["value"], answers["stderr"] = evidence / n, np.sqrt(2 * evidence) / n
    answers["n"], answers["lower_bound"] = n, True
    return answers


def usable_columns(table: Table) -> list[int]:
    """The features that can have an edge."""
    names = [table.names[column] for column in table.features]
    if len(set(names)) < len(names):
        name = Counter(names).most_common(1)[0][0]
        raise ValueError(f"several columns are named {name!r}. Rename all but one")
    columns = [one for one in table.features if one not in table.dataset.problems]
    if len(columns) < 2:
        problem = next(iter(table.dataset.problems.values()), None)
        raise ValueError(problem or "the table has only one column, so there is no pair")
    return columns


def columns_named(table: Table, sources: Any) -> set[int]:
    """All features, if `sources` is None."""
    places = {table.names[column]: column for column in table.features}
    if sources is None:
        return set(places.values())
    names = [sources] if isinstance(sources, str | Integral) else list(sources)
    for name in names:
        if name not in places:
            require_choice("a source", name, places)
    if not names:
        raise ValueError("sources is empty")
    return {places[name] for name in names}
