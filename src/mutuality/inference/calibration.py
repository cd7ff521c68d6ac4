"""Corrects a quick approximation of many cells by the full estimates of a few.

The gap between the two is regressed on the parts of the approximation, as a survey's regression
estimator does (Särndal, Swensson and Wretman, 1992). Arrays of parts are (cell, part), in nats.
"""

import numpy as np

from mutuality.arrays import Floats, Integers

_SOME_NATS = 0.01  # below which a gap no longer shrinks with the value
_RIDGE = 0.02  # the variance of a gap for each nat, over that of a coefficient


def representatives(parts: Floats, count: int) -> Integers:
    """A quarter are as unlike each other as can be, so that a rare kind of effect is among them.

    The others are spread evenly from the weakest cell to the strongest.
    """
    chosen, distances = list[int](), np.square(parts).sum(axis=1)
    for _ in range(count // 4):
        chosen.append(int(distances.argmax()))
        distances = np.minimum(distances, np.square(parts - parts[chosen[-1]]).sum(axis=1))
    others = np.setdiff1d(np.arange(len(parts)), chosen)
    ascending, left = others[parts[others].sum(axis=1).argsort()], count - count // 4
    return np.union1d(
        chosen, ascending[(2 * np.arange(left) + 1) * len(others) // (2 * left)]
    ).astype(np.int64)


def predicted_gaps(parts: Floats, known: Integers, gaps: Floats) -> tuple[Floats, Floats]:
    """For all cells, with their errors, from the `gaps` of the `known` ones.

    There is no intercept, so a cell in which nothing was found stays at zero.
    """
    size = parts.sum(axis=1, keepdims=True).clip(0)
    inputs, spread = np.hstack([parts, parts * size]), np.sqrt(size[:, 0] + _SOME_NATS)
    x, y = inputs[known] / spread[known, None], gaps / spread[known]
    inverse = np.linalg.inv(x.T @ x + _RIDGE * np.eye(x.shape[1]))
    coefficients = inverse @ x.T @ y
    freedom = len(known) - np.sum(x @ inverse * x)
    variance = np.square(y - x @ coefficients).sum() / max(freedom, 1)
    of_fit = np.sum(inputs @ inverse * inputs, axis=1)
    return inputs @ coefficients, np.sqrt(variance * (spread**2 + of_fit))
