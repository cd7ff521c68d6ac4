"""Discrete columns: their limits, their order, and designs that are more even than chance."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import mutuality as mu

as_either = pytest.mark.parametrize("kind", [int, str])


@as_either
@pytest.mark.parametrize(("levels", "n"), [(2, 10), (4, 40), (3, 3000)])
def test_a_column_tells_its_entropy_about_itself(rng, kind, levels, n):
    x = (np.arange(n) % levels).astype(kind)
    table = mu.pairwise({"a": x, "b": x, "c": x, "d": x[::-1]})
    found = mu.mutual_info(x, x)
    for value in (found.value, found.local.mean(), mu.entropy(x).value, *table.values[0, 1:]):
        assert value == pytest.approx(math.log(levels), abs=1e-9)
    numbers = x.astype(float)[:, None] + rng.normal(size=(n, 2)) / 100
    for other in (numbers, numbers[:, 0]):
        assert mu.mutual_info(other, x).value <= math.log(levels) + 1e-9
    assert mu.entropy(x).stderr > 0


def test_the_limit_spares_a_sparse_table(rng):
    x = rng.integers(100, size=1500).astype(str)
    assert mu.mutual_info(x, x).value == pytest.approx(math.log(100), abs=0.015)  # plug-in: -0.033
    x = rng.integers(500, size=1000).astype(str)
    assert mu.entropy(x).value == pytest.approx(mu.entropy(x, estimator="counts").value)


@as_either
@pytest.mark.parametrize("shape", [(2, 3, 1), (3, 3, 1), (4, 5, 2), (2, 50, 1), (40, 40, 1)])
def test_a_balanced_design_scores_zero(kind, shape):
    a, b, _ = np.indices(shape).reshape(3, -1)
    columns = [u.astype(kind) for u in (a, b, (a + b) % shape[0] if len(a) == 9 else b)]
    assert abs(mu.mutual_info(*columns[:2]).value) < 0.002
    assert abs(mu.pairwise(dict(enumerate(columns))).values[0, 1:]).max() < 0.002


def test_a_design_with_a_lost_run_scores_zero_and_noise_keeps_its_mean(rng):
    for side in (3, 5):
        a, b = np.indices((side, side)).reshape(2, -1).astype(str)
        assert abs(mu.mutual_info(a[1:], b[1:]).value) < 1e-9
    noise = mu.pairwise(rng.integers(3, size=(30, 60)).astype(str)).values
    assert abs(np.nanmean(noise)) < 0.005


def test_only_a_constant_has_no_error_bar(rng):
    x, y, z = rng.normal(size=(3, 200))
    assert mu.mutual_info(x, y, given=np.c_[z, z**2]).stderr > 0
    assert mu.mutual_info(x, np.ones(200)).stderr == 0


GRADES = ["poor", "fair", "good", "great", "best"]


@pytest.mark.parametrize(
    "ordered",
    [
        lambda codes: pd.Categorical.from_codes(codes, GRADES, ordered=True),
        lambda codes: pd.cut(codes, 5),
        lambda codes: pl.Series([GRADES[code] for code in codes], dtype=pl.Enum(GRADES)),
        lambda codes: pa.DictionaryArray.from_arrays(codes, GRADES, ordered=True),
    ],
)
def test_ordered_categories_are_their_ranks(rng, ordered):
    codes = rng.integers(5, size=150)
    y = rng.normal(size=150) - codes / 4
    found, expected = (mu.pairwise({"x": x, "y": y}, test=True) for x in (ordered(codes), codes))
    for field in ("values", "pvalues", "trend", "strength"):
        assert getattr(found, field)[0, 1] == getattr(expected, field)[0, 1]
    assert np.isnan(mu.pairwise({"x": ordered(codes), "y": y}, categorical="x").trend[0, 1])


def test_other_categoricals_have_no_order(rng):
    words = rng.choice(GRADES, 100)
    for x in (pd.Categorical(words), pl.Series(words, dtype=pl.Categorical)):
        assert np.isnan(mu.pairwise({"x": x, "y": rng.random(100)}).trend[0, 1])


def test_few_values_have_shannon_entropy_and_rounded_ones_differential(rng):
    die = rng.integers(6, size=1000)
    for x in (10 * die, die / 7, 2.0**die):
        assert mu.entropy(x).value == pytest.approx(math.log(6), abs=0.01)
    assert mu.entropy(rng.normal(size=1000).round(1)).value == pytest.approx(1.419, abs=0.07)


@as_either
def test_a_label_that_q_lacks_makes_a_divergence_a_bound(rng, kind):
    p, q = (rng.choice(3, 600, p=u).astype(kind) for u in ([0.03, 0.17, 0.8], [0, 0.2, 0.8]))
    assert mu.divergence(p, q).lower_bound
    assert mu.divergence(*({"label": u, "size": rng.random(600)} for u in (p, q))).lower_bound
    assert not mu.divergence(q, p).lower_bound


@pytest.mark.parametrize("name", ["gaussian", "gaussian-copula"])
def test_the_gaussian_estimators_fit_each_class(rng, name):
    label = rng.integers(3, size=3000)
    x, z = rng.normal(size=(2, 3000)) + 1.5 * (label == 1)
    expected = math.log(1.5) / 2
    for y in (label.astype(str), label)[: 1 + (name != "gaussian")]:
        assert mu.mutual_info(x, y, estimator=name).value == pytest.approx(expected, abs=0.03)
    words = label.astype(str)
    assert abs(mu.mutual_info(x, z, given=words, estimator=name).value) < 0.005
    assert mu.mutual_info(x + 99 * label, words, estimator=name).value <= math.log(3) + 0.001
    assert mu.independence_test(x, words, estimator=name, n_resamples=19).pvalue == 0.05
    with pytest.raises(ValueError, match="each class of y"):
        mu.mutual_info(x, np.append(words[1:], "rare"), estimator=name)


@pytest.mark.parametrize("name", ["kde-mcd", "kde-mve"])
def test_robust_kernels_refuse_mostly_equal_rows(rng, name):
    x, y = rng.normal(size=(2, 100)) * (np.arange(100) >= 60)
    with pytest.raises(ValueError, match="most rows are equal"):
        mu.mutual_info(x, y, estimator=name)
