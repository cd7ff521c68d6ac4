"""Which past values transfer entropy looks at, as given or as chosen from the data.

Each choice is one round of queries, for all pairs of series together.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from mutuality import limits
from mutuality.arrays import Flags
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.handling import Steps
from mutuality.engine.answers import Answers, blank_answers, estimate
from mutuality.engine.running import Execution, run
from mutuality.estimators import Auto, Estimator
from mutuality.inference.sequential import test

Series: TypeAlias = tuple[int, ...]  # its columns in the dataset
Past: TypeAlias = list[tuple[int, int]]  # columns, each with the steps by which it is earlier

LONGEST_LAG, LONGEST_HISTORY = 10, 8  # that "auto" tries
_RESAMPLES, _ENOUGH = 999, 2  # an older value is taken at p ≤ 0.002


class Embedding(NamedTuple):
    lag: int
    source_history: int
    target_history: int


class Lagged(NamedTuple):
    """One query on series."""

    x: Past
    y: Past
    given: Past


def past(series: Sequence[int], lags: range | list[int]) -> Past:
    limits.require_at_most(limits.DIMENSIONS, len(lags) * len(series), "columns", "a history")
    return [(column, lag) for lag in (lags if series else ()) for column in series]


def batch_of(queries: Sequence[Lagged], rows: Flags | None = None) -> Batch:
    """They must have one shape."""
    limits.require_at_most(limits.DIMENSIONS, sum(map(len, queries[0])), "columns", "one estimate")
    columns, lags = np.array([x + y + given for x, y, given in queries]).transpose(2, 0, 1).copy()
    return Batch(columns, len(queries[0].x), len(queries[0].y), rows, lags)


def ask(answer: Callable[[Batch], Answers], queries: Sequence[Lagged]) -> Answers:
    """Queries of any shapes, in one batch for each shape."""
    by_shape: dict[tuple[int, ...], list[int]] = {}
    for place, query in enumerate(queries):
        by_shape.setdefault(tuple(map(len, query)), []).append(place)
    answers = blank_answers(len(queries))
    for places in by_shape.values():
        answers[places] = answer(batch_of([queries[place] for place in places]))
    return answers


@dataclass(frozen=True)
class Transfer:
    """Asks what the past of one series tells about the next value of another."""

    dataset: Dataset
    estimator: Estimator
    execution: Execution
    given: Series
    lag: Steps
    source_history: Steps
    target_history: Steps
    given_history: int | None

    @property
    def tries(self) -> int:
        """The settings that are tried on each pair, for which its p-value must allow."""
        return (LONGEST_LAG if self.lag == "auto" else 1) * (1 + (self.source_history == "auto"))

    def query(self, source: Series, target: Series, embedding: Embedding) -> Lagged:
        lag, length, own = embedding
        # A common driver must be known from before it reached the source.
        of_given = past(self.given, range(1, (self.given_history or lag + length) + 1))
        known = past(target, range(1, own + 1)) + of_given
        return Lagged(past(source, range(lag, lag + length)), past(target, [0]), known)

    def estimates(self, queries: Sequence[Lagged], title: str) -> Answers:
        task = partial(estimate, self.estimator)
        return ask(lambda batch: run(task, self.dataset, batch, self.execution, title), queries)

    def embeddings(self, pairs: Sequence[tuple[Series, Series]]) -> list[Embedding]:
        targets = list(dict.fromkeys(target for _, target in pairs))
        lengths = own_histories(self.dataset, targets, self.target_history, self.execution)
        owns = [lengths[targets.index(target)] for _, target in pairs]
        lags = self._best_lags(pairs, owns) if self.lag == "auto" else [self.lag] * len(pairs)
        lengths = [] if self.source_history == "auto" else [self.source_history] * len(pairs)
        if self.source_history == "auto":
            firsts = [
                self.query(*u, Embedding(v, 1, w))
                for u, v, w in zip(pairs, lags, owns, strict=True)
            ]
            if self.lag == "auto":
                lags = self._nearest_lags(firsts)
            sources = [source for source, _ in pairs]
            lengths = histories(self.dataset, sources, lags, firsts, self.execution)
        return [Embedding(*map(int, one)) for one in zip(lags, lengths, owns, strict=True)]

    def _best_lags(self, pairs: Sequence[tuple[Series, Series]], owns: list[int]) -> list[int]:
        """The ones that tell most (Wibral et al., 2013)."""
        assert self.dataset.clock
        typical_trial = int(np.median(np.bincount(self.dataset.clock.trials)))
        lags = range(1, min(LONGEST_LAG, typical_trial // 2 or 1) + 1)
        tried = [
            self.query(*pair, Embedding(lag, 1, own))
            for pair, own in zip(pairs, owns, strict=True)
            for lag in lags
        ]
        values = np.nan_to_num(self.estimates(tried, "Choosing lags")["value"], nan=-np.inf)
        return list(1 + values.reshape(len(pairs), len(lags)).argmax(axis=1))

    def _nearest_lags(self, queries: list[Lagged]) -> list[int]:
        """A value that is nearer than the best may matter too."""
        lags = np.array([query.x[0][1] for query in queries])
        for nearer in range(1, lags.max()):
            places = np.flatnonzero(lags > nearer)
            tried = [
                Lagged([(column, nearer) for column, _ in x], y, given + x)
                for x, y, given in map(queries.__getitem__, places)
            ]
            lags[places[_add_something(self.dataset, tried, self.execution)]] = nearer
        return list(lags)


def own_histories(
    dataset: Dataset, series: Sequence[Series], length: Steps, execution: Execution
) -> list[int]:
    """How much of its own past each series needs, unless `length` says."""
    if length != "auto":
        return [length] * len(series)
    queries = [Lagged([], past(one, [0]), []) for one in series]
    return histories(dataset, series, [1] * len(series), queries, execution)


def histories(
    dataset: Dataset,
    series: Sequence[Series],
    lags: Sequence[int],
    queries: Sequence[Lagged],
    execution: Execution,
) -> list[int]:
    """Each length, from its lag back, beyond which no value tells more about its query's y."""
    lengths = np.ones(len(series), np.int64)
    for older in range(2, min(LONGEST_HISTORY, dataset.n // 10) + 1):
        tried = [
            Lagged(past(one, [lag + older - 1]), y, given + past(one, range(lag, lag + length)))
            for one, lag, length, (_, y, given) in zip(series, lags, lengths, queries, strict=True)
        ]
        lengths[_add_something(dataset, tried, execution)] = older
    return list(lengths)


def _add_something(dataset: Dataset, queries: Sequence[Lagged], execution: Execution) -> Flags:
    """Whether each x clearly tells something. It cannot if the trials are too short for its lag."""
    as_rows = replace(dataset, handling=dataset.handling._replace(serial=False))
    task = partial(test, Auto(), _RESAMPLES, _ENOUGH)
    answers = ask(lambda batch: run(task, as_rows, batch, execution, "Choosing histories"), queries)
    return np.asarray(answers["pvalue"] <= _ENOUGH / (_RESAMPLES + 1))
