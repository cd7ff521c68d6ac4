"""Strength and trend, against slow twins that follow their definitions."""

import itertools
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import special, stats

import mutuality as mu
from mutuality.engine import descriptions
from mutuality.estimators import Counts


def slow_entropy(side):
    is_discrete = all(u.dtype == object or u.duplicated().any() for _, u in side.items())
    counts = side.value_counts().to_numpy()
    return (
        special.digamma(len(side)) - counts @ special.digamma(counts) / len(side)
        if is_discrete
        else np.inf
    )


def slow_strength(result, x, y):
    most = np.sqrt(1 - np.exp(-2 * min(slow_entropy(x), slow_entropy(y))))
    return min(result.correlation / most, 1)


def slow_trend(x, y, given):
    def scores(u):
        return stats.norm.ppf((stats.rankdata(u) - 0.5) / len(u))

    if object in (x.dtype, y.dtype):
        return np.nan
    terms = [pd.get_dummies(u) if u.dtype == object else scores(u) for _, u in given.items()]
    design = np.column_stack([np.ones(len(x)), *terms])
    left = [u - design @ np.linalg.lstsq(design, u)[0] for u in (scores(x), scores(y))]
    return np.corrcoef(left)[0, 1]


@pytest.fixture
def table(rng):
    a, b, noise = rng.normal(size=(3, 300))
    columns = {
        "a": a,
        "falling": np.exp(noise - a),
        "counts": rng.poisson(np.exp(a - 1)),
        "gappy": np.where(b > 0.5, np.nan, (a + noise).round()),
        "flag": a + b > 1,
        "label": np.where(a + b + noise > 0, "up", "down").astype(object),
        "depth": np.where(noise > 1.5, np.nan, a + b / 2),
        "batch": rng.choice(["p", "q", "r"], 300).astype(object),
    }
    return pd.DataFrame(columns)


@pytest.mark.parametrize(
    ("estimator", "given"),
    [("auto", []), ("counts", ["batch"]), ("ksg", ["depth"]), ("ksg", ["depth", "batch", "a"])],
)
def test_each_cell_follows_the_definition_on_its_own_rows(table, estimator, given):
    matrix = mu.pairwise(table, given=given or None, estimator=estimator, base=2)
    assert np.isnan([matrix.strength.diagonal(), matrix.trend.diagonal()]).all()
    for (i, x), (j, y) in itertools.combinations(enumerate(matrix.rows), 2):
        own = table[[x, y, *given]].dropna()
        condition = table[given] if given else None
        single = mu.mutual_info(table[x], table[y], given=condition, estimator=estimator)
        assert single.strength == pytest.approx(slow_strength(single, own[[x]], own[[y]]))
        trend = slow_trend(own[x], own[y], own[given])
        for cell in ((i, j), (j, i)):
            assert matrix.strength[cell] == pytest.approx(single.strength, abs=1e-7)
            assert matrix.trend[cell] == pytest.approx(trend, abs=1e-7, nan_ok=True)


@pytest.mark.parametrize("estimator", ["auto", "counts", Counts(correction="none")])
def test_a_rare_flag_against_itself_scores_one(rng, estimator):
    flag = rng.random(1000) < 0.05
    result = mu.mutual_info(flag, flag, estimator=estimator)
    assert result.strength == 1
    assert result.correlation < 0.7
    matrix = mu.pairwise({"flag": flag, "not": ~flag, "none": flag * 0}, estimator=estimator)
    assert matrix.strength[0, 1:].tolist() == [1, 0]
    assert matrix.trend[0, 1:] == pytest.approx([-1, np.nan], nan_ok=True)


def test_between_measurements_it_is_the_correlation(table):
    for result in (
        mu.mutual_info(table.a, table.falling),
        mu.mutual_info(table[["a", "flag"]], table.falling),
    ):
        assert result.strength == result.correlation == result.to_dict()["strength"]


def test_several_columns_have_their_joint_entropy_and_no_trend(table):
    targets = table[["flag", "label"]]
    ranking, single = mu.rank_features(table[["a"]], targets), mu.mutual_info(table.a, targets)
    assert ranking.strength[0] == pytest.approx(slow_strength(single, table[["a"]], targets))
    assert np.isnan(ranking.trend[0])
    copies = {"a": table.flag, "b": ~table.flag}
    assert mu.total_correlation(copies).strength == mu.mutual_info(*copies.values()).strength


def test_copied_rows_count_once(table):
    once = table[["a", "falling"]]
    twice = pd.concat([once, once[:150]], ignore_index=True).assign(row=np.arange(450))
    assert mu.pairwise(twice).trend[0, 1] == pytest.approx(mu.pairwise(once).trend[0, 1])


def test_booleans_with_gaps_have_a_trend_and_declared_labels_none(table):
    flags = [None, *table.flag[1:]]
    for frame in (
        pd.DataFrame({"flag": pd.array(flags, "boolean")}),
        pl.DataFrame({"flag": flags}),
    ):
        assert mu.rank_features(frame, table.a.to_numpy()).trend[0] > 0.4
    assert np.isnan(mu.rank_features(table[["counts"]], table.a, categorical="counts").trend[0])


def test_the_trend_is_that_within_the_condition(rng):
    kind, (x, noise) = rng.integers(3, size=600), rng.normal(size=(2, 600))
    table = {"x": x + 4 * kind, "y": x + noise - 4 * kind}
    assert mu.pairwise(table).trend[0, 1] < -0.5
    assert mu.pairwise(table, given=kind, categorical="given").trend[0, 1] > 0.5


def test_series_are_described_at_their_lags(rng):
    x, noise = rng.normal(size=(2, 400))
    flag, y = x > 1, noise / 3 - np.roll(x > 1, 2)
    matrix = mu.pairwise_transfer_entropy({"flag": flag, "y": y}, lag=2, estimator="ksg")
    single = mu.transfer_entropy(flag, y, lag=2, estimator="ksg")
    assert matrix.strength[0, 1] == pytest.approx(single.strength)
    past = pd.DataFrame({"past": y[1:-1]})
    assert matrix.trend[0, 1] == pytest.approx(slow_trend(flag[:-2], y[2:], past))
    scan = mu.lagged_mutual_info(flag, np.roll(flag, 2), lags=[0, 2])
    assert scan.strength[0] < 0.5
    assert scan.strength[1] == scan.to_dict()["strength"][1] == 1


def test_only_what_is_read_is_described(table, monkeypatch):
    described, kernel = [], descriptions.pair_trends

    def watched(codes, pairs, *rest):
        described.append(len(pairs))
        kernel(codes, pairs, *rest)

    monkeypatch.setattr(descriptions, "pair_trends", watched)
    matrix = mu.pairwise(table, estimator="counts")
    assert np.isfinite(matrix.strength).any()
    assert not described
    assert {"strength", "trend"} < set(matrix.to_long(top=3))
    assert sum(described) == 3


def test_a_result_outlives_its_input_and_can_be_pickled(rng):
    table = rng.poisson(1.0, (200, 3)).astype(float, order="F")
    matrix, expected = mu.pairwise(table), mu.pairwise(table).to_dict()
    table[:] = 0
    assert pickle.loads(pickle.dumps(matrix)).to_dict() == expected
