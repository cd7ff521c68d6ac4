"""Uses regression to take curves out of the data, which changes no information.

For any function f, I(x; y) = h(y) - h(y - f(x)) + I(x; y - f(x)), and subtracting a function of
the condition from x or y leaves I(x; y | condition) as it was.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from mutuality.arrays import Floats
from mutuality.data.scale import robust_spread
from mutuality.estimators.auto.neighbours import NORMAL_ENTROPY, line_entropy
from mutuality.estimators.auto.table import GIVEN, Feature, Table, X, Y, stacked, standardised
from mutuality.kernels.column import Column, has_ties, sort_column
from mutuality.kernels.regression.pieces import Curve, fit_pieces
from mutuality.kernels.regression.unrolling import unroll
from mutuality.kernels.scores import normal_scores
from mutuality.models.network import growing_networks

_MOST_TARGETS = 8  # columns to take the condition out of
_TIGHT = 2.0  # nats beyond which even a straight fit is worth following: mixtures blur its noise
_WORTH_REMOVING = 0.1  # nats that the condition explains
_FAR_SHORT = 6.0  # standard errors below the neighbours, at which a fit has the wrong shape
_NOISE_PER_ROW = 1.1  # of a difference of two entropies, beyond what any estimator has
_EXACT = 1e-5  # of the target's spread: a network's residual below this is its own error
_GRAIN, _LEAST_GRAIN = 1e-3, 1e-12  # noise that parts tied residuals, and hardly moves an entropy
_PRECISE = 0.055  # nats of such noise at which a mixture would add nothing


class Residual(NamedTuple):
    target: Feature
    inputs: list[Feature]
    column: Column
    explained: Floats  # pointwise h(target) - h(residual): a lower bound on the information
    is_curved: bool  # whether a straight fit would have done worse
    is_exact: bool = False  # whether the target is a function of the inputs, as far as can be seen
    is_precise: bool = False  # whether no model could do better, if nothing is left over

    @property
    def value(self) -> float:
        return float(self.explained.sum()) / len(self.explained)

    @property
    def noise(self) -> float:
        return _NOISE_PER_ROW / math.sqrt(len(self.explained))


def best_regression(table: Table, seen: float) -> Residual | None:
    """Of x or y, if it is one column of numbers, on all else; None if that is no help.

    `seen` is what neighbours find in a pair. A fit far short of it has the wrong shape.
    """
    sides = table.of(X), table.of(Y)
    targets = [side[0] for side in sides if len(side) == 1 and side[0].labels is None]
    if len(targets) == len(table.features):
        fits = _of_pair(table, seen)
    else:
        fits = [
            _by_network(one, [f for f in table.features if f is not one], table) for one in targets
        ]
    best = max(fits, key=lambda fit: fit.value, default=None)
    if best is None or best.value < seen - _FAR_SHORT * best.noise:
        return None
    return best if best.is_curved or best.value > _TIGHT else None


def _of_pair(table: Table, seen: float) -> list[Residual]:
    """Each as a function of the other, and the two unrolled if neither will do."""
    (x, y), (first, second) = table.columns, table.features
    of_x, of_y = line_entropy(x, table), line_entropy(y, table)
    fits = [
        _on_curve(second, fit_pieces(x, y.values), of_y, table),
        _on_curve(first, fit_pieces(y, x.values), of_x, table),
    ]
    if all(fit.value < seen - _FAR_SHORT / 2 * fit.noise for fit in fits):
        curve = unroll(stacked(table.raw))
        of_x, of_y, along = (line_entropy(column, table) for column in (*table.raw, curve.along))
        fit = _on_curve(second, curve, of_x + of_y - along, table)
        # Its seams cost a little, which matters unless the neighbours are far behind.
        fits.append(fit._replace(is_precise=fit.is_precise and fit.value > seen + 2 * fit.noise))
    return fits


def without_condition(table: Table) -> Table:
    """Subtract from each column of x and y what the condition predicts of it."""
    targets = [feature for feature in table.of(X, Y) if feature.labels is None]
    if not (table.axes[GIVEN] and table.of(X) and table.of(Y)) or len(targets) > _MOST_TARGETS:
        return table
    given = table.of(GIVEN)
    fits = [_by_network(target, given, table) for target in targets]
    changes = {
        fit.target: None
        if _is_determined(fit, given)
        else Feature(fit.target.role, fit.column, was_curved=fit.is_curved)
        for fit in fits
        if fit.value > _WORTH_REMOVING
    }
    return table.holding(filter(None, (changes.get(f, f) for f in table.features)))


def _is_determined(fit: Residual, given: list[Feature]) -> bool:
    """Whether the residual is only the fit's own error, so that the column has nothing to add."""
    if fit.is_exact or fit.value < _TIGHT or len(given) > 1 or not given[0].numbers:
        return fit.is_exact
    return fit_pieces(given[0].numbers, fit.column.values).is_exact


def _by_network(target: Feature, inputs: list[Feature], table: Table) -> Residual:
    """Raw values keep additive noise additive, and scores undo skew. A short trial decides."""
    climbs = [_networks(target, inputs, view, table) for view in (standardised, normal_scores)]
    trials = [list(itertools.islice(climb, 2))[-1] for climb in climbs]
    better = int(trials[1].value > trials[0].value + trials[0].noise)
    return [trials[better], *climbs[better]][-1]


def _on_curve(target: Feature, curve: Curve, entropy: Floats, table: Table) -> Residual:
    column = _untied(curve.residuals, table)
    explained = entropy - curve.log_spreads - line_entropy(column, table)
    fit = Residual(
        target, [Feature(X, curve.along)], column, explained, not curve.is_straight, curve.is_exact
    )
    return fit._replace(is_precise=fit.noise < _PRECISE)


def _networks(
    target: Feature, inputs: list[Feature], view: Callable[[Column], Column], table: Table
) -> Iterator[Residual]:
    assert target.numbers
    seen = view(target.numbers)
    if view is normal_scores:  # evenly spaced, which would mislead the neighbours
        entropy = NORMAL_ENTROPY + (seen.values**2 - 1) / 2
    else:
        entropy = line_entropy(target.numbers, table) - math.log(robust_spread(target.numbers))
    for step, residuals in enumerate(
        growing_networks(table.design(inputs, view), seen.values, table.rng)
    ):
        column = _untied(residuals, table)
        yield Residual(
            target,
            inputs,
            column,
            entropy - line_entropy(column, table),
            step > 0,
            robust_spread(column) < _EXACT,
        )


def _untied(residuals: Floats, table: Table) -> Column:
    """An exact fit leaves rounding errors, which take only a few values."""
    column = sort_column(residuals)
    if has_ties(column.ascending):
        grain = (robust_spread(column) * _GRAIN or _LEAST_GRAIN) + _LEAST_GRAIN * abs(residuals)
        column = sort_column(residuals + grain * table.rng.standard_normal(table.n))
    return column
