"""Regression on steps and hinges of the inputs, within boxes (after Friedman's MARS, 1991).

It follows thresholds, rules and kinks, which a small network only rounds off.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from mutuality.arrays import Floats

Box: TypeAlias = tuple[tuple[int, float, bool], ...]  # sides, as (input, edge, is above)

_KNOTS = 13  # quantiles that are tried on every input. The best is then placed more finely
_FINE_KNOTS = 50  # on either side of it
_MOST_ROWS, _MOST_INPUTS, _MOST_TERMS = 4000, 64, 64  # a step costs their product
_ROWS_PER_TERM = 10
_NOTHING_NEW = 1e-3  # of a function's square, once earlier terms are taken out


class Term(NamedTuple):
    """A step or a hinge of one input, which is zero outside its box."""

    box: Box
    axis: int
    knot: float
    slope: int  # of a hinge above or below the knot: 1 or -1. A step has 0

    def __call__(self, inputs: Floats) -> Floats:
        return _inside(self.box, inputs) * _shape(inputs[self.axis] - self.knot, self.slope)


def expanded(inputs: Floats, terms: tuple[Term, ...]) -> Floats:
    return np.vstack([inputs, *(term(inputs) for term in terms)])


def choose_terms(inputs: Floats, target: Floats) -> tuple[Term, ...]:
    """Add the term that explains most, while that is more than the best of so many would by chance.

    The rows must be in random order, and `inputs` (axis, row) of order 1.
    """
    inputs, target = inputs[:, :_MOST_ROWS], target[:_MOST_ROWS]
    most = min(len(target) // _ROWS_PER_TERM - len(inputs), _MOST_TERMS)
    if most < 1 or len(inputs) > _MOST_INPUTS:
        return ()
    search, terms = _Search(inputs, target), list[Term]()
    while len(terms) < most and (term := search.best()):
        terms.append(term)
        search.add(term)
    return tuple(terms)


class _Search:
    """For each shape in each box, it keeps the product with the residual and the unspent square."""

    def __init__(self, inputs: Floats, target: Floats) -> None:
        self._inputs, n = inputs, len(target)
        self._basis = np.linalg.qr(np.vstack([np.ones(n), inputs]).T)[0].T
        self._residual = target - self._basis @ target @ self._basis
        knots = np.quantile(inputs, np.arange(1, _KNOTS + 1) / (_KNOTS + 1), axis=1).T
        self._kinds = [
            (axis, knot, slope)
            for axis, own in enumerate(knots)
            for knot in np.unique(own).tolist()
            for slope in (0, 1, -1)
        ]
        shapes = [_shape(inputs[axis] - knot, slope) for axis, knot, slope in self._kinds]
        self._shapes = np.array(shapes, np.float32)
        self._boxes: list[Box] = []
        self._flags = np.empty((0, n), np.float32)
        self._products = self._unspent = self._least = np.empty((0, len(shapes)))
        # Two inputs can matter together though neither does alone, so each half is a box too.
        self._open([(), *(((axis, own[_KNOTS // 2], True),) for axis, own in enumerate(knots))])

    def best(self) -> Term | None:
        gains = self._products**2 / np.where(self._unspent > self._least, self._unspent, np.inf)
        box, kind = np.unravel_index(gains.argmax(), gains.shape)
        term, gain = self._placed(Term(self._boxes[box], *self._kinds[kind]))
        return term if gain > 2 * math.log(gains.size) else None

    def add(self, term: Term) -> None:
        new = term(self._inputs)
        new -= self._basis @ new @ self._basis
        new /= np.linalg.norm(new)
        along, weight = (
            (self._flags * new.astype(np.float32)) @ self._shapes.T,
            new @ self._residual,
        )
        self._products, self._unspent = self._products - weight * along, self._unspent - along**2
        self._basis, self._residual = np.vstack([self._basis, new]), self._residual - weight * new
        self._open([(*term.box, (term.axis, term.knot, is_above)) for is_above in (True, False)])

    def _open(self, boxes: list[Box]) -> None:
        flags = np.array([_inside(box, self._inputs) for box in boxes], np.float32)
        known = np.vstack([self._residual, self._basis], dtype=np.float32)
        along = np.array([(known * own) @ self._shapes.T for own in flags])
        squares = flags @ np.square(self._shapes).T
        self._boxes += boxes
        self._flags = np.vstack([self._flags, flags])
        self._products = np.vstack([self._products, along[:, 0]])
        self._unspent = np.vstack([self._unspent, squares - np.square(along[:, 1:]).sum(axis=1)])
        self._least = np.vstack([self._least, _NOTHING_NEW * squares])

    def _placed(self, term: Term) -> tuple[Term, float]:
        """With the best knot nearby, and its gain as a χ²."""
        values, inside = self._inputs[term.axis], _inside(term.box, self._inputs)
        ascending = np.sort(values)
        place, reach = ascending.searchsorted(term.knot), len(values) // _KNOTS
        near = ascending[max(place - reach, 0) : place + reach : reach // _FINE_KNOTS + 1]
        knots = np.unique(np.append(near, term.knot))
        shapes = inside * _shape(values - knots[:, None], term.slope)
        squares = np.einsum("kr,kr->k", shapes, shapes)
        unspent = squares - np.square(shapes @ self._basis.T).sum(axis=1)
        unspent[unspent <= _NOTHING_NEW * squares] = np.inf
        gains = (shapes @ self._residual) ** 2 / unspent
        best = gains.argmax()
        variance = self._residual @ self._residual / (len(values) - len(self._basis))
        return term._replace(knot=float(knots[best])), float(gains[best] / max(variance, 1e-300))


def _inside(box: Box, inputs: Floats) -> Floats:
    flags = np.ones(inputs.shape[1])
    for axis, edge, is_above in box:
        flags *= (inputs[axis] > edge) == is_above
    return flags


def _shape(offsets: Floats, slope: int) -> Floats:
    return np.maximum(slope * offsets, 0.0) if slope else (offsets > 0).astype(np.float64)
