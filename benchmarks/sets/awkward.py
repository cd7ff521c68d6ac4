"""Shapes that trouble neighbour searches. They serve for timing, so none states its truth."""

import numpy as np


def normal(rng, n):
    x, noise = rng.normal(size=(2, n))
    return x, x + noise


def heavy_ties(rng, n):
    return np.round(normal(rng, n), 1)


def mostly_zeros(rng, n):
    return np.exp(normal(rng, n)) * (rng.random((2, n)) < 0.1)


def cross(rng, n):
    is_upright = rng.random(n) < 0.5
    along, across = rng.normal(size=n), 1e-4 * rng.normal(size=n)
    return np.where(is_upright, across, along), np.where(is_upright, along, across)


def thin_line(rng, n):
    x = rng.normal(size=n)
    return x, x + 1e-6 * rng.normal(size=n)


def heavy_tails(rng, n):
    x, noise = rng.standard_cauchy((2, n))
    return x**3, x + noise


def tight_clusters(rng, n):
    return rng.normal(size=(2, 30))[:, rng.integers(30, size=n)] + 1e-5 * rng.normal(size=(2, n))


def sorted_rows(rng, n):
    x = np.sort(rng.normal(size=n))
    return x, x + rng.normal(size=n)


def many_categories(rng, n):
    codes = rng.integers(5000, size=n)
    return np.char.mod("c%d", np.arange(5000))[codes], np.sin(codes) + rng.normal(size=n)


PAIRS = {
    shape.__name__.replace("_", " "): shape
    for shape in (
        normal,
        heavy_ties,
        mostly_zeros,
        cross,
        thin_line,
        heavy_tails,
        tight_clusters,
        sorted_rows,
        many_categories,
    )
}
