"""How often each test finds a faint dependence, at a nominal 5%."""

from functools import partial

import dcor
import numpy as np
from tigramite.independence_tests.cmiknn import CMIknn

import mutuality as mu
from benchmarks import contenders as call
from benchmarks.report import print_table, rng_for, run_all
from benchmarks.sets import related
from benchmarks.significance.level import LEVEL, pearson, rejections

TRIALS, AIM = 400, 0.65
STATISTICS = {
    "KSG": lambda x, y: mu.mutual_info(x, y, estimator="ksg", workers=1).value,
    "distance correlation": lambda x, y: dcor.distance_correlation(1.0 * x, 1.0 * y),
    "CMIknn": lambda *xy: CMIknn(workers=1).get_dependence_measure(*call.as_tigramite_array(xy)),
}
OURS = partial(call.our_test, n_resamples=199, workers=1)


def by_permutation(statistic, draws, rng):
    """The power of a permutation test, with its null pooled over the draws to save time."""
    null = [statistic(x, rng.permutation(y)) for x, y in draws * 2]
    return np.mean([statistic(x, y) for x, y in draws] > np.quantile(null, 1 - LEVEL))


def telling_noise(shape, n, rng):
    """The noise at which the better of Pearson's test and KSG's has the power to aim for."""
    low, high = -5.0, 5.0
    for _ in range(9):
        middle = (low + high) / 2
        draws = [shape(rng, n, np.exp(middle)) for _ in range(60)]
        best = max(rejections(pearson, draws), by_permutation(STATISTICS["KSG"], draws, rng))
        low, high = (middle, high) if best > AIM else (low, middle)
    return np.exp((low + high) / 2)


def plain_row(name, n):
    shape, rng = related.PLAIN[name], rng_for("power", name, n)
    noise = telling_noise(shape, n, rng)
    draws = [shape(rng, n, noise) for _ in range(TRIALS)]
    by_statistic = [by_permutation(statistic, draws, rng) for statistic in STATISTICS.values()]
    return name, n, rejections(OURS, draws), rejections(pearson, draws), *by_statistic


def conditional_row(name, n=300):
    (shape, noise, is_linear), rng = related.CONDITIONAL[name], rng_for("power", name)
    draws = [shape(rng, n, noise) for _ in range(TRIALS)]
    return (
        name,
        n,
        rejections(OURS, draws),
        rejections(pearson, draws) if is_linear else np.nan,
        rejections(partial(OURS, estimator="ksg", n_resamples=99), draws[:200]),
        np.nan,
        rejections(partial(call.tigramite_test, resamples=39, workers=1), draws[:100]),
    )


def main():
    plain = [partial(plain_row, name, n) for name in related.PLAIN for n in (100, 500)]
    conditional = [partial(conditional_row, name) for name in related.CONDITIONAL]
    rows, conditional = run_all({"plain": plain, "conditional": conditional}).values()
    mean = "Mean of these", "", *np.mean([row[2:] for row in rows], axis=0)
    print_table(
        ["Shape", "n", "default", "Pearson", *STATISTICS],
        [
            [name, n, *(f"{power:.0%}" if np.isfinite(power) else "" for power in powers)]
            for name, n, *powers in [*rows, mean, *conditional]
        ],
    )
