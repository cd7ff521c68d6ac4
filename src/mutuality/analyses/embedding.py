"""Which past values transfer entropy looks at, as given or as chosen from the data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mutuality import limits
from mutuality.arrays import Flags
from mutuality.data.batch import Batch
from mutuality.data.cycles import counts_steps
from mutuality.data.dataset import Dataset
from mutuality.data.deriving import values_of
from mutuality.data.detrending import Detrender, Roles, Series
from mutuality.data.handling import Serial, Steps
from mutuality.engine.answers import Answers, blank_answers, estimate
from mutuality.engine.running import Execution, run
from mutuality.estimators import Auto, Estimator
from mutuality.inference.histories import Functions, Past, Regression
from mutuality.inference.sequential import test
from mutuality.lazy import cached_property
from mutuality.parallel import serial_blas
from mutuality.settings import require_choice

LONGEST_LAG, LONGEST_HISTORY = 10, 8  # that "auto" tries
_RESAMPLES, _ENOUGH = 999, 2  # an older value is taken at p ≤ 0.002
_MOST_VALUES = 32  # of a chosen history, over all its columns
_ROWS_PER_VALUE = 10  # that a series needs, for each value of a chosen history
SHARE_OF_TRIAL = 4  # a chosen history takes up at most a quarter of a trial


class Settings(NamedTuple):
    """`transfer_entropy` describes them."""

    lag: Steps
    source_history: Steps | None
    target_history: Steps
    given_history: int | None
    source_delay: int
    target_delay: int


class Embedding(NamedTuple):
    lag: int
    source_history: int
    target_history: int


class Lagged(NamedTuple):
    """One query on series."""

    x: Past
    y: Past
    given: Past


def steadied(
    dataset: Dataset,
    sides: Sequence[tuple[Series, Series, Series]],
    detrend: Serial,
    estimator: Estimator,
) -> tuple[Dataset, list[Roles]]:
    """Each x, y and condition, without the trends that `detrend` asks to take out."""
    require_choice("detrend", detrend, ("auto", True, False))
    if detrend == "auto":
        detrend = isinstance(estimator, Auto) or dataset.handling.theiler == "auto"
    if not detrend:
        return dataset, [Roles(*one) for one in sides]
    detrender = Detrender(dataset, is_eager=True)
    with serial_blas:
        roles = [detrender.roles(*one) for one in sides]
    return detrender.dataset(), roles


def history_of(series: Sequence[int], lag: int, length: int, delay: int) -> Past:
    return past(series, range(lag, lag + length * delay, delay))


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


@dataclass
class Transfer:
    """Asks what the past of each x tells about the next value of its y."""

    dataset: Dataset
    estimator: Estimator
    execution: Execution
    settings: Settings
    _counters_of: dict[Series, set[int]] = field(default_factory=dict)

    @property
    def tries(self) -> int:
        """The settings that are tried on each pair, for which its p-value must allow."""
        lag, source_history = self.settings[:2]
        return (LONGEST_LAG if lag == "auto" else 1) * (1 + (source_history == "auto"))

    def query(self, roles: Roles, embedding: Embedding) -> Lagged:
        (lag, length, own), settings = embedding, self.settings
        source = history_of(roles.x, lag, length, settings.source_delay)
        known = history_of(roles.y, 1, own, settings.target_delay)
        # A common driver must be known from before it reached the source.
        known += self._condition(roles, source[-1][1] + 1)
        return Lagged(source, past(roles.y, [0]), known)

    def _condition(self, roles: Roles, reach: int) -> Past:
        asked = self.settings.given_history
        known = past(roles.given, range(1, (asked or reach) + 1))
        known += past(roles.earlier, [(asked or reach) + 1])
        known = [
            (c, lag)
            for c, lag in known
            if asked or lag == 1 or c not in self._counters(roles.given)
        ]
        return known + past(roles.context, [0])

    def _counters(self, given: Series) -> set[int]:
        """The columns that count time, such as the hour, whose last value tells all others."""
        if given not in self._counters_of:
            self._counters_of[given] = {
                c for c in given if counts_steps(values_of(self.dataset, c))
            }
        return self._counters_of[given]

    def estimates(self, queries: Sequence[Lagged], title: str) -> Answers:
        task = partial(estimate, self.estimator)
        return ask(lambda batch: run(task, self.dataset, batch, self.execution, title), queries)

    def embeddings(self, pairs: Sequence[Roles]) -> list[Embedding]:
        """The target's history comes first, then the lag given that, then the source's history."""
        lag, of_source, of_target, *_, delay = self.settings
        targets = [pair._replace(x=()) for pair in pairs]
        lengths = {
            one: self._chooser.own(one.y, of_target, delay, self._condition(one, 2))
            for one in dict.fromkeys(targets)
        }
        owns = [lengths[one] for one in targets]
        lags = self._best_lags(pairs, owns) if lag == "auto" else [lag] * len(pairs)
        if lag == of_source == "auto":
            firsts = map(Embedding, lags, [1] * len(pairs), owns)
            lags = self._nearest_lags(list(map(self.query, pairs, firsts)))
        return [
            Embedding(int(lag), self._source_history(pair, int(lag), own), own)
            for pair, lag, own in zip(pairs, lags, owns, strict=True)
        ]

    @cached_property
    def _chooser(self) -> "Histories":
        return Histories(self.dataset, self.execution)

    def _source_history(self, roles: Roles, lag: int, own: int) -> int:
        if (asked := self.settings.source_history) is not None and asked != "auto":
            return int(asked)
        first = self.query(roles, Embedding(lag, 1, own))
        return self._chooser.length(first, self.settings.source_delay, needs_newest=asked is None)

    def _best_lags(self, pairs: Sequence[Roles], owns: list[int]) -> list[int]:
        """The ones that tell most (Wibral et al., 2013)."""
        assert self.dataset.clock
        typical_trial = int(np.median(np.bincount(self.dataset.clock.trials)))
        lags = range(1, min(LONGEST_LAG, typical_trial // 2 or 1) + 1)
        tried = [
            self.query(pair, Embedding(lag, 1, own))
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


class Histories:
    """Chooses their lengths by regressions. Where those are curved, the full test confirms."""

    def __init__(self, dataset: Dataset, execution: Execution) -> None:
        self._dataset, self._execution, self._functions = dataset, execution, Functions(dataset)

    def own(self, series: Series, length: Steps, delay: int, known: Past) -> int:
        """How much of its own past a series needs, unless `length` says."""
        if length != "auto":
            return int(length)
        return self.length(Lagged(past(series, [1]), past(series, [0]), known), delay)

    def length(self, first: Lagged, delay: int, needs_newest: bool = False) -> int:
        """Of the history that starts with x, beyond which no value tells more about y.

        With `needs_newest` it is 1 unless x itself matters, so the lag keeps its meaning.
        """
        longest = self._longest(first, delay)
        if longest < 2:
            return 1
        columns, lag, width = [column for column, _ in first.x], first.x[0][1], len(first.x)
        values, length = history_of(columns, lag, longest, delay), 1
        known = [one for one in first.given if one not in values]
        with serial_blas:
            fit = Regression(self._functions, first.y, values + known)
            for older in range(1, longest):
                tried, chosen = values[older * width :][:width], known + values[: length * width]
                if fit.adds(tried, chosen) and self._confirms(fit, Lagged(tried, first.y, chosen)):
                    length = older + 1
            if length == 1 or not needs_newest:
                return length
            return length if fit.adds(first.x, known + values[width : length * width]) else 1

    def _confirms(self, fit: Regression, query: Lagged) -> bool:
        if fit.is_straight(query.given + query.x):
            return True
        return bool(_add_something(self._dataset, [query], self._execution)[0])

    def _longest(self, first: Lagged, delay: int) -> int:
        """The longest history that leaves most of each trial, and enough rows between gaps."""
        dataset, (_, lag) = self._dataset, first.x[0]
        assert dataset.clock
        reach = dataset.clock.trial_length // SHARE_OF_TRIAL - lag
        longest = min(
            LONGEST_HISTORY, 1 + reach // delay, dataset.n // (_ROWS_PER_VALUE * len(first.x))
        )
        longest = min(longest, _MOST_VALUES // len(first.x))
        columns = [column for column, _ in first.x]

        def rows(length: int) -> int:
            return len(
                self._functions.line_up(first.y + history_of(columns, lag, length, delay))[0]
            )

        least = rows(1) // SHARE_OF_TRIAL if longest > 1 else 0
        while longest > 1 and rows(longest) <= least:
            longest -= 1
        return longest


def _add_something(dataset: Dataset, queries: Sequence[Lagged], execution: Execution) -> Flags:
    """Whether each x clearly tells something. It cannot if the trials are too short for its lag."""
    as_rows = replace(dataset, handling=dataset.handling._replace(serial=False), groups=None)
    task = partial(test, Auto(), _RESAMPLES, _ENOUGH)
    answers = ask(lambda batch: run(task, as_rows, batch, execution, "Choosing histories"), queries)
    return np.asarray(answers["pvalue"] <= _ENOUGH / (_RESAMPLES + 1))
