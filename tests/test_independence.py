import numpy as np
import pandas as pd
import pytest
from scipy import signal, special, stats

import mutuality as mu
from mutuality.estimators import BY_NAME


def series(rng, n, memory):
    return signal.lfilter([1], [1, -memory], rng.normal(size=n + 500))[500:]


def caused(rng, mean, dimensions, n=200):
    z = rng.normal(size=(n, dimensions))
    return *(mean(z) + rng.normal(size=(2, n))), z


def coins(rng):
    z = rng.normal(size=(200, 3))
    return *(rng.random((2, 200)) < special.expit(2 * z.sum(axis=1))), z


def rejected(draw, trials, **settings):
    rng = np.random.default_rng(0)
    tests = (
        mu.independence_test(x, y, given=z[0] if z else None, n_resamples=39, **settings)
        for x, y, *z in (draw(rng) for _ in range(trials))
    )
    return sum(test.pvalue <= 0.05 for test in tests)


UNRELATED = {
    "continuous": (lambda r: r.normal(size=(2, 60)), 1000),
    "ties": (lambda r: r.poisson(0.5, (2, 100)), 1000),
    "rare flags": (lambda r: r.random((2, 300)) < 0.02, 1000),
    "many levels": (lambda r: r.integers(60, size=(2, 400)).astype(str), 400),
    "AR(1)": (lambda r: [series(r, 3000, 0.99) for _ in "xy"], 400),
    "random walks": (lambda r: r.normal(size=(2, 500)).cumsum(axis=1), 600),
    "linear cause": (lambda r: caused(r, lambda z: 3 * z.sum(axis=1), 3), 400),
    "curved cause": (lambda r: caused(r, lambda z: 3 * np.square(z).sum(axis=1), 2), 300),
    "coins": (coins, 600),
}


@pytest.mark.parametrize("name", UNRELATED)
def test_false_positives_are_as_rare_as_stated(name):
    """With enough trials that the limit is at most 8%."""
    draw, trials = UNRELATED[name]
    assert rejected(draw, trials) <= stats.binom.ppf(0.99, trials, 0.05)


def test_a_plain_shuffle_would_fail_on_series():
    assert rejected(UNRELATED["AR(1)"][0], 10, serial=False) == 10


@pytest.mark.parametrize(
    "mean", [lambda x: 0.3 * x, lambda x: 0.3 * x**2, lambda x: np.sin(15 * x)]
)
def test_faint_shapes_are_found(mean):
    def draw(rng):
        x = rng.normal(size=400)
        return x, mean(x) + rng.normal(size=400)

    assert rejected(draw, 20) >= 18


def test_dependence_that_the_condition_hides_is_found():
    def draw(rng):
        x, noise, z = rng.normal(size=(3, 300))
        return x, np.sign(z) * x + noise, z

    assert rejected(draw, 5) == 5


@pytest.mark.parametrize("name", BY_NAME)
def test_every_estimator_can_be_the_statistic(name):
    x, noise = np.random.default_rng(1).normal(size=(2, 150))
    x, y = (x.round(), (x + noise).round()) if name == "counts" else (x, x + noise)
    test = mu.independence_test(x, y, estimator=name, n_resamples=19)
    assert test.pvalue == 1 / 20
    assert test.null_distribution.shape == (19,)
    if name != "auto":
        assert test.statistic == pytest.approx(mu.mutual_info(x, y, estimator=name).value, abs=0.01)


def test_ties_count_so_a_small_table_gives_fishers_p_value():
    x, y = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], [7, 3, 3, 7], axis=1) == 1
    for estimator in ("auto", "counts"):
        test = mu.independence_test(x, y, n_resamples=2999, estimator=estimator)
        assert test.pvalue == pytest.approx(stats.fisher_exact([[7, 3], [3, 7]]).pvalue, abs=0.02)


def test_nothing_to_rearrange_gives_one():
    x = np.random.default_rng(2).normal(size=100)
    assert mu.independence_test(x, np.ones(100)).pvalue == 1
    assert mu.independence_test(x, x**2, given=2 * x).pvalue == 1


def test_the_null_is_chosen_and_named():
    rng = np.random.default_rng(3)
    (x, y, z), label = rng.normal(size=(3, 200)), rng.integers(3, size=200).astype(str)
    walks = x.cumsum(), y.cumsum()

    def null(*pair, **settings):
        return mu.independence_test(*pair, n_resamples=9, **settings).null

    assert null(x, y) == null(*walks, serial=False) == null(x, walks[1]) == "permutation"
    assert null(x, y, given=label) == "stratified permutation"
    assert null(x, y, given=z) == "local permutation"
    assert null(x, y, groups=label) == "permutation within groups"
    assert null(*walks) == null(x, y, serial=True) == "circular shift"
    assert null(*walks, groups=np.arange(200) // 50) == "trial shuffle"
    assert null(*walks, groups=np.arange(200) < 50) == "circular shift within groups"
    assert null(x, label, groups=label) == "permutation of groups"


@pytest.mark.parametrize("estimator", ["auto", "ksg"])
def test_groups_keep_their_own_differences_out_of_the_test(estimator):
    rng = np.random.default_rng(4)
    groups = rng.integers(10, size=300)
    x, y = groups + rng.normal(size=(2, 300))
    settings = {"estimator": estimator, "n_resamples": 99}
    assert mu.independence_test(x, y, **settings).pvalue == 0.01
    assert mu.independence_test(x, y, groups=groups, **settings).pvalue > 0.05


@pytest.mark.parametrize("key", ["x", "label"])
def test_sorting_swapping_and_workers_change_nothing(key):
    rng = np.random.default_rng(5)
    x = rng.normal(size=400)
    frame = pd.DataFrame(
        {"x": x, "y": rng.normal(size=400), "tight": x + rng.normal(size=400) / 999}
    )
    frame["label"] = pd.cut(frame.tight, 4).astype(str)
    by_key = frame.sort_values(key)
    for other in ("y", "tight"):
        plain = mu.independence_test(frame[key], frame[other], n_resamples=99, workers=1)
        changed = mu.independence_test(by_key[other], by_key[key], n_resamples=99, workers=2)
        assert changed.null == "permutation"
        np.testing.assert_allclose(changed.null_distribution, plain.null_distribution)


def test_a_table_sorted_by_several_keys_keeps_its_power():
    outer, x, other, coin = np.random.default_rng(6).integers(4, size=(4, 400))
    y = np.where(coin < 2, x, other)
    rows = np.lexsort((y, x, outer))
    assert mu.independence_test(x[rows].astype(str), y[rows], n_resamples=99).pvalue == 0.01


def test_series_that_take_turns_are_found_within_their_groups():
    x, y = np.random.default_rng(7).normal(size=(2, 300, 3)).cumsum(axis=1).reshape(2, -1)
    test = mu.independence_test(x, y, groups=np.tile([0, 1, 2], 300), n_resamples=9)
    assert test.null == "trial shuffle"


def test_a_series_is_shifted_within_the_labels_of_its_condition():
    spread, hour = np.repeat([1, 3, 0.3, 1], 150), (np.arange(600) % 12).astype(str)

    def blocks(rng):
        return *(spread * series(rng, 600, 0.9) for _ in "xy"), np.repeat(list("abcd"), 150)

    assert rejected(blocks, 100) <= 11
    assert rejected(lambda rng: (series(rng, 600, 0.95), series(rng, 600, 0.95), hour), 100) <= 11


def test_labels_that_recur_only_once_can_show_dependence():
    rng = np.random.default_rng(8)
    person = rng.permutation(np.arange(200) // 2)
    trait = rng.integers(2, size=100)[person] == 1
    assert mu.independence_test(person.astype(str), trait).pvalue == 0.001


def test_bad_settings_are_named():
    x = np.arange(50.0)
    with pytest.raises(ValueError, match="n_resamples must be at least 1"):
        mu.independence_test(x, x, n_resamples=0)
    with pytest.raises(ValueError, match="serial must be one of"):
        mu.independence_test(x, x, serial="yes")
    with pytest.raises(ValueError, match="groups has 3"):
        mu.independence_test(x, x, groups=[1, 2, 3])


def test_counts_that_follow_a_condition_in_fine_waves_are_not_linked(rng):
    time = rng.random(2500)
    counts = rng.poisson(np.exp(np.sin(500 * time) - 0.5)[:, None], (2500, 5))
    pvalues = mu.pairwise(counts, given=time, test=True).pvalues[np.triu_indices(5, 1)]
    assert np.count_nonzero(pvalues < 0.01) <= 1
