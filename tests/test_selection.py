"""Forward selection: what it must find, and what must not fool it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mutuality as mu
from mutuality.data.batch import Batch
from mutuality.data.handling import Handling
from mutuality.data.tables import read_table
from mutuality.inference.screening import Screen
from mutuality.parallel import Workers


def screened(features, target, given):
    workers = Workers(1)
    table = read_table(features, target, given, Handling(), workers)
    screen = Screen(table.dataset.take(np.array(table.targets + table.given)), 1, workers)
    batch = Batch.of(np.array(table.features)[:, None], [])
    return screen(table.dataset, batch, workers, lambda _: None)


@pytest.mark.parametrize("kind", ["bent", "rare", "counts"])
def test_the_screen_holds_its_level_where_the_condition_drives_both_sides(kind):
    rng = np.random.default_rng(0)
    z, noise = rng.normal(size=(800, 1)), rng.normal(size=(800, 1001))
    both = {
        "bent": np.sin(2 * z) + np.exp(z / 2) * noise,
        "rare": 1.0 * (z + noise > 2.7),
        "counts": rng.poisson(np.exp(z - 1), noise.shape),
    }[kind]
    pvalues = screened(both[:, 1:], both[:, 0], z)["pvalue"]
    assert np.sum(pvalues < 0.01) <= stats.binom.ppf(0.999, 1000, 0.01)


def test_the_screen_sees_trends_bends_interactions_and_fine_waves():
    a, b, c, d, e, *idle = np.random.default_rng(1).normal(size=(25, 2000))
    target = a + b + c**2 + a * d + 2 * np.sin(12 * e) + idle.pop()
    pvalues = screened(np.column_stack([b, c, d, e, *idle]), target, a)["pvalue"]
    assert pvalues[:4].max() < 1e-8
    assert pvalues[4:].min() > 1e-4


def test_a_feature_that_acts_only_with_two_others_is_found():
    a, b, c, noise, idle = np.random.default_rng(2).normal(size=(5, 1000))
    target = a + b + 2 * np.sign(a * b * c) + noise
    picked = mu.select_features({"idle": idle, "a": a, "b": b, "c": c}, target, level=0.005)
    assert sorted(picked.features) == ["a", "b", "c"]


@pytest.mark.parametrize("spelling", [str, int])
def test_a_code_loses_to_what_it_stands_for(spelling):
    rng = np.random.default_rng(3)
    household = rng.integers(350, size=800)
    income, size = rng.normal(size=(2, 350))[:, household]
    table = {"household": household.astype(spelling), "income": income, "size": size}
    picked = mu.select_features(table, income + size + rng.normal(size=800) / 3 > 0, 2)
    assert sorted(picked.features) == ["income", "size"]


def test_a_category_of_many_recurring_levels_is_no_code():
    rng = np.random.default_rng(6)
    shop, weak = rng.integers(100, size=1000), rng.normal(size=1000)
    target = rng.normal(size=100)[shop] + weak / 4 + rng.normal(size=1000) / 2 > 0
    table = {"idle": rng.normal(size=1000), "weak": weak, "shop": shop.astype(str)}
    assert mu.select_features(table, target, 2).features == ["shop", "weak"]


def test_gains_add_up_to_no_more_than_the_targets_entropy():
    rng = np.random.default_rng(4)
    target = np.arange(300) % 3
    table = target[:, None] + rng.normal(size=(300, 6)) / 4
    order = rng.permutation(300)
    total = mu.select_features(table[order], target[order].astype(str), 5).gains.sum()
    assert 0.9 < total <= np.log(3) + 1e-12


def test_the_picks_do_not_depend_on_rng():
    penguins = pd.read_csv(Path(__file__).parents[1] / "examples" / "penguins.csv")
    first, *others = (mu.select_features(penguins, "sex", rng=rng).features for rng in range(3))
    assert len(first) > 1
    assert others == [first, first]


def test_gaps_that_leave_no_rows_end_the_search():
    a, b, noise = np.random.default_rng(5).normal(size=(3, 200))
    is_early = np.arange(200) < 100
    table = {"a": np.where(is_early, a, np.nan), "b": np.where(is_early, np.nan, b)}
    assert mu.select_features(table, 2 * a + b + noise).features == ["a"]


def test_an_estimator_that_refuses_every_feature_says_why():
    table = np.random.default_rng(7).normal(size=(20, 4))
    with pytest.raises(ValueError, match="too few rows"):
        mu.select_features(table[:, 1:], table[:, 0], 2, estimator=mu.estimators.KSG(k=30))


def test_a_label_beats_the_numbered_code_that_starts_with_it(rng):
    household = rng.integers(400, size=1000)
    region = rng.integers(4, size=400)[household]
    table = {"code": region * 10_000 + household, "region": region.astype(str)}
    assert mu.select_features(table, region % 2 == 0).features == ["region"]
