"""An interval from estimates on halves of the rows.

A half never repeats a row, since a copy would be its own nearest neighbour.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import TypeAlias

import numpy as np
from scipy import special

from mutuality.arrays import Floats, Integers, Rows
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.groups import groups_on
from mutuality.data.needs import Needs
from mutuality.data.prepare import prepare
from mutuality.data.refine import narrowed_to
from mutuality.engine.answers import Pointwise
from mutuality.estimators import Estimator
from mutuality.lazy import cached_property
from mutuality.parallel import Workers

Measure: TypeAlias = Callable[[Dataset, Batch, Estimator, Workers], Pointwise]

_SPLITS, _BLOCKS = 6, 16  # a series is dealt out in whole blocks
_LEAST_GROUPS = 4

# Fitted for coverage and width on the families that the default was designed on.
_WEIGHT_OF_STDERR, _WEIGHT_OF_HALVES = 0.3, 1.1  # above 1 in all, since both are noisy
_STILL_TO_COME, _CHANCE, _MOST = 3.0, 0.4, 8.0  # the last two in standard errors
_OVERSHOOT = 0.25  # of the shortfall: a method that is too coarse can also come out high


@dataclass(eq=False)
class Interval:
    """How far an interval reaches from an estimate. The work waits until it is asked for."""

    measure: Measure
    dataset: Dataset
    query: Batch  # refined
    estimator: Estimator
    workers: int | None
    shortfall: float  # as in `Finding`
    missed_side: int  # 1 if structure that was missed leaves the value low, and -1 if high

    def margins(self, level: float, value: float, stderr: float) -> tuple[float, float]:
        """Below and above, in nats."""
        z = NormalDist().inv_cdf((1 + level) / 2)
        if self._groups is not None:
            z = float(special.stdtrit(self._groups.max(), (1 + level) / 2))
        if (halves := self._halves) is None:
            return z * stderr, z * stderr
        # Two halves differ by twice the standard error of the whole.
        of_halves = float(np.square(np.diff(halves)).mean()) / 4
        spread = math.sqrt(_WEIGHT_OF_STDERR * stderr**2 + _WEIGHT_OF_HALVES * of_halves)
        if self.estimator.needs.interval == "spread":
            return z * spread, z * spread
        # Bias fades slowly with n, so several times the last doubling's gain may still be to come.
        to_come = _STILL_TO_COME * (value - float(halves.mean())) * self.missed_side
        more, less = (
            min(max(u - _CHANCE * spread, 0), _MOST * spread) for u in (to_come, -to_come)
        )
        more += self.shortfall
        # Rows that are close in time pass for structure.
        less = _OVERSHOOT * self.shortfall + less * self._is_series
        below, above = (less, more)[:: self.missed_side]
        return z * spread + below, z * spread + above

    @property
    def _is_series(self) -> bool:
        return bool(self.dataset.are_series(self.query)[0])

    @cached_property
    def _groups(self) -> Integers | None:
        """Of the query's rows, if there are enough to deal out."""
        if self.dataset.groups is None:
            return None
        groups = groups_on(self.dataset, self.query.rows)
        return groups if groups.max() + 1 >= _LEAST_GROUPS else None

    @cached_property
    def _halves(self) -> Floats | None:
        """Their estimates as (split, half), or None if the estimator refuses so few rows."""
        if self.dataset.count(self.query.rows) < _BLOCKS or not self.query.dimensions:
            return None
        with Workers(self.workers) as workers:
            try:
                sample = prepare(self.dataset, self.query, Needs(), workers)
                n, rng = sample.n, np.random.default_rng(sample.seed)
                rows = sample.rows if self._is_series else sample.rows[sample.canonical_rows()]
                blocks = np.arange(n) * _BLOCKS // n if self._is_series else np.arange(n)
                if self._groups is not None:
                    rows, blocks = sample.rows, self._groups
                sides = [
                    (rng.permutation(blocks.max() + 1) % 2).take(blocks) for _ in range(_SPLITS)
                ]
                halves = [rows[side == half] for side in sides for half in (0, 1)]
                found = workers.map(lambda half: self._on(half, workers.within()), halves, n * 1e-7)
            except ValueError:
                return None
        return np.reshape(found, (_SPLITS, 2))

    def _on(self, rows: Rows, workers: Workers) -> float:
        half = replace(self.query, rows=self.dataset.flags(rows))
        refined = narrowed_to(self.dataset, half, self.estimator.needs, self.estimator.name)
        return float(self.measure(*refined, self.estimator, workers).findings.local.mean())
