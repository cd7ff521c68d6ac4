"""Families of many kinds, on which the default estimator is checked and may be tuned."""

import numpy as np
from scipy import special, stats

from benchmarks.sets import families as f
from benchmarks.sets.families import noise, normal, shifted, uniform
from benchmarks.sets.revised_on import (
    chain,
    dirichlet,
    noisy_circle,
    noisy_labels,
    rotated,
    zero_inflated,
)


def gumbel(theta):
    def draw(rng, n):
        """Genest and Rivest's split into a share and a level."""
        share, level = rng.random(n), rng.gamma(1 + (rng.random(n) < 1 / theta))
        return np.exp(-level * share ** (1 / theta)), np.exp(-level * (1 - share) ** (1 / theta))

    def log_ratio(u, v):
        a, b = -np.log(u), -np.log(v)
        level = (a**theta + b**theta) ** (1 / theta)
        return (
            a
            + b
            - level
            + (theta - 1) * np.log(a * b)
            + (1 - 2 * theta) * np.log(level)
            + np.log(level + theta - 1)
        )

    return f.by_log_ratio(draw, log_ratio)


def diamond(rng, n):
    u, v = rng.random((2, n))
    return u + v, u - v


def two_strands(rng, n):
    x = rng.uniform(0.2, 2, n)
    return x, rng.choice([-1, 1], n) * np.sqrt(x) + 0.02 * rng.normal(size=n)


def with_outliers(rho, share):
    parts = [stats.multivariate_normal([0, 0], chain(2, rho))] * (round(1 / share) - 1)
    return f.mixture([*parts, stats.multivariate_normal([0, 0], 100)], 1)


BUMP = f.located(normal(), lambda x: np.exp(-(x**2)), noise(0.02))
FUNNEL = f.located(normal(), lambda x: 0, noise(1), np.exp)
WAVE = f.located(uniform(), lambda x: x + np.cos(9 * x) / 2, noise(0.05))
LINKED_COUNTS = f.counted(lambda r, n: r.geometric(0.25, n), stats.poisson)

KINDS = {
    "Copulas": {
        "Gumbel 1.5": (gumbel(1.5), [50, 1000, 100_000]),
        "Gumbel 6": (gumbel(6), [120, 3000]),
        "Frank -5": (f.frank(-5), [70, 2000]),
        "5 Gumbel pairs": (f.stack(*[gumbel(2.5)] * 5), [400, 4000]),
        "Gaussian chain 7+7, warped": (
            f.warped(f.gaussian(chain(14, 0.9), 7, 7), np.sinh, special.expit),
            [200, 10_000],
        ),
        "Gaussian 20+3": (f.gaussian(f.random_covariance(23, 71, 4), 20, 3), [250, 2000]),
    },
    "Curves with little noise": {
        "bell": (BUMP, [50, 1000, 100_000]),
        "wave": (WAVE, [150, 2000]),
        "steep sigmoid": (f.located(normal(), lambda x: np.tanh(8 * x), noise(0.004)), [300, 5000]),
        "staircase": (f.located(uniform(), lambda x: np.floor(3 * x) + x, noise(0.03)), [1000]),
        "two strands": (
            f.by_margins(two_strands, np.log(1.8 * 2 * 0.02) + f.NORMAL_ENTROPY),
            [300, 3000],
        ),
        "fine circle": (noisy_circle(0.002), [1000]),
        "3 bells": (f.stack(*[BUMP] * 3), [300, 3000]),
        "2 waves, rotated": (rotated(f.stack(*[WAVE] * 2)), [4000]),
        "distance in 4": (
            f.located(normal(4), lambda x: np.linalg.norm(x - 0.5, axis=1), noise(0.05)),
            [400, 4000],
        ),
        "softplus of 12": (
            f.located(normal(12), lambda x: np.logaddexp(0, x.sum(1) / 2), noise(0.05)),
            [300, 3000],
        ),
        "ratio of 3": (
            f.located(uniform(3, low=0.3), lambda x: x[:, 0] * x[:, 1] / x[:, 2], noise(0.02)),
            [1000],
        ),
    },
    "Changing variance": {
        "funnel": (FUNNEL, [80, 2000, 100_000]),
        "pulsing noise": (
            f.located(
                uniform(), lambda x: x, stats.laplace(), lambda x: 0.3 * np.sin(4 * x) ** 2 + 0.02
            ),
            [300, 3000],
        ),
        "3 funnels": (f.stack(*[FUNNEL] * 3), [1500]),
        "mean and spread from 6": (
            f.located(
                normal(6),
                lambda x: x[:, :3].sum(1),
                noise(1),
                lambda x: np.exp(x[:, 3:].sum(1) / 3),
            ),
            [3000],
        ),
    },
    "Bounded supports": {
        "diamond": (f.exact(diamond, 1 - np.log(2)), [100, 2000]),
        "annulus": (f.ring(0.6), [200, 5000]),
        "exponential delay": (
            f.located(lambda r, n: r.exponential(size=n), lambda x: x, stats.expon(0, 0.05)),
            [100, 2000],
        ),
        "Dirichlet 2+2": (dirichlet(2), [200, 5000]),
        "sum of 4 uniforms": (
            f.located(uniform(4), lambda x: x.sum(1), stats.uniform(0, 0.5)),
            [1000],
        ),
    },
    "Clusters": {
        "4 clusters, 1+1": (f.clusters(4, 1, 1, 15, 72, 30), [100, 1500]),
        "6 clusters, 2+2": (f.clusters(6, 2, 2, 6, 73, 10), [300, 3000]),
        "4 clusters, 8+8": (f.clusters(4, 8, 8, 1.5, 74, 2), [600, 6000]),
    },
    "Heavy tails": {
        "t(3) pair": (f.student(chain(2, 0.5), 3, 1), [150, 3000]),
        "t(2.5) 5+5": (f.student(f.random_covariance(10, 75, 4), 2.5, 5), [300, 5000]),
        "0.99 with 5% outliers": (with_outliers(0.99, 0.05), [200, 2000]),
        "heavy input": (
            f.located(lambda r, n: r.standard_t(2, n), lambda x: x, noise(0.02)),
            [100, 2000],
        ),
    },
    "Irrelevant dimensions": {
        "funnel among 12": (f.padded(FUNNEL, 6, 6), [300, 3000]),
        "wave among 25": (f.padded(WAVE, 25, 0), [1500]),
        "Gumbel among 8": (f.padded(gumbel(3), 4, 4), [100, 2000]),
        "independent 15+15": (f.padded(f.correlated(0), 14, 14), [200, 2000]),
    },
    "Counts": {
        "Poisson on geometric": (LINKED_COUNTS, [60, 2000, 100_000]),
        "4 count pairs": (f.stack(*[LINKED_COUNTS] * 4), [2000]),
        "binomial on a curve": (
            f.counted(normal(), lambda x: stats.binom(30, special.expit(2 * np.sin(2 * x)))),
            [200, 2000],
        ),
        "mostly zeros": (zero_inflated(0.5, 0.85), [300, 5000]),
        "8 noisy labels": (noisy_labels(8, 0.4), [100, 2000]),
    },
    "Classes in many dimensions": {
        "3 classes in 30": (f.gaussian_classes(3, 30, 0.35, 76), [200, 2000]),
        "6 shapes in 10": (f.gaussian_classes(6, 10, 0.5, 77, 2), [600, 6000]),
        "steep logistic in 15": (
            f.counted(normal(15), lambda x: stats.bernoulli(special.expit(x[:, :5].sum(1) * 3))),
            [300, 3000],
        ),
        "exclusive or among 8": (
            f.counted(normal(8), lambda x: stats.bernoulli(special.expit(8 * x[:, 0] * x[:, 1]))),
            [2000],
        ),
    },
}
PLAIN = {name: case for cases in KINDS.values() for name, case in cases.items()}

PAIR, UNRELATED = f.correlated(0.9), f.correlated(0)

CONDITIONAL = {
    "Gaussian given 3": (f.gaussian(f.random_covariance(5, 81, 5), 1, 1), [80, 2000]),
    "Gaussian 2+2 given 6, warped": (
        f.warped(f.gaussian(f.random_covariance(10, 82, 9), 2, 2), np.cbrt, np.exp, np.sinh),
        [300, 3000],
    ),
    "pair, strong linear causes": (
        shifted(PAIR, normal(4), lambda z: 4 * z.sum(1), lambda z: z @ [5, -3, 2, 0]),
        [150, 2000],
    ),
    "null, shared bump": (
        shifted(UNRELATED, normal(2), *[lambda z: 12 * np.exp(-(z**2).sum(1))] * 2),
        [400, 3000],
    ),
    "null, shared cube": (
        shifted(UNRELATED, normal(), lambda z: 2 * z**3, lambda z: z**3 - 4 * z),
        [200, 2000],
    ),
    "pair, product causes": (
        shifted(PAIR, uniform(3), lambda z: 9 * z.prod(1), lambda z: 6 * z[:, 0] * z[:, 2]),
        [500, 3000],
    ),
    "Gumbel, 2 causes": (
        shifted(gumbel(3), normal(2), lambda z: np.tanh(z[:, 0]), lambda z: z.sum(1) / 3),
        [2000],
    ),
    "bell, 3 causes": (
        shifted(BUMP, normal(3), lambda z: z[:, 1], lambda z: z[:, 0] ** 2 / 2),
        [3000],
    ),
    "pair, scaled by the cause": (
        f.confounded(PAIR, uniform(2, low=0.2), lambda x, z: x * z[:, 0], lambda y, z: y / z[:, 1]),
        [2000],
    ),
    "pair given 12 groups": (
        f.changed(
            shifted(PAIR, lambda r, n: r.integers(12, size=n), lambda z: z % 5, lambda z: z / 2),
            lambda _, x, y, z: (x, y, z.astype(str)),
        ),
        [200, 2000],
    ),
}
