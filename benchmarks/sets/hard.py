"""Families on which an estimator is easily wrong without knowing. The default was tuned on them."""

import numpy as np
from scipy import special, stats

from benchmarks.sets import families as f
from benchmarks.sets.families import noise, normal, shifted, uniform
from benchmarks.sets.revised_on import noisy_labels

PAIR, UNRELATED = f.correlated(0.8), f.correlated(0)
TWO_PAIRS, FOUR_PAIRS = f.stack(PAIR, PAIR), f.stack(*[f.correlated(0.6)] * 4)


def on_both(family, change):
    return f.warped(family, change, change)


def with_total(u):
    return np.c_[u, u.sum(1)]


def as_shares(u):
    return special.softmax(np.c_[u, np.zeros(len(u))], axis=1)


def with_ratio(u):
    weight, height = 70 + 10 * u[:, 0], 1.7 + u[:, 1] / 10
    return np.c_[weight, height, weight / height**2]


def on_a_circle(u):
    angle = 2 * np.pi * special.ndtr(u)
    return np.c_[np.cos(angle), np.sin(angle)]


def one_hot(labels):
    return np.eye(labels.astype(int).max() + 1)[labels.astype(int)]


def as_ids(labels):
    """Integers whose order means nothing."""
    return labels.astype(int) * 7919 % 1009


def as_bits(labels):
    return labels.astype(int)[:, None] >> np.arange(4) & 1


def same(u):
    return u


def wrapped(turns, width):
    def draw(rng, n):
        x = rng.random(n)
        return x, (turns * x + width * rng.random(n)) % 1

    return f.exact(draw, -np.log(width))


def parity(size):
    def draw(rng, n):
        x = rng.normal(size=(n, size))
        return x, np.sign(x).prod(1) * np.abs(rng.normal(size=n))

    return f.exact(draw, np.log(2))


def sum_modulo(rng, n):
    x = rng.random((n, 2))
    return x, (x.sum(1) + 0.2 * rng.random(n)) % 1


def board(size):
    def draw(rng, n):
        column = rng.integers(size, size=n)
        row = 2 * rng.integers(size // 2, size=n) + column % 2
        return column + rng.random(n), row + rng.random(n)

    return f.exact(draw, np.log(2))


def subgroup(share, spread):
    """Unrelated, but for a share of the rows that lie on a line."""
    rho = np.sqrt(1 - spread**2)

    def draw(rng, n):
        x, y = rng.normal(size=(2, n))
        return x, np.where(rng.random(n) < share, rho * x + spread * y, y)

    def log_ratio(x, y):
        on_line = stats.norm(rho * x, spread).logpdf(y) - stats.norm.logpdf(y)
        return np.logaddexp(np.log1p(-share), np.log(share) + on_line)

    return f.by_log_ratio(draw, log_ratio)


def with_factor(size, strength):
    """Every column follows one factor, so there are no independent blocks."""
    return f.gaussian(np.eye(2 * size) + strength, size, size)


def grouped(family, rows_per_group, spread, code):
    """Each group has its own level of x and of y, and is the condition."""

    def change(rng, x, y):
        group = rng.integers(len(x) // rows_per_group, size=len(x))
        levels = spread * rng.normal(size=(2, len(x)))[:, group]
        return x.ravel() + levels[0], y.ravel() + levels.sum(0), code(group)

    return f.changed(family, change)


def flags_given(inputs, chance):
    def draw(rng, n):
        z = inputs(rng, n)
        return *(1.0 * (rng.random((2, n)) < chance(z))), z

    return f.exact(draw, 0.0)


def counts_given(inputs, rate):
    def draw(rng, n):
        z = inputs(rng, n)
        return *rng.poisson(rate(z), (2, n)), z

    return f.exact(draw, 0.0)


def normalised_counts(rng, n):
    depth = rng.lognormal(7, 0.5, n)
    return *np.log1p(rng.poisson(depth / 800, (2, n)) / depth * 1e4), depth


def rare_sites(rng, n):
    return rng.integers(n, size=n).astype(str)


def risk_at(sites):
    return np.where(sites.astype(int) % 2, 0.9, 0.1)


def direction(size, seed):
    weights = np.random.default_rng(seed).normal(size=size)
    return weights / np.linalg.norm(weights)


def numbered(family):
    return f.warped(family, same, as_ids)


def clipped(u):
    return u.clip(-0.5, 1.0)


def censored(rho):
    """The truth is that of a fine table of the clipped pair."""
    edges = np.r_[-9, np.linspace(-0.5, 1, 120), 9]
    corners = np.stack(np.meshgrid(edges, edges), axis=-1)

    def truth():
        below = stats.multivariate_normal([0, 0], [[1, rho], [rho, 1]]).cdf(corners)
        cells = np.diff(np.diff(below, axis=0)).clip(0)
        return special.rel_entr(cells, np.outer(cells.sum(1), cells.sum(0))).sum()

    return f.Family(on_both(f.correlated(rho), clipped).draw, truth)


PLAIN = {
    # Redundant and constrained columns
    "with totals": (on_both(TWO_PAIRS, with_total), [300, 2000]),
    "with rounded totals": (on_both(TWO_PAIRS, lambda u: with_total(u).round(2)), [1000]),
    "shares": (on_both(TWO_PAIRS, as_shares), [1000]),
    "powers": (on_both(PAIR, lambda u: u ** [1, 2, 3]), [200, 2000]),
    "with logarithms": (on_both(TWO_PAIRS, lambda u: np.c_[np.exp(u), u]), [1000]),
    "with ratios": (on_both(TWO_PAIRS, with_ratio), [1000]),
    "sines and cosines": (on_both(TWO_PAIRS, on_a_circle), [1000]),
    "4 pairs on circles": (on_both(FOUR_PAIRS, on_a_circle), [2000]),
    "mixed into 20": (
        on_both(FOUR_PAIRS, lambda u: np.float32(u @ f.random_covariance(20, 1)[:4])),
        [500],
    ),
    "bent into 12": (
        on_both(TWO_PAIRS, lambda u: np.tanh(u @ f.random_covariance(12, 2)[:2] / 3)),
        [500, 3000],
    ),
    "one factor, 40+40": (with_factor(40, 0.5), [120, 1000]),
    "unrelated, 100+100": (f.padded(UNRELATED, 99, 99), [80, 500]),
    # Labels, however they are coded
    "one-hot": (on_both(noisy_labels(15, 0.6), one_hot), [300, 3000]),
    "dummies": (on_both(noisy_labels(8, 0.5), lambda u: one_hot(u)[:, 1:]), [500]),
    "two one-hot blocks": (
        f.stack(*[on_both(noisy_labels(6, 0.6), lambda u: stats.zscore(one_hot(u)))] * 2),
        [1000],
    ),
    "bits": (on_both(noisy_labels(16, 0.6), as_bits), [600]),
    "one-hot classes in 5": (f.warped(f.gaussian_classes(12, 5, 1, 3), same, one_hot), [1000]),
    "ids against ids": (on_both(noisy_labels(40, 0.5), as_ids), [1000]),
    "40 numbered classes in 1": (numbered(f.gaussian_classes(40, 1, 3, 4)), [400, 3000]),
    "20 numbered classes in 10": (numbered(f.gaussian_classes(20, 10, 0.8, 5)), [600, 3000]),
    "8 numbered classes in 30": (numbered(f.gaussian_classes(8, 30, 1, 6)), [500]),
    "600 classes in 1": (f.gaussian_classes(600, 1, 1, 7), [1000]),
    "300 noisy labels": (noisy_labels(300, 0.5), [1000]),
    "rare class in 10": (
        f.counted(normal(10), lambda x: stats.bernoulli(special.expit(2 * x[:, 0] - 5))),
        [2000],
    ),
    "2 classes in 200": (f.gaussian_classes(2, 200, 0.15, 8), [300, 2000]),
    # Fine structure and interactions
    "wrapped 5 times": (wrapped(5, 0.15), [300, 3000]),
    "wrapped 30 times": (wrapped(30, 0.3), [1000]),
    "fast sine": (f.located(uniform(), lambda x: np.sin(40 * x), noise(0.2)), [500, 3000]),
    "board of 8": (board(8), [400, 3000]),
    "parity of 2": (parity(2), [300, 2000]),
    "parity of 4": (parity(4), [2000]),
    "sum modulo 1": (f.exact(sum_modulo, np.log(5)), [300, 2000]),
    "egg box": (
        f.located(uniform(2), lambda x: np.sin(7 * x).prod(1), noise(0.1)),
        [500, 3000],
    ),
    "product of 3 among 6": (f.located(normal(6), lambda x: x[:, :3].prod(1), noise(0.3)), [1500]),
    "fold in 25": (
        f.located(normal(25), lambda x: np.abs(x @ direction(25, 9)), noise(0.2)),
        [500, 2000],
    ),
    "line in 5%": (subgroup(0.05, 0.001), [5000]),
    "line in 10%": (subgroup(0.1, 0.001), [1000]),
    "line in 40%": (subgroup(0.4, 0.01), [1000]),
    "censored": (censored(0.9), [200, 2000]),
}

WAVY = [lambda z: 3 * np.sin(12 * z)] * 2
FOLDED = [lambda z, k=k: 3 * np.abs(z @ (direction(20, 1) + k * direction(20, 2))) for k in (0, 1)]

CONDITIONAL = {
    "pair given a total": (
        f.warped(shifted(PAIR, normal(2), *[lambda z: z.sum(1)] * 2), same, same, with_total),
        [500],
    ),
    "powers given 2": (
        f.warped(
            shifted(PAIR, normal(2), *[lambda z: z[:, 0]] * 2),
            *[lambda u: u[:, None] ** [1, 2, 3]] * 2,
            same,
        ),
        [1000],
    ),
    "pair given one-hot groups": (grouped(PAIR, 40, 2, one_hot), [800]),
    "pair given groups of 3": (grouped(PAIR, 3, 2, lambda g: g.astype(str)), [300, 3000]),
    "null given groups of 3": (grouped(UNRELATED, 3, 2, lambda g: g.astype(str)), [1000]),
    "pair given numbered groups of 5": (grouped(PAIR, 5, 2, same), [1000]),
    "null given numbered groups of 10": (grouped(UNRELATED, 10, 2, as_ids), [1000]),
    "flags given rare sites": (flags_given(rare_sites, risk_at), [500, 3000]),
    "flags given numbered sites": (
        flags_given(lambda r, n: r.integers(n // 4, size=n), risk_at),
        [1000],
    ),
    "flags given 5": (flags_given(normal(5), lambda z: special.expit(2 * z.sum(1))), [100, 1000]),
    "flags given a shell in 4": (
        flags_given(normal(4), lambda z: special.expit(2 * (z**2).sum(1) - 7)),
        [1000],
    ),
    "counts given 3": (counts_given(normal(3), lambda z: np.exp(0.5 + z.sum(1) / 2)), [300, 2000]),
    "normalised counts given the depth": (f.exact(normalised_counts, 0.0), [500, 3000]),
    "null given a fast wave": (shifted(UNRELATED, normal(), *WAVY), [300, 2000]),
    "pair given a fast wave": (shifted(PAIR, uniform(), *WAVY), [1000]),
    "pair given folds in 20": (shifted(PAIR, normal(20), *FOLDED), [500, 2000]),
    "null given squares of 10": (
        shifted(UNRELATED, normal(10), *[lambda z: (z**2).sum(1)] * 2),
        [1000],
    ),
    "null given a line in 60": (
        shifted(UNRELATED, normal(60), *[lambda z: 3 * z @ direction(60, 3)] * 2),
        [200, 1000],
    ),
    "null given a spread from 5": (
        f.confounded(UNRELATED, normal(5), *[lambda u, z: u * np.exp(z.sum(1) / 2)] * 2),
        [1500],
    ),
    "4 pairs given 6": (
        f.changed(
            f.padded(FOUR_PAIRS, 0, 0),
            lambda rng, x, y: (
                x + (z := rng.normal(size=(len(x), 6)))[:, :4] ** 2,
                y + np.abs(z[:, :4]),
                z,
            ),
        ),
        [2000],
    ),
}
