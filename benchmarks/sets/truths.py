"""What `applied` and `held_out` share: how a case is listed, and how its truth is computed."""

import numpy as np
from scipy import special

from benchmarks.sets import Case


def listed(cases, family, n, truth, is_embedding=False):
    """Adds the generator below it to `cases`. `truth` is a number, or computes one when needed."""

    def register(draw):
        compute = truth if callable(truth) else lambda: truth
        cases.append(Case(family, n, draw, compute, is_embedding))
        return draw

    return register


def fixed(seed):
    """For what belongs to the population, and so stays the same from draw to draw."""
    return np.random.default_rng([2027, seed])


def midpoints(count):
    return (np.arange(count) + 0.5) / count


def zipf(count, power):
    weights = np.arange(1.0, count + 1) ** -power
    return weights / weights.sum()


def of_table(joint):
    joint = joint / joint.sum()
    return special.rel_entr(joint, np.outer(joint.sum(1), joint.sum(0))).sum()


def binned(cdf):
    """Each row's chances between the edges at which its `cdf` was taken, and beyond them."""
    return np.diff(cdf, prepend=0, append=1).clip(0)


def of_signal(means, spread, weights=1.0):
    """What a value shares with its mean, if Gaussian noise is added. The bins are narrow."""
    edges = np.arange(means.min() - 6 * spread, means.max() + 6 * spread, spread / 10)
    chances = binned(special.ndtr((edges - means[:, None]) / spread))
    return of_table(np.reshape(weights, (-1, 1)) * chances)


def of_correlations(rhos):
    return -np.log1p(-np.square(rhos)).sum() / 2


def paired(rng, n, rhos):
    """Two standard Gaussian sides, whose matching columns have the correlations `rhos`."""
    first, other = rng.normal(size=(2, n, np.shape(rhos)[-1]))
    return first, rhos * first + np.sqrt(1 - np.square(rhos)) * other
