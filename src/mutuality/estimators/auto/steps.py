"""The default estimator, step by step. docs/default-estimator.md gives the reasons."""

import functools
import math

import numpy as np

from mutuality.estimators.auto.blocks import independent_blocks
from mutuality.estimators.auto.calibration import calibrated
from mutuality.estimators.auto.models import best_model
from mutuality.estimators.auto.neighbours import look_at_pair
from mutuality.estimators.auto.straightening import Residual, best_regression, without_condition
from mutuality.estimators.auto.summaries import summarised
from mutuality.estimators.auto.table import GIVEN, Feature, Table, X, Y
from mutuality.estimators.finding import Finding, total

_CLEARLY = 2.0  # standard errors by which a roundabout answer must beat the plain one
_ERROR_IN_MANY_COLUMNS = 0.05  # of the value, when one model has to serve several blocks


def information(table: Table) -> Finding:
    """I(x; y | given): take out the condition, split into blocks, and measure each."""
    table = without_condition(table)
    blocks, whole = independent_blocks(table), _of_block(table)
    if len(blocks) == 1:
        return whole
    # Pairs of columns cannot show a dependence that takes three, or many faint ones.
    split = total([_of_block(block) for block in blocks])
    doubt = math.hypot(whole.noise, split.noise, _ERROR_IN_MANY_COLUMNS * split.value)
    return _plainer(split, whole._replace(noise=doubt))


def _of_block(table: Table, may_regress: bool = True) -> Finding:
    """Count labels, or trust neighbours on an easy pair. Else follow a curve, or fit a model."""
    if not (table.of(X) and table.of(Y)):
        return Finding(np.zeros(table.n), "")
    if not table.columns:
        return table.information_of_labels()
    settled, seen = look_at_pair(table)
    if settled:
        return settled
    if not may_regress:
        return calibrated(best_model(table), table)
    others, rival = [], -math.inf
    if fit := best_regression(table, seen):
        curve, is_complete = _along(fit, table)
        if is_complete:
            return curve
        others.append(curve)
        rival = curve.value - _CLEARLY * curve.noise if len(table.features) == 2 else rival
    model = best_model(table, rival)
    if "mixture" in model.name and (summary := summarised(table)):
        found = _by_block(summary)
        others.append(found._replace(path=f"summaries, then {found.path}", noise=table.n**-0.5 / 2))
    return functools.reduce(_plainer, others, calibrated(model, table))


def _by_block(table: Table) -> Finding:
    return total([_of_block(block, may_regress=False) for block in independent_blocks(table)])


def _along(fit: Residual, table: Table) -> tuple[Finding, bool]:
    """What a regression explains plus what its residual still shares, and whether that is all."""
    leftover = _by_block(table.between(fit.inputs, [Feature(Y, fit.column)]))
    local, noise = fit.explained + leftover.local, fit.noise
    if given := table.of(GIVEN):
        local = local - information(table.between(given, [fit.target])).local
        noise *= math.sqrt(2)
    curve = Finding(local, "regression", fit.is_exact or leftover.lower_bound, noise)
    return curve, fit.is_exact or (fit.is_precise and leftover.value < _CLEARLY * fit.noise * 0.75)


def _plainer(plain: Finding, other: Finding) -> Finding:
    """Missed structure loses information, so a clearly larger answer is the better one."""
    return other if other.value > plain.value + _CLEARLY * other.noise else plain
