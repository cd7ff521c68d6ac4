"""Forward selection: screen every candidate, confirm the leader, and estimate only the picks."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, takewhile
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from mutuality.analyses.pairs import notes_on_pairs
from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.adjusting import may_mislead
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset, most_columns
from mutuality.data.tables import Table
from mutuality.engine.answers import Answers, blank_answers, estimate
from mutuality.engine.running import Execution, parts_of, run, stream
from mutuality.estimators import Auto, Estimator
from mutuality.inference.screening import Screen
from mutuality.inference.sequential import test_in_rounds
from mutuality.kernels.tallies import combine, tally
from mutuality.lazy import cached_property

Criterion: TypeAlias = Literal["cmi", "jmi", "mrmr"]

_OWN_SEED = 0  # of the search, so that the data alone decide the picks
_HEADROOM = 3  # the test resolves p-values this much below its threshold
_CLOSE = 0.5  # of the best evidence, from which a candidate is a leader
# How many leaders are estimated, by the columns beside each. More columns cost seconds.
_LEADERS = {1: 1000, 2: 3, 3: 2}
_GROWTH = 2.0  # of its evidence, before a feature that fooled the screen is tested again
_CLEARLY = 2.0  # standard errors that a near-unique feature must lead by
_SURELY = 4.0  # and by which an estimate shows dependence with no test


class Pick(NamedTuple):
    gain: float
    n: int
    pvalue: float


class _Term(NamedTuple):
    """One information in the gains of some features."""

    features: tuple[int, ...]
    other: int | None  # another feature, or None for the target
    given: tuple[int, ...]
    weight: float = 1.0


class Search:
    def __init__(self, table: Table, method: Estimator, execution: Execution) -> None:
        self._table, self._method, self._execution = table, method, execution
        self._seed = table.dataset.handling.seed  # for the gains that are reported
        self.picked: list[int] = []
        self.notes: list[str] = []
        self._refused: list[int] = []  # by the estimator
        self._refuted_at = np.full(len(table.names), -math.inf)  # the screen's evidence, each time
        self._screens: dict[tuple[int, ...], Answers] = {}
        self._estimates: dict[tuple[int | None, tuple[int, ...], int], Answers] = {}

    def run(self, count: int | None, criterion: Criterion, level: float) -> list[Pick]:
        pvalues, terms = [], []
        while len(self._unpicked()) and len(self.picked) != count:
            if not (found := self._step(criterion, level, must_pick=bool(count))):
                break
            pvalues.append(found[1])
            terms.append(self._terms(np.array([found[0]]), criterion))
            self.picked.append(found[0])
        self._estimate([*chain(*terms)], self._seed)  # all at once, which keeps every worker busy
        gains = (self._gains(own, self._seed)[0] for own in terms)
        picks = [Pick(one["value"], one["n"], p) for one, p in zip(gains, pvalues, strict=True)]
        picks = list(takewhile(lambda pick: math.isfinite(pick.gain), picks))  # a note says why
        if not picks and (self.picked or (self._refused and not len(self._unpicked()))):
            raise ValueError(self.notes[0])
        del self.picked[len(picks) :]
        total = sum(max(pick.gain, 0.0) for pick in picks)
        if criterion == "cmi" and total > 0 and total > (entropy := self._entropy()):
            return [pick._replace(gain=pick.gain * entropy / total) for pick in picks]
        return picks

    def _step(
        self, criterion: Criterion, level: float, must_pick: bool
    ) -> tuple[int, float] | None:
        """The best candidate that adds something, with its p-value."""
        strict = level / len(self._unpicked())  # Bonferroni's bound holds for the best of them
        ranked = self._ranked(criterion)
        if np.isin(ranked, self._refused).any():
            return self._step(criterion, level, must_pick) if len(self._unpicked()) else None
        if self._known_columns > 1 and not self._has_structure:
            found = next(self._confirmed(ranked, level, strict), None)
        else:
            found = None if must_pick else next(self._tested(ranked, strict), None)
        return (int(ranked[0]), math.nan) if must_pick and not found else found

    def _ranked(self, criterion: Criterion) -> Integers:
        """The candidates, by what the screen promises or, where it is cheap, by an estimate."""
        candidates = self._unpicked()
        if self._has_structure:
            return _best_first(candidates, self._merits(candidates, criterion))
        screens = [self._screened(given)["value"] for given in self._conditions(criterion)]
        promises = np.nan_to_num(np.mean(screens, axis=0)[candidates]) * self._discounts(candidates)
        ranked, close = _best_first(candidates, promises), promises >= _CLOSE * promises.max()
        if criterion == "mrmr" or (self._method.needs.reads == "numbers" and not self.picked):
            count = len(ranked)  # the second shows which ones the estimator refuses
        else:
            count = min(int(close.sum()), _LEADERS.get(self._known_columns, 0))
        if count > 1 or self._known_columns == 1:
            ranked[:count] = _best_first(ranked[:count], self._merits(ranked[:count], criterion))
        return ranked

    def _tested(self, ranked: Integers, strict: float) -> Iterator[tuple[int, float]]:
        """Those that pass the full test, in order."""
        for some in _in_doubling_parts(ranked):
            pvalues = self._test(some, strict)["pvalue"]
            yield from ((int(c), p) for c, p in zip(some, pvalues, strict=True) if p <= strict)

    def _confirmed(
        self, ranked: Integers, level: float, strict: float
    ) -> Iterator[tuple[int, float]]:
        """Those that pass the screen, and on which the full test agrees with it, in order.

        The screen is fooled by what its regression misses, and by rows that are not independent.
        """
        screened, refuted = self._screened(tuple(self.picked)), 0
        passes = screened["pvalue"] <= strict
        is_large = screened["value"] * screened["n"] >= -math.log(strict)
        is_suspect = (passes | is_large) & (screened["value"] > _GROWTH * self._refuted_at)
        for some in _in_doubling_parts(ranked[is_suspect[ranked]]):
            lenient, refuted = max(level / (refuted + 1) ** 2, strict), refuted + len(some)
            for column, answer in zip(some.tolist(), self._test(some, lenient), strict=True):
                if passes[column] and not answer["is_series"]:
                    if answer["pvalue"] <= lenient or self._is_clear(column):
                        yield column, screened["pvalue"][column]
                elif answer["pvalue"] <= lenient:
                    yield from self._tested(np.array([column]), strict)
                self._refuted_at[column] = screened["value"][column]

    def _is_clear(self, column: int) -> bool:
        """The full test is blind to interactions of many columns, which an estimate can show."""
        gain = self._gains(self._terms(np.array([column]), "cmi"), _OWN_SEED)[0]
        return bool(gain["value"] > _SURELY * gain["stderr"])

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
    def _known_columns(self) -> int:
        return len(self._table.targets) + len(self._table.given) + len(self.picked)

    def _unpicked(self) -> Integers:
        taken = {*self._table.dataset.problems, *self.picked, *self._refused}
        return np.array([one for one in self._table.features if one not in taken], np.int64)

    def _conditions(self, criterion: Criterion) -> list[tuple[int, ...]]:
        if criterion == "jmi" and self.picked:
            return [(one,) for one in self.picked]
        return [tuple(self.picked) if criterion == "cmi" else ()]

    def _merits(self, candidates: Integers, criterion: Criterion) -> Floats:
        """A feature tells nothing in the rows that lack it. Of two equals, the coarser wins."""
        gains = self._gains(self._terms(candidates, criterion), _OWN_SEED)
        self._refused += candidates[gains["n"] == 0].tolist()
        shares = gains["n"] / self._table.dataset.n * self._discounts(candidates)
        merits = np.minimum(gains["value"] * shares, gains["value"])
        doubts = np.minimum(_CLEARLY * gains["stderr"], abs(merits) / 2)
        merits -= doubts * self._uniqueness(candidates)
        merits = np.where(np.isnan(merits), -np.inf, merits)
        # A label that tells as much as a finer column is what that column stands for.
        best, fineness = merits.argmax(), self._uniqueness(candidates)
        noise = np.hypot(gains["stderr"], gains["stderr"][best])
        is_equal = (gains["value"] >= gains["value"][best] - noise) & (
            gains["n"] >= gains["n"][best]
        )
        is_coarser = self._table.dataset.is_category[candidates] & (fineness < fineness[best])
        merits[is_equal & is_coarser] += abs(merits[best])
        return merits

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

    def _terms(self, candidates: Integers, criterion: Criterion) -> list[_Term]:
        features, conditions = tuple(candidates.tolist()), self._conditions(criterion)
        terms = [_Term(features, None, given, 1 / len(conditions)) for given in conditions]
        if criterion == "mrmr":
            terms += [_Term(features, other, (), -1 / len(self.picked)) for other in self.picked]
        return terms

    def _gains(self, terms: list[_Term], seed: int) -> Answers:
        self._estimate(terms, seed)
        each = np.array([self._known(term, seed)[list(term.features)] for term in terms])
        weights = np.array([term.weight for term in terms])
        gains: Answers = each[weights > 0][-1]
        gains["value"] = weights @ each["value"]
        gains["stderr"] = each["stderr"][weights > 0].mean(axis=0)
        return gains

    def _estimate(self, terms: list[_Term], seed: int) -> None:
        """Whichever of them are not known yet."""
        dataset, parts, stores = self._seeded(seed), [], []
        for term in reversed(terms):  # the dearest first
            known, features = self._known(term, seed), np.array(term.features)
            new = features[~_are_answered(known[features])]
            for part in parts_of(dataset, self._queries(new, term.other, term.given)):
                parts.append(part)
                stores.append(known)
        task, total = partial(estimate, self._method), sum(map(len, parts))
        found = stream(task, dataset, parts, self._execution, "Estimating", total) if parts else ()
        answers = [blank_answers(0)]
        for (part, own), known in zip(found, stores, strict=True):
            known[part.columns[:, 0]] = own
            answers.append(own)
        self._note(np.concatenate(answers))

    def _known(self, term: _Term, seed: int) -> Answers:
        """By column."""
        if (key := (term.other, term.given, seed)) not in self._estimates:
            self._estimates[key] = blank_answers(len(self._table.names))
        return self._estimates[key]

    def _seeded(self, seed: int) -> Dataset:
        dataset = self._table.dataset
        return replace(dataset, handling=dataset.handling._replace(seed=seed))

    def _note(self, answers: Answers) -> None:
        reasons = answers["reason"]
        self.notes += filter(None, reasons) if self.picked else notes_on_pairs(answers, ())

    def _queries(self, candidates: Integers, other: int | None, given: tuple[int, ...]) -> Batch:
        against = self._table.targets if other is None else [other]
        return Batch.of(candidates[:, None], against, [*self._table.given, *given])


def _best_first(candidates: Integers, promises: Floats) -> Integers:
    return candidates[np.argsort(-promises.round(9), kind="stable")]  # of two copies, the first


def _in_doubling_parts(ranked: Integers) -> Iterator[Integers]:
    """The leader mostly passes. If it does not, several can be tested side by side."""
    return (ranked[2**step - 1 : 2 ** (step + 1) - 1] for step in range(len(ranked).bit_length()))


def _are_answered(answers: Answers) -> Flags:
    return np.asarray((answers["n"] > 0) | answers["reason"].astype(bool))
