"""The components of a test in closed form: χ² statistics, their tails, and one p-value for all."""

from typing import NamedTuple

import numpy as np
from scipy import special

from mutuality.arrays import Floats

SMALLEST = 1e-300  # to which a smaller tail is raised
LOST = 1e-290  # a p-value under this may come from a raised tail, so it no longer ranks tests
_OVERLAP = 0.6  # components contain each other, so they need only this much of the correction


class Outcome(NamedTuple):
    """Of one test. The first two are NaN if the condition leaves nothing to test."""

    pvalue: float
    evidence: float  # about minus its log, also where it is too small to store
    n: int


def combined(statistics: Floats, freedoms: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The p-values and the evidence, from components along the first axis."""
    weights = weights * (freedoms > 0)
    pvalues = harmonic_mean(tail(statistics, freedoms).T, weights.T)
    pvalues = np.where(weights.any(axis=0), pvalues, np.nan)
    if not (are_lost := pvalues < LOST).any():
        return pvalues, -np.log(pvalues)
    return pvalues, np.where(are_lost, evidence(statistics, freedoms), -np.log(pvalues))


def tail(statistic: Floats, freedom: Floats) -> Floats:
    return np.where(freedom > 0, special.chdtrc(np.fmax(freedom, 1), np.fmax(statistic, 0)), 1.0)


def evidence(statistics: Floats, freedoms: Floats) -> Floats:
    """Minus the log of the smallest tail, which may be too small to store, by Chernoff's bound."""
    ratios = (statistics / freedoms.clip(1)).clip(1)
    return np.asarray((freedoms * (ratios - 1 - np.log(ratios)) / 2).max(axis=0))


def harmonic_mean(pvalues: Floats, weights: Floats) -> Floats:
    """Along the last axis, corrected to be a p-value itself (Wilson, 2019)."""
    weights = weights / np.maximum(weights.sum(axis=-1, keepdims=True), SMALLEST)
    inverse = np.maximum((weights / np.fmax(pvalues, SMALLEST)).sum(axis=-1), 1)
    # By chance alone, a mean of inverses exceeds a single one by about spread · log(mean).
    spread = _OVERLAP * special.entr(weights).sum(axis=-1)
    return np.asarray(1 / np.maximum(inverse - spread * np.log(inverse), 1))


def between_bins(
    sizes: Floats, first: Floats, second: Floats, fourth: Floats
) -> tuple[Floats, Floats]:
    """A χ² for how alike residuals are within a bin, and its degrees of freedom.

    It takes the sums of their powers, with bins and residuals along the last two axes.
    """
    axes, shares = (-2, -1), (sizes > 1) / np.maximum(sizes, 1)
    excess = ((first**2 - second) * shares).sum(axis=axes)
    variance = 2 * ((second**2 - fourth) * shares**2).sum(axis=axes)
    spreads = second * shares  # unequal ones leave less freedom
    freedom = spreads.sum(axis=axes) ** 2 / np.maximum((spreads**2).sum(axis=axes), 1e-30)
    return freedom + excess * np.sqrt(2 * freedom / np.maximum(variance, 1e-30)), freedom
