"""Forward selection: screen every candidate, confirm the leaders, and estimate only those."""

import math
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from mutuality.analyses.pairs import notes_on_pairs
from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.adjusting import may_mislead
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset, most_columns
from mutuality.data.tables import Table
from mutuality.engine.answers import Answers, blank_answers, estimate
from mutuality.engine.running import Execution, run
from mutuality.estimators import Auto, Estimator
from mutuality.inference.screening import Screen
from mutuality.inference.sequential import test_in_rounds
from mutuality.kernels.tallies import combine, tally
from mutuality.lazy import cached_property

Criterion: TypeAlias = Literal["cmi", "jmi", "mrmr"]

_OWN_SEED = 0  # of the search, so that the data alone decide the picks
_HEADROOM = 3  # the test resolves p-values this much below its threshold
_CLOSE = 0.5  # of the best evidence, from which a first pick is estimated
_CLEARLY = 2.0  # standard errors by which an estimate overrules the screen
_SURELY = 4.0  # and by which it shows dependence with no test


class Pick(NamedTuple):
    gain: float
    n: int
    pvalue: float


class Search:
    def __init__(self, table: Table, method: Estimator, execution: Execution) -> None:
        self._table, self._method, self._execution = table, method, execution
        self._seed = table.dataset.handling.seed  # for the gains that are reported
        self.picked: list[int] = []
        self.notes: list[str] = []
        self._of_pairs = np.full(len(table.names), np.nan)  # p-values, of a step that tests all
        self._screens: dict[tuple[int, ...], Answers] = {}
        self._estimates: dict[tuple[int | None, tuple[int, ...], int], Answers] = {}

    def run(self, count: int | None, criterion: Criterion, level: float) -> list[Pick]:
        picks: list[Pick] = []
        while len(self._unpicked()) and len(picks) != count:
            if not (found := self._step(criterion, None if count else level)):
                break
            column, pvalue = found
            gain = self._gains(np.array([column]), criterion, self._seed)[0]
            picks.append(Pick(gain["value"], gain["n"], pvalue))
            self.picked.append(column)
        total = sum(max(pick.gain, 0.0) for pick in picks)
        if criterion == "cmi" and total > 0 and total > (entropy := self._entropy()):
            return [pick._replace(gain=pick.gain * entropy / total) for pick in picks]
        return picks

    def _step(self, criterion: Criterion, level: float | None) -> tuple[int, float] | None:
        """Go down the ranking for as long as it promises clearly more than has been found."""
        best, bar, refuted = None, -math.inf, 0
        for column, promise in self._ranked(self._suspects(level), criterion):
            if best and promise <= bar:
                break
            pvalue = self._confirmed(column, level, refuted) if level else math.nan
            if pvalue is None:
                refuted += 1
                continue
            gains = self._gains(np.array([column]), criterion)
            if (merit := self._merits(np.array([column]), gains)[0]) > bar:
                best = column, pvalue
                bar = merit + _CLEARLY * np.nan_to_num(gains["stderr"][0])
        return best

    def _suspects(self, level: float | None) -> Integers:
        """The candidates that may add something. Bonferroni's bound holds for the best of them."""
        candidates = self._unpicked()
        if not level:
            return candidates
        strict = level / len(candidates)
        if self._tests_all:
            self._of_pairs[candidates] = self._test(candidates, strict)["pvalue"]
            return candidates.compress(self._of_pairs[candidates] <= strict)
        found = self._screened(tuple(self.picked))[candidates]
        is_large = found["value"] * found["n"] >= -math.log(strict)
        return candidates.compress((found["pvalue"] <= strict) | is_large)

    def _ranked(self, candidates: Integers, criterion: Criterion) -> list[tuple[int, float]]:
        """With the nats that each promises, from the screen or, where it is cheap, an estimate."""
        if self._has_structure:
            merits = self._merits(candidates, self._gains(candidates, criterion))
            return _best_first(candidates, merits)
        screens = [self._screened(given)["value"] for given in self._conditions(criterion)]
        promises = np.nan_to_num(np.mean(screens, axis=0)[candidates]) * self._discounts(candidates)
        is_leader = np.full(len(candidates), criterion == "mrmr")
        if self._is_pair and len(candidates):
            is_leader = promises >= _CLOSE * promises.max()
        leaders = candidates[is_leader]
        promises[is_leader] = self._merits(leaders, self._gains(leaders, criterion))
        promises[~is_leader & is_leader.any()] = -math.inf
        return _best_first(candidates, promises)

    def _confirmed(self, column: int, level: float, refuted: int) -> float | None:
        """The p-value, if the full test agrees with the screen.

        That can be fooled by what its regression misses, and by rows that are not independent.
        """
        if self._tests_all:
            return float(self._of_pairs[column])
        strict, one = level / len(self._unpicked()), np.array([column])
        screened = float(self._screened(tuple(self.picked))["pvalue"][column])
        if screened <= strict:
            lenient = max(level / (refuted + 1) ** 2, strict)
            answer = self._test(one, lenient)[0]
            if not answer["is_series"]:
                return screened if answer["pvalue"] <= lenient or self._is_clear(one) else None
        tested = float(self._test(one, strict)["pvalue"][0])
        return tested if tested <= strict else None

    def _is_clear(self, one: Integers) -> bool:
        """The full test is blind to interactions of many columns, which an estimate can show."""
        gain = self._estimated(one, None, tuple(self.picked), _OWN_SEED)[0]
        return bool(gain["value"] > _SURELY * gain["stderr"])

    @property
    def _tests_all(self) -> bool:
        return self._is_pair or self._has_structure

    @cached_property
    def _has_structure(self) -> bool:
        """Whether the rows come in groups or drift, which would mislead the screen."""
        table, target = self._table, self._table.targets[:1]
        if table.dataset.groups is not None:
            return True
        if not table.dataset.take(np.array(target)).is_smooth[0]:
            return False
        some = table.dataset.take(
            np.array(target + table.features[: most_columns(table.dataset.n)])
        )
        return bool(may_mislead(some, Batch.of(np.arange(1, len(some.names))[:, None], [0])).any())

    @property
    def _is_pair(self) -> bool:
        return len(self._table.targets) + len(self._table.given) + len(self.picked) == 1

    def _unpicked(self) -> Integers:
        taken = {*self._table.dataset.problems, *self.picked}
        return np.array([one for one in self._table.features if one not in taken], np.int64)

    def _conditions(self, criterion: Criterion) -> list[tuple[int, ...]]:
        if criterion == "jmi" and self.picked:
            return [(one,) for one in self.picked]
        return [tuple(self.picked) if criterion == "cmi" else ()]

    def _merits(self, candidates: Integers, gains: Answers) -> Floats:
        """A feature tells nothing in the rows that lack it. Of two equals, the coarser wins."""
        shares = gains["n"] / self._table.dataset.n * self._discounts(candidates)
        merits = np.minimum(gains["value"] * shares, gains["value"])
        doubts = np.minimum(_CLEARLY * gains["stderr"], abs(merits) / 2)
        merits -= doubts * self._uniqueness(candidates)
        return np.where(np.isnan(merits), -np.inf, merits)

    def _discounts(self, candidates: Integers) -> Floats:
        """A category predicts only where its levels recur, which a near-unique code's do not."""
        is_category = self._table.dataset.is_category[candidates]
        return np.asarray((1 - self._uniqueness(candidates) * is_category) ** 2)

    def _uniqueness(self, candidates: Integers) -> Floats:
        return np.asarray(self._table.dataset.level_counts[candidates] / self._table.dataset.n)

    def _entropy(self) -> float:
        """Of the target's levels, which no set of features can exceed."""
        codes = self._table.dataset.take(np.array(self._table.targets)).codes.astype(np.int64)
        codes = codes[:, codes.min(axis=0) >= 0]
        return float(np.log(len(codes.T) / tally(combine(list(codes), len(codes.T)))).mean())

    def _test(self, candidates: Integers, threshold: float) -> Answers:
        """By the default test, which is quicker and keener than any estimator's own."""
        batch, dataset = (
            self._queries(candidates, None, tuple(self.picked)),
            self._seeded(_OWN_SEED),
        )
        smallest = threshold / _HEADROOM
        answers = test_in_rounds(dataset, batch, Auto(), self._execution, lambda _: smallest)
        self._note(answers)
        return answers

    def _screened(self, given: tuple[int, ...]) -> Answers:
        """By column."""
        if given not in self._screens:
            table, candidates = self._table, self._unpicked()
            known = self._seeded(_OWN_SEED).take(np.array([*table.targets, *table.given, *given]))
            batch, answers = Batch.of(candidates[:, None], []), blank_answers(len(table.names))
            self._screens[given] = answers
            try:
                screen = Screen(known, len(table.targets), self._execution.workers)
            except ValueError as error:  # gaps have left too little
                self.notes.append(str(error))
                return answers
            answers[candidates] = run(screen, table.dataset, batch, self._execution, "Screening")
        return self._screens[given]

    def _gains(self, candidates: Integers, criterion: Criterion, seed: int = _OWN_SEED) -> Answers:
        terms = [
            self._estimated(candidates, None, one, seed) for one in self._conditions(criterion)
        ]
        gains = terms[-1].copy()
        for name in ("value", "stderr"):
            gains[name] = np.mean([term[name] for term in terms], axis=0)
        if criterion == "mrmr" and self.picked:
            shared = [self._estimated(candidates, one, (), seed)["value"] for one in self.picked]
            gains["value"] -= np.mean(shared, axis=0)
        return gains

    def _estimated(
        self, candidates: Integers, other: int | None, given: tuple[int, ...], seed: int
    ) -> Answers:
        """With another feature, or with the target if that is None."""
        if (other, given, seed) not in self._estimates:
            self._estimates[other, given, seed] = blank_answers(len(self._table.names))
        known = self._estimates[other, given, seed]
        new = candidates[~_are_answered(known[candidates])]
        if len(new):
            task, batch = partial(estimate, self._method), self._queries(new, other, given)
            known[new] = run(task, self._seeded(seed), batch, self._execution, "Estimating")
            self._note(known[_are_answered(known)])
        return known[candidates]

    def _seeded(self, seed: int) -> Dataset:
        dataset = self._table.dataset
        return replace(dataset, handling=dataset.handling._replace(seed=seed))

    def _note(self, answers: Answers) -> None:
        reasons = answers["reason"]
        if not self.picked and len(answers) == len(self._unpicked()) and all(reasons):
            raise ValueError(reasons[0])
        self.notes += filter(None, reasons) if self.picked else notes_on_pairs(answers, ())

    def _queries(self, candidates: Integers, other: int | None, given: tuple[int, ...]) -> Batch:
        against = self._table.targets if other is None else [other]
        return Batch.of(candidates[:, None], against, [*self._table.given, *given])


def _best_first(candidates: Integers, promises: Floats) -> list[tuple[int, float]]:
    order = np.argsort(-promises.round(9), kind="stable")  # of two copies, the first
    return list(zip(candidates[order].tolist(), promises[order].tolist(), strict=True))


def _are_answered(answers: Answers) -> Flags:
    return np.asarray((answers["n"] > 0) | answers["reason"].astype(bool))
