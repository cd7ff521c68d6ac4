"""Copied rows count once, and no real row is lost."""

import numpy as np
import pytest
from scipy import sparse

import mutuality as mu


def prices(rng, n):
    step = rng.choice([5000, 500, 100, 1], n, p=[0.2, 0.5, 0.2, 0.1])
    return np.round(rng.lognormal(12, 0.4, n) / step) * step


@pytest.mark.parametrize(
    "beside",
    [
        lambda rng, price: rng.integers(1, 500, 2000) * (rng.random(2000) < 0.2),
        lambda rng, price: rng.random(2000) < 0.01,
        lambda rng, price: price > 1.6e5,
        lambda rng, price: price + 5000 * rng.poisson(0.5, 2000),
        lambda rng, price: np.log(price),
    ],
)
def test_heaped_prices_are_no_copies(rng, beside):
    price = prices(rng, 2000)
    assert mu.mutual_info(beside(rng, price), price, estimator="ksg").n == 2000
    assert mu.entropy(price).n == mu.entropy(np.log(price)).n == 2000


def test_copies_of_heaped_prices_are(rng):
    price, area = prices(rng, 600), rng.uniform(500, 3000, 600).round(1)
    assert mu.mutual_info(price.repeat(3), area.repeat(3)).n == 600


@pytest.mark.parametrize("name", ["auto", "ksg", "counts"])
@pytest.mark.parametrize("decimals", [2, 12])
def test_a_table_counts_whole_rows_once(rng, name, decimals):
    once = rng.normal(size=(200, 5)).round(decimals)
    once[:20, 1] = np.nan
    joined = dict(enumerate(once[np.arange(800) % 200].T))
    named = joined | {"row": np.arange(800), "key": np.arange(800).astype(str)}
    expected = mu.pairwise(once, estimator=name).values
    for table in (joined, named):
        found = mu.pairwise(table, estimator=name)
        assert found.values[:5, :5] == pytest.approx(expected, nan_ok=True)
        assert "Copies were counted once, leaving 200 of 800 rows." in found.notes


def test_rows_that_differ_anywhere_stay(rng):
    tract, target = rng.normal(size=(200, 2)).repeat(3, axis=0), rng.normal(size=600)
    assert mu.pairwise(np.c_[tract, target]).n[0, 1:].tolist() == [600, 600]
    assert mu.rank_features(tract, target, duplicates="drop").n.tolist() == [600, 600]


@pytest.mark.parametrize("name", ["auto", "ksg"])
@pytest.mark.parametrize("decimals", [2, 3, 12])
def test_columns_that_a_join_repeats_do_not_determine_each_other(rng, name, decimals):
    customers = rng.normal(size=(2, 300)).round(decimals)
    age, income = customers[:, rng.integers(300, size=900)]
    table = {"age": age, "income": income, "order": rng.normal(size=900)}
    found = mu.pairwise(table, estimator=name, test=name == "auto")
    single = mu.mutual_info(age, income, estimator=name)
    assert found.values[0, 1] == pytest.approx(single.value) == pytest.approx(0, abs=0.1)
    assert found.stderr[0, 1] == pytest.approx(single.stderr)
    assert found.n[0, 1] == 900
    assert "weigh as one in 1 pair(s)" in found.notes[-1]
    assert found.pvalues is None or found.pvalues[0, 1] > 0.01


def test_a_sparse_table_loses_the_same_rows(rng):
    once = rng.random((150, 12)) * (rng.random((150, 12)) < np.linspace(0.5, 1, 12))
    twice, target = np.tile(once, (2, 1)), np.tile(once[:, 0] + rng.random(150), 2)
    found, expected = (mu.rank_features(u, target) for u in (sparse.csr_array(twice), twice))
    assert found.n.tolist() == [150] * 12
    assert found.values == pytest.approx(expected.values)
    assert mu.select_features(twice, target, n_features=1).n.tolist() == [150]


def test_a_big_customer_counts_once_and_shared_zeros_stay(rng):
    x, y = rng.normal(size=(2, 100)).repeat([60, 30, *[5] * 98], axis=1)
    assert mu.mutual_info(x, y).n == 100
    assert mu.mutual_info(np.r_[x, np.zeros(50)], np.r_[y, np.zeros(50)]).n == 150
