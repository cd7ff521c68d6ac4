"""Finds the pairs that no small set of other columns explains.

It is the skeleton of the PC algorithm (Spirtes and Glymour, 1991) in the form that ignores the
order of the columns (Colombo and Maathuis, 2014). Only the most promising sets are tried.

A set also silences a test when it all but fixes one end of the pair, as a near copy does. So a set
counts only if it obeys the data processing inequality: a column that stands between x and y tells
more about y than x does.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from mutuality.inference.components import LOST, Outcome
from mutuality.inference.sequential import false_discovery_rates

Pair: TypeAlias = tuple[int, int]  # ascending, like a set
Set: TypeAlias = tuple[int, ...]
Query: TypeAlias = tuple[Pair, Set]

_MOST_NEIGHBOURS, _MOST_SETS = 10, 12  # that are ranked, for each end of a pair and each size
_FALSE_SHARE = 5  # the false discovery rate, in units of the level
_WAVES = slice(1), slice(1, 4)  # of the ranked sets. The best goes first, as it often settles it
_TIE = 1e-6  # exact copies differ by this share of their evidence at most, through rounding


class Tests(Protocol):
    """The sets in one call are of one size."""

    count: int  # of all pairs

    def dependent_pairs(self) -> dict[Pair, Outcome]:
        """Those that pass with no condition."""

    def given_sets(self, queries: Sequence[Query]) -> list[Outcome]: ...

    def roughly(self, queries: Sequence[Query]) -> list[float]:
        """The evidence that each set would leave."""

    def confirmed(self, queries: Sequence[Query]) -> dict[Pair, Outcome]:
        """By a second test, for the pairs that need one."""


@dataclass
class Link:
    """A pair that is dependent, and what the sets that were tried left of that."""

    alone: Outcome
    weakest: Outcome
    given: Set = ()  # the set that left least
    evidence: dict[Set, float] = field(default_factory=dict)  # that each set would roughly leave
    silencing: list[Set] = field(default_factory=list)  # sets that hide it but do not explain it
    rivals: set[int] = field(default_factory=set)  # columns that might have the link instead

    @property
    def rank(self) -> tuple[float, float]:
        """Least for the clearest. Evidence parts those whose p-values are too small to store."""
        return max(self.weakest.pvalue, LOST), -self.weakest.evidence


class _Claim(NamedTuple):
    """That `column` tells about `target`, beyond its `rival` and the `rest` of a set."""

    target: int
    column: int
    rival: int
    rest: Set

    @property
    def swapped(self) -> "_Claim":
        return self._replace(column=self.rival, rival=self.column)

    @property
    def with_rival(self) -> Query:
        return _pair(self.target, self.column), tuple(sorted((*self.rest, self.rival)))

    @property
    def without_rival(self) -> Query:
        return _pair(self.target, self.column), self.rest


class Skeleton:
    """Only `sources` can explain a pair."""

    def __init__(self, tests: Tests, level: float, sources: set[int]) -> None:
        self._tests, self._level, self._sources = tests, level, sources
        self._dependent = dependent = tests.dependent_pairs()
        self._outcomes: dict[Query, Outcome] = {(pair, ()): one for pair, one in dependent.items()}
        self._threshold = level
        self.links = {pair: Link(one, one) for pair, one in dependent.items()}
        self.explained: dict[Pair, Set] = {}
        self._prune()

    def search(self, max_given: int) -> None:
        for size in range(1, max_given + 1):
            sets = self._ranked_sets(size)
            for wave in _WAVES:
                still_open = [u for u, link in self.links.items() if self._passes(link.weakest)]
                self._try([(pair, given) for pair in still_open for given in sets[pair][wave]])
            self._prune()
        weakest = [(pair, link.given) for pair, link in self.links.items()]
        for pair, found in self._tests.confirmed(weakest).items():
            link = self.links[pair]
            link.weakest = link.weakest._replace(pvalue=max(link.weakest.pvalue, found.pvalue))
        self._prune()

    def _prune(self) -> None:
        """Among many pairs some pass by chance, so the share of false links is bounded too."""
        pvalues = np.array([link.weakest.pvalue for link in self.links.values()])
        rates = false_discovery_rates(pvalues) * self._tests.count / max(len(pvalues), 1)
        fails = (pvalues > self._level) | (rates > _FALSE_SHARE * self._level)
        for pair in list(itertools.compress(self.links, fails)):
            self.explained[pair] = self.links.pop(pair).given
        self._threshold = self._level * min(_FALSE_SHARE * len(self.links) / self._tests.count, 1)

    def _passes(self, found: Outcome) -> bool:
        return found.pvalue <= self._threshold

    def _is_clear(self, evidence: float) -> bool:
        """Twice the evidence that a link needs."""
        return evidence >= -2 * math.log(self._threshold)

    def _ranked_sets(self, size: int) -> dict[Pair, list[Set]]:
        neighbours = self._neighbours()
        sets = {pair: self._sets(pair, size, neighbours) for pair in self.links}
        if queries := [(pair, given) for pair, own in sets.items() for given in own]:
            for (pair, given), left in zip(queries, self._tests.roughly(queries), strict=True):
                self.links[pair].evidence[given] = left
        return {u: sorted(own, key=self.links[u].evidence.__getitem__) for u, own in sets.items()}

    def _neighbours(self) -> dict[int, list[int]]:
        neighbours: dict[int, list[int]] = {end: [] for pair in self.links for end in pair}
        for pair in self.links:
            for end, other in (pair, pair[::-1]):
                if other in self._sources:
                    neighbours[end].append(other)
        return neighbours

    def _sets(self, pair: Pair, size: int, neighbours: dict[int, list[int]]) -> list[Set]:
        """Of either end's neighbours. First come those with a part that already left little."""
        link, ranks = self.links[pair], dict[Set, tuple[float, float, float]]()
        for end, other in (pair, pair[::-1]):
            to_end = {one: self._alone(one, end) for one in neighbours[end] if one != other}
            to_both = {one: min(to_end[one], self._alone(one, other)) for one in to_end}
            closest = sorted(to_end, key=lambda one: (to_both[one], to_end[one]), reverse=True)
            own = {}
            for given in itertools.combinations(sorted(closest[:_MOST_NEIGHBOURS]), size):
                # What explains a pair must hold a column that depends on both of its ends.
                shared = sum(map(to_both.__getitem__, given))
                if shared and not any(set(one) <= set(given) for one in link.silencing):
                    parts = itertools.combinations(given, size - 1)
                    left = min(link.evidence.get(part, math.inf) for part in parts)
                    own[given] = left, -shared, -sum(map(to_end.__getitem__, given))
            ranks |= {one: own[one] for one in sorted(own, key=own.__getitem__)[:_MOST_SETS]}
        return sorted(ranks, key=ranks.__getitem__)

    def _alone(self, x: int, y: int) -> float:
        found = self._dependent.get(_pair(x, y))
        return found.evidence if found else 0.0

    def _try(self, queries: list[Query]) -> None:
        self._run(queries)
        queries = [query for query in queries if self._has_enough_rows(query)]
        rivals = self._lesser_rivals(queries)
        for pair, given in queries:
            link, found = self.links[pair], self._outcomes[pair, given]
            if (pair, given) in rivals:
                link.silencing.append(given)
                link.rivals.add(rivals[pair, given])
            elif found.evidence < link.weakest.evidence:
                link.weakest, link.given = found, given

    def _run(self, queries: Iterable[Query]) -> None:
        if new := [query for query in dict.fromkeys(queries) if query not in self._outcomes]:
            for query, found in zip(new, self._tests.given_sets(new), strict=True):
                is_spent = math.isnan(found.pvalue)  # an end is a function of the set
                self._outcomes[query] = Outcome(1.0, 0.0, found.n) if is_spent else found

    def _has_enough_rows(self, query: Query) -> bool:
        """A set's gaps may leave too few rows to show the link, whether it explains it or not."""
        alone = self.links[query[0]].alone
        share = self._outcomes[query].n / alone.n
        return share >= 0.5 or self._is_clear(share * alone.evidence)

    def _lesser_rivals(self, queries: list[Query]) -> dict[Query, int]:
        """The sets that do not count, each with a column that has less claim than an end has."""
        claims = [
            claim
            for pair, given in queries
            # A faint link may be there by chance, and is easily explained by anything.
            if self._is_clear(self.links[pair].alone.evidence)
            and not self._passes(self._outcomes[pair, given])
            for claim in _claims(pair, given)
        ]
        self._run(claim.swapped.with_rival for claim in claims)
        claims = [claim for claim in claims if self._is_faint(claim.swapped.with_rival)]
        self._run(one.without_rival for claim in claims for one in (claim, claim.swapped))
        return {claim.with_rival: claim.rival for claim in claims if self._prevails(claim)}

    def _is_faint(self, query: Query) -> bool:
        return not self._is_clear(self._outcomes[query].evidence)

    def _prevails(self, claim: _Claim) -> bool:
        # Two columns must not each lose the link to the other.
        has_won = claim.column in self.explained.get(_pair(claim.target, claim.rival), ())
        if has_won and not self._passes(self._outcomes[claim.swapped.with_rival]):
            return True
        return self._merit(claim) >= (1 - _TIE) * self._merit(claim.swapped)

    def _merit(self, claim: _Claim) -> float:
        return sum(self._outcomes[one].evidence for one in (claim.with_rival, claim.without_rival))


def _claims(pair: Pair, given: Set) -> Iterator[_Claim]:
    """Of each end, against each column of the set."""
    for rival in given:
        rest = tuple(one for one in given if one != rival)
        yield from (_Claim(target, column, rival, rest) for target, column in (pair, pair[::-1]))


def _pair(x: int, y: int) -> Pair:
    return (x, y) if x < y else (y, x)
