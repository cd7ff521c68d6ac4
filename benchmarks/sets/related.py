"""Shapes of dependence, to measure power on. Each is a function of (rng, n, noise)."""

import numpy as np

from benchmarks.sets.families import normal, uniform


def curve(inputs, mean, errors=lambda rng, n: rng.normal(size=n)):
    def draw(rng, n, noise):
        x = inputs(rng, n)
        return x, mean(x) + noise * errors(rng, n)

    return draw


def traced(of_x, of_y):
    def draw(rng, n, noise):
        angle = rng.uniform(0, 2 * np.pi, n)
        return np.array([of_x(angle), of_y(angle)]) + noise * rng.normal(size=(2, n))

    return draw


def diluted(pair):
    """Some rows of y are shuffled."""

    def draw(rng, n, noise):
        x, y = pair(rng, n)
        lost = rng.random(n) < noise / (1 + noise)
        y[lost] = rng.permutation(y[lost])
        return x, y

    return draw


def coarsened(coarsen):
    def draw(rng, n, noise):
        x, y = LINE(rng, n, noise)
        return coarsen(x), coarsen(y / np.hypot(1, noise))

    return draw


def checkerboard(rng, n):
    column = rng.integers(6, size=n)
    return np.array([column, 2 * rng.integers(3, size=n) + column % 2]) + rng.random((2, n))


def codes(rng, n):
    x = rng.integers(8, size=n)
    return x, x * 3 % 8


def fan(rng, n, noise):
    x = rng.uniform(size=n)
    return x, (x + noise) * rng.normal(size=n)


def given(shape, dimensions, cause):
    def draw(rng, n, noise):
        x, y = shape(rng, n, noise)
        z = rng.normal(size=(n, dimensions))
        return x + cause(z), y / y.std() + cause(z), z

    return draw


def flipped(rng, n, noise):
    x, y = LINE(rng, n, noise)
    z = rng.normal(size=n)
    return x, y * np.sign(z), z


LINE = curve(normal(), lambda x: x)
PARABOLA = curve(normal(), np.square)

PLAIN = {
    "line": LINE,
    "line, skewed x": curve(lambda r, n: r.gamma(0.5, size=n), lambda x: x),
    "line, t(2) noise": curve(uniform(), lambda x: x, lambda r, n: r.standard_t(2, n)),
    "threshold": curve(normal(), lambda x: x > 0.5),
    "parabola": PARABOLA,
    "slow sine": curve(uniform(), lambda x: np.cos(5 * x)),
    "fast sine": curve(uniform(), lambda x: np.cos(20 * x)),
    "ring": traced(np.cos, np.sin),
    "figure of eight": traced(np.sin, lambda t: np.sin(2 * t)),
    "spiral": traced(lambda t: t * np.cos(2 * t), lambda t: t * np.sin(2 * t)),
    "checkerboard": diluted(checkerboard),
    "fan": fan,
    "rounded line": coarsened(np.round),
    "flags": coarsened(lambda u: 1.0 * (u > 0.5)),
    "8 codes": diluted(codes),
    "sum of 4": curve(normal(4), lambda x: x.sum(1)),
    "product among 3": curve(normal(3), lambda x: x[:, 0] * x[:, 1]),
    "ripples in 2": curve(uniform(2), lambda x: np.cos(7 * np.hypot(*x.T))),
}
# Each with its noise at 300 rows, and whether a linear regression takes the condition out.
CONDITIONAL = {
    "line given a line in 2": (given(LINE, 2, lambda z: z.sum(1)), 7, True),
    "parabola given a line": (given(PARABOLA, 1, lambda z: 2 * z[:, 0]), 5, True),
    "slope set by the condition": (flipped, 3, True),
    "line given a sine": (given(LINE, 1, lambda z: 2 * np.sin(2 * z[:, 0])), 6, False),
    "line given squares of 3": (given(LINE, 3, lambda z: np.square(z).sum(1)), 5, False),
}
