"""Data that several test files share."""

import numpy as np

BASE_TRUTH = -np.log(1 - 0.6**2) / 2


def base_pair(rng, n=2000):
    x = rng.normal(size=n)
    return x, 0.6 * x + 0.8 * rng.normal(size=n)


# Point clouds that trouble a search, as functions of a generator and an (axis, row) shape.
SHAPES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "rounded": lambda rng, shape: rng.normal(size=shape).round(),
    "tenths": lambda rng, shape: rng.integers(30, size=shape) * 0.1,
    "one point": lambda rng, shape: np.ones(shape),
    "line": lambda rng, shape: np.tile(rng.normal(size=shape[1]), (shape[0], 1)),
    "sorted": lambda rng, shape: np.sort(rng.normal(size=shape)),
    "cross": lambda rng, shape: rng.normal(size=shape) * rng.choice([1e-9, 1], shape),
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape) ** 3,
    "clusters": lambda rng, shape: rng.integers(3, size=shape) * 1e6 + rng.normal(size=shape),
    "unequal units": lambda rng, shape: rng.normal(size=shape) * 1e-6 ** np.c_[: shape[0]],
}
