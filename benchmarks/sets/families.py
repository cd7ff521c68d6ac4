"""Families of data with a known mutual information, and the pieces to build them from."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special, stats

NORMAL_ENTROPY = np.log(2 * np.pi * np.e) / 2
TRUTH_ROWS = 400_000


class Family(NamedTuple):
    draw: Callable  # (rng, n) -> (x, y) or (x, y, condition)
    truth: Callable  # () -> nats, exact or within about 0.003


def exact(draw, truth):
    return Family(draw, lambda: truth)


def by_log_ratio(draw, log_ratio):
    """The truth is the mean of the known pointwise information."""
    return Family(draw, lambda: log_ratio(*draw(np.random.default_rng(0), TRUTH_ROWS)).mean())


def entropy_of(values):
    """Of a large scalar sample, from spacings of 20 values; independent of the package."""
    gaps = np.diff(np.sort(values)[::20])
    return np.log(gaps).mean() - special.digamma(20) + np.log(len(values))


def located(inputs, mean, noise, spread=lambda x: 1.0):
    """y = mean(x) + spread(x) · noise, so I = h(y) - h(noise) - E log spread."""

    def draw(rng, n):
        x = inputs(rng, n)
        return x, mean(x) + spread(x) * noise.rvs(n, random_state=rng)

    def truth():
        x, y = draw(np.random.default_rng(0), 5 * TRUTH_ROWS)
        return entropy_of(y) - noise.entropy() - np.mean(np.log(spread(x)))

    return Family(draw, truth)


def normal(*shape):
    return lambda rng, n: rng.normal(size=(n, *shape))


def uniform(*shape, low=-1, high=1):
    return lambda rng, n: rng.uniform(low, high, (n, *shape))


def gaussian(covariance, dx, dy):
    """The first dx columns are x, the next dy are y, and any others the condition."""
    x, y, z = np.split(np.arange(len(covariance)), [dx, dx + dy])

    def half_log_det(*parts):
        return np.linalg.slogdet(covariance[np.ix_(np.r_[parts], np.r_[parts])])[1] / 2

    def draw(rng, n):
        points = rng.multivariate_normal(np.zeros(len(covariance)), covariance, n)
        return [points[:, axes] for axes in (x, y, z) if len(axes)]

    return exact(
        draw, half_log_det(x, z) + half_log_det(y, z) - half_log_det(z) - half_log_det(x, y, z)
    )


def correlated(rho):
    return gaussian(np.array([[1, rho], [rho, 1]]), 1, 1)


def random_covariance(size, seed, rank=3):
    loadings = np.random.default_rng(seed).normal(size=(size, rank))
    return loadings @ loadings.T + np.eye(size)


def mixture(components, dx):
    """Equally likely frozen multivariate distributions, each with `marginal`."""
    size = components[0].dim

    def draw(rng, n):
        points = np.stack([part.rvs(n, random_state=rng) for part in components])
        points = points[rng.integers(len(components), size=n), np.arange(n)]
        return points[:, :dx], points[:, dx:]

    def log_density(points, axes):
        logs = [part.marginal(list(axes)).logpdf(points) for part in components]
        return special.logsumexp(logs, axis=0) - np.log(len(components))

    def log_ratio(x, y):
        joint = log_density(np.hstack([x, y]), range(size))
        return joint - log_density(x, range(dx)) - log_density(y, range(dx, size))

    return by_log_ratio(draw, log_ratio)


def clusters(count, dx, dy, apart, seed, stretch=0.0):
    rng, size = np.random.default_rng(seed), dx + dy
    shapes = [np.eye(size) + stretch * random_covariance(size, rng, 1) for _ in range(count)]
    return mixture(
        [stats.multivariate_normal(apart * rng.normal(size=size), s) for s in shapes], dx
    )


def student(scatter, freedom, dx):
    return mixture([stats.multivariate_t(np.zeros(len(scatter)), scatter, df=freedom)], dx)


def classes(components):
    """x is drawn from one of the distributions, and y names which."""

    def draw(rng, n):
        label = rng.integers(len(components), size=n)
        points = np.stack([part.rvs(n, random_state=rng) for part in components])
        return points[label, np.arange(n)], label.astype(str)

    def log_ratio(x, label):
        logs = np.array([part.logpdf(x) for part in components])
        own = logs[label.astype(int), np.arange(len(x))]
        return own - special.logsumexp(logs, axis=0) + np.log(len(components))

    return by_log_ratio(draw, log_ratio)


def gaussian_classes(count, size, apart, seed, stretch=0.0):
    rng = np.random.default_rng(seed)
    shapes = [np.eye(size) + stretch * random_covariance(size, rng, 1) for _ in range(count)]
    return classes([stats.multivariate_normal(apart * rng.normal(size=size), s) for s in shapes])


def counted(inputs, law):
    """y is a count with distribution `law(x)`."""

    def draw(rng, n):
        x = inputs(rng, n)
        return x, law(x).rvs(random_state=rng)

    def log_ratio(x, y):
        return law(x).logpmf(y) - np.log(np.bincount(y)[y] / len(y))

    return by_log_ratio(draw, log_ratio)


def clayton(theta):
    def draw(rng, n):
        return (1 + rng.exponential(size=(2, n)) / rng.gamma(1 / theta, size=n)) ** (-1 / theta)

    def log_ratio(u, v):
        body = (2 + 1 / theta) * np.log(u**-theta + v**-theta - 1)
        return np.log1p(theta) - (1 + theta) * np.log(u * v) - body

    return by_log_ratio(draw, log_ratio)


def frank(theta):
    def draw(rng, n):
        u, w = rng.random((2, n))
        return u, -np.log1p(w * np.expm1(-theta) / (w + (1 - w) * np.exp(-theta * u))) / theta

    def log_ratio(u, v):
        body = np.expm1(-theta) + np.expm1(-theta * u) * np.expm1(-theta * v)
        return np.log(-theta * np.expm1(-theta) / body**2) - theta * (u + v)

    return by_log_ratio(draw, log_ratio)


def by_margins(draw, joint_entropy):
    """A scalar pair whose joint entropy is known."""

    def truth():
        return sum(map(entropy_of, draw(np.random.default_rng(0), 5 * TRUTH_ROWS))) - joint_entropy

    return Family(draw, truth)


def ring(inner):
    """Uniform between the radii `inner` and 1."""

    def draw(rng, n):
        radius, angle = np.sqrt(rng.uniform(inner**2, 1, n)), rng.uniform(0, 2 * np.pi, n)
        return radius * np.cos(angle), radius * np.sin(angle)

    return by_margins(draw, np.log(np.pi * (1 - inner**2)))


def stack(*families):
    """Independent families side by side, so their information adds up."""

    def draw(rng, n):
        parts = [family.draw(rng, n) for family in families]
        return [np.column_stack(columns) for columns in zip(*parts, strict=True)]

    return Family(draw, lambda: sum(family.truth() for family in families))


def changed(family, change):
    """`change(rng, *variables)` must keep the information as it is."""
    return Family(lambda rng, n: change(rng, *family.draw(rng, n)), family.truth)


def padded(family, *extra):
    """With this many columns of noise added to x, to y and to the condition."""

    def change(rng, *variables):
        return [
            np.column_stack([u, rng.normal(size=(len(u), count))]) if count else u
            for u, count in zip(variables, extra, strict=True)
        ]

    return changed(family, change)


def warped(family, *maps):
    return changed(
        family, lambda _, *variables: [f(u) for f, u in zip(maps, variables, strict=True)]
    )


def confounded(family, inputs, on_x, on_y):
    """A pair, with x moved by `on_x(x, z)` and y by `on_y(y, z)`, and z as the condition."""

    def change(rng, x, y):
        z = inputs(rng, len(x))
        return on_x(np.ravel(x), z), on_y(np.ravel(y), z), z

    return changed(family, change)


def shifted(family, inputs, on_x, on_y):
    return confounded(family, inputs, lambda x, z: x + on_x(z), lambda y, z: y + on_y(z))


def noise(spread):
    return stats.norm(0, spread)
