"""Families on which the default estimator was first checked, and then revised."""

import numpy as np
from scipy import special, stats

from benchmarks.sets import families as f
from benchmarks.sets.families import noise, normal, shifted, uniform


def triangle(rng, n):
    return np.sort(rng.random((2, n)), axis=0)


def checkerboard(rng, n):
    column = rng.integers(4, size=n)
    row = 2 * rng.integers(2, size=n) + column % 2
    return column + rng.random(n), row + rng.random(n)


def noisy_circle(spread):
    def draw(rng, n):
        angle, radius = rng.uniform(0, 2 * np.pi, n), 1 + spread * rng.normal(size=n)
        return radius * np.cos(angle), radius * np.sin(angle)

    return f.by_margins(draw, np.log(2 * np.pi * spread) + f.NORMAL_ENTROPY - spread**2 / 2)


def spiral(rng, n):
    angle = rng.uniform(np.pi, 5 * np.pi, n)
    radius = angle + 0.1 * rng.normal(size=n)
    return radius * np.cos(angle), radius * np.sin(angle)


SPIRAL_ENTROPY = (
    np.log(0.4 * np.pi) + f.NORMAL_ENTROPY + stats.uniform(np.pi, 4 * np.pi).expect(np.log)
)


def gamma_pair(rng, n):
    x = rng.gamma(2, size=n)
    return x, rng.exponential(1 / x)


def dirichlet(size):
    def draw(rng, n):
        shares = rng.dirichlet(np.ones(2 * size + 1), n)
        return shares[:, :size], shares[:, size:-1]

    margin = stats.dirichlet([*[1] * size, size + 1]).entropy()
    return f.exact(draw, 2 * margin - stats.dirichlet(np.ones(2 * size + 1)).entropy())


def rotated(family):
    def turn(u):
        return u @ stats.ortho_group.rvs(u.shape[1], random_state=u.shape[1])

    return f.warped(family, turn, turn)


def noisy_labels(levels, kept):
    def draw(rng, n):
        x, other = rng.integers(levels, size=(2, n))
        return x.astype(str), np.where(rng.random(n) < kept, x, other).astype(str)

    shares = np.full(levels, (1 - kept) / levels) + kept * (np.arange(levels) == 0)
    return f.exact(draw, np.log(levels) - stats.entropy(shares))


def zero_inflated(rho, share):
    def change(rng, x, y):
        is_zero = rng.random((len(x), 1)) < share
        return np.exp(x) * ~is_zero, np.exp(y) * ~is_zero

    truth = stats.bernoulli(share).entropy() + (1 - share) * f.correlated(rho).truth()
    return f.exact(f.changed(f.correlated(rho), change).draw, truth)


def chain(size, rho):
    return rho ** np.abs(np.subtract.outer(*[np.arange(size)] * 2))


PARABOLA = f.located(normal(), np.square, noise(0.2))
WAIST = f.located(normal(), lambda x: x / 2, noise(1), lambda x: 0.1 + np.abs(x))
WIDE_SCATTER = f.random_covariance(12, 23, 6)

PLAIN = {
    # Copulas
    "Gaussian 0.3": (f.correlated(0.3), [50, 500, 100_000]),
    "Gaussian 0.95, warped": (f.warped(f.correlated(0.95), np.exp, np.sinh), [50, 1000]),
    "Clayton 1.5": (f.clayton(1.5), [80, 3000]),
    "Clayton 15": (f.clayton(15), [300, 10_000]),
    "Frank 30": (f.frank(30), [150, 2000]),
    "gamma and exponential": (
        f.by_margins(gamma_pair, stats.gamma(2).entropy() + 1 - special.digamma(2)),
        [100, 2000],
    ),
    "6 Frank pairs": (f.stack(*[f.frank(8)] * 6), [500, 5000]),
    "Gaussian 12+12, warped": (
        f.warped(f.gaussian(f.random_covariance(24, 21, 5), 12, 12), special.ndtr, np.exp),
        [300, 5000],
    ),
    # Curves with little noise
    "cubic": (f.located(normal(), lambda x: x**3 - 2 * x, noise(0.02)), [100, 2000]),
    "chirp": (f.located(uniform(low=0), lambda x: np.sin(25 * x**2), noise(0.03)), [500, 5000]),
    "sawtooth": (f.located(uniform(), lambda x: 2.3 * x % 1, noise(0.01)), [1000, 100_000]),
    "logarithm": (f.located(uniform(low=0), np.log, stats.logistic(0, 0.005)), [60, 1000]),
    "circle": (noisy_circle(0.01), [500, 5000]),
    "spiral": (f.by_margins(spiral, SPIRAL_ENTROPY), [500, 5000]),
    "3 parabolas": (f.stack(*[PARABOLA] * 3), [200, 2000]),
    "2 parabolas, rotated": (rotated(f.stack(*[PARABOLA] * 2)), [3000]),
    "sum of sines, 6 inputs": (
        f.located(uniform(6), lambda x: np.sin(3 * x).sum(1), noise(0.1)),
        [500, 4000],
    ),
    "maximum of 4": (f.located(normal(4), lambda x: x.max(1), noise(0.1)), [300, 3000]),
    "bump in 3": (f.located(uniform(3), lambda x: np.exp(-2 * (x**2).sum(1)), noise(0.01)), [1000]),
    # Changing variance
    "waist": (WAIST, [100, 2000]),
    "growing noise": (
        f.located(uniform(low=0), lambda x: np.sin(4 * x), noise(1), lambda x: 0.01 + x**2 / 3),
        [200, 2000],
    ),
    "4 waists": (f.stack(*[WAIST] * 4), [2000]),
    "spread from 3 inputs": (
        f.located(normal(3), lambda x: x[:, 0], noise(1), lambda x: np.linalg.norm(x, axis=1) ** 2),
        [3000],
    ),
    # Bounded supports
    "triangle": (f.exact(triangle, 1 - np.log(2)), [100, 2000, 100_000]),
    "checkerboard": (f.exact(checkerboard, np.log(2)), [200, 3000]),
    "4 uniform sums": (
        f.stack(*[f.located(uniform(), lambda x: x, stats.uniform(0, 0.6))] * 4),
        [1000],
    ),
    "Dirichlet 3+3": (dirichlet(3), [300, 3000]),
    # Clusters
    "12 clusters, 1+1": (f.clusters(12, 1, 1, 30, 31, 20), [300, 3000]),
    "3 clusters, 3+3": (f.clusters(3, 3, 3, 4, 32, 6), [150, 2000]),
    "8 clusters, 10+10": (f.clusters(8, 10, 10, 1, 33), [500, 5000]),
    # Heavy tails
    "Cauchy pair": (f.student(chain(2, 0.9), 1, 1), [100, 5000]),
    "t(1.5) 3+3": (f.student(f.random_covariance(6, 41), 1.5, 3), [200, 3000]),
    "t(5) 6+6, warped": (f.warped(f.student(WIDE_SCATTER, 5, 6), np.arcsinh, np.cbrt), [1000]),
    "linear in 5, t(2) noise": (
        f.located(normal(5), lambda x: x.sum(1), stats.t(2, 0, 0.1)),
        [200, 2000],
    ),
    # Irrelevant dimensions
    "Gaussian 0.8 among 30": (f.padded(f.correlated(0.8), 20, 10), [150, 2000]),
    "parabola among 15": (f.padded(PARABOLA, 15, 0), [100, 2000]),
    "circle among 6": (f.padded(noisy_circle(0.05), 3, 3), [2000]),
    "three-way sign among 5": (
        f.located(normal(7), lambda x: np.sign(x[:, 0]) * x[:, 1], noise(0.3)),
        [2000],
    ),
    "independent 5+5, skewed": (
        f.warped(f.padded(f.correlated(0), 4, 4), np.exp, np.square),
        [60, 1000],
    ),
    # Counts
    "negative binomial": (
        f.counted(uniform(), lambda x: stats.nbinom(5, special.expit(-3 * x))),
        [100, 3000],
    ),
    "Poisson on Poisson": (
        f.counted(lambda r, n: r.poisson(3, n), lambda x: stats.poisson(0.2 + 2 * x)),
        [80, 1000, 100_000],
    ),
    "Poisson on 6 inputs": (
        f.counted(normal(6), lambda x: stats.poisson(np.exp(1 + x.sum(1) / 3))),
        [2000],
    ),
    "zero-inflated": (zero_inflated(0.8, 0.4), [150, 2000]),
    "20 noisy labels": (noisy_labels(20, 0.6), [200, 3000]),
    # Classes in many dimensions
    "2 classes in 40": (f.gaussian_classes(2, 40, 0.25, 51), [300, 3000]),
    "10 classes in 12": (f.gaussian_classes(10, 12, 0.8, 52, 0.3), [500, 5000]),
    "3 heavy-tailed classes in 6": (
        f.classes(
            [stats.multivariate_t(np.full(6, c / 2), chain(6, 0.3), df=3) for c in (-2, 0, 2)]
        ),
        [200, 2000],
    ),
    "inside a sphere, 5": (
        f.counted(normal(5), lambda x: stats.bernoulli(special.expit(2 * ((x**2).sum(1) - 4.4)))),
        [2000],
    ),
}

PAIR, UNRELATED = f.correlated(0.8), f.correlated(0)

CONDITIONAL = {
    "Gaussian given 1": (f.gaussian(chain(3, 0.8), 1, 1), [60, 2000]),
    "Gaussian 4+4 given 8": (f.gaussian(f.random_covariance(16, 61, 10), 4, 4), [300, 3000]),
    "warped, given 4": (
        f.warped(f.gaussian(f.random_covariance(6, 62, 5), 1, 1), np.exp, np.cbrt, np.exp),
        [200, 2000],
    ),
    "null, strong common cause": (
        shifted(UNRELATED, normal(2), lambda z: 9 * z.sum(1), lambda z: 9 * z.sum(1)),
        [100, 2000],
    ),
    "null, shared wave": (
        shifted(UNRELATED, uniform(2), *[lambda z: 6 * np.cos(3 * z.sum(1))] * 2),
        [300, 3000],
    ),
    "pair, wavy cause": (
        shifted(PAIR, normal(), lambda z: 4 * np.tanh(3 * z), lambda z: 4 * np.cos(2 * z)),
        [150, 2000],
    ),
    "pair, 5 curved causes": (
        shifted(PAIR, normal(5), lambda z: 2 * np.tanh(z).sum(1), lambda z: (z**2).sum(1)),
        [2000],
    ),
    "Clayton, 3 causes": (
        shifted(f.clayton(3), normal(3), lambda z: z[:, 0] / 2, lambda z: np.sin(z[:, 1])),
        [2000],
    ),
    "parabola, 2 causes": (
        shifted(PARABOLA, normal(2), lambda z: z[:, 0], lambda z: z[:, 0] * z[:, 1]),
        [500, 5000],
    ),
    "pair given 10 irrelevant": (
        f.padded(shifted(PAIR, normal(), np.sin, np.abs), 0, 0, 10),
        [1000],
    ),
    "null, shared spread": (
        f.confounded(UNRELATED, uniform(), *[lambda u, z: u * np.exp(2 * z)] * 2),
        [1000],
    ),
    "pair given 6 groups": (
        f.changed(
            f.confounded(
                PAIR,
                lambda r, n: r.integers(6, size=n),
                lambda x, z: x + z,
                lambda y, z: y * (z - 2.5),
            ),
            lambda _, x, y, z: (x, y, z.astype(str)),
        ),
        [300, 3000],
    ),
}
