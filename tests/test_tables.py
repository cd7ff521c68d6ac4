import _thread
import itertools
import json
import signal
import threading

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib import pyplot
from scipy import stats

import mutuality as mu
from mutuality import progress
from mutuality.estimators import KSG
from mutuality.inference import sequential

matplotlib.use("agg")


def assorted(n, seed=0):
    """Columns of every kind."""
    rng = np.random.default_rng(seed)
    a, b, c, noise = rng.normal(size=(4, n))
    return pd.DataFrame(
        {
            "a": a,
            "b": b,
            "faint": 0.3 * a + c,
            "square": a**2 + noise,
            "tight": np.sin(3 * b) + noise / 100,
            "skewed": np.exp(2 * c),
            "walk": a.cumsum(),
            "other walk": b.cumsum(),
            "tied": (a + b).round(1),
            "gappy": np.where(c > 1, np.nan, a + noise),
            "label": np.where(b + noise > 0, "up", "down"),
        }
    )


@pytest.mark.parametrize("n", [150, 600])
@pytest.mark.parametrize("estimator", ["auto", "ksg", KSG(k=7, scale="rank"), KSG(variant=2)])
def test_each_cell_is_the_single_call(n, estimator):
    table = assorted(n)
    matrix = mu.pairwise(table, estimator=estimator, base=2)
    assert matrix.rows == matrix.columns == list(table)
    assert np.isnan(matrix.values.diagonal()).all()
    for (i, x), (j, y) in itertools.combinations(enumerate(table), 2):
        single = mu.mutual_info(table[x], table[y], estimator=estimator, base=2)
        for cell in ((i, j), (j, i)):
            found = (
                matrix.values[cell],
                matrix.stderr[cell],
                matrix.n[cell],
                matrix.lower_bound[cell],
            )
            expected = single.value, single.stderr, single.n, single.lower_bound
            assert found == pytest.approx(expected, abs=1e-10), (x, y)


def test_a_shape_that_strips_give_up_on_still_gets_its_value():
    rng = np.random.default_rng(0)
    cross = rng.normal(size=(2, 15_000)) * np.where(
        rng.permuted([[0, 1]] * 15_000, axis=1).T, 1, 1e-9
    )
    unscaled = KSG(scale="none")
    expected = mu.mutual_info(*cross, estimator=unscaled).value
    assert mu.pairwise(cross.T, estimator=unscaled).values[0, 1] == pytest.approx(expected)


def test_targets_and_a_condition_may_be_data_or_names():
    table = assorted(300)[["a", "tied", "label", "b"]]
    by_name = mu.pairwise(table, "tied", given="b", estimator="ksg")
    by_data = mu.pairwise(table[["a", "label"]], table.tied, given=table.b, estimator="ksg")
    assert (by_name.rows, by_name.columns) == (["a", "label"], ["tied"])
    assert (by_name.values == by_data.values).all()
    single = mu.mutual_info(table.a, table.tied, given=table.b, estimator="ksg")
    assert by_name.values[0, 0] == single.value
    with pytest.raises(ValueError, match="Did you mean 'tied'"):
        mu.pairwise(table, "tide")


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        ([None] * 200, "only missing"),
        ([np.inf, *range(199)], "infinite"),
        (["?", *range(199)], "mixes numbers"),
        ([[1]] * 200, "lists"),
        ([1, 2, *[None] * 198], "too few rows"),
    ],
)
def test_an_unusable_column_spoils_only_its_own_cells(column, reason):
    table = assorted(200)[["a", "square", "label"]]
    matrix = mu.pairwise(table.assign(bad=column), test=True)
    np.testing.assert_array_equal(matrix.values[:3, :3], mu.pairwise(table).values)
    assert np.isnan([matrix.values[3], matrix.values[:, 3], matrix.qvalues[3]]).all()
    assert reason in matrix.reasons[0, 3]
    assert any(reason in note for note in matrix.notes)
    assert json.dumps(matrix.to_dict(), allow_nan=False)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_come_back_in_the_callers_library(convert):
    table = convert(assorted(100)[["a", "square", "b"]].to_dict("list"))
    matrix, ranking = mu.pairwise(table), mu.rank_features(table, "a")
    for frame in (matrix.to_frame(), matrix.to_frame("n"), matrix.to_long(), ranking.to_frame()):
        assert type(frame) is type(table)
    if convert is pd.DataFrame:
        assert matrix.to_frame().loc["a", "square"] == matrix.values[0, 1]
        assert matrix.to_long().iloc[0, :3].tolist() == ["a", "square", matrix.values[0, 1]]


def test_a_lone_link_passes_the_correction_among_many_pairs():
    table = np.random.default_rng(1).normal(size=(400, 20))
    table[:, 7] += table[:, 3] ** 2
    matrix = mu.pairwise(table, test=True)
    assert np.argwhere(matrix.qvalues <= 0.05).tolist() == [[3, 7], [7, 3]]
    upper = np.triu_indices(20, 1)
    assert matrix.qvalues[upper] == pytest.approx(
        stats.false_discovery_control(matrix.pvalues[upper])
    )
    assert stats.kstest(matrix.pvalues[upper], "uniform").statistic < 0.12


def test_workers_change_no_bit():
    one, two = (mu.pairwise(assorted(150).iloc[:, :5], test=True, workers=w) for w in (1, 2))
    assert one.to_dict() == two.to_dict()


def test_identifiers_and_noise_rank_last():
    table = assorted(500)[["b", "faint", "square", "a"]].assign(id=[f"p{i}" for i in range(500)])
    ranking = mu.rank_features(table, "a", test=True)
    assert ranking.features[:2] == ["square", "faint"]
    assert ranking.indices[:2] == [2, 1]
    assert (ranking.qvalues < 0.05).tolist() == [True, True, False, False]
    assert "square" in repr(ranking).splitlines()[1]


def test_several_target_columns_are_taken_together():
    x, y = np.random.default_rng(2).integers(2, size=(2, 400))
    ranking = mu.rank_features({"parity": x ^ y}, np.column_stack([x, y]))
    assert ranking.values[0] == pytest.approx(np.log(2), abs=0.01)


@pytest.mark.parametrize("criterion", ["cmi", "jmi", "mrmr"])
def test_selection_takes_one_copy_and_both_halves_of_an_interaction(criterion):
    a, b, c, noise = np.random.default_rng(3).normal(size=(4, 400))
    table = {"noise": c, "a": a, "copy": a.copy(), "cube": a**3, "b": b}
    selection = mu.select_features(table, a + a * b + noise / 3, criterion=criterion)
    assert selection.features[0] in ("a", "cube")
    assert selection.features[1:] == ["b"]
    assert (selection.pvalues < 0.05).all()


def test_selection_takes_nothing_from_noise_unless_told_to():
    table = np.random.default_rng(4).normal(size=(200, 12))
    empty = mu.select_features(table[:, 1:], table[:, 0])
    assert empty.features == []
    assert len(empty.to_frame()) == 0
    assert len(mu.select_features(table[:, 1:4], table[:, 0], 2, estimator="ksg").gains) == 2


def test_selection_works_on_short_series_and_is_not_led_astray_by_gaps():
    rng = np.random.default_rng(6)
    table = rng.normal(size=(200, 15)).cumsum(axis=0)
    target = table[:, 0] + rng.normal(size=200) / 10
    table[:, 1] = np.where(np.arange(200) % 10, np.nan, target + rng.normal(size=200) / 999)
    assert mu.select_features(table, target).features[0] == 0


@pytest.mark.parametrize(
    "names", [range(4), list("abcd"), pd.MultiIndex.from_product([["u", "v"], ["p", "q"]])]
)
def test_columns_of_any_name_can_be_targets(names):
    table = pd.DataFrame(np.random.default_rng(7).normal(size=(50, 4)), columns=names)
    names = list(names)
    assert mu.pairwise(table, names[3], given=names[:2], estimator="ksg").rows == [names[2]]


def test_pictures_keep_names_as_text(tmp_path):
    table = assorted(200)[["a", "square", "label"]].rename(columns={"a": r"$\frac{$"})
    x, y = table.iloc[:, 0], table.label
    results = mu.pairwise(table, test=True), mu.rank_features(table, x.name)
    results += mu.pairwise(table, table.square.rename("t")), mu.select_features(table, "square")
    for ax in [*(result.plot() for result in results), mu.mutual_info(x, y).plot(x, y)]:
        ax.figure.savefig(tmp_path / "picture.png")
        texts = [*ax.get_yticklabels(), ax.xaxis.label]
        assert any(x.name in text.get_text() for text in texts)
        pyplot.close(ax.figure)


@pytest.fixture
def interruptible():
    """A background job starts with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
def test_an_interrupt_stops_the_work_and_progress_shows(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    table = np.random.default_rng(5).normal(size=(2000, 600))
    mu.pairwise(table[:, :2], test=True, estimator="ksg")
    threading.Timer(2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        mu.pairwise(table, test=True, estimator="ksg", progress=True)
    assert "Estimating" in capsys.readouterr().err
    workers = [thread for thread in threading.enumerate() if "mutuality" in thread.name]
    for thread in workers:
        thread.join(timeout=3)
    assert not any(thread.is_alive() for thread in workers)


def test_long_tables_test_strong_links_on_a_part_and_weak_ones_on_all(rng, monkeypatch):
    x, *noises = rng.normal(size=(4, 20_000))
    table = {"strong": x + noises[0], "weak": x / 25 + noises[1], "none": noises[2]}
    settled = []

    class Watched(sequential.Resampling):
        def scores(self, *settings, **named):
            scores = super().scores(*settings, **named)
            settled.extend([self.setting.sample.n] * (len(scores) == 1000))
            return scores

    monkeypatch.setattr(sequential, "Resampling", Watched)
    monkeypatch.setattr(sequential, "test_by_moments", lambda *_: 0)  # as if no closed form held
    pvalues = mu.pairwise(table, x, test=True).pvalues.ravel()
    assert list(pvalues[:2]) == [0.001, 0.001]
    assert pvalues[2] > 0.05
    assert sorted(settled) == [1000, 20_000]


def test_a_large_heat_map_stars_its_links(rng):
    table = rng.normal(size=(300, 16))
    table[:, 1] += table[:, 0]
    matrix = mu.pairwise(table, test=True, estimator="gaussian")
    stars = matrix.plot().collections[0].get_offsets()
    assert len(stars) == np.count_nonzero(matrix.qvalues <= 0.05) > 0
    pyplot.close()
