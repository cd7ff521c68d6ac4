"""Pointwise values, with what an estimator knows about them."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from mutuality.arrays import Floats, Integers

# From (pair, 2) column numbers to pointwise values as (pair, row), and each pair's noise.
PairMeasure: TypeAlias = Callable[[Integers], tuple[Floats, Floats]]


class Finding(NamedTuple):
    local: Floats
    path: str  # how the values were reached
    lower_bound: bool = False  # the data show this much, and cannot settle how much more
    noise: float = 0.0  # how far chance alone moves the value when there is nothing to find
    leaning: float = 0.0  # how far it rests on neighbours against a model, up to their noise

    @property
    def value(self) -> float:
        return float(self.local.sum()) / len(self.local)


def local_values(found: Floats | Finding) -> Floats:
    return found.local if isinstance(found, Finding) else found


def as_finding(found: Floats | Finding, path: str) -> Finding:
    return found if isinstance(found, Finding) else Finding(found, path)


def total(findings: Sequence[Finding]) -> Finding:
    return Finding(
        sum((finding.local for finding in findings[1:]), findings[0].local),
        " + ".join(dict.fromkeys(finding.path for finding in findings if finding.path)),
        any(finding.lower_bound for finding in findings),
        math.hypot(*(finding.noise for finding in findings)),
        math.hypot(*(finding.leaning for finding in findings)),
    )
