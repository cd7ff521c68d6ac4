"""Regression on many inputs: a linear part plus one layer of tanh units.

It is fitted by Levenberg-Marquardt steps, which reach a precision that gradient descent does not.
Each input has its own weight decay, set by MacKay's evidence rule, so irrelevant ones fade out.
Rows are weighted as under Student's t, so outliers do not steer the fit.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats

_WIDTHS = (0, 5, 10, 20, 36)  # about doubling, until they stop paying
_LEAST_GAIN, _LEAST_EVIDENCE = 0.008, 4.0  # nats per row, and in all, that more units must add
_MOST_ROWS, _MOST_WEIGHTS = 4000, 450  # a step costs rows times weights squared
_LEAST_ROWS_PER_WEIGHT = 2.5  # with fewer, it memorises
# A check inverts the curvature, so it is not made every step.
_MOST_STEPS, _STEPS_PER_CHECK = 120, 6
_COST_PER_PARAMETER = 2.0  # twice Akaike's, since the units are searched for
_FREEDOM = 6.0  # of the t weights: outliers fade, and normal noise loses little
_LEAST_PROGRESS = 0.002  # nats per row between two checks
_STEEPNESS = 1.2  # of a new unit, so that it bends within the range of the inputs
_DAMPING_TRIES = 8  # each four times stronger
_FIRST_DECAY, _DECAY_RANGE = 0.1, (1e-4, 1e6)  # from all but free to all but switched off


class _Fit(NamedTuple):
    cost: float
    weights: Floats  # the linear part, each unit's inputs, then each unit's output
    leverage: float  # the mean over rows


class Network(NamedTuple):
    weights: Floats
    leverage: float  # its effective parameters, per row
    widening: float  # gives residuals the spread that they would have had on new rows

    def residuals(self, inputs: Floats, target: Floats) -> Floats:
        return (target - _predict(_with_constant(inputs), self.weights)[0]) * self.widening

    def refit(self, inputs: Floats, target: Floats) -> "Network":
        """From these weights, to a similar target."""
        known = _with_constant(inputs[:, :_MOST_ROWS]), target[:_MOST_ROWS]
        return self._replace(weights=_train(*known, self.weights).weights)


def growing_networks(inputs: Floats, target: Floats, rng: np.random.Generator) -> Iterator[Network]:
    """A linear fit, then ever wider networks while they pay.

    The rows must be in random order, and `inputs` (axis, row) of order 1.
    """
    size, n = len(inputs) + 1, min(len(target), _MOST_ROWS)
    known = _with_constant(inputs[:, :n]), target[:n]
    best = _Fit(math.inf, np.zeros(size), 0.0)
    if size > min(_MOST_WEIGHTS, n / _LEAST_ROWS_PER_WEIGHT):
        yield Network(best.weights, 0.0, 1.0)  # even a linear fit would only memorise the rows
        return
    for width in _WIDTHS:
        if size + width * (size + 1) > min(_MOST_WEIGHTS, n / _LEAST_ROWS_PER_WEIGHT):
            return
        wider = _train(*known, _widen(best.weights, size, width, rng))
        if wider.cost >= best.cost - _LEAST_GAIN * n - _LEAST_EVIDENCE:
            return
        best = wider
        # A linear fit shrinks its residuals by the root of this; a search over units, by more.
        shrinkage = (1 - best.leverage) ** (0.75 if width else 0.5)
        yield Network(best.weights, best.leverage, 1 + (1 / shrinkage - 1) * n / len(target))


def _with_constant(inputs: Floats) -> Floats:
    return np.vstack([inputs, np.ones(inputs.shape[1])])


def _split(weights: Floats, size: int) -> tuple[Floats, Floats, Floats]:
    width = (len(weights) - size) // (size + 1)
    end = size * (width + 1)
    return weights[:size], weights[size:end].reshape(width, size), weights[end:]


def _widen(weights: Floats, size: int, width: int, rng: np.random.Generator) -> Floats:
    linear, hidden, outputs = _split(weights, size)
    # New units look at the inputs that the old ones found useful.
    relevance = (
        np.sqrt(np.square(hidden[:, :-1]).mean(axis=0)) if len(hidden) else np.ones(size - 1)
    )
    scales = np.append(_STEEPNESS * relevance / np.linalg.norm(relevance), 1.0)
    new = rng.standard_normal((width - len(hidden), size)) * scales
    return np.concatenate([linear, hidden.ravel(), new.ravel(), outputs, np.full(len(new), 1e-3)])


def _predict(design: Floats, weights: Floats) -> tuple[Floats, Floats]:
    linear, hidden, outputs = _split(weights, len(design))
    units = np.tanh(hidden @ design)
    return linear @ design + outputs @ units, units


def _train(design: Floats, target: Floats, weights: Floats) -> _Fit:
    size, n = design.shape
    width = len(_split(weights, size)[2])
    groups = np.concatenate(
        [np.full(size, size), np.tile(np.arange(size), width), np.full(width, size + 1)]
    )
    decay, damping = np.full(len(weights), _FIRST_DECAY), 1e-2
    prediction, units = _predict(design, weights)
    variance = float(np.median(np.square(target - prediction))) * 2 + 1e-24
    best = _Fit(math.inf, weights, 0.0)
    for step in range(1, _MOST_STEPS + 1):
        errors = target - prediction
        precision = (_FREEDOM + 1) / (_FREEDOM * variance + errors**2)
        variance = max(float(precision @ errors**2 / precision.sum()), 1e-24)
        root = np.sqrt(precision)
        slopes = (1 - units**2) * _split(weights, size)[2][:, None] * root
        jacobian = np.vstack(
            [design * root, (slopes[:, None] * design).reshape(-1, n), units * root]
        )
        curvature = jacobian @ jacobian.T
        if step % _STEPS_PER_CHECK == 0:
            steady = decay + 1e-12 * curvature.diagonal()
            determined = np.clip(
                1 - steady * np.linalg.inv(curvature + np.diag(steady)).diagonal(), 0, 1
            )
            used = min(float(determined.sum()), n - 2.0)
            cost = (
                n / 2 * math.log(variance)
                + (_FREEDOM + 1) / 2 * np.log1p(errors**2 / (_FREEDOM * variance)).sum()
            )
            cost += _COST_PER_PARAMETER * used * n / (n - used)
            progress = best.cost - cost
            best = min(best, _Fit(cost, weights, used / n), key=lambda fit: fit.cost)
            if progress < _LEAST_PROGRESS * n and (step >= 3 * _STEPS_PER_CHECK or not width):
                break
            evidence = np.bincount(groups, determined) / (np.bincount(groups, weights**2) + 1e-12)
            decay = np.clip(evidence[groups], decay / 10, decay * 10).clip(*_DECAY_RANGE)
        gradient = jacobian @ (errors * root) - decay * weights
        loss, scale = precision @ errors**2 + decay @ weights**2, curvature.diagonal().mean()
        for _ in range(_DAMPING_TRIES):
            trial = weights + np.linalg.solve(
                curvature + np.diag(decay + damping * scale), gradient
            )
            outcome = _predict(design, trial)
            if precision @ (target - outcome[0]) ** 2 + decay @ trial**2 < loss:
                weights, (prediction, units), damping = trial, outcome, max(damping / 5, 1e-13)
                break
            damping = min(damping * 4, 1e3)
    return best
