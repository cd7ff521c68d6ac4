"""Regressions of one column on others, and what they leave."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.sample import Sample
from mutuality.kernels.column import Column, sort_column
from mutuality.kernels.scale import robust_spread
from mutuality.kernels.scores import normal_scores
from mutuality.kernels.sorting import has_ties
from mutuality.models.balls import NORMAL_ENTROPY, line_entropy
from mutuality.models.network import Network, growing_networks
from mutuality.models.splines import Term, choose_terms, expanded
from mutuality.models.views import design, numbers_in, standardised

TIGHT = 2.0  # nats beyond which even a straight fit is worth following: mixtures blur its noise

_NOISE_PER_ROW = 1.1  # of a difference of two entropies, beyond what any estimator has
_MOST_CURVED_FLAGS = 8
_EXACT = 1e-5  # of the target's spread: a network's residual below this is its own error
_GRAIN, _LEAST_GRAIN = 1e-3, 1e-12  # noise that parts tied residuals, and hardly moves an entropy


class Residual(NamedTuple):
    target: Column
    inputs: list[Column]
    column: Column
    explained: Floats  # pointwise h(target) - h(residual): a lower bound on the information
    is_curved: bool  # whether a straight fit would have done worse
    shortfall: float  # nats that a fit of its size may leave unexplained
    is_exact: bool = False  # whether the target is a function of the inputs, as far as can be seen
    is_precise: bool = False  # whether no model could do better, if nothing is left over

    @property
    def value(self) -> float:
        return float(self.explained.sum()) / len(self.explained)

    @property
    def noise(self) -> float:
        return _NOISE_PER_ROW / math.sqrt(len(self.explained))


class Fit(NamedTuple):
    residual: Residual
    network: Network
    view: Callable[[Column], Column]
    terms: tuple[Term, ...]  # that the network gets beside the inputs
    intricacy: float  # its parameters per row, or 0 if the smallest network was enough


def best_network(target: Column, inputs: list[Column], sample: Sample) -> Fit:
    """Of tanh units, or linear in steps and hinges, whichever explains more.

    Raw values keep additive noise additive, and scores undo skew. A short trial decides.
    """
    climbs = [_networks(target, inputs, view, sample) for view in (standardised, normal_scores)]
    trials = [list(itertools.islice(climb, 2))[-1] for climb in climbs]
    raw, scored = (trial.residual for trial in trials)
    better = int(scored.value > raw.value + raw.noise)
    fit = [trials[better], *climbs[better]][-1]
    if len(inputs) > 1 and (
        terms := choose_terms(design(inputs, fit.view), fit.view(target).values)
    ):
        rival = next(_networks(target, inputs, fit.view, sample, terms))
        return max(fit, rival, key=lambda one: one.residual.value)
    return fit


def _networks(
    target: Column,
    inputs: list[Column],
    view: Callable[[Column], Column],
    sample: Sample,
    terms: tuple[Term, ...] = (),
) -> Iterator[Fit]:
    seen, points = view(target).values, expanded(design(inputs, view), terms)
    if view is normal_scores:  # evenly spaced, which would mislead the neighbours
        entropy = NORMAL_ENTROPY + (seen**2 - 1) / 2
    else:
        entropy = line_entropy(target, sample.workers) - math.log(robust_spread(target.ascending))
    # Each flag would cost a weight in every unit, so those past the first few only add.
    curved = min(len(points), len(numbers_in(inputs)) + _MOST_CURVED_FLAGS)
    for step, fitted in enumerate(growing_networks(points, curved, seen, sample.rng)):
        network = fitted.having_searched(len(terms) / sample.n)
        column = untied(network.residuals(points, seen), sample)
        explained = entropy - line_entropy(column, sample.workers)
        is_curved, is_exact = bool(step or terms), robust_spread(column.ascending) < _EXACT
        shortfall = 2 * network.leverage * is_curved
        residual = Residual(target, inputs, column, explained, is_curved, shortfall, is_exact)
        yield Fit(residual, network, view, terms, network.leverage * bool(step > 1 or terms))


def untied(residuals: Floats, sample: Sample) -> Column:
    """An exact fit leaves rounding errors, which take only a few values."""
    column = sort_column(residuals)
    if has_ties(column.ascending):
        grain = robust_spread(column.ascending) * _GRAIN or _LEAST_GRAIN
        sizes = grain + _LEAST_GRAIN * np.abs(residuals)
        column = sort_column(residuals + sizes * sample.rng.standard_normal(sample.n))
    return column
