"""Which past values transfer entropy looks at, as given or as chosen from the data."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from mutuality import limits
from mutuality.data.handling import Handling
from mutuality.data.prepare import Prepared
from mutuality.data.variables import Role, Variable
from mutuality.estimators import Auto
from mutuality.measures.estimating import information_in
from mutuality.parallel import Workers
from mutuality.significance.screening import screen
from mutuality.tables.columns import Item
from mutuality.tables.tiles import Question
from mutuality.timeseries.clock import Clock, Term
from mutuality.timeseries.recording import Steps

LONGEST_LAG, LONGEST_HISTORY = 10, 8  # that "auto" tries
_RESAMPLES, _ENOUGH = 999, 2  # an older value is taken at p ≤ 0.002


class Embedding(NamedTuple):
    lag: int
    source_history: int
    target_history: int


@dataclass(frozen=True)
class Transfer(Question):
    """Asks what the past of one item tells about the next value of another."""

    clock: Clock
    lag: Steps
    source_history: Steps
    target_history: Steps
    given_history: int | None

    is_symmetric = False

    @property
    def tries(self) -> int:
        return (LONGEST_LAG if self.lag == "auto" else 1) * (1 + (self.source_history == "auto"))

    def prepare(self, x: Item, y: Item | None, workers: Workers) -> Prepared:
        assert y
        return self.embed(x.variables, y.variables, workers)[0]

    def embed(
        self, source: list[Variable], target: list[Variable], workers: Workers
    ) -> tuple[Prepared, Embedding]:
        def prepared(embedding: Embedding) -> Prepared:
            terms = self._terms(source, target, embedding)
            return self.clock.prepare(terms, self.estimator, self.handling, workers)

        lag, length, own = self.lag, self.source_history, self.target_history
        if own == "auto":
            own = history_of(target, 1, past(target, [0], "y"), self.clock, self.handling, workers)
        if lag == "auto":  # the one that tells most (Wibral et al., 2013)
            longest = min(LONGEST_LAG, int(np.median(np.bincount(self.clock.trials))) // 2 or 1)
            tried = (prepared(Embedding(one, 1, own)) for one in range(1, longest + 1))
            lag = 1 + int(np.argmax([information_in(data, self.estimator).value for data in tried]))
        if length == "auto":
            rest = self._terms([], target, Embedding(lag, 1, own))
            if self.lag == "auto":  # a nearer value may matter too
                known = rest + past(source, [lag], "given")
                adds = partial(_adds, clock=self.clock, handling=self.handling, workers=workers)
                lag = next(
                    (one for one in range(1, lag) if adds(past(source, [one], "x") + known)), lag
                )
            length = history_of(source, lag, rest, self.clock, self.handling, workers)
        embedding = Embedding(int(lag), int(length), int(own))
        return prepared(embedding), embedding

    def _terms(self, source: list[Variable], target: list[Variable], of: Embedding) -> list[Term]:
        # A common driver must be known from before it reached the source.
        of_given = self.given_history or of.lag + of.source_history
        return [
            *past(source, range(of.lag, of.lag + of.source_history), "x"),
            *past(target, [0], "y"),
            *past(target, range(1, of.target_history + 1), "given"),
            *past(self.given, range(1, of_given + 1), "given"),
        ]


def past(variables: list[Variable], lags: range | list[int], role: Role) -> list[Term]:
    limits.require_at_most(limits.DIMENSIONS, len(lags) * len(variables), "columns", "a history")
    return [Term(one, lag, role) for lag in (lags if variables else ()) for one in variables]


def history_of(
    series: list[Variable],
    lag: int,
    rest: list[Term],
    clock: Clock,
    handling: Handling,
    workers: Workers,
) -> int:
    """The length, from `lag` back, beyond which no value tells more about the y in `rest`."""
    length = 1
    for older in range(2, min(LONGEST_HISTORY, len(clock.steps) // 10) + 1):
        known = rest + past(series, range(lag, lag + length), "given")
        if _adds(past(series, [lag + older - 1], "x") + known, clock, handling, workers):
            length = older
    return length


def _adds(terms: list[Term], clock: Clock, handling: Handling, workers: Workers) -> bool:
    """Whether x clearly tells something about y, given the rest."""
    ordered = sorted(terms, key=lambda term: ("x", "y", "given").index(term.role))
    try:
        data = clock.prepare(ordered, Auto(), handling._replace(serial=False), workers)
    except ValueError:  # the trials are too short to look so far back
        return False
    return screen(data, Auto(), _RESAMPLES, _ENOUGH).pvalue <= _ENOUGH / (_RESAMPLES + 1)
