"""Trends, trials, subjects and calendars: no false link by default, and true ones still found."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage, signal, sparse, special, stats

import mutuality as mu
from mutuality.estimators import KSG
from mutuality.kernels.shuffles import swap_trials
from tests.test_cli_tables import records, run

HALF_A_BIT = np.log(2) / 2  # what `shocks` share
TIME, MONTHS = np.linspace(0, 1, 300), pd.date_range("1990", periods=300, freq="MS")
PATIENT = np.arange(20).repeat(30)
IS_CASE = PATIENT % 2 == 0


def shocks(rng, shape, weight=1, lag=0):
    x, own = rng.normal(size=(2, *np.atleast_1d(shape)))
    return x, own + weight * np.roll(x, lag, axis=-1)


def remembering(drive, *coefficients):
    return signal.lfilter([1], [1, *np.negative(coefficients)], drive)


def says(result, words):
    return any(words in note for note in result.notes)


def assert_rare(pvalues):
    assert np.count_nonzero(np.array(pvalues) <= 0.05) <= stats.binom.ppf(0.995, len(pvalues), 0.05)


TRENDS = {
    "line": (lambda e: 8 * TIME + e, "a trend was taken out"),
    "S-curve": (lambda e: 20 * special.expit(8 * TIME - 4) + e, "a trend was taken out"),
    "steep": (lambda e: np.exp(4 * TIME) + e, "a trend was taken out"),
    "walk": (lambda e: e.cumsum(), "changes were used"),
    "never falls": (lambda e: (6 + e).cumsum(), "changes were used"),
    "compound": (lambda e: np.exp((0.02 + e / 30).cumsum()), "changes in the logarithm"),
}


@pytest.mark.parametrize("name", TRENDS)
def test_a_trend_is_no_link_and_hides_none(rng, name):
    shape, note = TRENDS[name]

    def dated(weight, lag=0):
        return [pd.Series(shape(one), MONTHS) for one in shocks(rng, 300, weight, lag)]

    assert_rare([mu.independence_test(*dated(0), n_resamples=19).pvalue for _ in range(40)])
    related = [mu.mutual_info(*dated(1)) for _ in range(5)]
    assert np.median([one.value for one in related]) == pytest.approx(HALF_A_BIT, abs=0.08)
    assert sum(says(one, note) for one in related) >= 4
    x, y = dated(1, lag=1)
    forwards, backwards = (mu.transfer_entropy(*u, estimator="gaussian") for u in ((x, y), (y, x)))
    assert (forwards.value, backwards.value) == pytest.approx((HALF_A_BIT, 0), abs=0.1)
    assert mu.lagged_mutual_info(x, y, lags=range(3), estimator="gaussian").best_lag == 1


def test_walks_without_dates_have_an_interval_around_zero(rng):
    results = [mu.mutual_info(*rng.normal(size=(2, 400)).cumsum(axis=1)) for _ in range(20)]
    assert sum(one.interval()[0] == 0 for one in results) >= 17


def test_walks_that_share_a_condition_are_not_linked_by_their_changes(rng):
    z, x, y = rng.normal(size=(3, 400))
    found = mu.mutual_info(
        (1 + x).cumsum() + z, (1 + y).cumsum() + z, given=z, estimator="gaussian"
    )
    assert abs(found.value) < 0.02


def test_growth_on_uneven_dates_is_not_linked_by_the_intervals(rng):
    days = rng.integers(1, 30, 300)
    x, y = (3 * days + rng.normal(size=(2, 300))).cumsum(axis=1)
    assert abs(mu.mutual_info(x, y, time=days.cumsum()).value) < 0.02


TURN = np.linspace(0, 2 * np.pi, 300)
TABLES = {
    "a ring in order": lambda r: (
        np.array([np.sin(TURN), np.cos(TURN)]) + r.normal(size=(2, 300)) / 50
    ),
    "a sweep up and down": lambda r: (
        u := np.abs(TURN - 3),
        np.sin(2 * u) + r.normal(size=300) / 9,
    ),
    "sorted by a third column": lambda r: (np.sin(u := np.sort(r.normal(size=300))), np.cos(2 * u)),
    "sorted by class": lambda r: r.normal(size=(2, 6)).repeat(50, 1) + r.normal(size=(2, 300)) / 20,
    "a spiral": lambda r: (
        TURN * [np.sin(4 * TURN), np.cos(4 * TURN)] + r.normal(size=(2, 300)) / 50
    ),
    "a polygon": lambda r: [np.interp(TIME, np.linspace(0, 1, 9), u) for u in r.random((2, 9))],
    "noisy, and sorted by a third column": lambda r: (
        2 * np.sort(r.normal(size=600)) + r.normal(size=(2, 600))
    ),
    "a precise sweep": lambda r: (TIME + r.normal(size=300) / 99, TIME + r.normal(size=300) / 5),
    "a year and a trend": lambda r: (MONTHS.year, pd.Series(9 * TIME + r.normal(size=300), MONTHS)),
    "a walk and its noisy copy": lambda r: (
        u := r.normal(size=300).cumsum(),
        u + r.normal(size=300),
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_trend_that_is_the_relation_stays(rng, name):
    x, y = TABLES[name](rng)
    assert mu.mutual_info(x, y).value == pytest.approx(
        mu.mutual_info(x, y, serial=False).value, rel=0.15
    )


def test_undated_lines_are_a_series_unless_a_column_sorts_them(rng):
    x, y = 10 * TIME + rng.normal(size=(2, 300))
    assert abs(mu.mutual_info(x, y).value) < 0.02
    assert abs(mu.pairwise({"x": x, "y": y, "year": np.arange(300)}).values[0, 1]) < 0.02
    assert mu.pairwise({"x": x, "y": y, "dose": np.sort(rng.random(300))}).values[0, 1] > 0.5


def test_smoothed_noise_is_no_shape(rng):
    pairs = ndimage.gaussian_filter1d(rng.normal(size=(5, 2, 600)), 6)
    assert np.mean([mu.mutual_info(*pair).value for pair in pairs]) < 0.15


def test_noise_does_not_drown_a_link_between_walks(rng):
    def draw(weight):
        walks = np.cumsum(shocks(rng, 600, weight), axis=1) + 3 * rng.normal(size=(2, 600))
        return mu.independence_test(*walks, time=np.arange(600), n_resamples=39)

    assert_rare([draw(0).pvalue for _ in range(20)])
    assert sum(draw(1.5).pvalue <= 0.05 for _ in range(10)) >= 8


def test_unrelated_walks_share_nothing_in_any_measure(rng):
    walks = rng.normal(size=(400, 3)).cumsum(axis=0)
    assert abs(mu.total_correlation(walks).value) < 0.03
    alone, given = (mu.entropy(walks[:, 0], given=u).value for u in (None, walks[:, 1]))
    assert given == pytest.approx(alone, abs=0.03)


def test_a_trend_or_a_level_is_no_storage_and_wandering_is(rng):
    def storage(x, **settings):
        return mu.active_information_storage(x, estimator="gaussian", **settings).value

    line, noise = 9 * TIME + rng.normal(size=300), rng.normal(size=(10, 60))
    assert storage(line) < 0.02 < 0.5 < storage(line, detrend=False)
    assert storage(list(noise + 3 * rng.normal(size=(10, 1)))) < 0.02
    assert storage(noise.cumsum()) > 1


def test_a_dated_table_may_be_shuffled_and_its_cells_are_the_single_calls(rng):
    a, b = shocks(rng, 300)
    table = pd.DataFrame({"a": 5 + a, "b": 5 + b, "c": 5 + rng.normal(size=300)}, MONTHS).cumsum()
    single, shuffled = mu.mutual_info(table.a, table.b), table.sample(frac=1, random_state=0)
    for one in (shuffled, shuffled.reset_index()):
        assert mu.pairwise(one).to_frame().loc["a", "b"] == pytest.approx(single.value)
    local = pd.Series(mu.mutual_info(shuffled.a, shuffled.b).local, shuffled.index)
    np.testing.assert_allclose(local.sort_index(), single.local)
    assert mu.select_features(table, "b").features == ["a"]
    assert mu.mutual_info(table.a, table.c, time=False).value > 2


def test_a_shared_cycle_is_named_with_its_remedy(rng):
    hour = np.arange(480) % 24
    x, y = 2 * np.cos(2 * np.pi * hour / 24) + remembering(rng.normal(size=(2, 480)), 0.5)
    assert says(mu.mutual_info(x, y), "given=np.arange(n) % 24,")
    assert says(mu.transfer_entropy(x, y, estimator="gaussian"), "given=np.arange(n) % 24,")
    assert mu.independence_test(x, y, given=hour, n_resamples=99).pvalue > 0.05
    assert mu.independence_test(x, x + y, given=hour, n_resamples=199).pvalue <= 0.01
    assert not says(mu.mutual_info(*remembering(rng.normal(size=(2, 480)), 0.9)), "cycle")


def test_an_oscillator_is_not_driven_by_its_follower(rng):
    driver = remembering(rng.normal(size=1200), 1.34, -0.9025)[200:]
    table = {"driver": driver, "follower": np.roll(driver, 1) / 2 + rng.normal(size=1000)}
    matrix = mu.pairwise_transfer_entropy(table, estimator="gaussian")
    assert matrix.values[1, 0] < 0.01 < matrix.values[0, 1]
    assert matrix.target_history[1, 0] == matrix.to_dict()["target_history"][1] == 2
    assert (
        mu.pairwise_transfer_entropy(table, estimator="gaussian", target_history=1).values[1, 0]
        > 0.2
    )


def test_the_source_history_grows_only_from_a_lag_that_matters(rng):
    x, noise = rng.normal(size=(2, 1000))
    y = np.roll(x, 2) + np.roll(x, 3) + noise

    def chosen(**settings):
        return mu.transfer_entropy(x, y, estimator="gaussian", **settings).source_history

    assert (chosen(lag=2), chosen(lag=1), chosen(lag=1, source_history="auto")) == (2, 1, 3)


def test_a_curved_map_needs_only_its_last_value():
    x = [0.3]
    for _ in range(499):
        x.append(1 - 1.99 * abs(x[-1]))
    assert mu.active_information_storage(x, estimator="ksg").history == 1


def test_set_by_hand_it_is_the_plain_estimate_on_the_delayed_columns(rng):
    x, y = rng.normal(size=(2, 300)).cumsum(axis=1)
    ksg = KSG(scale="none")
    settings = {"source_history": 2, "target_history": 2, "delay": (3, 2), "theiler": 0}
    columns = np.c_[x[3:-1], x[:-4]], y[4:]
    plain = mu.mutual_info(*columns, given=np.c_[y[3:-1], y[1:-3]], estimator=ksg, serial=False)
    assert mu.transfer_entropy(x, y, estimator=ksg, **settings).value == pytest.approx(plain.value)


def test_the_first_minimum_of_an_oscillation_is_a_quarter_of_its_period(rng):
    x = remembering(rng.normal(size=4000), 2 * 0.98 * np.cos(2 * np.pi / 24), -(0.98**2))
    assert mu.lagged_mutual_info(x, x, lags=range(12)).first_minimum == 6
    assert mu.lagged_mutual_info(x, x, lags=range(4)).first_minimum is None


BUMP = 3 * np.exp(-((np.arange(40) - 15) ** 2) / 18)
TRIALS = {
    "a response": lambda e, r: BUMP + e,
    "a burst of spread": lambda e, r: (1 + BUMP) * e,
    "own levels": lambda e, r: 2 * r.normal(size=(len(e), 1)) + e,
}


@pytest.mark.parametrize("name", TRIALS)
def test_what_trials_share_is_no_transfer(rng, name):
    def transfer(weight):
        pair = (list(TRIALS[name](one, rng)) for one in shocks(rng, (20, 40), weight, 1))
        return mu.transfer_entropy(*pair, test=True, n_resamples=19, estimator="gaussian")

    unrelated = [transfer(0) for _ in range(8)]
    assert_rare([one.pvalue for one in unrelated])
    assert np.mean([one.value for one in unrelated]) < 0.005
    assert transfer(1).value == pytest.approx(HALF_A_BIT, abs=0.08)


def test_a_follower_does_not_drive_its_leader_in_short_subjects(rng):
    x = remembering(rng.normal(size=(2000, 30)), 0.3)
    y = np.roll(x, 1, axis=1) + rng.normal(size=x.shape)
    x, y = (np.ravel(u[:, 20:] + 2 * rng.normal(size=(2000, 1))) for u in (x, y))
    settings = {"groups": np.arange(2000).repeat(10), "target_history": 1, "estimator": "gaussian"}
    assert mu.transfer_entropy(y, x, **settings).value < 0.001  # subtracting means leaves 0.007
    assert mu.transfer_entropy(x, y, **settings).value > 0.25


@pytest.mark.parametrize("count", [3, 20])
def test_trials_are_shuffled_whole(rng, count):
    def test(weight):
        x, y = (np.ravel(BUMP + remembering(u, 0.7)) for u in shocks(rng, (count, 40), weight))
        x[5] = np.nan
        return mu.independence_test(x, y, groups=np.arange(count).repeat(40), n_resamples=19)

    assert_rare([test(0).pvalue for _ in range(60)])
    assert (test(1).null, test(1).pvalue) == ("trial shuffle", 0.05)


def test_unequal_trials_are_shuffled_too(rng):
    trial = np.arange(20).repeat(rng.integers(10, 60, 20))
    x, y = remembering(rng.normal(size=(2, len(trial))), 0.9)
    assert mu.independence_test(x, y, groups=trial, n_resamples=19).null == "trial shuffle"


def test_swapped_trials_use_each_row_once_at_its_step_and_in_its_stratum(rng):
    is_present = rng.random((6, 9)) < 0.8
    grid, (_, steps) = (
        np.where(is_present, is_present.cumsum().reshape(6, 9) - 1, -1),
        is_present.nonzero(),
    )
    strata, out = rng.integers(2, size=len(steps)), np.empty((20, len(steps)), np.uint32)
    swap_trials(grid, strata, rng.random((20, 6)).argsort(axis=1), out)
    assert (np.sort(out) == np.arange(len(steps))).all()
    assert (steps[out] == steps).all()
    assert (strata[out] == strata).all()
    assert (out != np.arange(len(steps))).mean() > 0.3


def test_a_stimulus_that_all_trials_get_can_be_the_source(rng):
    stimulus = np.tile(rng.normal(size=40), (12, 1))
    response = np.roll(stimulus, 1, axis=1) + rng.normal(size=(12, 40))
    assert (
        mu.transfer_entropy(list(stimulus), list(response), test=True, n_resamples=99).pvalue
        == 0.01
    )


def test_an_array_of_trials_is_never_silently_read_as_variables(rng):
    x, y = rng.normal(size=(2, 30, 60))
    with pytest.raises(ValueError, match=r"60 variables over 30 steps.*list\(array\)"):
        mu.transfer_entropy(x, y)
    with pytest.raises(ValueError, match="transpose"):
        mu.pairwise_transfer_entropy(list(rng.normal(size=(10, 3, 50))))
    assert says(
        mu.transfer_entropy(*rng.normal(size=(2, 200, 8)), estimator="gaussian"), "list(array)"
    )


def gene(rng, effect=0, patient=PATIENT):
    return rng.normal(size=20)[patient] + rng.normal(size=len(patient)) + effect * (patient % 2)


@pytest.mark.parametrize("sizes", [30, np.tile([60, 3], 10)])
def test_a_trait_is_permuted_between_groups(rng, sizes):
    patient = np.arange(20).repeat(sizes)

    def test(effect):
        x = gene(rng, effect, patient)
        return mu.independence_test(x, patient % 2 == 0, groups=patient, n_resamples=99)

    assert_rare([test(0).pvalue for _ in range(150)])
    assert (test(4).null, test(4).pvalue) == ("permutation of groups", 0.01)


def test_a_trait_that_tells_groups_apart_shares_nothing_with_their_levels(rng):
    ages = rng.uniform(20, 80, 20)[PATIENT]
    results = [mu.mutual_info(gene(rng), ages, groups=PATIENT) for _ in range(8)]
    assert abs(np.mean([one.value for one in results])) < 0.04
    assert min(one.stderr for one in results) > 0.02
    with pytest.raises(ValueError, match="too few groups: 4"):
        mu.mutual_info(gene(rng)[:120], ages[:120], groups=PATIENT[:120])


def test_within_groups_their_levels_are_no_link_and_errors_count_them(rng):
    level, (x, y) = 2 * rng.normal(size=20)[PATIENT], shocks(rng, 600)
    assert mu.mutual_info(x + level, y + level, groups=PATIENT).value == pytest.approx(
        HALF_A_BIT, abs=0.08
    )
    assert mu.mutual_info(x + level, y - x + level, groups=PATIENT).value < 0.02
    varied = y - x + np.where(IS_CASE, 3, 0.5) * x
    grouped, plain = (
        mu.mutual_info(x, varied, groups=u, estimator="gaussian") for u in (PATIENT, None)
    )
    assert grouped.stderr > 1.3 * plain.stderr
    assert mu.mutual_info(x + level, (x + level) ** 2 + y - x, groups=PATIENT).value > 0.8


@pytest.mark.parametrize("is_timed", [False, True])
def test_two_visits_each(rng, is_timed):
    subject, visit = np.divmod(np.arange(600), 2)

    def value(weight):
        course = 3 * rng.normal(size=300)[subject] + 2 * visit * is_timed
        x, y = course + shocks(rng, 600, weight)
        return mu.mutual_info(x, y, groups=subject, time=visit if is_timed else None).value

    assert [value(0) for _ in range(4)] == pytest.approx([0] * 4, abs=0.03)
    assert [value(1) for _ in range(4)] == pytest.approx([HALF_A_BIT] * 4, abs=0.13)


def test_flags_at_a_few_visits_are_counted(rng):
    subject = np.arange(80).repeat(6)
    flags = rng.normal(size=(20, 1, 80))[..., subject] + rng.normal(size=(20, 2, 480)) > 0
    results = [mu.mutual_info(*pair, groups=subject) for pair in flags]
    assert all(one.value < 2.5 * one.stderr for one in results)


def test_tables_take_groups(rng):
    table = pd.DataFrame({f"g{i}": gene(rng, 6 * (i == 0)) for i in range(8)})
    table = table.assign(patient=PATIENT, case=IS_CASE)
    ranking = mu.rank_features(table, "case", groups="patient", test=True)
    assert (ranking.features[0], np.count_nonzero(ranking.qvalues <= 0.05)) == ("g0", 1)
    assert ranking.values[0] == mu.mutual_info(table.g0, table.case, groups=PATIENT).value
    assert mu.select_features(table, "case", groups="patient").features == ["g0"]
    counts, missing = (
        rng.poisson(np.exp(table[["g1", "g2"]] / 3)),
        np.where(PATIENT, PATIENT, np.nan),
    )
    dense, packed = (
        mu.pairwise(u, IS_CASE, groups=missing) for u in (counts, sparse.csr_array(counts))
    )
    np.testing.assert_allclose([dense.values, dense.stderr], [packed.values, packed.stderr])
    assert dense.n[0, 0] == 570


def test_the_commands_take_groups_and_dates(rng, tmp_path):
    path = tmp_path / "patients.csv"
    table = {"a": gene(rng, 6), "b": gene(rng), "patient": PATIENT, "case": IS_CASE}
    pd.DataFrame(table).to_csv(path, index=False)
    ranking = records("rank", path, "--target", "case", "--groups", "patient", "--test")
    assert ranking.qvalue[0] < 0.05 < ranking.qvalue[1]
    assert len(records("matrix", path, "--groups", "patient")) == 3
    assert list(records("select", path, "--target", "case", "--groups", "patient").feature) == ["a"]
    pd.DataFrame(5 + rng.normal(size=(300, 2)), MONTHS, ["a", "b"]).cumsum().rename_axis(
        "month"
    ).to_csv(path)
    dated, plain = (
        json.loads(run("mi", path, "-x", "a", "-y", "b", "--format", "json", *flags).stdout)[
            "value"
        ]
        for flags in ([], ["--no-time"])
    )
    assert dated < 0.03 < 2 < plain


YEARS = pd.date_range("2000", periods=10, freq="YS")
CALENDARS = {
    "holidays": pd.bdate_range("2015", periods=330).delete([7, 40, 41, *range(200, 205)]),
    "16 days": pd.DatetimeIndex([y + pd.Timedelta(days=16 * k) for y in YEARS for k in range(23)]),
    "8 days": pd.DatetimeIndex([y + pd.Timedelta(days=8 * k) for y in YEARS for k in range(46)]),
    "ten days": pd.DatetimeIndex(
        [m + pd.Timedelta(days=d) for m in MONTHS[:99] for d in (0, 10, 20)]
    ),
    **{f"{rate} Hz": pd.Index((np.arange(300) / rate).round(3)) for rate in (256, 400, 512, 750)},
}


@pytest.mark.parametrize("name", CALENDARS)
def test_a_calendar_is_steps(rng, name):
    index = CALENDARS[name]
    scan = mu.lagged_mutual_info(
        *(pd.Series(u, index) for u in shocks(rng, len(index), 1, 2)), lags=2
    )
    assert scan.n[0] == len(index) - 2


def test_a_long_absence_from_trading_is_a_gap(rng):
    days = pd.bdate_range("2015", periods=320).delete(range(100, 120))
    assert mu.lagged_mutual_info(*shocks(rng, 300), lags=2, time=days).n[0] == 296


def test_series_are_joined_on_their_dates(rng):
    x, y = (pd.Series(u, MONTHS) for u in shocks(rng, 300, 1, 1))
    shared = x[50:250], y[50:250]
    assert mu.mutual_info(x[:250], y[50:]).value == mu.mutual_info(*shared).value
    joined = mu.lagged_mutual_info(x[:250], y[50:][::-1], lags=1)
    assert joined.values[0] == mu.lagged_mutual_info(*shared, lags=1).values[0]
    assert says(joined, "joined on the 200 times")
    with pytest.raises(ValueError, match="no time in common"):
        mu.transfer_entropy(x[:100], y[200:])


def test_a_refusal_names_the_row_and_the_way_out(rng):
    days = pd.date_range("2020", periods=99).insert(50, pd.Timestamp("2020-02-19 03:00"))
    x, y = (pd.Series(u, days) for u in shocks(rng, 100))
    with pytest.raises(
        ValueError, match=r"position 50, where 2020-02-19 03:00 follows.*time=False"
    ):
        mu.lagged_mutual_info(x, y)
    assert mu.lagged_mutual_info(x, y, lags=1, time=False).n[0] == 99


def test_effects_of_opposite_signs_do_not_cancel(rng):
    subject, (x, noise) = np.arange(12).repeat(150), rng.normal(size=(2, 1800))
    y = np.where(subject % 2, 0.5, -0.5) * x + noise + subject
    assert mu.mutual_info(x, y, groups=subject).value == pytest.approx(0.112, abs=0.03)
