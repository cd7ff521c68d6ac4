"""Uses regression to take curves out of the data, which changes no information.

For any function f, I(x; y) = h(y) - h(y - f(x)) + I(x; y - f(x)), and subtracting a function of
the condition from x or y leaves I(x; y | condition) as it was.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.scale import robust_spread
from mutuality.estimators.auto.neighbours import NORMAL_ENTROPY, line_entropy
from mutuality.estimators.auto.table import GIVEN, X, Y, Feature, Table, stacked, standardised
from mutuality.numerics.column import Column, has_ties, sort_column
from mutuality.numerics.regression.network import growing_networks
from mutuality.numerics.regression.pieces import Curve, fit_pieces
from mutuality.numerics.regression.unrolling import unroll
from mutuality.numerics.scores import normal_scores

_MOST_TARGETS = 8  # columns to take the condition out of
_TIGHT = 2.0  # nats beyond which even a straight fit is worth following: mixtures blur its noise
_WORTH_REMOVING = 0.1  # nats that the condition explains
_NOISE_PER_ROW = 0.8  # of a difference of two entropies, beyond what any estimator has
_PRECISE = 0.04  # nats of such noise at which a mixture would add nothing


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

    Where it explains clearly less than neighbours have `seen` in a pair, the pair is unrolled.
    """
    sides = table.of(X), table.of(Y)
    targets = [side[0] for side in sides if len(side) == 1 and side[0].labels is None]
    fits = [_regress(one, [f for f in table.features if f is not one], table) for one in targets]
    best = max(fits, key=lambda fit: fit.value, default=None)
    if best and len(targets) == len(table.features) and best.value < seen - 4 * best.noise:
        curve = unroll(stacked(table.raw))
        entropies = [line_entropy(column, table) for column in (*table.raw, curve.along)]
        unrolled = _on_curve(best.target, curve, entropies[0] + entropies[1] - entropies[2], table)
        best = max(best, unrolled._replace(is_precise=False), key=lambda fit: fit.value)
    if best is None or best.value < seen - 8 * best.noise:
        return None
    return best if best.is_curved or best.value > _TIGHT else None


def without_condition(table: Table) -> Table:
    """Subtract from each column of x and y what the condition predicts of it."""
    targets = [feature for feature in table.of(X, Y) if feature.labels is None]
    if not table.axes[GIVEN] or len(targets) > _MOST_TARGETS:
        return table
    fits = [_regress(target, table.of(GIVEN), table) for target in targets]
    columns = {fit.target: fit.column for fit in fits if fit.value > _WORTH_REMOVING}
    return table.holding(Feature(f.role, columns[f]) if f in columns else f for f in table.features)


def _regress(target: Feature, inputs: list[Feature], table: Table) -> Residual:
    assert target.numbers
    if len(inputs) == 1 and inputs[0].numbers and inputs[0].labels is None:
        curve = fit_pieces(inputs[0].numbers, target.numbers.values)
        return _on_curve(target, curve, line_entropy(target.numbers, table), table)
    # Raw values keep additive noise additive, and normal scores undo skew. A short trial decides.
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
    is_scored = view is normal_scores  # evenly spaced, which would mislead the neighbours
    entropy = NORMAL_ENTROPY + (seen.values**2 - 1) / 2 if is_scored else line_entropy(seen, table)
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
            robust_spread(column) < 1e-5,
        )


def _untied(residuals: Floats, table: Table) -> Column:
    """An exact fit leaves rounding errors, which take only a few values."""
    column = sort_column(residuals)
    if has_ties(column.ascending):
        grain = robust_spread(column) * 1e-3 or 1e-12
        column = sort_column(residuals + grain * table.rng.standard_normal(table.n))
    return column
