"""The default estimator, step by step. docs/default-estimator.md gives the reasons."""

import functools
import math

from mutuality.estimators.auto.blocks import independent_blocks
from mutuality.estimators.auto.calibration import calibrated
from mutuality.estimators.auto.models import best_model, pointwise
from mutuality.estimators.auto.pair import NOT_WORTH_A_CURVE, look_at_pair
from mutuality.estimators.auto.straightening import Residual, best_regression, without_condition
from mutuality.estimators.auto.summaries import narrowed, summarised
from mutuality.estimators.auto.table import GIVEN, Feature, Table, X, Y, stacked
from mutuality.estimators.finding import Finding, total
from mutuality.estimators.gaussian import gaussian_information

_CLEARLY = 2.0  # standard errors by which a roundabout answer must beat the plain one
_NOT_WORTH_A_MODEL = 0.05  # nats of the neighbours' bias on a pair
_LEAST_ROWS_PER_COLUMN = 5  # with fewer, much dependence goes unseen
_SUMMARY_NOISE_PER_ROW = 0.5  # against a model of the same rows
_ERROR_IN_MANY_COLUMNS = 0.05  # of the value, when one model has to serve several blocks


def information(table: Table) -> Finding:
    """I(x; y | given): take out the condition, split into blocks, and measure each."""
    table = without_condition(table)
    blocks, found = independent_blocks(table), _measure(table)
    if len(blocks) > 1:
        # The whole keeps a say: pairs of columns miss what takes three, or many faint links.
        split = total([_measure(block) for block in blocks])
        doubt = math.hypot(found.noise, split.noise, _ERROR_IN_MANY_COLUMNS * split.value)
        found = _plainer(split, found._replace(noise=doubt))
    is_short = table.n < _LEAST_ROWS_PER_COLUMN * len(table.features)
    return found._replace(lower_bound=found.lower_bound or is_short)


def _measure(table: Table, may_reshape: bool = True) -> Finding:
    """Count labels, trust the neighbours on an easy pair, follow a curve, or fit a model."""
    if not (table.of(X) and table.of(Y) and table.columns):
        return table.information_of_labels()
    table = narrowed(table)
    by_neighbours, bias = look_at_pair(table)
    if by_neighbours and bias < NOT_WORTH_A_CURVE:
        return by_neighbours
    seen = by_neighbours.value if by_neighbours else -math.inf
    fit = best_regression(table, seen) if may_reshape else None
    curve, is_complete = _along(fit, table) if fit else (None, False)
    if by_neighbours and (is_complete or bias < _NOT_WORTH_A_MODEL):
        return curve if curve and curve.value > seen - curve.noise else by_neighbours
    return curve if curve and is_complete else _by_model(table, curve, seen, may_reshape)


def _by_model(table: Table, curve: Finding | None, seen: float, may_reshape: bool) -> Finding:
    """The calibrated model, unless the curve or a summary clearly finds more."""
    others = [curve] if curve else []
    # In a pair all dependence is between x and y, so the curve sets a bar for the model.
    rival = curve.value - _CLEARLY * curve.noise if curve and math.isfinite(seen) else -math.inf
    model = best_model(table, rival)
    if rival > seen and rival > pointwise(model.density, model.points, table).mean():
        return others[0]  # calibration weighs those two, so it cannot catch up
    if may_reshape and model.is_mixture and (summary := summarised(table)):
        found, noise = _by_block(summary), _SUMMARY_NOISE_PER_ROW / math.sqrt(table.n)
        others.append(found._replace(path=f"summaries, then {found.path}", noise=noise))
    return functools.reduce(_plainer, others, calibrated(model, table))


def _by_block(table: Table) -> Finding:
    return total([_measure(block, may_reshape=False) for block in independent_blocks(table)])


def _along(fit: Residual, table: Table) -> tuple[Finding, bool]:
    """What a regression explains plus what its residual still shares, and whether that is all."""
    rest = table.between(fit.inputs, [Feature(Y, fit.column)])
    leftover = (fit.is_precise and look_at_pair(rest)[0]) or _by_block(rest)
    local, noise = fit.explained + leftover.local, fit.noise
    if given := table.of(GIVEN):
        local = local - information(table.between(given, [fit.target])).local
        noise *= math.sqrt(2)
    curve = Finding(local, "regression", fit.is_exact or leftover.lower_bound, noise)
    if len(table.features) == 2 and not (table.has_labels or fit.is_curved or fit.is_exact):
        line = gaussian_information(stacked(table.raw), [(1, [0]), (1, [1])], "Gaussian")
        if abs(curve.value - line.value) < _CLEARLY * noise:
            curve = line._replace(noise=noise)
    return curve, fit.is_exact or (fit.is_precise and leftover.value < _CLEARLY * fit.noise)


def _plainer(plain: Finding, other: Finding) -> Finding:
    """Missed structure loses information, so a clearly larger answer is the better one."""
    return other if other.value > plain.value + _CLEARLY * other.noise else plain
