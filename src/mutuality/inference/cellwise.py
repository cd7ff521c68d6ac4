"""One score for each cell of a map: how far its strongest component is beyond chance."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from mutuality.arrays import Flags, Floats, Integers
from mutuality.inference.functions import Tier
from mutuality.inference.panels import TIERS_OF_CELL, Panel, Singles
from mutuality.inference.studentising import Noise
from mutuality.parallel import Workers

# By the tiers of the cell and of the target. The first keeps it close to a test of correlation.
_WEIGHTS = {
    (Tier.TREND, Tier.TREND): 0.66,  # a shift in the mean
    (Tier.BEND, Tier.TREND): 0.25,  # a change of spread
    (Tier.TREND, Tier.BEND): 0.10,  # a U
    (Tier.TREND, Tier.WAVES): 0.05,  # a tuning curve
    (Tier.TREND, Tier.MODIFIED): 0.10,  # an effect that depends on the condition
    (Tier.WAVES, Tier.TREND): 0.02,
    (Tier.BEND, Tier.BEND): 0.02,
}
_SCORES_AT_ONCE = 32_768  # which stay in the cache
_LEAST_CELLS_AT_ONCE = 128


class Component(NamedTuple):
    """The correlations between some functions of a cell and some of the target."""

    x: slice
    y: tuple[slice, ...]  # by panel
    freedoms: Integers  # by panel
    weight: float


class Scorer:
    """A score is the root of a χ², less the root that chance exceeds with probability `level`.

    With several panels it is a random-effects statistic, in which each is one case.
    """

    def __init__(
        self,
        panels: Sequence[Panel],
        level: float,
        workers: Workers,
        noises: Sequence[Noise | None] = (),
    ) -> None:
        self._panels, self._level, self._workers = panels, level, workers
        self._noises = noises or [None] * len(panels)
        are_live = [np.asarray(panel.targets()[:, 0].any(axis=1)) for panel in panels]
        components = []
        for (of_x, of_y), weight in _WEIGHTS.items():
            x, y = _span(TIERS_OF_CELL, of_x), tuple(_span(u.tiers, of_y) for u in panels)
            counts = np.array([live[own].sum() for live, own in zip(are_live, y, strict=True)])
            if counts.any():
                components.append(Component(x, y, counts * (x.stop - x.start), weight))
        total = sum(one.weight for one in components)
        self._components = [one._replace(weight=one.weight / total) for one in components]

    def scores(self, targets: Sequence[Singles]) -> Singles:
        """As (resample, cell), from each panel's functions of the target."""
        count, size = targets[0].shape[1], self._panels[0].cells.shape[1]
        scores = np.full((count, size), -np.inf, np.float32)
        step = max(_SCORES_AT_ONCE // count, _LEAST_CELLS_AT_ONCE)
        measure = self._of_population if len(self._panels) > 1 else self._of_one
        by_component = [(one, self._targets_for(one, targets)) for one in self._components]
        for start in range(0, size, step):
            self._workers.require_running()
            cells = slice(start, start + step)
            shares = [p.shares(y, cells) for p, y in zip(self._panels, targets, strict=True)]
            for component, own in by_component:
                found = measure(component, own, shares, cells)
                np.maximum(scores[:, cells], found, out=scores[:, cells])
        return scores

    def _targets_for(self, component: Component, targets: Sequence[Singles]) -> list[Singles]:
        return [
            noise.studentised(y[span], component.x.start) if noise else y[span]
            for noise, y, span in zip(self._noises, targets, component.y, strict=True)
        ]

    def _standardised(
        self, place: int, one: Component, y: Singles, shares: Singles | None, cells: slice
    ) -> Singles:
        """One panel's correlations over their spread by chance, as (pair, resample, cell)."""
        panel = self._panels[place]
        scaled = y.reshape(-1, y.shape[2]) * math.sqrt(panel.condition.freedom)
        found = scaled @ panel.cells[one.x, cells].transpose(0, 2, 1)
        found = found.reshape(len(found), *y.shape[:2], found.shape[-1])
        if shares is not None:
            found *= np.sqrt(panel.present[cells].mean(axis=1, dtype="f") / shares[one.y[place]])
        return np.asarray(found.reshape(-1, *found.shape[2:]))

    def _of_one(
        self,
        component: Component,
        targets: Sequence[Singles],
        shares: Sequence[Singles | None],
        cells: slice,
    ) -> Singles:
        found = self._standardised(0, component, targets[0], shares[0], cells)
        return _length(found) - _bar(component.freedoms[0], component.weight * self._level)

    def _of_population(
        self,
        component: Component,
        targets: Sequence[Singles],
        shares: Sequence[Singles | None],
        cells: slice,
    ) -> Singles:
        """The larger of two: for effects of one sign, and for effects of either."""
        signed, sizes, variances = _Mean(), _Mean(), []
        widest = max(own.stop - own.start for own in component.y)
        for place in np.flatnonzero(component.freedoms).tolist():
            found = self._standardised(place, component, targets[place], shares[place], cells)
            panel, own = self._panels[place], component.y[place]
            has_data = panel.vary(cells)
            mean, variance = _chance_length(component, place, panel.condition.freedom)
            sizes.add(_length(found) - (has_data * mean).astype(np.float32), has_data)
            variances.append(variance)
            if own.stop - own.start == widest:  # or else its functions are not the others'
                signed.add(found, has_data)
        level = component.weight * self._level / 2
        of_one_sign = _length(signed.t(1.0)) - _bar(component.freedoms.max(), level)
        of_either = sizes.t(max(float(np.mean(variances)), 1e-3)) + float(special.ndtri(level))
        return np.asarray(np.maximum(of_one_sign, of_either))


class _Mean:
    """Of a statistic over the subjects that have data in a cell."""

    def __init__(self) -> None:
        self._sums: Singles | None = None

    def add(self, values: Singles, has_data: Flags) -> None:
        """It takes over `values`."""
        if self._sums is None:
            self._sums, self._squares = values, np.square(values)
            self._count = has_data.astype(np.float32)
        else:
            self._sums += values
            self._squares += np.square(values, out=values)
            self._count += has_data

    def t(self, least_variance: float) -> Singles:
        """Student's. Subjects cannot truly vary less than chance makes them, so it has a floor."""
        assert self._sums is not None
        count = self._count.clip(1)
        variance = (self._squares - self._sums**2 / count) / (count - 1).clip(1)
        t = self._sums / np.sqrt(count * np.maximum(variance, least_variance))
        return np.asarray(t * (count > 1))


def _span(tiers: Integers, tier: Tier) -> slice:
    return slice(*np.searchsorted(tiers, [tier, tier + 1]).tolist())


def _length(found: Singles) -> Singles:
    if len(found) == 1:
        return np.asarray(np.abs(found[0]))
    return np.asarray(np.sqrt(np.einsum("pij,pij->ij", found, found)))


def _bar(freedom: int, level: float) -> float:
    return math.sqrt(special.chdtri(freedom, level))


def _chance_length(component: Component, place: int, left: int) -> tuple[float, float]:
    """Its mean and variance. A sum of squared correlations has a beta distribution."""
    whole = left * (component.x.stop - component.x.start)
    freedom = min(int(component.freedoms[place]), whole)
    ratio: Floats = special.poch(np.array([freedom, whole]) / 2, 0.5)
    mean = math.sqrt(whole) * float(ratio[0] / ratio[1])
    return mean, freedom - mean**2
