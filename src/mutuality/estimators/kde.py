"""Dadkhah, Midi and Sharipov's kernel estimator, with classical or robust scatter."""

import math
from dataclasses import dataclass
from typing import get_args

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.needs import Needs
from mutuality.data.sample import Sample
from mutuality.estimators.base import Estimator
from mutuality.kernels.gaussian_sums import gaussian_sums
from mutuality.kernels.series import autocorrelation
from mutuality.kernels.tallies import combine
from mutuality.lazy import cached_property
from mutuality.models.scatter import Scatter, SingularScatterError, cholesky, fit_scatter, whiten
from mutuality.settings import require_choice, require_number

# Harrold, Sharma and Sheather's (2001) widening of the reference bandwidth.
_FACTOR, _SMALL_SAMPLE_FACTOR, _SMALL_SAMPLE = 1.5, 1.8, 200
_NARROWEST_FACTOR = 1e-6  # narrower kernels would see only their own row


@dataclass(frozen=True)
class KDE(Estimator):
    """⟨log p(x, y) - log p(x) - log p(y)⟩, from Gaussian kernels shaped like the scatter S.

    In d dimensions a kernel's covariance is λ² times that space's block of S, with
    λ = factor · (4 / ((d + 2) n))^(1 / (d + 4)). `scatter` is the sample covariance
    ("classical") or a reweighted robust fit ("mcd", "mve") that a second cluster or outliers do
    not inflate. `factor` defaults to 1.5, or below 200 rows to 1.8 less the lag-1 autocorrelation
    of a declared series.
    """

    scatter: Scatter = "mcd"
    factor: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("scatter", self.scatter, get_args(Scatter))
        if self.factor is not None:
            require_number("factor", self.factor, above=_NARROWEST_FACTOR)

    @cached_property
    def name(self) -> str:
        return f"kde-{self.scatter}"

    @cached_property
    def needs(self) -> Needs:
        return Needs(series="neither")

    def local_mutual_info(self, sample: Sample) -> Floats:
        if self.scatter != "classical" and _are_most_rows_equal(sample):
            raise ValueError(
                f"{self.name} has no bandwidth, because most rows are equal. "
                "Use the default estimator"
            )
        covariance = self._covariance(sample)
        terms = self._log_density(sample, covariance, list(range(len(covariance))))
        for sign, axes in sample.margins:
            terms -= sign * self._log_density(sample, covariance, axes)
        return terms

    def local_entropy(self, sample: Sample) -> Floats:
        covariance = self._covariance(sample)
        return -self._log_density(sample, covariance, list(range(len(covariance))))

    def _covariance(self, sample: Sample) -> Floats:
        dimensions = len(sample.joint)
        is_classical = self.scatter == "classical"
        sample.require_rows(dimensions + 2 if is_classical else 2 * (dimensions + 1), self.name)
        points = (
            sample.points()
            if is_classical
            else sample.points().take(sample.canonical_rows(), axis=1)
        )
        rng = np.random.default_rng(sample.seed)
        try:
            _, covariance = fit_scatter(points, self.scatter, rng, sample.workers)
            cholesky(covariance)
        except SingularScatterError:
            rows = "the rows" if is_classical else "half of the rows or more"
            raise ValueError(
                f"{self.name} has no bandwidth, because in {rows} one column is a linear "
                "function of the others. Use a nearest-neighbour estimator, such as 'ksg'"
            ) from None
        return covariance

    def _log_density(self, sample: Sample, covariance: Floats, axes: list[int]) -> Floats:
        n, dimensions = sample.n, len(axes)
        factor = self.factor or (
            _SMALL_SAMPLE_FACTOR - _lag_one(sample) if n < _SMALL_SAMPLE else _FACTOR
        )
        width = factor * (4 / ((dimensions + 2) * n)) ** (1 / (dimensions + 4))
        bandwidth = width * cholesky(covariance[np.ix_(axes, axes)])
        points = whiten(np.array([column.values for column in sample.space(axes)]), bandwidth)
        sums = gaussian_sums(points, sample.workers)
        log_volume = np.log(bandwidth.diagonal()).sum() + dimensions / 2 * math.log(2 * math.pi)
        return np.asarray(np.log(sums / n) - log_volume)


def _are_most_rows_equal(sample: Sample) -> bool:
    """The tightest half is then one point, as wide as its ties happen to be spread."""
    if not all(column.levels for column in sample.joint):
        return False
    cells = combine([sample.codes(axis) for axis in range(len(sample.joint))], sample.n)
    return bool(2 * np.bincount(cells).max() > sample.n)


def _lag_one(sample: Sample) -> float:
    """The columns' mean autocorrelation, if the rows were declared a series."""
    if sample.timing is None:
        return 0.0
    points = sample.points().take(sample.timing.order, axis=1)
    return float(np.mean([autocorrelation(axis, 1) for axis in points]))
