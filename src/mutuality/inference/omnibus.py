"""The default statistic: an omnibus of components, from a straight line to fine detail.

Each component gets a p-value from where it lies among its own resamples, and the score is their
weighted harmonic mean (Wilson, 2019). Those are rough, but the score is resampled like any other
statistic, so they bear only on the power.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from mutuality.arrays import Floats, Integers, Rows
from mutuality.data.sample import Sample
from mutuality.estimators import KSG
from mutuality.inference.correlations import Correlations
from mutuality.inference.functions import Tier
from mutuality.inference.nulls import inverses
from mutuality.inference.reestimation import Reestimation
from mutuality.inference.setting import Setting
from mutuality.kernels.closeness import add_closeness
from mutuality.kernels.tallies import combine, tally
from mutuality.models.cells import halve

_RAW, _TREND, _MODIFIED = (Tier.RAW,), (Tier.TREND,), (Tier.MODIFIED,)
_BENT = (*_TREND, Tier.BEND)
_WAVY, _JOINT = (*_BENT, Tier.WAVES), (*_BENT, Tier.PRODUCTS)
_ANY = (*_WAVY, Tier.RIPPLES, Tier.PRODUCTS)

# Weights. The straight components share about half, which keeps it close to Pearson's test.
_STRAIGHT_SHARE, _STRAIGHT_SHARE_BESIDE_FINE = 0.65, 0.46
_STRONGEST_RAW_PAIR = 4.0
_STRAIGHT = {(_RAW, _RAW): 3.0, (_TREND, _TREND): 3.0}
_CURVED = {
    (_JOINT, _JOINT): 1.5,
    (_WAVY, _WAVY): 3.0,
    (_ANY, _TREND): 0.5,
    (_TREND, _ANY): 0.5,
    (_ANY, _ANY): 9.0,
    (_MODIFIED, _BENT): 5.0,
}
_CLOSENESS, _NEIGHBOURS = 5.0, 70.0  # the weights of the two fine components
_REACH, _BLUR = 6, 0.02  # steps along a path; a share of the ranks
_FEW_LEVELS = 12  # the functions then hold all there is
FEW_ROWS_OF_PAIR, _FEW_ROWS = 300, 2000  # up to which KSG sees more than the cheaper components


class _Path(NamedTuple):
    points: Floats  # one side's labels and ranks, as (axis, row)
    rows: Integers  # through all rows, in short steps
    reach: int  # the steps along it that still count as near


class Omnibus:
    def __init__(self, correlations: Correlations, setting: Setting | None) -> None:
        """Without a `setting` the cases are groups, which have no fine components."""
        self._correlations = correlations
        components = _STRAIGHT | _CURVED
        masks = {
            component: mask
            for component in components
            if (mask := self._correlations.pairs(*component)).any()
        }
        self._masks = np.array(list(masks.values())).T
        weights = [_STRONGEST_RAW_PAIR, *map(components.__getitem__, masks)]
        self.seconds = len(correlations.y) * (20 + len(self._masks) / 10) * 1e-9
        self._paths: list[_Path] = []
        self._neighbours: Reestimation | None = None
        if setting:
            weights += self._add_fine_components(setting)
        share = _STRAIGHT_SHARE_BESIDE_FINE if self._paths else _STRAIGHT_SHARE
        straight, others = np.split(np.array(weights), [1 + len(_STRAIGHT)])
        self._weights = np.append(
            straight * share / straight.sum(),
            others * (1 - share) / others.sum(),
        )

    def _add_fine_components(self, setting: Setting) -> list[float]:
        """Returns their weights."""
        sample = setting.sample
        is_pair = len(sample.x) == len(sample.y) == 1
        is_table = is_pair and all(
            column.levels and len(column.levels.counts) <= _FEW_LEVELS
            for column in sample.joint[:2]
        )
        # They would take drift, or what a cell leaves of a condition, for dependence.
        if setting.condition is not None or is_table or setting.trials:
            return []
        self._paths = [_path(sample, axes, setting.strata) for axes in sample.axes[:2]]
        most_rows = FEW_ROWS_OF_PAIR if is_pair else _FEW_ROWS
        if sample.n > most_rows or min(path.reach for path in self._paths) < KSG().k:
            return [_CLOSENESS]
        self._neighbours = Reestimation(sample, KSG())
        self.seconds += self._neighbours.seconds
        return [_CLOSENESS, _NEIGHBOURS]

    def measure(self, orders: Rows) -> Floats:
        """As (resample, component), each like a χ² variable."""
        squares = self._correlations.squared(orders)
        components = [squares[:, self._masks[:, 0] > 0].max(axis=1), squares @ self._masks]
        if self._paths:
            x, y = self._paths
            components.append(np.zeros(len(orders)))
            add_closeness(y.points, orders.take(x.rows, axis=1), x.reach, _BLUR, components[-1])
            add_closeness(
                x.points, inverses(orders).take(y.rows, axis=1), y.reach, _BLUR, components[-1]
            )
        if self._neighbours:
            components.append(np.exp(self._neighbours.measure(orders)))
        return np.column_stack(components)

    def score(self, measured: Floats) -> Floats:
        """Minus the log of the mean p-value. The first row of `measured` is the data's own."""
        roots = np.cbrt(measured)  # nearly normal, by Wilson and Hilferty
        # Both sides are orthogonal to the regression until they are resampled.
        roots[0] *= np.cbrt(self._correlations.freedom_left)
        centres = roots.mean(axis=0)
        deviations = (roots - centres) / (roots.std(axis=0) + 1e-4 * centres + 1e-3)
        surprises = np.log(self._weights) - special.log_ndtr(-deviations)
        return np.asarray(np.logaddexp.reduce(surprises, axis=1))


def _path(sample: Sample, axes: list[int], strata: Integers) -> _Path:
    labels, ranks = [], []
    for axis in axes:
        if sample.joint[axis].is_category:
            labels.append(sample.codes(axis))
        else:
            ranks.append(inverses(sample.joint[axis].order[None])[0] / sample.n)
    cells = combine([strata, *labels], sample.n)
    # Labels that hardly recur cut it short.
    reach = int(np.clip(tally(cells).mean() - 1, 1, _REACH))
    if len(ranks) > 1:
        cells = halve(cells, np.array(ranks), 1)
    return _Path(np.array([*labels, *ranks], np.float64), np.lexsort([*ranks[:1], cells]), reach)
