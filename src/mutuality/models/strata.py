"""A density for the numbers within each combination of labels."""

from dataclasses import dataclass

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data.sample import Sample
from mutuality.kernels.tallies import combine
from mutuality.lazy import cached_property
from mutuality.models.mixture import COST_PER_PARAMETER, Mixture, fit_mixture
from mutuality.models.views import labels_in

X, Y, GIVEN = range(3)  # the roles, in the order of `Sample.sides`

_MOST_OWN_FITS = 40  # bounds the time
MOST_STRATA_PER_ROW = 0.6  # beyond, too few rows share a stratum to show its spread
_MANY_COMPONENTS, _NODES, _TAIL = 100, 1000, 100  # the outermost rows are all nodes
_ROWS_PER_DIMENSION = 3  # for a stratum to get a density of its own


class Strata:
    """The rows of a sample, grouped by the labels of any roles."""

    def __init__(self, sample: Sample) -> None:
        self.n, self._codes = sample.n, {}
        for role, side in enumerate(sample.sides):
            if labels := labels_in(side):
                self._codes[role] = combine(labels, sample.n)
        self._groups: dict[tuple[int, ...], list[Integers]] = {}
        self.of_row = combine(list(self._codes.values()), sample.n)
        self.rows = self.grouped(tuple(self._codes))
        self.sizes = np.bincount(self.of_row)

    def grouped(self, roles: tuple[int, ...]) -> list[Integers]:
        roles = tuple(role for role in roles if role in self._codes)
        if roles not in self._groups:
            codes = combine([self._codes[role] for role in roles], self.n)
            order = codes.argsort(kind="stable")
            self._groups[roles] = np.split(order, np.bincount(codes).cumsum()[:-1])
        return self._groups[roles]

    def means(self, points: Floats) -> Floats:
        """As (axis, stratum)."""
        return np.array([np.bincount(self.of_row, axis) / self.sizes for axis in points])


@dataclass(frozen=True, eq=False)
class Stratified:
    """Strata share one mixture, shifted to their means, but for those that have their own."""

    strata: Strata
    shared: Mixture
    shifts: Floats  # (axis, stratum)
    own: dict[int, Mixture]

    def log_density(self, points: Floats, axes: list[int], roles: tuple[int, ...]) -> Floats:
        """Of the margin along `axes`, knowing only the labels of `roles`."""
        everything, stratum_of = self._components
        log_densities = np.empty(self.strata.n)
        for rows in self.strata.grouped(roles):
            is_member = np.zeros(len(self.strata.sizes), np.bool_)
            is_member[self.strata.of_row[rows]] = True
            weights, means, covariances = (field[is_member[stratum_of]] for field in everything)
            mixture = Mixture(weights / len(rows), means, covariances)
            log_densities[rows] = _log_density(mixture, points.take(rows, axis=1), axes)
        return log_densities

    def sample(self, n: int, rng: np.random.Generator) -> Floats:
        """New numbers for the same labels."""
        points = self.shared.sample(n, rng) + self.shifts.take(self.strata.of_row, axis=1)
        for stratum, mixture in self.own.items():
            points[:, self.strata.rows[stratum]] = mixture.sample(self.strata.sizes[stratum], rng)
        return points

    def refit(self, points: Floats) -> "Stratified":
        shifts = self.strata.means(points)
        own = {s: mixture.refit(points[:, self.strata.rows[s]]) for s, mixture in self.own.items()}
        return Stratified(
            self.strata, self.shared.refit(_centred(self.strata, points, shifts)), shifts, own
        )

    def cost(self, n: int) -> float:
        sizes, dimensions = self.strata.sizes, len(self.shifts)
        cost = sum(mixture.cost(sizes[stratum]) for stratum, mixture in self.own.items())
        if sharing := len(sizes) - len(self.own):
            share = 1 - sum(sizes[stratum] for stratum in self.own) / n
            means = (sharing - 1) * dimensions * n / max(n - len(sizes) - dimensions, 1)
            cost += share * self.shared.cost(n) + COST_PER_PARAMETER * means
        return float(cost)

    @cached_property
    def _components(self) -> tuple[Mixture, Integers]:
        """Those of all strata, weighted by their rows, and the stratum of each."""
        parts = [
            self.own.get(stratum) or self.shared._replace(means=self.shared.means + shift)
            for stratum, shift in enumerate(self.shifts.T)
        ]
        stratum_of = np.repeat(np.arange(len(parts)), [len(part.weights) for part in parts])
        weights, means, covariances = map(np.concatenate, zip(*parts, strict=True))
        return Mixture(weights * self.strata.sizes[stratum_of], means, covariances), stratum_of


def fit_stratified(strata: Strata, points: Floats, rng: np.random.Generator) -> list[Stratified]:
    """The strata all sharing a shape, and the large ones each with its own."""
    if not 1 < len(strata.sizes) <= strata.n * MOST_STRATA_PER_ROW:
        return []
    shifts = strata.means(points)
    shared = fit_mixture(_centred(strata, points, shifts), rng)
    own = {
        stratum: fit_mixture(points[:, strata.rows[stratum]], rng)
        for stratum in np.argsort(-strata.sizes, kind="stable")[:_MOST_OWN_FITS].tolist()
        if strata.sizes[stratum] >= _ROWS_PER_DIMENSION * (len(points) + 3)
    }
    return [Stratified(strata, shared, shifts, fits) for fits in ({}, own)[: 1 + bool(own)]]


def _log_density(mixture: Mixture, points: Floats, axes: list[int]) -> Floats:
    """Along one axis, hundreds of strata are evaluated at quantiles and interpolated."""
    step = points.shape[1] // _NODES
    if len(axes) > 1 or step < 2 or len(mixture.weights) < _MANY_COMPONENTS:
        return mixture.log_density(points, axes)
    order = points[axes[0]].argsort()
    nodes = points.take(
        np.concatenate([order[:_TAIL], order[_TAIL:-_TAIL:step], order[-_TAIL:]]), 1
    )
    return np.asarray(np.interp(points[axes[0]], nodes[axes[0]], mixture.log_density(nodes, axes)))


def _centred(strata: Strata, points: Floats, shifts: Floats) -> Floats:
    """The rows about their stratum's mean. A row that is alone there shows no spread."""
    rows = strata.sizes[strata.of_row] > 1
    return points[:, rows] - shifts.take(strata.of_row[rows], axis=1)
