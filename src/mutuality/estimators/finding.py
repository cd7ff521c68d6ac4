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
    correction: float = 0.0  # how far neighbours moved it from a model, up to their noise

    @property
    def value(self) -> float:
        return float(self.local.sum()) / len(self.local)


class Findings(NamedTuple):
    """Those of a batch: the pointwise values end to end, and the rest by query."""

    local: Floats
    paths: list[str]
    lower_bound: Flags
    noise: Floats
    correction: Floats

    @classmethod
    def of(cls, findings: Sequence[Finding]) -> "Findings":
        parts, paths, bounds, noises, corrections = zip(*findings, strict=True)
        local = np.require(
            parts[0] if len(parts) == 1 else np.concatenate(parts), np.float64, ["C", "W"]
        )
        return cls(local, list(paths), np.array(bounds), *np.array([noises, corrections], float))

    @classmethod
    def bare(cls, local: Floats, path: str, count: int) -> "Findings":
        """Pointwise values with nothing more to say."""
        return cls(
            local, [path] * count, np.zeros(count, np.bool_), np.zeros(count), np.zeros(count)
        )

    def only(self) -> Finding:
        """Of a batch of one."""
        rest = bool(self.lower_bound[0]), float(self.noise[0]), float(self.correction[0])
        return Finding(self.local, self.paths[0], *rest)


def as_finding(found: Floats | Finding, path: str) -> Finding:
    return found if isinstance(found, Finding) else Finding(found, path)


def total(findings: Sequence[Finding]) -> Finding:
    return Finding(
        sum((finding.local for finding in findings[1:]), findings[0].local),
        " + ".join(dict.fromkeys(finding.path for finding in findings if finding.path)),
        any(finding.lower_bound for finding in findings),
        math.hypot(*(finding.noise for finding in findings)),
        math.hypot(*(finding.correction for finding in findings)),
    )


def chain_rule(
    parts: list[Part], between: Callable[[list[Part], list[Part]], Finding]
) -> list[Finding]:
    """The terms of a total correlation: what two halves share, then what each holds within."""
    if len(parts) < 2:
        return []
    halves = parts[: len(parts) // 2], parts[len(parts) // 2 :]
    return [between(*halves), *(term for half in halves for term in chain_rule(half, between))]
