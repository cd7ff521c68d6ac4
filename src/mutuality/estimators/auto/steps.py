"""The default estimator, step by step. docs/default-estimator.md gives the reasons."""

import numpy as np

from mutuality.estimators.auto.blocks import independent_blocks
from mutuality.estimators.auto.calibration import modelled
from mutuality.estimators.auto.neighbours import settle_pair
from mutuality.estimators.auto.straightening import Residual, best_regression, without_condition
from mutuality.estimators.auto.table import GIVEN, X, Y, Feature, Table
from mutuality.estimators.counts import Counts
from mutuality.estimators.finding import Finding, total

# In standard errors: by how much a roundabout answer must beat the plain one.
_CLEARLY = 2.0


def information(table: Table) -> Finding:
    """I(x; y | given): take out the condition, split into blocks, and measure each."""
    if len(table.features) == 2 or not table.columns:
        return _of_block(table)
    table = without_condition(table)
    blocks = independent_blocks(table)
    whole = _of_block(table)
    if len(blocks) == 1:
        return whole
    # Pairs of columns cannot show a dependence that takes three, or many faint ones.
    return _plainer(total([_of_block(block) for block in blocks]), whole)


def _of_block(table: Table, may_regress: bool = True) -> Finding:
    """Count labels; trust neighbours on an easy pair; else follow a curve or fit a model."""
    if not (table.of(X) and table.of(Y)):
        return Finding(np.zeros(table.n), "")
    if not table.columns:
        return Counts().information(*table.labels, table.n)
    if settled := settle_pair(table):
        return settled
    if not (may_regress and (fit := best_regression(table))):
        return modelled(table)
    curve, is_complete = _along(fit, table)
    return curve if is_complete else _plainer(modelled(table), curve)


def _along(fit: Residual, table: Table) -> tuple[Finding, bool]:
    """What a regression explains plus what its residual still shares, and whether that is all."""
    inputs = [feature for feature in table.features if feature is not fit.target]
    blocks = independent_blocks(table.between(inputs, [Feature(Y, fit.column)]))
    leftover = total([_of_block(block, may_regress=False) for block in blocks])
    local = fit.explained + leftover.local
    if given := table.of(GIVEN):
        local = local - information(table.between(given, [fit.target])).local
    curve = Finding(local, "regression", fit.is_exact or leftover.lower_bound, fit.noise)
    return curve, fit.is_exact or (fit.is_precise and leftover.value < _CLEARLY * fit.noise)


def _plainer(plain: Finding, other: Finding) -> Finding:
    """Missed structure loses information, so a clearly larger answer is the better one."""
    return other if other.value > plain.value + _CLEARLY * other.noise else plain
