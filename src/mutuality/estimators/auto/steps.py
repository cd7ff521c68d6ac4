"""The default estimator, step by step. docs/default-estimator.md gives the reasons."""

import functools
import math

from mutuality.estimators.auto.blocks import independent_blocks
from mutuality.estimators.auto.calibration import calibrated
from mutuality.estimators.auto.models import best_model, pointwise
from mutuality.estimators.auto.neighbours import look_at_pair
from mutuality.estimators.auto.straightening import Residual, best_regression, without_condition
from mutuality.estimators.auto.summaries import narrowed, summarised
from mutuality.estimators.auto.table import GIVEN, Feature, Table, X, Y
from mutuality.estimators.finding import Finding, total

_CLEARLY = 2.0  # standard errors by which a roundabout answer must beat the plain one
_LEAST_ROWS_PER_COLUMN = 5  # with fewer, much dependence goes unseen
_ERROR_IN_MANY_COLUMNS = 0.05  # of the value, when one model has to serve several blocks


def information(table: Table) -> Finding:
    """I(x; y | given): take out the condition, split into blocks, and measure each."""
    table = without_condition(table)
    blocks, found = independent_blocks(table), _of_block(table)
    if len(blocks) > 1:
        # Pairs of columns cannot show a dependence that takes three, or many faint ones.
        split = total([_of_block(block) for block in blocks])
        doubt = math.hypot(found.noise, split.noise, _ERROR_IN_MANY_COLUMNS * split.value)
        found = _plainer(split, found._replace(noise=doubt))
    is_short = table.n < _LEAST_ROWS_PER_COLUMN * len(table.features)
    return found._replace(lower_bound=found.lower_bound or is_short)


def _of_block(table: Table, may_reshape: bool = True) -> Finding:
    """Count labels, or trust neighbours on an easy pair. Else follow a curve, or fit a model."""
    if not (table.of(X) and table.of(Y) and table.columns):
        return table.information_of_labels()
    table = narrowed(table)
    by_neighbours, is_settled = look_at_pair(table)
    if by_neighbours and is_settled:
        return by_neighbours
    if not may_reshape:
        return calibrated(best_model(table), table)

    others, rival = [], -math.inf
    if fit := best_regression(table, by_neighbours.value if by_neighbours else -math.inf):
        curve, is_complete = _along(fit, table)
        if is_complete:
            return curve
        others.append(curve)
        rival = curve.value - _CLEARLY * curve.noise if by_neighbours else rival
    model = best_model(table, rival)
    if by_neighbours and rival > max(
        by_neighbours.value, pointwise(model.density, model.points, table).mean()
    ):
        return others[0]  # neither of the two that calibration would weigh comes near
    if "mixture" in model.name and (summary := summarised(table)):
        found = _by_block(summary)
        others.append(
            found._replace(path=f"summaries, then {found.path}", noise=0.5 / table.n**0.5)
        )
    return functools.reduce(_plainer, others, calibrated(model, table))


def _by_block(table: Table) -> Finding:
    return total([_of_block(block, may_reshape=False) for block in independent_blocks(table)])


def _along(fit: Residual, table: Table) -> tuple[Finding, bool]:
    """What a regression explains plus what its residual still shares, and whether that is all."""
    rest = table.between(fit.inputs, [Feature(Y, fit.column)])
    leftover = (fit.is_precise and look_at_pair(rest)[0]) or _by_block(rest)
    local, noise = fit.explained + leftover.local, fit.noise
    if given := table.of(GIVEN):
        local = local - information(table.between(given, [fit.target])).local
        noise *= math.sqrt(2)
    curve = Finding(local, "regression", fit.is_exact or leftover.lower_bound, noise)
    return curve, fit.is_exact or (fit.is_precise and leftover.value < _CLEARLY * fit.noise)


def _plainer(plain: Finding, other: Finding) -> Finding:
    """Missed structure loses information, so a clearly larger answer is the better one."""
    return other if other.value > plain.value + _CLEARLY * other.noise else plain
