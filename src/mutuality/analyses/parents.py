"""Finds the past values that tell about a series' next one, each beyond all the others.

They are added one at a time and then pruned (Novelli et al., 2019). A quick look at all
candidates decides which few are tested.
"""

import itertools
import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.engine.answers import Answers
from mutuality.inference.components import Outcome, evidence
from mutuality.inference.conditional import LEAST_ROWS, MOST_ROWS, Tester
from mutuality.inference.expansions import Expansion
from mutuality.inference.histories import Past
from mutuality.parallel import Workers
from mutuality.progress import Tick

Value: TypeAlias = tuple[int, int]  # a column, and the steps by which it is earlier

_FOUND = np.dtype([("parents", object), ("rows", np.int64)])
_LEVEL_OF_KNOWN = 0.01  # for the target's own past and the given series, which get no edges
_LENIENCE = 10  # while adding, since parents that are still to come hide each other
_LOOKED_AT, _TESTED = 4, 3  # functions of each candidate; candidates in a step
_MOST_LINES = 4  # of a target that is a label
_RUNS = 100
_MOST_VALUES = 40  # for one target


@dataclass(frozen=True)
class ParentSearch:
    """A task for the engine. In a query, x is the target and y the sources. Its condition holds
    the given series and then the context, such as the time, which is taken at no lag.

    Each answer has the target's `parents`, as a dict from places in the query and lags to tests.
    """

    max_lag: int
    history: int  # the longest lag of the target itself, and of a given series
    context_size: int
    level: float

    def __call__(self, dataset: Dataset, batch: Batch, workers: Workers, tick: Tick) -> Answers:
        found, values = np.zeros(len(batch), _FOUND), _Values(dataset, self.history)
        for line, query in enumerate(batch.columns.tolist()):
            (target,), sources, known = batch.by_role(query)
            given, context = np.split(known, [len(known) - self.context_size])
            own = _lagged([target, *given.tolist()], self.history)
            bars = self._bars(dataset.names, target, sources)
            with workers.one_at_a_time(dataset.n):
                search = _Target(values, target, [(one, 0) for one in context.tolist()], workers)
                parents = search.run(own, bars) if values.n else {}
            by_place = {(query.index(column), lag): one for (column, lag), one in parents.items()}
            found[line] = by_place, search.rows
            tick(1)
        return found

    def _bars(self, names: list[str], target: int, sources: list[int]) -> dict[Value, float]:
        """The p-value that each candidate must reach. They share `level`, by Bonferroni's bound.

        A series that wanders comes twice, and its level first. Two such levels often go together
        by chance (Granger and Newbold, 1974), so a level needs twice the evidence.
        """
        others = [one for one in sources if names[one] != names[target]]
        levels = {a for a, b in itertools.pairwise(others) if names[a] == names[b]}
        candidates = _lagged(others, self.max_lag)
        return {u: (self.level / len(candidates)) ** (1 + (u[0] in levels)) for u in candidates}


def _lagged(columns: list[int], longest: int) -> Past:
    return [(column, lag) for column in columns for lag in range(1, longest + 1)]


class _Values:
    """Every column at every lag, on the rows that reach back far enough."""

    def __init__(self, dataset: Dataset, longest: int) -> None:
        assert dataset.clock
        rows, earlier = dataset.clock.line_up(set(range(longest + 1)), None)
        # Of a long recording, evenly spaced runs of rows are kept, since single rows have no past.
        runs = np.arange(len(rows)) // (MOST_ROWS // _RUNS)
        kept = np.flatnonzero(runs * MOST_ROWS % max(len(rows), 1) < MOST_ROWS)
        needed = np.unique([own[kept] for own in earlier.values()])
        self.n = len(kept) * (len(kept) >= LEAST_ROWS)
        self._earlier = {lag: needed.searchsorted(own[kept]) for lag, own in earlier.items()}
        columns = np.arange(len(dataset.names))
        own = dataset if len(needed) in (0, dataset.n) else dataset.on_rows(columns, needed)
        self._columns = [Expansion.of(own, column) for column in columns.tolist()]
        self._smooth = np.array([one.orthonormal(_LOOKED_AT) for one in self._columns])
        self.tester = Tester(self._expand, max(self.n, 1), x_leads=True)

    def _expand(self, value: Value) -> Expansion:
        column, rows = self._columns[value[0]], self._earlier[value[1]]
        is_unbroken = rows[-1] - rows[0] < len(rows)  # then a view will do
        return column.on(slice(rows[0], rows[-1] + 1) if is_unbroken else rows)

    def products(self, probes: Floats, rows: Integers, candidates: Past) -> Floats:
        """Of the candidates' functions with functions on these rows: (candidate, own, probe)."""
        columns, lags = np.transpose(candidates)
        distinct, places = np.unique(columns, return_inverse=True)
        shifted = np.zeros((lags.max(), len(probes), self._smooth.shape[2]), np.float32)
        for lag, own in enumerate(shifted, 1):
            own[:, self._earlier[lag][rows]] = probes
        smooth = self._smooth
        if 2 * len(distinct) < len(smooth):
            smooth, columns = smooth[distinct], places
        sums = smooth.reshape(-1, smooth.shape[2]) @ shifted.reshape(-1, smooth.shape[2]).T
        sums = sums.reshape(len(smooth), _LOOKED_AT, len(shifted), len(probes))
        return np.asarray(sums[columns, :, lags - 1] * math.sqrt(smooth.shape[2] / len(rows)))


class _Target:
    def __init__(self, values: _Values, column: int, context: Past, workers: Workers) -> None:
        self._values, self._target, self._context = values, (column, 0), context
        self._workers = workers
        self._chosen: Past = []
        self.rows = 0  # of its largest test

    def run(self, own: Past, of_sources: dict[Value, float]) -> dict[Value, Outcome]:
        """Add its own past, then any values. Then drop the weakest until all reach their bars."""
        of_own = dict.fromkeys(own, _LEVEL_OF_KNOWN)
        self._add(of_own)
        self._add(of_own | {one: _LENIENCE * bar for one, bar in of_sources.items()})
        bars = of_own | of_sources
        while True:
            tests = {one: self._test(one) for one in self._chosen}
            failed = [one for one, found in tests.items() if not found.pvalue <= bars[one]]
            if not failed:
                return tests
            self._chosen.remove(min(failed, key=lambda one: np.nan_to_num(tests[one].evidence)))

    def _add(self, bars: dict[Value, float]) -> None:
        while len(self._chosen) < _MOST_VALUES:
            leaders = self._leaders([one for one in bars if one not in self._chosen])
            tests = {one: self._test(one) for one in leaders}
            if not (passed := [one for one in tests if tests[one].pvalue <= bars[one]]):
                return
            self._chosen.append(max(passed, key=lambda one: tests[one].evidence))

    def _given(self, but: Value | None = None) -> tuple[Value, ...]:
        return tuple(sorted(one for one in self._context + self._chosen if one != but))

    def _test(self, value: Value) -> Outcome:
        self._workers.require_running()
        return self._values.tester.test(value, self._target, self._given(but=value))

    def _leaders(self, candidates: Past) -> Past:
        """The few candidates that go most with what the chosen values leave of the target."""
        found = self._values.tester.left_of(self._target, self._given())
        if not (found and candidates):
            return []
        rows, condition, left = found
        self.rows = max(self.rows, len(rows))
        if not len(lines := left.lines[:_MOST_LINES]):
            return []
        modified = condition.modifiers * lines[0]
        modified /= np.sqrt((modified**2).mean(axis=1, keepdims=True)).clip(1e-9)
        known = np.linalg.qr(condition.trends.T)[0].T  # the condition's own lines
        blocks = [lines, left.shapes[:1], modified, known]
        squares = self._values.products(np.concatenate(blocks), rows, candidates) ** 2
        of_lines, of_spread, of_modified, of_known = np.split(
            squares, np.cumsum([len(block) for block in blocks[:-1]]), axis=2
        )
        # A candidate that is much like the condition has less room to vary.
        room = (1 - of_known.sum(axis=2, keepdims=True)).clip(1e-3)
        components = of_lines / room, (of_lines / room)[:, :1], of_spread[:, :2], of_modified[:, :1]
        statistics = np.array([one.sum(axis=(1, 2)) for one in components])
        promises = evidence(statistics, np.array([[one[0].size] for one in components], float))
        return [candidates[place] for place in np.argsort(-promises, kind="stable")[:_TESTED]]
