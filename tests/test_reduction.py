"""Columns that follow from others change nothing."""

import numpy as np
import pytest
from scipy.stats import rankdata

import mutuality as mu
from mutuality.data.arguments import read_query
from mutuality.data.handling import Handling
from mutuality.data.needs import Needs
from mutuality.data.refine import refine
from mutuality.data.variables import by_role
from mutuality.parallel import Workers


def kept(x, given=None):
    """The names of the columns that are left of x."""
    x = dict(enumerate(x.T)) if isinstance(x, np.ndarray) else x
    y, workers = np.random.default_rng(9).random(len(next(iter(x.values())))), Workers(1)
    asked = read_query(by_role(x, y, given), Handling(), workers)
    dataset, query = refine(*asked, Needs(reads="both"), "test", workers)
    names = [dataset.names[column] for column in query.columns[0, : query.x_size]]
    return [name.removeprefix("x (column ").strip("')") for name in names]


@pytest.mark.parametrize("dtype", [np.float64, np.float32, "printed"])
@pytest.mark.parametrize("n", [60, 500])
def test_mixed_factors_leave_as_many_columns_in_any_order(rng, dtype, n):
    factors, mixing = rng.normal(size=(n, 16)), rng.normal(size=(16, 128))
    x = factors @ mixing + 3 if dtype is np.float64 else np.float32(factors) @ np.float32(mixing)
    x = x.astype(str).astype(float) if dtype == "printed" else x
    names = kept(x)
    assert len(names) == 16
    assert np.linalg.cond(mixing[:, list(map(int, names))]) < 100
    assert kept({i: x[:, i] for i in reversed(range(128))}) == names[::-1]


def test_parts_stay_and_their_total_goes(rng):
    a, b, c = rng.normal(size=(3, 300))
    assert kept({"total": a + b + c, "a": a, "b": b, "c": c}) == ["a", "b", "c"]
    assert kept({"total": a + b, "a": a}, given=b) == ["a"]
    assert kept({"total": a + b}, given=np.c_[a, b, a - b]) == []
    die = rng.integers(6, size=300)
    assert kept({"a": a, "rest": 10 * die - a, "die": die}) == ["a", "die"]


def test_columns_that_only_seem_redundant_stay(rng):
    assert len(kept(rng.normal(size=(30, 80)))) == 80
    assert len(kept(rng.normal(size=(6, 200)))) == 200
    start = 1.7e9 + 3e7 * rng.random(300)
    assert len(kept({"start": start, "end": start + 3000 * rng.random(300)})) == 2
    outlying = rng.normal(size=(300, 3))
    outlying[0] = 1e30
    assert len(kept(outlying)) == 3
    assert len(kept((5 + rng.normal(size=(300, 2))).cumsum(axis=0))) == 2
    assert len(kept(rng.random((300, 60)) < 0.02)) >= 59


def test_monotone_functions_and_renamed_labels_go(rng):
    x = rng.lognormal(size=200)
    assert kept({"x": x, "log": np.log(x), "inverse": 1 / x}) == ["log"]
    assert kept({"x": np.sort(x), "log": np.log(np.sort(x))}) == ["log"]
    assert kept({"rank": rankdata(x), "square": (x - 1) ** 2}, given=x) == ["square"]
    label = rng.integers(4, size=200)
    assert kept({"name": np.array(list("dacb"))[label]}, given=label.astype(str)) == []


def test_the_gaussian_estimator_keeps_the_powers_of_a_condition(rng):
    z = 3 * rng.random(2000)
    x, y = z**3 + rng.normal(size=(2, 2000))
    assert mu.mutual_info(x, y, given=np.c_[z, z**3], estimator="gaussian").value < 0.005


@pytest.mark.parametrize(
    "coded",
    [
        lambda hot: hot,
        lambda hot: hot[:, 1:],
        lambda hot: hot == 0,
        lambda hot: (hot - hot.mean(axis=0)) / hot.std(axis=0),
    ],
)
@pytest.mark.parametrize("chances", [[0.2] * 5, [0.1, 0.6, 0.1, 0.1, 0.1]])
def test_dummies_are_their_label(rng, coded, chances):
    a, c = rng.choice(5, (2, 600), p=chances)
    b = np.where(rng.random(600) < 0.7, a, c)
    dummies = [coded(np.eye(5)[label]) for label in (a, b, c)]
    labels = [label.astype(str) for label in (a, b, c)]
    for x, y, z in (dummies, [*dummies[:2], None]):
        expected = mu.mutual_info(*labels[:2], given=None if z is None else labels[2])
        assert mu.mutual_info(x, y, given=z).value == pytest.approx(expected.value)
    assert mu.entropy(dummies[0]).value == pytest.approx(mu.entropy(labels[0]).value)
    assert len(kept(np.c_[dummies[0], rng.normal(size=600), dummies[2]])) == 3
    assert mu.independence_test(*dummies[:2], given=dummies[2], n_resamples=19).pvalue == 0.05


@pytest.mark.parametrize("decimals", [4, 8, 16])
def test_shares_that_sum_to_one(rng, decimals):
    p, q = rng.dirichlet([2, 2, 2], (2, 500)).round(decimals)
    assert abs(mu.divergence(p, q).value) < 0.1
    assert mu.total_correlation(p).lower_bound
    found = mu.entropy(p)
    assert found.value == pytest.approx(-0.94, abs=0.1)
    assert "minus infinity" in found.notes[-1]
