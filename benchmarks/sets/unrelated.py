"""Data in which x and y are independent, or independent given z, to measure false positives on."""

import numpy as np
from scipy import signal, special


def autoregressive(rng, n, coefficient):
    """Stationary from its first row, with variance 1."""
    shocks = rng.normal(size=n)
    shocks[1:] *= np.sqrt(1 - coefficient**2)
    return signal.lfilter([1], [1, -coefficient], shocks)


def twice(draw):
    return lambda rng, n: (draw(rng, n), draw(rng, n))


def series(coefficient):
    return twice(lambda rng, n: autoregressive(rng, n, coefficient))


def noisy(mean, rng):
    return mean + rng.normal(size=len(mean))


def coin(log_odds, rng):
    return rng.random(len(log_odds)) < special.expit(log_odds)


def count(log_mean, rng):
    return rng.poisson(np.exp(log_mean))


def scaled(log_spread, rng):
    return np.exp(log_spread) * rng.normal(size=len(log_spread))


def rounded(mean, rng):
    return noisy(mean, rng).round()


def caused(dimensions, on_x, on_y=None, observe=noisy):
    def draw(rng, n):
        z = rng.normal(size=(n, dimensions))
        return observe(on_x(z), rng), observe((on_y or on_x)(z), rng), z

    return draw


def driven_series(rng, n):
    z, x, y = (autoregressive(rng, n, 0.95) for _ in range(3))
    return x + 2 * z, y + z**2, z


def label_and_number(rng, n):
    label, z = rng.integers(4, size=n), rng.normal(size=n)
    given = np.rec.fromarrays([label.astype(str), z])
    return noisy(label * z, rng), noisy(label + np.sin(2 * z) * label, rng), given


def total(z):
    return z.sum(1)


PLAIN = {
    "normal": (twice(lambda r, n: r.normal(size=n)), [30, 500]),
    "Cauchy": (twice(lambda r, n: r.standard_cauchy(n)), [500]),
    "heavy ties": (twice(lambda r, n: r.poisson(0.7, n)), [200]),
    "mostly zeros": (twice(lambda r, n: r.exponential(size=n) * (r.random(n) < 0.2)), [500]),
    "2% flags": (twice(lambda r, n: r.random(n) < 0.02), [500]),
    "100 categories": (twice(lambda r, n: r.integers(100, size=n).astype(str)), [500]),
}
SERIES = {
    "AR(1) 0.95": (series(0.95), [100, 500, 3000]),
    "AR(1) 0.99": (series(0.99), [100, 500, 3000]),
    "random walks": (twice(lambda r, n: r.normal(size=n).cumsum()), [1000]),
    "AR(1) 0.95 given their driver": (driven_series, [1000]),
}
CONDITIONAL = {
    "linear in 1": (caused(1, lambda z: 3 * total(z)), [100, 500]),
    "linear in 3": (caused(3, lambda z: 3 * total(z)), [100, 500]),
    "sine of 1": (caused(1, lambda z: 4 * np.sin(3 * total(z))), [100, 500]),
    "bump of 2": (caused(2, lambda z: 8 * np.exp(-total(z**2))), [500]),
    "product and squares of 2": (caused(2, lambda z: 3 * z.prod(1), lambda z: total(z**2)), [500]),
    "sines of 3": (caused(3, lambda z: 2 * total(np.sin(2 * z))), [500]),
    "kinks of 3": (caused(3, lambda z: 3 * total(np.abs(z))), [100, 500]),
    "length of 3": (caused(3, lambda z: 5 * np.sqrt(total(z**2))), [500]),
    "sine of a product, of 3": (
        caused(3, lambda z: 2 * np.sin(z[:, 0] * z[:, 1]) + z[:, 2]),
        [500],
    ),
    "shared spread, of 1": (caused(1, total, observe=scaled), [500]),
    "shared spread, of 3": (caused(3, lambda z: total(z) / 2, observe=scaled), [500]),
    "coins on 3": (caused(3, lambda z: 2 * total(z), observe=coin), [100, 500]),
    "coins on 5": (caused(5, lambda z: 2 * total(z), observe=coin), [100]),
    "rounded, of 4": (caused(4, total, observe=rounded), [100]),
    "counts on 2": (caused(2, lambda z: 1 + total(z) / 2, observe=count), [500]),
    "a label and a number": (label_and_number, [500]),
}
