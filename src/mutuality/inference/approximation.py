"""The information in many cells at once, from the functions that their test uses.

A cell is regressed on the target, which gives what its mean tells. The shapes of the residual are
regressed in turn, which gives what its spread and skew add. Strong effects come out somewhat low,
until `inference/calibration.py` has compared some cells with their own estimates.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from mutuality.arrays import Floats, Integers
from mutuality.inference.functions import Tier
from mutuality.inference.panels import TIERS_OF_CELL, Panel, Singles, functions_of_cells
from mutuality.inference.partialling import Condition
from mutuality.models.components import gram_schmidt

_CHANCE = 0.002  # with which a later term counts though there is nothing to find
_TIERS = (Tier.TREND, Tier.BEND, Tier.WAVES, Tier.MODIFIED)
TERMS = len(_TIERS) + len(TIERS_OF_CELL) - 1  # of the mean, and then of the shapes
_LEAST_LEFT = 1e-4  # of a variance, as ranks resolve no finer


class Approximation(NamedTuple):
    value: Floats
    stderr: Floats
    parts: Floats  # of the value, as (cell, term)


class _Terms(NamedTuple):
    """As (term, cell). The first term is the trend."""

    gains: Floats  # in nats, less what chance gives
    freedoms: Floats
    left: Floats  # the degrees of freedom of each cell


def approximate(
    panels: Sequence[Panel], targets: Sequence[Singles], cells: Integers
) -> Approximation:
    """`targets` has each panel's functions of the target, as (function, 1, row)."""
    each = [_terms(panel, y, cells) for panel, y in zip(panels, targets, strict=True)]
    gains, freedoms, lefts = (np.array(field) for field in zip(*each, strict=True))
    left, freedom = lefts.sum(axis=0).clip(1), freedoms.sum(axis=0)
    weights = lefts / left
    gain = (weights[:, None] * gains).sum(axis=0)
    shares = _shares(gain, freedom, left)
    value, variance = (shares * gain).sum(axis=0), (shares * freedom).sum(axis=0) / (2 * left**2)
    if len(panels) > 1:
        # One effect for all is far more precise, as long as the subjects agree with it.
        common = approximate(*_pooled(panels, targets, cells), np.arange(len(cells)))
        trust = _beyond_chance(value - common.value, (shares * freedom).sum(axis=0), left)
        spread = np.square(weights * ((shares * gains).sum(axis=1) - value)).sum(axis=0)
        value = common.value + trust * (value - common.value)
        stderr = np.sqrt(trust * spread * len(panels) / (len(panels) - 1))
        return Approximation(value, np.maximum(stderr, common.stderr), common.parts)
    stderr = np.sqrt(variance + 2 * value.clip(0) / left)
    return Approximation(value, stderr, (shares * gain).T)


def _terms(panel: Panel, targets: Singles, cells: Integers) -> _Terms:
    y, x, present = targets[:, 0].astype(float), panel.cells[0, cells], panel.present[cells]
    left = (panel.condition.freedom - (~present).sum(axis=1)).clip(0) * x.any(axis=1)
    shares = panel.shares(targets, cells)
    scale = 1.0 if shares is None else shares[:, 0].T
    products, tiers = x @ y.T, [panel.tiers == tier for tier in _TIERS]
    counts = [np.count_nonzero(y[tier].any(axis=1)) for tier in tiers]
    explained = np.cumsum([(products**2 / scale)[:, tier].sum(axis=1) for tier in tiers], axis=0)
    of_mean = np.diff(_gain(explained, np.cumsum(counts)[:, None], left), axis=0, prepend=0)

    residuals = (x - products / scale @ y) * present
    shapes = gram_schmidt(functions_of_cells(residuals, present, panel.condition))[1:]
    smooth = tiers[0] | tiers[1]
    # A cell's own shapes repeat a strong shift. Its residual's show the fit, if it has few levels.
    each = np.array([panel.cells[1:, cells], shapes])
    of_shapes = ((each @ y.T) ** 2 / scale)[..., smooth].sum(axis=3).min(axis=0)
    gains = np.vstack([of_mean, _gain(of_shapes, np.array(sum(counts[:2])), left - 1)])
    freedoms = np.array(counts + [sum(counts[:2])] * len(shapes))[:, None] * (left > 0)
    return _Terms(gains, freedoms, left)


def _gain(explained: Floats, used: Integers, left: Floats) -> Floats:
    """Of a regression on `used` functions, less its exact bias. One that must fit gains 0."""
    bias = special.digamma(left.clip(1) / 2) - special.digamma((left - used).clip(1) / 2)
    return np.where(left > used + 1, -(np.log((1 - explained).clip(_LEAST_LEFT)) + bias) / 2, 0.0)


def _shares(gains: Floats, freedoms: Floats, left: Floats) -> Floats:
    shares = _beyond_chance(gains, freedoms, left)
    shares[0] = 1.0
    return shares


def _beyond_chance(gains: Floats, freedoms: Floats, left: Floats) -> Floats:
    """The share of each gain that counts. It rises smoothly from 0, as in the default estimator."""
    distinct, places = np.unique(freedoms.clip(1), return_inverse=True)
    bar = (special.chdtri(distinct, _CHANCE) - distinct)[places] / (2 * left)
    return np.asarray(1 - (bar / np.maximum(gains, bar)) ** 4)


def _pooled(
    panels: Sequence[Panel], targets: Sequence[Singles], cells: Integers
) -> tuple[list[Panel], list[Singles]]:
    """The subjects end to end, as the strata of one panel, with its target."""
    sizes = [panel.condition.n for panel in panels]
    condition = Condition([], sum(sizes), np.repeat(np.arange(len(sizes)), sizes))
    roots, count = (
        np.sqrt([panel.condition.freedom for panel in panels]),
        len(panels[0].target.tiers),
    )
    x = np.dstack([p.cells[:, cells] * root for p, root in zip(panels, roots, strict=True)])
    y = np.hstack([own[:count, 0] * root for own, root in zip(targets, roots, strict=True)])
    present = np.hstack([panel.present[cells] for panel in panels])
    whole = Panel(
        gram_schmidt(x).astype(np.float32),
        present,
        panels[0].target._replace(values=y),
        condition,
    )
    return [whole], [whole.targets()]
