import json

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy import signal, special

import mutuality as mu
from mutuality.estimators import KSG
from mutuality.kernels.column import sort_column
from mutuality.kernels.neighbours import Theiler, count_within, kth_distances
from mutuality.parallel import Workers
from tests.test_cli_tables import records, run

UNSCALED = KSG(scale="none")


def remembering(drive, memory):
    return signal.lfilter([1], [1, -memory], drive)


def coupled(seed=0, n=1000, lag=1):
    """The transfer entropy is log(2) / 2."""
    x, noise = np.random.default_rng(seed).normal(size=(2, n))
    return x, remembering(np.roll(x, lag) + noise, 0.6)


@pytest.mark.parametrize("norm", ["max", "euclidean"])
@pytest.mark.parametrize("dimensions", [1, 2, 4])
def test_the_window_matches_its_twin(dimensions, norm):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(dimensions, 300)).cumsum(axis=1)
    times = np.sort(rng.choice(400, 300, replace=False)).astype(float)
    rows = rng.permutation(300)
    points, times = points.take(rows, axis=1), times[rows]
    gaps = np.abs(points[:, :, None] - points[:, None])
    apart = gaps.max(axis=0) if norm == "max" else np.sqrt(np.square(gaps).sum(axis=0))
    is_close = np.abs(times[:, None] - times) <= 7
    apart[is_close] = np.inf
    space, theiler = [sort_column(axis) for axis in points], Theiler(times, 7.0)
    radii = kth_distances(space, [1, 5], norm, Workers(1), theiler)
    np.testing.assert_allclose(radii, np.sort(apart)[:, [0, 4]].T, rtol=1e-12)
    counts = count_within(space, radii * 1.5, norm, Workers(1), theiler)
    assert (counts == 1 + (apart < 1.5 * radii[:, :, None]).sum(axis=2)).all()
    assert (theiler.left_out == is_close.sum(axis=1) - 1).all()


def test_transfer_entropy_is_frenzel_and_pompes_on_the_lagged_columns():
    x, y = coupled(n=300)
    parts = [x[1:-2], x[:-3]], [y[3:]], [y[2:-1], y[1:-2]]
    source, target, past = (
        np.abs(np.array(u)[:, :, None] - np.array(u)[:, None]).max(0) for u in parts
    )
    past[np.abs(np.subtract.outer(range(297), range(297))) <= 5] = np.inf
    radii = np.sort(np.maximum.reduce([source, target, past]))[:, 3:4]
    a, b, c = ((np.maximum(u, past) < radii).sum(axis=1) + 1 for u in (source, target, past))
    expected = special.digamma(4) + special.digamma(c) - special.digamma(a) - special.digamma(b)
    settings = {"lag": 2, "source_history": 2, "target_history": 2, "theiler": 5}
    found = mu.transfer_entropy(x, y, estimator=UNSCALED, **settings)
    np.testing.assert_allclose(found.local, [np.nan] * 3 + list(expected), atol=1e-12)


def test_the_default_finds_the_value_the_direction_and_the_settings():
    x, y = coupled(lag=4, n=2000)
    y = signal.lfilter([1], [1, 0, 0.5], y)
    found = mu.transfer_entropy(
        x, y, lag="auto", source_history="auto", target_history="auto", test=True
    )
    assert (found.lag, found.source_history, found.target_history) == (4, 1, 3)
    assert found.value == pytest.approx(np.log(2) / 2, abs=0.04)
    assert found.interval()[0] < np.log(2) / 2 < found.interval()[1]
    assert found.pvalue == pytest.approx(
        20 / 1000
    )  # it allows for ten lags and a choice of history
    assert mu.transfer_entropy(y, x, test=True).pvalue > 0.05


def test_a_common_driver_can_be_conditioned_away():
    z, a, b = np.random.default_rng(1).normal(size=(3, 1000))
    x, y = np.roll(z, 1) + a / 2, np.roll(z, 2) + b / 2
    assert mu.transfer_entropy(x, y, test=True).pvalue == 0.001
    given = mu.transfer_entropy(x, y, given=z, test=True)
    assert given.pvalue > 0.05
    assert abs(given.value) < 0.02


def test_two_slow_series_are_not_found_coupled():
    draws = remembering(np.random.default_rng(10).normal(size=(60, 2, 300)), 0.95)
    found = [mu.transfer_entropy(*draw, test=True, n_resamples=19).pvalue <= 0.05 for draw in draws]
    assert sum(found) <= 6


def test_labels_and_vectors_can_be_sources():
    a, b = np.random.default_rng(2).integers(2, size=(2, 2000)) == 1
    found = mu.transfer_entropy(np.column_stack([a, b]), np.roll(a ^ b, 1), base=2)
    assert found.value == pytest.approx(1, abs=0.01)


def test_storage_of_an_autoregression():
    x = remembering(np.random.default_rng(3).normal(size=4000), 0.8)
    found = mu.active_information_storage(x, history="auto")
    assert found.history == 1
    assert found.value == pytest.approx(-np.log(1 - 0.64) / 2, abs=0.04)


@pytest.mark.parametrize("estimator", ["auto", "ksg"])
def test_the_window_removes_the_bias_of_drift(estimator):
    draws = remembering(np.random.default_rng(4).normal(size=(30, 2, 3500)), 0.99)[:, :, 500:]
    plain, windowed = (
        np.mean([mu.mutual_info(*draw, serial=serial, estimator=estimator).value for draw in draws])
        for serial in (False, True)
    )
    assert plain > 0.15
    assert abs(windowed) < 0.04


def test_trials_are_never_embedded_across():
    trials = [coupled(seed, 50 + seed) for seed in range(8)]
    xs, ys = map(list, zip(*trials, strict=True))
    parts = [
        np.concatenate(u) for u in zip(*((x[:-1], y[1:], y[:-1]) for x, y in trials), strict=True)
    ]
    expected = mu.mutual_info(*parts[:2], given=parts[2], estimator="ksg")
    found = mu.transfer_entropy(xs, ys, estimator="ksg", test=True, n_resamples=99)
    assert (found.value, found.n, found.pvalue) == (pytest.approx(expected.value), expected.n, 0.01)
    labels = np.repeat(range(8), list(map(len, xs)))
    by_label = mu.transfer_entropy(
        np.concatenate(xs), np.concatenate(ys), groups=labels, estimator="ksg"
    )
    assert by_label.value == found.value
    with pytest.raises(ValueError, match=r"source has 8 trial\(s\) but target has 7"):
        mu.transfer_entropy(xs, ys[1:])


def test_a_scan_builds_its_lags_before_gaps_are_dropped():
    x, y = coupled(lag=3)
    x[::7], z = np.nan, np.random.default_rng(5).normal(size=1000)
    mask = np.arange(1000) % 2 == 0
    scan = mu.lagged_mutual_info(
        x, y, lags=[-2, 3], given=z, given_lag=1, mask=mask, estimator="ksg"
    )
    for value, lag in zip(scan.values, scan.lags, strict=True):
        columns = [pd.Series(u).shift(by)[mask] for u, by in ((x, lag), (y, 0), (z, 1))]
        assert value == pytest.approx(
            mu.mutual_info(*columns[:2], given=columns[2], estimator="ksg").value
        )
    assert scan.best_lag == 3


def test_the_threshold_allows_for_the_scan():
    x, y = coupled(lag=-3)
    scan = mu.lagged_mutual_info(x, y, lags=range(-6, 7))
    assert scan.best_lag == -3
    assert -3 in scan.lags[scan.values > scan.threshold]
    assert not (scan.values > scan.threshold)[:3].any()
    pyplot.close(scan.plot().figure)
    draws = remembering(np.random.default_rng(6).normal(size=(30, 2, 400)), 0.9)
    scans = [mu.lagged_mutual_info(*draw, lags=range(-3, 4), estimator="ksg") for draw in draws]
    assert sum(scan.values.max() > scan.threshold for scan in scans) <= 4


@pytest.mark.parametrize("frequency", ["h", "D", "MS"])
def test_a_time_index_is_sorted_and_its_holes_are_gaps(frequency):
    index = pd.date_range("2001-01-01", periods=400, freq=frequency, tz="Europe/Oslo")
    frame = pd.DataFrame(np.transpose(coupled(n=400)), index, ["x", "y"])
    holes = np.arange(400) % 17 == 5
    gappy, shuffled = frame.mask(np.c_[holes, holes]), frame[~holes].sample(frac=1, random_state=0)
    expected, found = (mu.transfer_entropy(u.x, u.y, estimator="ksg") for u in (gappy, shuffled))
    assert found.value == pytest.approx(expected.value)
    np.testing.assert_allclose(found.local, pd.Series(expected.local, index)[shuffled.index])


@pytest.mark.parametrize(
    ("index", "message"),
    [
        (np.random.default_rng(0).exponential(size=100).cumsum(), "unevenly spaced"),
        (pd.to_datetime(np.arange(100) // 2, unit="D"), "repeats a time"),
        (np.arange(100)[::-1], "unsorted"),
        (np.arange(100) ** 2, "unevenly spaced"),
    ],
)
def test_an_index_that_cannot_give_lags_is_named(index, message):
    x, y = (pd.Series(u, index) for u in coupled(n=100))
    with pytest.raises(ValueError, match=f"index.*{message}"):
        mu.lagged_mutual_info(x, y)


@pytest.mark.parametrize("spell", [lambda days: days, lambda days: days.strftime("%Y-%m-%d")])
def test_working_days_may_come_newest_first_and_as_text(spell):
    x, y = (
        pd.Series(u, spell(pd.bdate_range("2020", periods=400)))[::-1]
        for u in coupled(n=400, lag=3)
    )
    assert mu.lagged_mutual_info(x, y, estimator="ksg").best_lag == 3


def test_a_source_that_acts_at_two_lags_gets_both():
    x, noise = np.random.default_rng(8).normal(size=(2, 1000))
    y = np.roll(x, 3) + 2 * np.roll(x, 5) + noise
    found = mu.transfer_entropy(x, y, lag="auto", source_history="auto", estimator="ksg")
    assert (found.lag, found.source_history) == (3, 3)


@pytest.mark.parametrize("shape", [(1, 100), (20, 20)])
def test_the_threshold_holds_on_short_series(shape):
    draws = remembering(np.random.default_rng(9).normal(size=(60, 2, *shape)), 0.9)
    scans = [
        mu.lagged_mutual_info(list(x), list(y), lags=range(-4, 5), estimator="gaussian")
        for x, y in draws
    ]
    assert sum(scan.values.max() > scan.threshold for scan in scans) <= 8


def test_bad_settings_are_named():
    x, y = coupled(n=100)
    for settings, message in [
        ({"lag": 0}, "lag"),
        ({"theiler": 99}, "Theiler window"),
        ({"target_history": 200}, "too few rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            mu.transfer_entropy(x, y, **settings)
    with pytest.raises(TypeError, match="mask"):
        mu.lagged_mutual_info(x, y, mask=np.arange(100))


@pytest.fixture
def chain():
    x, y = coupled(n=600)
    z = np.roll(y, 1) ** 2 / 3 + np.random.default_rng(7).normal(size=600)
    return pd.DataFrame(
        {"when": pd.date_range("2020", periods=600, freq="h"), "x": x, "y": y, "z": z}
    )


def test_a_network_has_the_single_calls_and_the_true_links(chain):
    network = mu.pairwise_transfer_entropy(chain.iloc[::-1], time="when", test=True)
    assert network.values[1, 2] == mu.transfer_entropy(chain.y, chain.z).value
    assert np.argwhere(network.qvalues <= 0.05).tolist() == [[0, 1], [1, 2]]
    assert len(network.to_long()) == 6
    in_trials = mu.pairwise_transfer_entropy([chain[:300], chain[300:]], time="when", given="z")
    assert in_trials.rows == ["x", "y"]
    assert in_trials.n[0, 1] == 596
    halves = [chain[["x", "y"]][:300], chain[["x", "y"]][300:]]
    by_data = mu.pairwise_transfer_entropy(halves, given=[chain.z[:300], chain.z[300:]])
    by_group = mu.pairwise_transfer_entropy(
        chain.assign(g=chain.index >= 300), groups=["g"], given="z"
    )
    assert by_data.to_dict() == by_group.to_dict() == in_trials.to_dict()


def test_the_commands(chain, tmp_path):
    path = tmp_path / "chain.csv"
    chain.sample(frac=1, random_state=0).to_csv(path, index=False)
    scan = records(
        "lags", path, "-x", "x", "-y", "y", "--lags", "-2:2", "--test", "--plot", tmp_path / "l.png"
    )
    assert scan.lag[scan.value.idxmax()] == 1
    assert scan.significant.tolist()[:4] == [False, False, False, True]
    found = json.loads(run("te", path, "--source", "x", "--target", "y", "--format", "json").stdout)
    assert found["value"] == pytest.approx(mu.transfer_entropy(chain.x, chain.y).value)
    pd.concat([chain, chain[-1:]])[::-1].to_csv(tmp_path / "twice.csv", index=False)
    assert "repeats a time" in run("te", tmp_path / "twice.csv", code=1).stderr
    assert len(records("te", path, "--estimator", "ksg")) == 6
    assert "both --source and --target" in run("te", path, "--source", "x", code=2).stderr


def slow_series(rng, shape, coefficient):
    return signal.lfilter([np.sqrt(1 - coefficient**2)], [1, -coefficient], rng.normal(size=shape))


@pytest.mark.parametrize("weight", [0, 1])
def test_spells_of_a_few_seasons_do_not_pass_for_dependence(rng, weight):
    day = np.arange(5 * 4000) % 4000
    x, own = slow_series(rng, (2, len(day)), 0.97)
    season = 2 * np.cos(2 * np.pi * day / 4000)
    scan = mu.lagged_mutual_info(
        x + season, own + weight * x + season, lags=[0, 1], given=day // 10
    )
    assert scan.values[0] == pytest.approx(np.log1p(weight**2) / 2, abs=0.07)
    assert any("One row in" in note for note in scan.notes)


def test_a_target_whose_own_past_explains_its_memory_keeps_every_row(rng):
    assert mu.transfer_entropy(*slow_series(rng, (2, 3000), 0.99), detrend=False).n == 2999


def test_short_groups_of_smooth_series_keep_the_level(rng):
    groups = np.repeat(np.arange(20), 110)
    draws = slow_series(rng, (150, 2, 20, 150), 0.9)[..., 40:].reshape(150, 2, -1)
    tests = [mu.independence_test(*xy, groups=groups, n_resamples=19, serial=True) for xy in draws]
    assert np.mean([test.pvalue <= 0.05 for test in tests]) < 0.09
