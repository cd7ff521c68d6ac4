"""Families on which the default estimator was designed, with their sample sizes."""

import numpy as np
from scipy import special, stats

from benchmarks.sets import families as f
from benchmarks.sets.families import noise, normal, shifted, uniform

SINE = f.located(uniform(), lambda x: np.sin(6 * x), noise(0.1))
FAN = f.located(uniform(low=0.05), lambda x: 0, noise(1), lambda x: x)


def friedman(x):
    return 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + x[:, 3:5] @ [10, 5]


PLAIN = {
    "independent": (f.correlated(0), [50, 1000]),
    "Gaussian 0.6": (f.correlated(0.6), [50, 300, 2000]),
    "Gaussian 0.999": (f.correlated(0.999), [100, 2000]),
    "Clayton 5": (f.clayton(5), [100, 1000, 20_000]),
    "Frank 10": (f.frank(10), [200, 2000]),
    "t copula": (f.student(np.array([[1, 0.8], [0.8, 1]]), 2, 1), [200, 2000]),
    "sine": (SINE, [100, 1000]),
    "tight sine": (f.located(normal(), lambda x: np.sin(3 * x), noise(0.003)), [200, 2000, 50_000]),
    "vee": (f.located(uniform(), np.abs, stats.laplace(0, 0.01)), [1000]),
    "uniform band": (f.located(uniform(), lambda x: x, stats.uniform(0, 0.02)), [200, 2000]),
    "Cauchy noise": (f.located(normal(), lambda x: x**2, stats.cauchy(0, 0.03)), [1000]),
    "fan": (FAN, [100, 1000]),
    "disc": (f.ring(0), [200, 2000]),
    "ring": (f.ring(0.8), [100, 300, 1000]),
    "thin ring": (f.ring(0.97), [200, 2000]),
    "cross": (
        f.mixture(
            [stats.multivariate_normal([0, 0], [[1, r], [r, 1]]) for r in (0.9995, -0.9995)], 1
        ),
        [200, 1000],
    ),
    "clusters 1+1": (f.clusters(6, 1, 1, 10, 1, 5), [200, 2000]),
    "clusters 5+5": (f.clusters(5, 5, 5, 2, 2, 1), [300, 3000]),
    "t 4+4": (f.student(f.random_covariance(8, 3), 3, 4), [200, 2000]),
    "warped 8+8": (
        f.warped(f.gaussian(f.random_covariance(16, 4), 8, 8), np.exp, np.cbrt),
        [100, 2000],
    ),
    "independent 10+10": (f.padded(f.correlated(0), 9, 9), [100, 2000]),
    "4 Claytons": (f.stack(*[f.clayton(3)] * 4), [200, 2000]),
    "sine among noise": (f.padded(SINE, 8, 3), [300, 2000]),
    "ring among noise": (f.padded(f.ring(0.8), 4, 4), [1000]),
    "Friedman": (f.located(uniform(10, low=0), friedman, noise(1)), [300, 2000]),
    "squares": (f.located(normal(5), lambda x: (x**2).sum(1), noise(0.3)), [2000]),
    "ridge": (f.located(normal(8), lambda x: np.sin(x.sum(1) / 2), noise(0.1)), [1000]),
    "product": (f.located(normal(4), lambda x: x[:, 0] * x[:, 1], noise(0.2)), [1000]),
    "volatility": (
        f.located(normal(5), lambda x: 0, noise(1), lambda x: np.exp(x.sum(1) / 2)),
        [2000],
    ),
    "Poisson": (f.counted(normal(), lambda x: stats.poisson(np.exp(1 + x))), [100, 2000]),
    "thinned counts": (
        f.counted(lambda r, n: r.poisson(8, n), lambda x: stats.binom(x, 0.8)),
        [100, 2000],
    ),
    "3 count pairs": (
        f.stack(*[f.counted(lambda r, n: r.poisson(2, n), lambda x: stats.binom(x, 0.6))] * 3),
        [1000],
    ),
    "logistic": (
        f.counted(normal(10), lambda x: stats.bernoulli(special.expit(2 * x.sum(1)))),
        [200, 2000],
    ),
    "2 classes, 1": (f.gaussian_classes(2, 1, 2, 5), [50, 1000]),
    "5 classes, 20": (f.gaussian_classes(5, 20, 0.4, 6), [200, 2000]),
    "4 shapes, 8": (f.gaussian_classes(4, 8, 0.2, 7, 1), [300, 3000]),
    "100 classes, 1": (f.gaussian_classes(100, 1, 1.5, 8), [500]),
}

PAIR, UNRELATED = f.correlated(0.7), f.correlated(0)


CONDITIONAL = {
    "Gaussian given 5": (f.gaussian(f.random_covariance(7, 9, 6), 1, 1), [100, 2000]),
    "Gaussian 3+3 given 3": (f.gaussian(f.random_covariance(9, 10, 5), 3, 3), [1000]),
    "null given a curve": (
        shifted(UNRELATED, normal(), lambda z: 5 * np.sin(2 * z), lambda z: 3 * z**2),
        [200, 2000],
    ),
    "pair given a surface": (
        shifted(PAIR, normal(3), lambda z: 3 * z[:, 0] * z[:, 1], lambda z: 2 * (z**2).sum(1)),
        [300, 2000],
    ),
    "null given a surface": (
        shifted(
            UNRELATED, normal(3), lambda z: 4 * np.abs(z).sum(1), lambda z: 4 * np.abs(z).sum(1)
        ),
        [2000],
    ),
    "sine given 4": (
        shifted(SINE, normal(4), lambda z: z.sum(1), lambda z: z[:, 0] - z[:, 1]),
        [2000],
    ),
    "shared volatility": (
        f.confounded(PAIR, normal(2), *[lambda u, z: u * np.exp(z[:, 0])] * 2),
        [2000],
    ),
    "sign flips": (
        f.confounded(PAIR, normal(2), lambda x, z: x, lambda y, z: y * np.sign(z[:, 0])),
        [2000],
    ),
    "given 30 groups": (
        f.changed(
            shifted(
                PAIR, lambda r, n: r.integers(30, size=n), lambda z: 3 * np.sin(z), lambda z: z % 7
            ),
            lambda _, x, y, z: (x, y, z.astype(str)),
        ),
        [200, 2000],
    ),
}
