"""Forward selection: screen every candidate, confirm the leaders, and estimate only those."""

import math
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy import special

from mutuality.analyses.pairs import notes_on_pairs
from mutuality.arrays import Floats, Integers
from mutuality.data.batch import Batch
from mutuality.data.tables import Table
from mutuality.engine.answers import Answers, blank_answers, estimate
from mutuality.engine.running import Execution, run
from mutuality.estimators import Auto, Estimator
from mutuality.inference.screening import Screen
from mutuality.inference.sequential import test_in_rounds
from mutuality.kernels.tallies import combine, tally

Criterion: TypeAlias = Literal["cmi", "jmi", "mrmr"]

_HEADROOM = 3  # the test resolves p-values this much below its threshold
_CLEARLY = 2.0  # standard errors by which an estimate overrules the screen
_SURELY = 4.0  # and by which it shows dependence with no test


class Pick(NamedTuple):
    gain: float
    n: int
    pvalue: float


class Search:
    def __init__(self, table: Table, method: Estimator, execution: Execution) -> None:
        self._table, self._method, self._execution = table, method, execution
        self.picked: list[int] = []
        self.notes: list[str] = []
        self._screens: dict[tuple[int, ...], Answers] = {}
        self._estimates: dict[tuple[int | None, tuple[int, ...]], Answers] = {}

    def run(self, count: int | None, criterion: Criterion, level: float) -> list[Pick]:
        picks: list[Pick] = []
        left = self._entropy() if criterion == "cmi" else math.inf
        while len(self._unpicked()) and len(picks) != count:
            if not (found := self._step(criterion, None if count else level)):
                break
            column, pick = found
            self.picked.append(column)
            picks.append(pick._replace(gain=min(pick.gain, left)))
            left -= max(picks[-1].gain, 0.0)
        return picks

    def _step(self, criterion: Criterion, level: float | None) -> tuple[int, Pick] | None:
        candidates = self._unpicked()
        pvalues = np.full(len(self._table.names), np.nan)
        is_pair = len(self._table.targets) + len(self._table.given) == 1
        are_cheap = is_pair and (not self.picked or criterion == "mrmr")
        if level and is_pair and not self.picked:
            threshold = level / len(candidates)  # Bonferroni's bound, as the best is picked
            pvalues[candidates] = self._test(candidates, threshold)["pvalue"]
            candidates, level = candidates[pvalues[candidates] <= threshold], None
        elif level:
            pvalues[candidates] = self._screened(tuple(self.picked))["pvalue"][candidates]
            candidates = candidates[pvalues[candidates] <= level / len(candidates)]

        evidence = np.zeros(len(self._table.names))
        if are_cheap or criterion == "mrmr":
            evidence[candidates] = self._merits(candidates, self._gains(candidates, criterion))
        else:
            screens = [self._screened(given)["value"] for given in self._conditions(criterion)]
            evidence[candidates] = np.mean(screens, axis=0)[candidates] - self._costs(candidates)
        # Of two copies, the first is taken.
        ranked = candidates[np.argsort(-evidence[candidates].round(9), kind="stable")]
        best = self._best(ranked, evidence, level, criterion)
        if best is None:
            return None
        gain = self._gains(np.array([best]), criterion)[0]
        return best, Pick(gain["value"], gain["n"], pvalues[best])

    def _best(
        self, ranked: Integers, evidence: Floats, level: float | None, criterion: Criterion
    ) -> int | None:
        """Go down the ranking for as long as the evidence promises clearly more than was found."""
        best, bar, refuted = None, -math.inf, 0
        for column in ranked.tolist():
            if best is not None and evidence[column] <= bar:
                break
            if level and not self._is_confirmed(column, level / (refuted + 1) ** 2, level):
                refuted += 1
                continue
            gain = self._gains(np.array([column]), criterion)
            if (merit := self._merits(np.array([column]), gain)[0]) > bar:
                best, bar = column, merit + _CLEARLY * np.nan_to_num(gain["stderr"][0])
        return best

    def _is_confirmed(self, column: int, threshold: float, level: float) -> bool:
        """The screen can be fooled by what its regression misses, and by rows that are alike."""
        strict, one = level / len(self._unpicked()), np.array([column])
        threshold = max(threshold, strict)
        answer = self._test(one, threshold)[0]
        passes = bool(answer["pvalue"] <= threshold)
        if answer["is_series"] or answer["had_copies"]:
            return passes and self._test(one, strict)["pvalue"][0] <= strict
        if passes:
            return True
        # That test is blind to interactions of many columns, which an estimate can show.
        gain = self._estimated(one, None, tuple(self.picked))[0]
        return bool(gain["value"] > _SURELY * gain["stderr"])

    def _unpicked(self) -> Integers:
        taken = {*self._table.dataset.problems, *self.picked}
        return np.array([one for one in self._table.features if one not in taken], np.int64)

    def _conditions(self, criterion: Criterion) -> list[tuple[int, ...]]:
        if criterion == "jmi" and self.picked:
            return [(one,) for one in self.picked]
        return [tuple(self.picked) if criterion == "cmi" else ()]

    def _merits(self, candidates: Integers, gains: Answers) -> Floats:
        """A feature tells nothing in the rows that lack it."""
        shares = gains["n"] / self._table.dataset.n
        merits = np.minimum(gains["value"] * shares, gains["value"]) - self._costs(candidates)
        return np.where(np.isnan(merits), -np.inf, merits)

    def _costs(self, candidates: Integers) -> Floats:
        """Schwarz's price for the levels of a category, which a near-unique code cannot earn."""
        dataset = self._table.dataset
        extra = (dataset.level_counts[candidates] - 2).clip(0) * dataset.is_category[candidates]
        return np.asarray(extra * math.log(dataset.n) / (2 * dataset.n))

    def _entropy(self) -> float:
        """Of the target's levels, which no set of features can exceed."""
        codes = self._table.dataset.take(np.array(self._table.targets)).codes.astype(np.int64)
        codes = codes[:, codes.min(axis=0) >= 0]
        counts = tally(combine(list(codes), codes.shape[1]))
        return float(special.entr(counts / counts.sum()).sum())

    def _test(self, candidates: Integers, threshold: float) -> Answers:
        """By the default test, which is quicker and keener than any estimator's own."""
        batch, dataset = self._queries(candidates, None, tuple(self.picked)), self._table.dataset
        smallest = threshold / _HEADROOM
        answers = test_in_rounds(dataset, batch, Auto(), self._execution, lambda _: smallest)
        self._note(answers)
        return answers

    def _screened(self, given: tuple[int, ...]) -> Answers:
        """By column."""
        if given not in self._screens:
            table, candidates = self._table, self._unpicked()
            known = table.dataset.take(np.array([*table.targets, *table.given, *given]))
            batch, answers = Batch.of(candidates[:, None], []), blank_answers(len(table.names))
            self._screens[given] = answers
            try:
                screen = Screen(known, len(table.targets), self._execution.workers)
            except ValueError as error:  # gaps have left too little
                self.notes.append(str(error))
                return answers
            answers[candidates] = run(screen, table.dataset, batch, self._execution, "Screening")
        return self._screens[given]

    def _gains(self, candidates: Integers, criterion: Criterion) -> Answers:
        terms = [self._estimated(candidates, None, one) for one in self._conditions(criterion)]
        gains = terms[-1].copy()
        for name in ("value", "stderr"):
            gains[name] = np.mean([term[name] for term in terms], axis=0)
        if criterion == "mrmr" and self.picked:
            shared = [self._estimated(candidates, one, ())["value"] for one in self.picked]
            gains["value"] -= np.mean(shared, axis=0)
        return gains

    def _estimated(
        self, candidates: Integers, other: int | None, given: tuple[int, ...]
    ) -> Answers:
        """With another feature, or with the target if that is None."""
        if (other, given) not in self._estimates:
            self._estimates[other, given] = blank_answers(len(self._table.names))
        known = self._estimates[other, given]
        new = candidates[(known["n"][candidates] == 0) & ~known["reason"][candidates].astype(bool)]
        if len(new):
            task, batch = partial(estimate, self._method), self._queries(new, other, given)
            known[new] = run(task, self._table.dataset, batch, self._execution, "Estimating")
            self._note(known[new])
        return known[candidates]

    def _note(self, answers: Answers) -> None:
        reasons = answers["reason"]
        if not self.picked and len(answers) == len(self._unpicked()) and all(reasons):
            raise ValueError(reasons[0])
        self.notes += filter(None, reasons) if self.picked else notes_on_pairs(answers, ())

    def _queries(self, candidates: Integers, other: int | None, given: tuple[int, ...]) -> Batch:
        against = self._table.targets if other is None else [other]
        return Batch.of(candidates[:, None], against, [*self._table.given, *given])
