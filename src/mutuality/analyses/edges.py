"""What both kinds of network share: the estimates of their edges, made when they are read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import InitVar, dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from mutuality.arrays import Integers
from mutuality.data.batch import Batch
from mutuality.data.tables import Table
from mutuality.engine.answers import Answers, blank_answers, estimate
from mutuality.engine.descriptions import Descriptions, describe, without_unordered
from mutuality.engine.running import Execution, Task, stream
from mutuality.estimators import Estimator
from mutuality.parallel import Workers
from mutuality.results.store import Store
from mutuality.settings import require_choice


@dataclass
class EdgeEstimates:
    """An estimate takes far longer than the tests, and many callers only want the edges."""

    table: Table
    queries: Sequence[Batch]  # one for each edge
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
            self._store.put(places, self._run(partial(estimate, self.method), places, client))
            self._done = count
        return self._store

    def _describe(self, places: Integers, with_trend: bool) -> Descriptions:
        found = self._run(partial(describe, self.method, with_trend), places)
        for line, place in enumerate(places):
            without_unordered(found[line : line + 1], self.queries[place], self.table.is_unordered)
        return found

    def _run(self, task: Task, places: Integers, client: object = None) -> Answers:
        parts = [self.queries[place] for place in places]
        with Workers(self.threads) as workers:
            execution = Execution(workers, client, self.progress)
            found = stream(task, self.table.dataset, parts, execution, "Estimating", len(parts))
            return np.concatenate([answers for _, answers in found])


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
