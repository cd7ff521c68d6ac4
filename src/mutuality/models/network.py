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


class _Design(NamedTuple):
    """As (input, row), with a constant last."""

    linear: Floats
    curved: Floats  # what the units get

    @classmethod
    def of(cls, inputs: Floats, curved: int) -> "_Design":
        constant = np.ones(inputs.shape[1])
        return cls(np.vstack([inputs, constant]), np.vstack([inputs[:curved], constant]))

    def split(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        start, size = len(self.linear), len(self.curved)
        end = start + (len(weights) - start) // (size + 1) * size
        return weights[:start], weights[start:end].reshape(-1, size), weights[end:]

    def predict(self, weights: Floats) -> tuple[Floats, Floats]:
        linear, hidden, outputs = self.split(weights)
        units = np.tanh(hidden @ self.curved)
        return linear @ self.linear + outputs @ units, units


class Network(NamedTuple):
    weights: Floats
    curved: int  # the number of leading inputs that its units get
    leverage: float  # its effective parameters, per row
    widening: float  # gives residuals the spread that they would have had on new rows

    def residuals(self, inputs: Floats, target: Floats) -> Floats:
        return (target - _Design.of(inputs, self.curved).predict(self.weights)[0]) * self.widening

    def having_searched(self, share: float) -> "Network":
        """For so many of its inputs per row, each of which cost two more parameters to find."""
        return self._replace(
            leverage=self.leverage + 2 * share, widening=self.widening / (1 - share)
        )

    def refit(self, inputs: Floats, target: Floats) -> "Network":
        """From these weights, to a similar target."""
        design = _Design.of(inputs[:, :_MOST_ROWS], self.curved)
        return self._replace(weights=_train(design, target[:_MOST_ROWS], self.weights).weights)


def growing_networks(
    inputs: Floats, curved: int, target: Floats, rng: np.random.Generator
) -> Iterator[Network]:
    """A linear fit, then ever wider networks while they pay. Only `curved` inputs reach the units.

    The rows must be in random order, and `inputs` (axis, row) of order 1.
    """
    size, n = len(inputs) + 1, min(len(target), _MOST_ROWS)
    design, most = _Design.of(inputs[:, :n], curved), min(_MOST_WEIGHTS, n / _LEAST_ROWS_PER_WEIGHT)
    best = _Fit(math.inf, np.zeros(size), 0.0)
    if size > most:
        yield Network(best.weights, curved, 0.0, 1.0)  # even a linear fit would only memorise
        return
    for width in _WIDTHS if curved else _WIDTHS[:1]:
        if size + width * (curved + 2) > most:
            return
        wider = _train(design, target[:n], _widen(design, best.weights, width, rng))
        if wider.cost >= best.cost - _LEAST_GAIN * n - _LEAST_EVIDENCE:
            return
        best = wider
        # A linear fit shrinks its residuals by the root of this; a search over units, by more.
        shrinkage = (1 - best.leverage) ** (0.75 if width else 0.5)
        yield Network(
            best.weights, curved, best.leverage, 1 + (1 / shrinkage - 1) * n / len(target)
        )


def _widen(design: _Design, weights: Floats, width: int, rng: np.random.Generator) -> Floats:
    (linear, hidden, outputs), size = design.split(weights), len(design.curved)
    if not width:
        return weights
    # New units look at the inputs that the old ones found useful.
    relevance = (
        np.sqrt(np.square(hidden[:, :-1]).mean(axis=0)) if len(hidden) else np.ones(size - 1)
    )
    scales = np.append(_STEEPNESS * relevance / np.linalg.norm(relevance), 1.0)
    new = rng.standard_normal((width - len(hidden), size)) * scales
    return np.concatenate([linear, hidden.ravel(), new.ravel(), outputs, np.full(len(new), 1e-3)])


def _train(design: _Design, target: Floats, weights: Floats) -> _Fit:
    (size, n), width = design.curved.shape, len(design.split(weights)[2])
    groups = np.concatenate(
        [
            np.full(len(design.linear), size),
            np.tile(np.arange(size), width),
            np.full(width, size + 1),
        ]
    )
    decay, damping = np.full(len(weights), _FIRST_DECAY), 1e-2
    prediction, units = design.predict(weights)
    variance = float(np.median(np.square(target - prediction))) * 2 + 1e-24
    best, jacobian = _Fit(math.inf, weights, 0.0), np.empty((len(weights), n))
    of_linear, of_hidden, of_outputs = np.split(
        jacobian, [len(design.linear), len(weights) - width]
    )
    for step in range(1, _MOST_STEPS + 1):
        errors = target - prediction
        precision = (_FREEDOM + 1) / (_FREEDOM * variance + errors**2)
        variance = max(float(precision @ errors**2 / precision.sum()), 1e-24)
        root = np.sqrt(precision)
        slopes = (1 - units**2) * design.split(weights)[2][:, None] * root
        np.multiply(design.linear, root, out=of_linear)
        np.multiply(slopes[:, None], design.curved, out=of_hidden.reshape(width, size, n))
        np.multiply(units, root, out=of_outputs)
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
            outcome = design.predict(trial)
            if precision @ (target - outcome[0]) ** 2 + decay @ trial**2 < loss:
                weights, (prediction, units), damping = trial, outcome, max(damping / 5, 1e-13)
                break
            damping = min(damping * 4, 1e3)
    return best
