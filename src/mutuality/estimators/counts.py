"""The estimator for labels, which treats every distinct value as one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.needs import Needs
from mutuality.data.sample import Sample
from mutuality.estimators.base import Estimator
from mutuality.estimators.finding import Finding
from mutuality.kernels.digamma import add_digamma
from mutuality.kernels.tallies import (
    SPARSE,
    chance_excess,
    combine,
    correct_for_chance,
    tally,
    unseen_entropy,
)
from mutuality.lazy import cached_property
from mutuality.models.moments import Moments, by_counts
from mutuality.parallel import Workers
from mutuality.settings import require_choice


@dataclass(frozen=True)
class Counts(Estimator):
    """Mutual information from the table of counts.

    `correction="none"` is the plug-in estimate, ⟨log(n n_xy / (n_x n_y))⟩, which is too high on a
    sparse table. `"chance"` puts ψ for log, and subtracts the exact mean under shuffling. It then
    stretches the rest, so that labels which determine each other still get their entropy.
    """

    correction: Literal["chance", "none"] = "chance"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("correction", self.correction, ("chance", "none"))

    @cached_property
    def needs(self) -> Needs:
        return Needs(reads="labels", stderr_factor=1.0)

    def shortcut(self, dataset: Dataset, batch: Batch, workers: Workers) -> Moments | None:
        if self.correction == "none" or batch.dimensions > 2:
            return None
        return by_counts(dataset, batch.columns, workers)

    def local_mutual_info(self, sample: Sample) -> Finding:
        codes = [sample.codes(axis) for axis in range(len(sample.joint))]
        x, y, given = ([codes[axis] for axis in axes] for axes in sample.axes)
        return self.information(x, y, given, sample.n)

    def local_entropy(self, sample: Sample) -> Finding:
        codes = [sample.codes(axis) for axis in range(len(sample.x))]
        found = self.entropy(combine(codes, sample.n))
        # Labels have no unit, so this cancels what is added for the columns' units.
        return found._replace(local=found.local - sum(column.log_unit for column in sample.x))

    def information(
        self, x: Sequence[Integers], y: Sequence[Integers], given: Sequence[Integers], n: int
    ) -> Finding:
        strata = combine(given, n)
        with_x, with_y = combine([strata, *x], n), combine([strata, *y], n)
        cells = combine([with_x, with_y], n)
        local = self._log_tally(cells)
        unseen = _unseen(cells) + _unseen(strata) - _unseen(with_x) - _unseen(with_y)
        del cells
        of_all, of_x, of_y = (
            self._add_log_tally(local, sign, codes)
            for sign, codes in ((1, strata), (-1, with_x), (-1, with_y))
        )
        if self.correction == "none":
            return Finding(local, "counts")
        chance = chance_excess(with_x, with_y, strata)
        ceiling = of_all - max(of_x, of_y)  # the smaller entropy
        freedom = float(with_x.max() * with_y.max() / (strata.max() + 1))
        raw = float(local.mean())
        stretch, noise, is_bound = correct_for_chance(raw, chance, unseen, ceiling, freedom, n)
        return Finding((local - chance) * stretch, "counts", is_bound, noise)

    def entropy(self, codes: Integers) -> Finding:
        """With ψ for log this is Zhang's (2012) estimate, whose bias falls exponentially."""
        local = self._log_tally(np.zeros_like(codes)) - self._log_tally(codes)
        return Finding(local, "counts", bool(np.mean(tally(codes) == 1) > SPARSE / 2))

    def _add_log_tally(self, local: Floats, sign: int, codes: Integers) -> float:
        """Return its mean, so that only one such array is held at a time."""
        logs = self._log_tally(codes)
        local += sign * logs
        return float(logs.mean())

    def _log_tally(self, codes: Integers) -> Floats:
        sizes = np.bincount(codes)
        if self.correction == "none":
            return np.log(sizes.take(codes))
        logs = np.zeros((1, len(sizes)))
        add_digamma(logs, 1, sizes[None])
        del sizes
        return logs.take(codes)


def _unseen(codes: Integers) -> float:
    _, lone, twos = np.bincount(np.bincount(codes), minlength=3)[:3]
    return unseen_entropy(lone, twos, len(codes))
