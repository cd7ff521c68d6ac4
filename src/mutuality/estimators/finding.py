"""Pointwise values, with what an estimator knows about them."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from mutuality.arrays import Flags, Floats

Part = TypeVar("Part")


class Finding(NamedTuple):
    local: Floats
    path: str  # how the values were reached
    lower_bound: bool = False  # the data show this much, and cannot settle how much more
    noise: float = 0.0  # how far chance alone moves the value when there is nothing to find
    shortfall: float = 0.0  # nats that the method may have been too coarse to see

    @property
    def value(self) -> float:
        return float(self.local.sum()) / len(self.local)


class Findings(NamedTuple):
    """Those of a batch: the pointwise values end to end, and the rest by query."""

    local: Floats
    paths: list[str]
    lower_bound: Flags
    noise: Floats
    shortfall: Floats

    @classmethod
    def of(cls, findings: Sequence[Finding]) -> "Findings":
        parts, paths, bounds, noises, shortfalls = zip(*findings, strict=True)
        local = np.require(
            parts[0] if len(parts) == 1 else np.concatenate(parts), np.float64, ["C", "W"]
        )
        return cls(local, list(paths), np.array(bounds), *np.array([noises, shortfalls], float))

    @classmethod
    def bare(cls, local: Floats, path: str, count: int) -> "Findings":
        """Pointwise values with nothing more to say."""
        return cls(
            local, [path] * count, np.zeros(count, np.bool_), np.zeros(count), np.zeros(count)
        )

    def only(self) -> Finding:
        """Of a batch of one."""
        return self.at(0, slice(None))

    def at(self, query: int, rows: slice) -> Finding:
        errors = float(self.noise[query]), float(self.shortfall[query])
        return Finding(self.local[rows], self.paths[query], bool(self.lower_bound[query]), *errors)

    def put(self, query: int, rows: slice, finding: Finding) -> None:
        self.local[rows], self.paths[query], self.lower_bound[query] = finding[:3]
        self.noise[query], self.shortfall[query] = finding.noise, finding.shortfall


def as_finding(found: Floats | Finding, path: str) -> Finding:
    return found if isinstance(found, Finding) else Finding(found, path)


def total(findings: Sequence[Finding]) -> Finding:
    return Finding(
        sum((finding.local for finding in findings[1:]), findings[0].local),
        " + ".join(dict.fromkeys(finding.path for finding in findings if finding.path)),
        any(finding.lower_bound for finding in findings),
        math.hypot(*(finding.noise for finding in findings)),
        math.hypot(*(finding.shortfall for finding in findings)),
    )


def chain_rule(
    parts: list[Part], between: Callable[[list[Part], list[Part]], Finding]
) -> list[Finding]:
    """The terms of a total correlation: what two halves share, then what each holds within."""
    if len(parts) < 2:
        return []
    halves = parts[: len(parts) // 2], parts[len(parts) // 2 :]
    return [between(*halves), *(term for half in halves for term in chain_rule(half, between))]
