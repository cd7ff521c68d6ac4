"""The estimators that count, or assume a Gaussian."""

import itertools

import numpy as np
import pytest
from scipy import special, stats
from sklearn.metrics import mutual_info_score

import mutuality as mu
from mutuality.datasets import ZhuModel
from mutuality.estimators import Counts
from mutuality.kernels.tallies import chance_excess, combine, tally
from tests.samples import base_pair


def test_the_plug_in_equals_scikit_learns(rng):
    x, y = rng.integers(7, size=(2, 100))
    plain = Counts(correction="none")
    assert mu.mutual_info(x, y, estimator=plain).value == pytest.approx(mutual_info_score(x, y))
    assert mu.entropy(x / 10, estimator=plain).value == pytest.approx(stats.entropy(np.bincount(x)))


def test_chance_excess_equals_the_mean_over_all_shuffles():
    strata, x = np.array([0, 0, 0, 0, 0, 1, 1, 1]), np.array([0, 0, 0, 1, 1, 2, 2, 3])
    shuffles = itertools.product(
        itertools.permutations([0, 0, 1, 1, 2]), itertools.permutations([3, 3, 4])
    )
    ys = [np.array(first + second) for first, second in shuffles]
    logs = [special.digamma([tally(c) for c in (combine([x, y], 8), strata, x, y)]) for y in ys]
    assert chance_excess(x, ys[0], strata) == pytest.approx(
        np.mean([1, 1, -1, -1] @ np.array(logs))
    )


def test_counts_are_unbiased_on_a_sparse_table_and_whole_on_a_copy(rng):
    draws = rng.integers(30, size=(200, 3, 150))
    values = [mu.mutual_info(x, y, given=z % 2, estimator="counts").value for x, y, z in draws]
    assert abs(np.mean(values)) < 3 * stats.sem(values)
    x = draws[0, 0]
    assert mu.mutual_info(x, x, estimator="counts").value == pytest.approx(np.log(30), abs=0.08)


def test_the_gaussian_form_is_unbiased_with_few_rows(rng):
    model = ZhuModel(4, 1.0)
    values = [
        mu.mutual_info(*model.sample(25, rng), estimator="gaussian").value for _ in range(500)
    ]
    assert abs(np.mean(values) - model.mutual_info) < 3 * stats.sem(values)


def test_the_gaussian_copula_ignores_the_margins(rng):
    x, y = base_pair(rng)
    warped = mu.mutual_info(np.exp(5 * x), y**3, estimator="gaussian-copula")
    assert warped.value == pytest.approx(
        mu.mutual_info(x, y, estimator="gaussian").value, abs=0.005
    )


def test_a_line_gives_a_finite_lower_bound(rng):
    x = rng.normal(size=100)
    result = mu.mutual_info(x, 2 * x, estimator="gaussian")
    assert result.lower_bound
    assert 10 < result.value < 20
