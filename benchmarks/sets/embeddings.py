"""A few shared latent variables, spread over many columns. The default may be tuned on these.

Every map is injective, so the columns share just what the latent variables do. Noise enters only
where the truth stays exact: as private factors, or added to a linear map of Gaussian ones.
"""

import numpy as np
from scipy import special

from benchmarks.sets import Case
from benchmarks.sets import families as f


def weights(inputs, outputs, seed):
    return np.random.default_rng([inputs, outputs, seed]).normal(size=(inputs, outputs))


def linear(z, columns, seed):
    return z @ weights(z.shape[1], columns, seed) / np.sqrt(z.shape[1])


def affine(z, columns, seed):
    return linear(z, columns, seed) + weights(1, columns, seed) / 2


def tanh_layer(z, columns, seed):
    return np.tanh(affine(z, columns, seed))


def leaky_network(z, columns, seed):
    for layer in range(3):
        z = affine(z, columns, seed + 2 * layer)
        z = np.maximum(z, z / 5)
    return z


def cosines(z, columns, seed):
    """Random Fourier features, of which no column is monotone."""
    return np.cos(1.5 * linear(z, columns, seed) + 10 * weights(1, columns, seed))


def shares(z, columns, seed):
    return special.softmax(affine(z, columns, seed), axis=1)


def gaussian_latents(count, nats):
    """The pairs' shares of the information fall in even steps."""
    parts = nats * np.arange(2 * count, count, -1) / np.arange(2 * count, count, -1).sum()
    cross = np.diag(np.sqrt(-np.expm1(-2 * parts)))
    return f.gaussian(np.block([[np.eye(count), cross], [cross, np.eye(count)]]), count, count)


def embedded(latents, through, columns, private=0):
    """`columns` has the width of x and of y, or of x alone if y is a label."""

    def change(rng, *sides):
        sides = list(sides)
        for side, width in enumerate(columns):
            factors = np.column_stack([sides[side], rng.normal(size=(len(sides[0]), private))])
            sides[side] = through(factors, width, side)
        return sides

    return f.changed(latents, change)


def factor_model(count, columns, spread, squash=lambda u: u):
    """Both sides load on the same factors, and each column has noise of its own."""
    loadings = np.hstack([linear(np.eye(count), columns, side) for side in range(2)]) / spread

    def draw(rng, n):
        both = rng.normal(size=(n, count)) @ loadings + rng.normal(size=(n, 2 * columns))
        return np.hsplit(squash(both), 2)

    def about_factors(part):
        return np.linalg.slogdet(np.eye(count) + part @ part.T)[1] / 2

    return f.exact(draw, sum(map(about_factors, np.hsplit(loadings, 2))) - about_factors(loadings))


PARABOLAS = f.stack(*[f.located(f.normal(), np.square, f.noise(0.5))] * 2)

FAMILIES = {
    "2 in 32, linear": (embedded(gaussian_latents(2, 1), linear, [32, 32]), 2000),
    "4 in 128, linear, 12 private": (
        embedded(gaussian_latents(4, 2), linear, [128, 128], 12),
        2000,
    ),
    "10 in 768, linear, 100 private": (
        embedded(gaussian_latents(10, 5), linear, [768, 768], 100),
        3000,
    ),
    "5 in 300, noise in each column": (factor_model(5, 300, 4), 3000),
    "3 in 1,000, noise in each column, skewed": (factor_model(3, 1000, 6, np.exp), 5000),
    "3 in 64, tanh": (embedded(gaussian_latents(3, 1.5), tanh_layer, [64, 64]), 2000),
    "10 in 500, tanh": (embedded(gaussian_latents(10, 3), tanh_layer, [500, 500]), 4000),
    "4 in 256 and 48, leaky network, 6 private": (
        embedded(gaussian_latents(4, 2), leaky_network, [256, 48], 6),
        5000,
    ),
    "2 in 200, cosines, 1 private": (
        embedded(gaussian_latents(2, 2), cosines, [200, 200], 1),
        3000,
    ),
    "6 in 100, shares": (embedded(gaussian_latents(6, 2.5), shares, [100, 100]), 3000),
    "2 parabolas in 128, tanh, 2 private": (embedded(PARABOLAS, tanh_layer, [128, 128], 2), 4000),
    "10 classes, 8 in 512, leaky network": (
        embedded(f.gaussian_classes(10, 8, 1, 91), leaky_network, [512]),
        3000,
    ),
    "2 classes, 2 in 1,000, tanh, 20 private": (
        embedded(f.gaussian_classes(2, 2, 1.2, 92), tanh_layer, [1000], 20),
        2000,
    ),
    "5 shapes, 4 in 96, linear, 10 private": (
        embedded(f.gaussian_classes(5, 4, 0.7, 93, 2), linear, [96], 10),
        4000,
    ),
}
CASES = [Case(name, n, *family, is_embedding=True) for name, (family, n) in FAMILIES.items()]
