"""Regressions of one column on others, and what they leave.

Subtracting any function of the condition from x or y leaves I(x; y | condition) as it was.
"""

import hashlib
import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data.arguments import dataset_of
from mutuality.data.batch import Batch
from mutuality.data.handling import Handling
from mutuality.data.needs import Needs
from mutuality.data.prepare import prepare
from mutuality.data.sample import Sample
from mutuality.kernels.column import Column, sort_column
from mutuality.kernels.regression.pieces import fit_pieces
from mutuality.kernels.scale import robust_spread
from mutuality.kernels.scores import normal_scores
from mutuality.kernels.sorting import has_ties
from mutuality.models.balls import NORMAL_ENTROPY, line_entropy
from mutuality.models.labels import Labels, as_categories
from mutuality.models.network import Network, growing_networks
from mutuality.models.views import design, numbers_in, standardised

TIGHT = 2.0  # nats beyond which even a straight fit is worth following: mixtures blur its noise

_MOST_TARGETS = 8  # columns to take the condition out of
_WORTH_REMOVING = 0.1  # nats that the condition explains
_NOISE_PER_ROW = 1.1  # of a difference of two entropies, beyond what any estimator has
_EXACT = 1e-5  # of the target's spread: a network's residual below this is its own error
_GRAIN, _LEAST_GRAIN = 1e-3, 1e-12  # noise that parts tied residuals, and hardly moves an entropy


class Residual(NamedTuple):
    target: Column
    inputs: list[Column]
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


class _Fit(NamedTuple):
    residual: Residual
    network: Network
    view: Callable[[Column], Column]


class _Removal(NamedTuple):
    """How to take a condition out of a column, in any sample that has the same rows of both."""

    network: Network
    view: Callable[[Column], Column]
    is_curved: bool
    is_determined: bool


def regress(target: Column, inputs: list[Column], sample: Sample) -> Residual:
    """By a network. The sample must be canonical."""
    return _best_network(target, inputs, sample).residual


def without_condition(
    sample: Sample, labels: list[Labels | None]
) -> tuple[list[Column | None], list[bool]]:
    """Each column of x and y, less what the condition predicts of it, and whether that is curved.

    A column that the condition determines is None. One that has labels stays as it is.
    """
    free = len(sample.x) + len(sample.y)
    columns: list[Column | None] = [*sample.x, *sample.y]
    targets, are_curved = [axis for axis in range(free) if not labels[axis]], [False] * free
    given = list(zip(sample.given, labels[free:], strict=True))
    if all(one and one.is_whole for _, one in given) or len(targets) > _MOST_TARGETS:
        return columns, are_curved
    inputs = [column._replace(is_category=bool(one and one.is_whole)) for column, one in given]
    inputs += [as_categories(one.codes, sample.rng) for _, one in given if one and not one.is_whole]
    for axis in targets:
        target = sample.joint[axis]._replace(is_category=False)
        if found := _removal(target, inputs, sample):
            removal, ordered = found
            seen = removal.view(target).values
            left = removal.network.residuals(design(ordered, removal.view), seen)
            columns[axis] = None if removal.is_determined else untied(left, sample)
            are_curved[axis] = removal.is_curved
    return columns, are_curved


def _removal(
    target: Column, inputs: list[Column], sample: Sample
) -> tuple[_Removal, list[Column]] | None:
    """With the inputs in the order that it takes them, or None if they explain too little.

    It is fitted on a sample of these columns alone, so every query that has them gets the same.
    """
    rows = sample.rows.argsort()
    digests = [_digest(column, rows) for column in inputs]
    inputs = [inputs[place] for place in sorted(range(len(inputs)), key=digests.__getitem__)]
    if (key := b"".join([_digest(target, rows), *sorted(digests)])) not in sample.fits:
        dataset = dataset_of([target, *inputs], Handling(seed=sample.seed))
        query = Batch.of([0], [], range(1, 1 + len(inputs)))
        own = prepare(dataset, query, Needs(), sample.workers).canonical()[0]
        fit, network, view = _best_network(own.x[0], own.given, own)
        removal = _Removal(network, view, fit.is_curved, _is_determined(fit, own.given))
        order = [dataset.names.index(column.name) - 1 for column in own.given]
        sample.fits[key] = (removal, order) if fit.value > _WORTH_REMOVING else None
    if found := sample.fits[key]:
        return found[0], [inputs[place] for place in found[1]]
    return None


def _digest(column: Column, rows: Integers) -> bytes:
    content = column.unspread().take(rows).tobytes() + bytes([column.is_category])
    return hashlib.blake2b(content, digest_size=16).digest()


def _is_determined(fit: Residual, given: list[Column]) -> bool:
    """Whether the residual is only the fit's own error, so that the column has nothing to add."""
    if fit.is_exact or fit.value < TIGHT or len(given) > 1 or not numbers_in(given):
        return fit.is_exact
    return fit_pieces(given[0], fit.column.values).is_exact


def _best_network(target: Column, inputs: list[Column], sample: Sample) -> _Fit:
    """Raw values keep additive noise additive, and scores undo skew. A short trial decides."""
    climbs = [_networks(target, inputs, view, sample) for view in (standardised, normal_scores)]
    trials = [list(itertools.islice(climb, 2))[-1] for climb in climbs]
    raw, scored = (trial.residual for trial in trials)
    better = int(scored.value > raw.value + raw.noise)
    return [trials[better], *climbs[better]][-1]


def _networks(
    target: Column, inputs: list[Column], view: Callable[[Column], Column], sample: Sample
) -> Iterator[_Fit]:
    seen, points = view(target).values, design(inputs, view)
    if view is normal_scores:  # evenly spaced, which would mislead the neighbours
        entropy = NORMAL_ENTROPY + (seen**2 - 1) / 2
    else:
        entropy = line_entropy(target, sample.workers) - math.log(robust_spread(target.ascending))
    for step, network in enumerate(growing_networks(points, seen, sample.rng)):
        column = untied(network.residuals(points, seen), sample)
        explained = entropy - line_entropy(column, sample.workers)
        is_exact = robust_spread(column.ascending) < _EXACT
        yield _Fit(Residual(target, inputs, column, explained, step > 0, is_exact), network, view)


def untied(residuals: Floats, sample: Sample) -> Column:
    """An exact fit leaves rounding errors, which take only a few values."""
    column = sort_column(residuals)
    if has_ties(column.ascending):
        grain = robust_spread(column.ascending) * _GRAIN or _LEAST_GRAIN
        sizes = grain + _LEAST_GRAIN * np.abs(residuals)
        column = sort_column(residuals + sizes * sample.rng.standard_normal(sample.n))
    return column
