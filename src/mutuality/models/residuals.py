"""Takes a condition out of x and y.

Subtracting any function of the condition from either leaves I(x; y | condition) as it was.
"""

import hashlib
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data.arguments import dataset_of
from mutuality.data.batch import Batch
from mutuality.data.handling import Handling
from mutuality.data.needs import Needs
from mutuality.data.prepare import prepare
from mutuality.data.sample import Sample
from mutuality.kernels.column import Column
from mutuality.kernels.regression.pieces import fit_pieces
from mutuality.models.balls import line_entropy
from mutuality.models.labels import Labels, as_categories
from mutuality.models.network import Network
from mutuality.models.regression import best_network, untied
from mutuality.models.splines import Term, expanded
from mutuality.models.views import design, numbers_in

_MOST_TARGETS = 8  # columns to take the condition out of
_WORTH_REMOVING = 0.1  # nats that the condition explains
_RELATED = 3.0  # standard errors of the correlation between two residuals
_ROUNDS = 2  # of refitting each in turn


class Residuals(NamedTuple):
    """Each list has an item for each column of x and y."""

    columns: list[Column | None]  # None for one that the condition determines
    are_curved: list[bool]
    intricacies: list[float]  # of their regressions


class _Removal(NamedTuple):
    """How to take a condition out of a column, in any sample that has the same rows of both."""

    network: Network
    view: Callable[[Column], Column]
    terms: tuple[Term, ...]
    intricacy: float
    is_curved: bool
    is_determined: bool


class _Regression(NamedTuple):
    network: Network
    inputs: Floats
    target: Floats

    def residuals(self) -> Floats:
        return self.network.residuals(self.inputs, self.target)


def without_condition(
    sample: Sample, labels: list[Labels | None], jointly: bool = False
) -> Residuals:
    """Each column of x and y, less what the condition predicts. One that has labels stays as it is.

    A test must not fit them `jointly`, since it goes on to shuffle one against the other.
    """
    free = len(sample.x) + len(sample.y)
    columns: list[Column | None] = [*sample.x, *sample.y]
    targets = [axis for axis in range(free) if not labels[axis]]
    left = Residuals(columns, [False] * free, [0.0] * free)
    given = list(zip(sample.given, labels[free:], strict=True))
    if all(one and one.is_whole for _, one in given) or len(targets) > _MOST_TARGETS:
        return left
    inputs = [column._replace(is_category=bool(one and one.is_whole)) for column, one in given]
    inputs += [as_categories(one.codes, sample.rng) for _, one in given if one and not one.is_whole]
    fits: dict[int, _Regression] = {}
    for axis in targets:
        target = sample.joint[axis]._replace(is_category=False)
        if found := _removal(target, inputs, sample):
            removal, ordered = found
            left.are_curved[axis], left.intricacies[axis] = removal.is_curved, removal.intricacy
            columns[axis] = None
            if not removal.is_determined:
                points = expanded(design(ordered, removal.view), removal.terms)
                fits[axis] = _Regression(removal.network, points, removal.view(target).values)
    if jointly and free == len(fits) == 2 and any(left.are_curved):
        fits = dict(enumerate(_fitted_jointly(fits[0], fits[1])))
    for axis in targets:
        rest = untied(fits[axis].residuals(), sample) if axis in fits else columns[axis]
        columns[axis] = rest
        if rest and len(inputs) == 1 and numbers_in(inputs):
            columns[axis] = _less_fine_curve(rest, inputs[0], sample)
            left.are_curved[axis] |= columns[axis] is not rest
    return left


def _fitted_jointly(first: _Regression, second: _Regression) -> tuple[_Regression, _Regression]:
    """Each given the other's residual, as in Zellner's (1962) seemingly unrelated regressions.

    Fitted apart, each takes up some of the noise that they share, which hides their dependence.
    """
    for _ in range(2 * _ROUNDS):
        own, other = first.residuals() / first.network.widening, second.residuals()
        if abs(np.corrcoef(own, other)[0, 1]) > _RELATED / math.sqrt(len(own)):
            unshared = first.target - other * (own @ other) / (other @ other)
            first = first._replace(network=first.network.refit(first.inputs, unshared))
        first, second = second, first
    return first, second


def _less_fine_curve(column: Column, given: Column, sample: Sample) -> Column | None:
    """Pieces follow waves and jumps that a small network cannot. None if they leave no noise."""
    curve = fit_pieces(given, column.values)
    if curve.is_exact:
        return None
    left = untied(curve.residuals, sample)
    before, after = (line_entropy(one, sample.workers).mean() for one in (column, left))
    gain = before - after - curve.log_spreads.mean()
    return left if gain > _WORTH_REMOVING else column


def _removal(
    target: Column, inputs: list[Column], sample: Sample
) -> tuple[_Removal, list[Column]] | None:
    """With the inputs in the order that it takes them, or None if they explain too little.

    It is fitted on a sample of these columns alone, so every query that has them gets the same.
    """
    inputs = [column for column in inputs if np.ptp(column.unspread())]
    if not (inputs and np.ptp(target.unspread())):  # on the rows that have others to compare with
        return None
    rows = sample.rows.argsort()
    digests = [_digest(column, rows) for column in inputs]
    inputs = [inputs[place] for place in sorted(range(len(inputs)), key=digests.__getitem__)]
    if (key := b"".join([_digest(target, rows), *sorted(digests)])) not in sample.fits:
        dataset = dataset_of([target, *inputs], Handling(seed=sample.seed))
        query = Batch.of([0], [], range(1, 1 + len(inputs)))
        own = prepare(dataset, query, Needs(), sample.workers).canonical()[0]
        fit, network, view, terms, intricacy = best_network(own.x[0], own.given, own)
        removal = _Removal(network, view, terms, intricacy, fit.is_curved, fit.is_exact)
        order = [dataset.names.index(column.name) - 1 for column in own.given]
        sample.fits[key] = (removal, order) if fit.value > _WORTH_REMOVING else None
    if found := sample.fits[key]:
        return found[0], [inputs[place] for place in found[1]]
    return None


def _digest(column: Column, rows: Integers) -> bytes:
    content = column.unspread().take(rows).tobytes() + bytes([column.is_category])
    return hashlib.blake2b(content, digest_size=16).digest()
