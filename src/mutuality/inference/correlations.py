"""Correlations between functions of x and of y, once the condition is taken out of both."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from mutuality.arrays import Floats, Integers, Rows
from mutuality.inference.conditioning import explaining_basis
from mutuality.inference.functions import Functions, Tier, functions_of
from mutuality.inference.nulls import TrialShuffles
from mutuality.inference.setting import Setting
from mutuality.kernels.series import autocorrelation
from mutuality.models.cells import centred

_RIDGE = 0.05  # keeps whitening from magnifying a function that nearly repeats others
_WHITE = 0.3  # the most lag-1 autocorrelation
_WINDOWS = 8  # to a series or group: whatever is slower than one of them counts as drift


class Correlations(NamedTuple):
    x: Floats  # (function, row)
    y: Floats  # (row, function), since rows are what moves
    tiers: tuple[Integers, Integers]
    freedom_left: float  # the share that the regression on the condition did not use
    studentises: bool  # since x and y may both vary more in some rows of a cell

    def squared(self, orders: Rows) -> Floats:
        """As (resample, pair of functions)."""
        y = self.y.take(orders, axis=0)
        squares = np.square(self.x @ y)
        if self.studentises:
            squares /= np.square(self.x) @ np.square(y, out=y) / len(self.y) + 1e-12
        return squares.reshape(len(orders), -1)

    def pairs(self, of_x: Sequence[Tier], of_y: Sequence[Tier]) -> Floats:
        """1 for each pair of functions from these tiers."""
        is_wanted = [np.array([tier in tiers for tier in Tier], float) for tiers in (of_x, of_y)]
        return np.outer(*map(np.take, is_wanted, self.tiers)).ravel()


def correlations_of(setting: Setting) -> Correlations:
    sample, cells = setting.sample, setting.cells
    sides = [functions_of(sample, axes) for axes in sample.axes[:2]]
    x, y = (_within(side, cells) for side in sides)
    if sample.given:
        x = _within(x.modified_by(functions_of(sample, sample.axes[2])), cells)
    freedom_left = 1.0
    if setting.condition is not None:
        targets = np.vstack([side.of(tier) for tier in (Tier.TREND, Tier.BEND) for side in sides])
        basis, freedom_left = explaining_basis(targets, setting.condition, cells, setting.is_curved)
        x, y = (s._replace(values=s.values - s.values @ basis.T @ basis) for s in (x, y))
    # A white side cannot drift, and a moving average would leak its future into the other.
    if setting.trials and all(_remembers(side, setting.trials) for side in (x, y)):
        x, y = (_without_drift(side, setting.trials) for side in (x, y))
    by_row = np.ascontiguousarray(whitened(y).T)
    studentises = setting.condition is not None or isinstance(setting.null, TrialShuffles)
    return Correlations(whitened(x), by_row, (x.tiers, y.tiers), freedom_left, studentises)


def _remembers(functions: Functions, trials: list[Integers]) -> bool:
    trends = functions.of(Tier.TREND).take(np.concatenate(trials), axis=1)
    return any(autocorrelation(trend, 1) > _WHITE for trend in trends)


def _without_drift(functions: Functions, trials: list[Integers]) -> Functions:
    """Any two series that wander share a trend or two by chance, which no shift can imitate."""
    values = functions.values.copy()
    window = max(round(values.shape[1] / _WINDOWS / len(trials)), 3)
    for rows in trials:
        values[:, rows] -= ndimage.uniform_filter1d(values[:, rows], window)
    return functions._replace(values=values)


def _within(functions: Functions, cells: Integers) -> Functions:
    return functions._replace(values=centred(functions.values, cells))


def whitened(functions: Functions) -> Floats:
    """Each less what the earlier ones hold. The raw values form a set of their own."""
    values, is_raw = functions.values, functions.tiers == Tier.RAW
    count, n = values.shape
    values = values / values.std(axis=1, keepdims=True).clip(1e-6)
    overlap = values @ values.T / n * np.equal.outer(is_raw, is_raw)
    overlap += (_RIDGE + 2 * count / n) * np.eye(count)  # few rows cannot tell many functions apart
    return np.asarray(np.linalg.inv(np.linalg.cholesky(overlap)) @ values)
