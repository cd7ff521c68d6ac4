import itertools
import pickle

import numpy as np
import pytest
from scipy import sparse, stats

import mutuality as mu
from mutuality.inference import conditional
from mutuality.kernels.contingency import measure_tables


def explained(rng, n):
    """Each is x, y and what explains them."""
    a, b, u, v = rng.normal(size=(4, n))
    label = rng.integers(4, size=n)
    rare = np.minimum(rng.geometric(0.5, (2, n)), 15).astype(str)
    return {
        "curves": (np.sin(2 * a) + u / 3, a**2 + v / 3, a),
        "a step": ((a > 0) + u / 3, (a > 0) + v / 3, a),
        "a product": (a * b + u / 2, np.exp(a * b + v / 2), a, b),
        "spread": (np.exp(a) * u, np.exp(a) * v, a),
        "slopes and gaps": (np.where(b > 1, np.nan, label * a + u), label * a + v, label, a),
        "flags": (a + u > 1, a + v > 0, a),
        "rare labels": (*rare, label),
        "near copies": (np.where(u > 1.8, 0, label), np.where(v > 1.3, 1, label), label),
    }


def pvalue(*columns, **keywords):
    tester = mu.IndependenceTester(dict(enumerate(columns)), **keywords)
    return tester.pvalue(0, 1, range(2, len(columns)))


def test_explained_pairs_pass_no_more_often_than_the_level(rng):
    found = np.array([[pvalue(*one) for one in explained(rng, 400).values()] for _ in range(60)])
    assert 0.01 < (found <= 0.05).mean() < 0.065
    assert (found <= 0.05).sum(axis=0).max() <= 8  # one in 350 for an exact test
    assert found.min() > 1e-5


@pytest.mark.parametrize(("n", "are_flags"), [(60, False), (120, False), (1000, True)])
def test_an_intricate_condition_leaves_no_link(rng, n, are_flags):
    found = []
    for a, b, c, u, v in rng.normal(size=(25, 5, n)):
        for shared, given in (
            (a**2 + b**2 + c**2, (a, b, c)),
            (np.sin([2 * a, 2 * b]).sum(0), (a, b)),
        ):
            sides = (shared - shared.mean()) / shared.std() + np.array([u, v]) / 2
            found.append(pvalue(*(sides > 0 if are_flags else sides), *given, serial=False))
    assert (np.array(found) <= 0.01).sum() <= 4


@pytest.mark.parametrize(
    "link",
    [
        lambda x, z, e: x / 2 + e,
        lambda x, z, e: x**2 / 3 + e,
        lambda x, z, e: x * z + e,
        lambda x, z, e: np.exp(x / 2) * e,
        lambda x, z, e: 2 * np.sin(9 * x) + e,
        lambda x, z, e: np.where(np.abs(x) + e / 2 > 1, "far", "near"),
    ],
)
def test_links_of_any_shape_show_through_a_condition(rng, link):
    z, u, e = rng.normal(size=(3, 600))
    assert pvalue(z + u, link(z + u, z, e), z) < 1e-4


def test_labels_that_only_tell_together_are_found(rng):
    x, z = rng.random((2, 200)) < 0.5
    assert pvalue(x, x ^ z, z) < 1e-20 < 0.01 < pvalue(x, x ^ z)


def test_the_tables_match_their_definitions(rng):
    codes = rng.integers(-1, [[2], [3], [2]], size=(3, 60)).astype(np.int32)
    found, rows = np.empty((2, 3, 1)), np.empty(1, np.int64)
    measure_tables(codes, np.array([2, 3, 2]), np.arange(3)[None], found, rows)
    x, y, z = codes[:, codes.min(axis=0) >= 0]
    ratio = chance = 0
    for own in (z == 0, z == 1):
        table = stats.contingency.crosstab(x[own], y[own]).count
        ratio += stats.chi2_contingency(table, False, "log-likelihood").statistic
        for a, b in itertools.product(table.sum(axis=1), table.sum(axis=0)):
            counts, expected = np.arange(1, own.sum()), a * b / own.sum()
            chances = stats.hypergeom.pmf(counts, own.sum(), a, b)
            chance += chances @ (2 * counts * np.log(counts / expected))
    assert rows == len(x)
    assert found[0, 0, 0] / found[1, 0, 0] == pytest.approx(ratio / chance, rel=1e-6)


def test_order_units_and_storage_change_nothing(rng):
    table = rng.poisson(np.exp(rng.normal(size=(300, 1)) + np.zeros(4))).astype(float)
    tester = mu.IndependenceTester(table)
    expected = pytest.approx(tester.pvalue(0, 1, [2, 3]), rel=1e-5)
    assert (
        mu.IndependenceTester(1e9 * rng.permutation(table)[:, ::-1]).pvalue(2, 3, [0, 1])
        == expected
    )
    assert mu.IndependenceTester(sparse.csr_array(table)).pvalue(1, 0, [3, 2]) == expected
    assert pickle.loads(pickle.dumps(tester)).pvalue(0, 1, [2, 3]) == expected


def test_a_constant_or_a_function_of_the_condition_tells_nothing(rng):
    a, b, e = rng.normal(size=(3, 200))
    assert pvalue(np.ones(200), a) == pvalue(a + b, a + e, a, b) == 1


def test_series_and_groups_are_no_evidence(rng):
    walks, group = rng.normal(size=(2, 400)).cumsum(axis=1), np.arange(400) // 20
    assert pvalue(*walks, serial=False) < 1e-6 < 0.01 < pvalue(*walks)
    trait, level = rng.normal(size=(2, 20))[:, group]
    a, b = 3 * level + rng.normal(size=(2, 400))
    assert min(pvalue(a, b, groups=group), pvalue(trait, a, groups=group)) > 0.01
    assert pvalue(level, a, groups=group) == 0.001


def test_a_long_table_is_sampled_with_a_note(rng, monkeypatch):
    monkeypatch.setattr(conditional, "MOST_ROWS", 300)
    z, u, v = rng.normal(size=(3, 2000))
    tester = mu.IndependenceTester({"x": z + u, "y": z + v, "z": z})
    assert "300 of the 2,000 rows" in tester.notes[-1]
    assert 1e-60 < tester.pvalue("x", "y") < 1e-6 < 0.01 < tester.pvalue("x", "y", "z")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (("a", "B"), "Did you mean 'b'"),
        (("a", "b", "a"), "different columns"),
        (("a", "few"), "too few rows have all of column 'a', column 'few': 3"),
        (("a", "b", 3), "'none' has only missing values"),
    ],
)
def test_a_bad_query_names_its_cause(rng, query, message):
    a, b = rng.normal(size=(2, 50))
    table = {"a": a, "b": b, "few": np.where(np.arange(50) < 3, a, np.nan), "none": a * np.nan}
    with pytest.raises(ValueError, match=message):
        mu.IndependenceTester(table).pvalue(*query)
