"""The one rule by which the default chooses among its candidates."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from mutuality.data.sample import Sample
from mutuality.estimators.finding import Finding

CLEARLY = 2.0  # standard errors, beyond which a difference is taken for real


class Offer(NamedTuple):
    """A candidate's answer."""

    finding: Finding
    is_final: bool = False  # whether no dearer candidate could find more


Measure: TypeAlias = Callable[[Sample], Finding]


class Contest(NamedTuple):
    """What a candidate may draw on."""

    rivals: list[Finding]  # the offers so far
    by_others: Measure  # for a sample that it has reshaped: the other candidates, block by block
    by_all: Measure  # for another question


Candidate: TypeAlias = Callable[[Sample, Contest], Offer | None]  # None where it does not apply


def best(findings: Iterable[Finding]) -> Finding:
    """A method that misses some structure comes out low. So the surest large value wins.

    If a rival found signs of more, or found about as much and is a bound, so may the winner be.
    """
    rivals = list(findings)
    winner = max(rivals, key=assured)
    reach = max(assured(rival) + rival.shortfall / 2 for rival in rivals)
    near = (rival for rival in rivals if rival.value + rival.shortfall >= winner.value)
    return winner._replace(
        lower_bound=any(rival.lower_bound for rival in near),
        shortfall=max(winner.shortfall, reach - winner.value),
    )


def settled(winner: Finding, final: Finding) -> Finding:
    """A candidate that could not have missed anything, and agrees, leaves no room for more."""
    if abs(winner.value - final.value) > CLEARLY * math.hypot(winner.noise, final.noise):
        return winner
    shortfall = min(winner.shortfall, final.shortfall)
    return winner._replace(lower_bound=final.lower_bound, shortfall=shortfall)


def assured(finding: Finding) -> float:
    return finding.value - CLEARLY * finding.noise
