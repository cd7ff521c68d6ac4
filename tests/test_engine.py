"""The prepared dataset, and batches of queries on it."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import mutuality as mu
from mutuality.data.arguments import read_query
from mutuality.data.batch import Batch
from mutuality.data.handling import Handling
from mutuality.data.needs import Needs
from mutuality.data.prepare import prepare
from mutuality.engine.answers import estimate
from mutuality.engine.running import Execution, run
from mutuality.estimators import BY_NAME, KSG, Auto, Counts, Estimator
from mutuality.models import residuals
from mutuality.parallel import Workers

ONE = Workers(1)
FORMS = {
    "exact": lambda u: u,
    "rounded": lambda u: u.round(1),
    "fine": lambda u: u.round(3),
    "coarse": np.round,
    "censored": lambda u: u.clip(0),
    "flag": lambda u: 1.0 * (u > 1.5),
    "label": lambda u: np.digitize(u, [-1, 0, 1]).astype(str).astype(object),
}


def messy(seed, n, forms=FORMS, gaps=0.05):
    """Related columns of every form, each with gaps of its own."""
    rng = np.random.default_rng(seed)
    cause, table = rng.normal(size=n), {}
    for place, form in enumerate(forms):
        cells = FORMS[form](rng.choice([0, 0.3, 1]) * cause + rng.normal(size=n))
        cells[rng.random(n) < gaps] = np.nan
        table[f"{form} {place}"] = cells
    return table


def dataset_of(table):
    return read_query({"x": table}, Handling(), ONE)[0]


@given(st.integers(0, 999), st.integers(1, 200))
def test_a_dataset_has_each_columns_sort_levels_and_gaps(seed, n):
    table = messy(seed, n, [form for form in FORMS if form != "label"])
    table = {name: cells for name, cells in table.items() if np.isfinite(cells).any()}
    dataset = dataset_of(table)
    for column, cells in enumerate(table.values()):
        present = np.isfinite(cells)
        values, codes, counts = np.unique(cells[present], return_inverse=True, return_counts=True)
        assert_array_equal(cells[dataset.order[column, : present.sum()]], np.sort(cells[present]))
        assert_array_equal(dataset.codes[column, present], codes)
        assert (dataset.codes[column, ~present] == -1).all()
        assert_array_equal(dataset.levels(column)[:2], [values, counts])


def test_moved_rows_equal_a_fresh_sort(rng):
    table, rows = messy(0, 300), rng.permutation(300)[:200]
    moved = dataset_of(table).moved(range(len(table)), rows)
    fresh = dataset_of({name: cells[rows] for name, cells in table.items()})
    assert_array_equal(moved.codes, fresh.codes)
    assert_array_equal(moved.present, fresh.present)


@given(st.integers(0, 999), st.lists(st.sampled_from(list(FORMS)), min_size=2, max_size=4))
def test_a_sample_keeps_the_order_and_the_levels_but_no_ties(seed, forms):
    dataset = dataset_of(messy(seed, 400, forms))
    sample = prepare(dataset, Batch.of([0], range(1, len(forms))), Needs(), ONE)
    assert_array_equal(sample.rows, np.flatnonzero(dataset.codes.min(axis=0) >= 0))
    for axis, column in enumerate(sample.joint):
        assert (np.diff(column.ascending) > 0).all()
        assert_array_equal(column.values[column.order], column.ascending)
        codes = np.unique(dataset.codes[axis, sample.rows], return_inverse=True)[1]
        assert_array_equal(sample.codes(axis), codes)
        assert (np.diff(codes[column.order]) >= 0).all()


def test_tied_rows_are_spread_uniformly_and_independently():
    x = np.arange(20_000) % 2 * 1.0
    sample = prepare(dataset_of({"x": x, "y": x}), Batch.of([0], [1]), Needs(), ONE)
    first, second = (stats.rankdata(column.values[x == 0]) for column in sample.joint)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.03
    spacings = np.diff(sample.x[0].ascending[:10_000])
    assert stats.kstest(spacings / spacings.mean(), "expon").statistic < 0.02


@pytest.mark.parametrize("name", ["auto", "ksg", "counts"])
@pytest.mark.parametrize("n", [12, 90, 700])
def test_a_cell_is_the_single_call_whatever_the_order_and_the_workers(rng, name, n):
    table, rows = messy(n, n, [*FORMS, "rounded", "label"]), rng.permutation(n)
    matrix = mu.pairwise(table, estimator=name, serial=False, workers=1)
    moved = {column: table[column][rows] for column in reversed(table)}
    again = mu.pairwise(moved, estimator=name, serial=False, workers=3)
    assert_allclose(again.values[::-1, ::-1], matrix.values, atol=1e-6)
    for i, j in zip(*np.triu_indices(len(table), 1), strict=True):
        x, y = table[matrix.rows[j]], table[matrix.rows[i]]
        single = mu.mutual_info(x, y, estimator=name, serial=False)
        expected = single.value, single.stderr, single.n
        assert (matrix.values[i, j], matrix.stderr[i, j], matrix.n[i, j]) == pytest.approx(
            expected, abs=1e-6
        )


def test_a_column_that_gaps_make_constant_tells_nothing(rng):
    table = dict(zip("abc", rng.normal(size=(3, 200)), strict=True))
    table |= {"flag": 1.0 * (table["a"] > 1), "low": np.where(table["a"] > 1, np.nan, table["b"])}
    assert mu.pairwise(table, estimator="ksg").values[3, 4] == 0


def test_each_query_of_a_batch_has_its_own_condition():
    table = messy(1, 300)
    queries, columns = np.array([[0, 1, 2], [0, 1, 6], [3, 4, 0]]), list(table.values())
    task = partial(estimate, BY_NAME["ksg"])
    answers = run(task, dataset_of(table), Batch(queries, 1, 1), Execution(ONE), "")
    for (x, y, z), value in zip(queries, answers["value"], strict=True):
        assert (
            value == mu.mutual_info(columns[x], columns[y], given=columns[z], estimator="ksg").value
        )


def test_a_column_is_regressed_on_a_condition_once(rng, monkeypatch):
    z, fitted, fit = rng.normal(size=(300, 2)).round(2), [], residuals.best_network
    table = (z.sum(axis=1, keepdims=True) + rng.normal(size=(300, 4))).round(2)
    monkeypatch.setattr(
        residuals, "best_network", lambda *u: fitted.extend([1] * (not u[2].y)) or fit(*u)
    )
    matrix = mu.pairwise(table, given=z, test=True, workers=1)
    assert len(fitted) == 4
    single = mu.mutual_info(table[:, 3], table[:, 1], given=z[:, ::-1])
    assert matrix.values[1, 3] == pytest.approx(single.value, abs=1e-6)


def test_an_estimator_of_ones_own_runs_in_tables_and_states_its_needs():
    @dataclass(frozen=True)
    class Spearman(Estimator):
        needs = Needs(min_rows=30, reads="both")

        def local_mutual_info(self, sample):
            r = stats.spearmanr(sample.codes(0), sample.codes(1)).statistic
            return np.full(sample.n, -np.log1p(-r * r) / 2)

    table = messy(2, 100)
    single = mu.mutual_info(table["rounded 1"], table["label 6"], estimator=Spearman())
    assert mu.pairwise(table, estimator=Spearman()).values[1, 6] == pytest.approx(single.value)
    with pytest.raises(ValueError, match="needs at least 30"):
        mu.mutual_info(range(20), range(20), estimator=Spearman())


@pytest.mark.parametrize("parent", [KSG, Auto, Counts])
def test_a_subclass_of_an_estimator_gets_its_own_method(parent):
    class Rows(parent):
        def local_mutual_info(self, sample):
            return np.full(sample.n, sample.n / 1e4)

    matrix = mu.pairwise(messy(3, 100, [*FORMS] * 3), estimator=Rows())
    assert_allclose(matrix.values[0, 1:], matrix.n[0, 1:] / 1e4)


def test_one_repeated_row_is_no_sign_of_copies(rng):
    x, y = rng.normal(size=(2, 500))[:, np.arange(501) % 500]
    assert mu.mutual_info(x, y).n == 501
