"""Finds the pairs that no small set of other columns explains.

It is the skeleton of the PC algorithm (Spirtes and Glymour, 1991) in the form that ignores the
order of the columns (Colombo and Maathuis, 2014). Only the most promising sets are tried.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from mutuality.inference.components import Outcome
from mutuality.inference.sequential import false_discovery_rates

Pair: TypeAlias = tuple[int, int]  # ascending, like a set
Set: TypeAlias = tuple[int, ...]
Test: TypeAlias = Callable[[Sequence[tuple[Pair, Set]], str], list[Outcome]]  # given a title

_MOST_NEIGHBOURS, _MOST_SETS = 10, 12  # for each end of a pair; of each size
_FALSE_SHARE = 5  # the false discovery rate, in units of the level
_WAVES = (0, 1, 4, None)  # of a pair's sets, since the first often settles it


@dataclass
class Link:
    """A pair that is dependent, and what the sets that were tried left of that."""

    alone: Outcome
    weakest: Outcome
    given: Set = ()  # the set that left least
    evidence: dict[Set, float] = field(default_factory=dict)
    deciding: list[Set] = field(default_factory=list)  # sets of which one end is a function
    rivals: Set = ()  # columns to which the link might as well belong

    @property
    def merit(self) -> float:
        return self.alone.evidence + self.weakest.evidence


class Skeleton:
    """`dependent` has the pairs that pass with no condition, of `count` that were tested."""

    def __init__(
        self, dependent: dict[Pair, Outcome], count: int, level: float, sources: set[int]
    ) -> None:
        self._dependent, self._count, self._level, self._sources = dependent, count, level, sources
        self.links = {pair: Link(one, one) for pair, one in dependent.items()}
        self._dropped: dict[Pair, Link] = {}
        self.threshold = level
        self.prune()

    @property
    def explained(self) -> dict[Pair, Set]:
        return {pair: link.given for pair, link in self._dropped.items() if link.given}

    def search(self, test: Test, max_given: int) -> None:
        for size in range(1, max_given + 1):
            neighbours, pairs = self._neighbours(), list(self.links)
            while pairs:
                self._try({pair: self._sets(pair, size, neighbours) for pair in pairs}, test, size)
                pairs = self._spare_rivals()
                self.prune()
                pairs = [pair for pair in pairs if pair in self.links]
        self._drop_functions()

    def confirm(self, test: Callable[[dict[Pair, Set]], dict[Pair, Outcome]]) -> None:
        """By a second test of any links, each given the set that came closest to explaining it."""
        weakest = {pair: link.given for pair, link in self.links.items()}
        for pair, found in test(weakest).items():
            if found.pvalue > self.links[pair].weakest.pvalue:
                self.links[pair].weakest = found
        self.prune()

    def prune(self) -> None:
        """Among many pairs some pass by chance, so the share of false links is bounded too."""
        pvalues = np.array([link.weakest.pvalue for link in self.links.values()])
        rates = false_discovery_rates(pvalues) * self._count / max(len(pvalues), 1)
        fails = (pvalues > self._level) | (rates > _FALSE_SHARE * self._level)
        for pair in list(itertools.compress(self.links, fails)):
            self._drop(pair, self.links[pair].given)
        self.threshold = self._level * min(_FALSE_SHARE * len(self.links) / self._count, 1)

    def _try(self, sets: dict[Pair, list[Set]], test: Test, size: int) -> None:
        for wave in itertools.starmap(slice, itertools.pairwise(_WAVES)):
            open_pairs = [pair for pair in sets if not self._is_explained(pair)]
            queries = [(pair, one) for pair in open_pairs for one in sets[pair][wave]]
            for query, found in zip(queries, test(queries, f"Given {size}"), strict=True):
                self._record(*query, found)

    def _is_explained(self, pair: Pair) -> bool:
        return self.links[pair].weakest.pvalue > self.threshold

    def _spare_rivals(self) -> list[Pair]:
        """Two columns that are much alike each explain the other's link to a third.

        Both links would be lost, so the clearer one gets a new start without its rival.
        """
        lost = {pair: link for pair, link in self.links.items() if self._is_explained(pair)}
        spared = {}
        for pair, link in lost.items():
            if len(link.given) > 1 or link.alone.pvalue > self.threshold**2:
                continue  # a faint link is easily explained by anything
            for end, other in (pair, pair[::-1]):
                rival = _pair(end, link.given[0])
                if (its := lost.get(rival) or self._dropped.get(rival)) and its.given == (other,):
                    is_better = (link.merit, pair) > (its.merit, rival)
                    if is_better or rival not in lost:
                        spared[pair] = Link(link.alone, link.alone, rivals=link.rivals + link.given)
        self.links |= spared
        return list(spared)

    def _drop(self, pair: Pair, given: Set) -> None:
        self._dropped[pair] = replace(self.links.pop(pair), given=given, evidence={})

    def _neighbours(self) -> dict[int, list[int]]:
        neighbours: dict[int, list[int]] = {end: [] for pair in self.links for end in pair}
        for pair in self.links:
            for end, other in (pair, pair[::-1]):
                if other in self._sources:
                    neighbours[end].append(other)
        return neighbours

    def _sets(self, pair: Pair, size: int, neighbours: dict[int, list[int]]) -> list[Set]:
        """Of either end's neighbours, the most promising first."""
        link, promises = self.links[pair], dict[Set, tuple[float, float]]()
        for end, other in (pair, pair[::-1]):
            ties = {
                one: (min(self._alone(one, end), self._alone(one, other)), self._alone(one, end))
                for one in neighbours[end]
                if one != other and one not in link.rivals
            }
            closest = sorted(ties, key=ties.__getitem__, reverse=True)
            own = {}
            for given in itertools.combinations(sorted(closest[:_MOST_NEIGHBOURS]), size):
                # What explains a pair must hold a column that depends on both of its ends.
                shared = sum(ties[one][0] for one in given)
                if shared and not any(set(one) <= set(given) for one in link.deciding):
                    parts = itertools.combinations(given, size - 1)
                    left = min(link.evidence.get(part, math.inf) for part in parts)
                    own[given] = left, -shared - 1e-6 * sum(ties[one][1] for one in given)
            promises |= {one: own[one] for one in sorted(own, key=own.__getitem__)[:_MOST_SETS]}
        return sorted(promises, key=promises.__getitem__)

    def _alone(self, x: int, y: int) -> float:
        found = self._dependent.get(_pair(x, y))
        return found.evidence if found else 0.0

    def _record(self, pair: Pair, given: Set, found: Outcome) -> None:
        link = self.links[pair]
        share = found.n / link.alone.n
        if share < 0.5 and share * link.alone.evidence < -2 * math.log(self.threshold):
            return  # its gaps leave too few rows to show the link, with or without it
        if math.isnan(found.pvalue):
            link.deciding.append(given)
            return
        link.evidence[given] = found.evidence
        if found.evidence < link.weakest.evidence:
            link.weakest, link.given = found, given

    def _drop_functions(self) -> None:
        """A function of other columns tells nothing beyond them, so no test can part them.

        It loses a link only to one of those columns which has that link in its own right.
        """
        sure = {pair for pair, link in self.links.items() if not link.deciding}
        for pair, link in list(self.links.items()):
            for given in link.deciding:
                if any(all(_pair(one, end) in sure for end in pair) for one in given):
                    self._drop(pair, given)
                    break


def _pair(x: int, y: int) -> Pair:
    return (x, y) if x < y else (y, x)
