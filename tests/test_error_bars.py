import math
import pickle

import numpy as np
import pytest
from scipy import signal

import mutuality as mu
from mutuality.estimators import BY_NAME
from mutuality.kernels.series import autocorrelation_time

TRUTH = -math.log(1 - 0.6**2) / 2


def pair(rng, n, rho=0.6, memory=0.0):
    x, noise = signal.lfilter([1], [1, -memory], rng.normal(size=(2, n + 300)))[:, 300:]
    return x, rho * x + math.sqrt(1 - rho**2) * noise


def share_covered(results, truth):
    return np.mean([low <= truth <= high for low, high in (r.interval() for r in results)])


@pytest.mark.parametrize(("n", "rho"), [(100, 0.6), (100, 0), (1000, 0.6), (1000, 0)])
def test_the_default_interval_covers_without_being_wide(n, rho):
    rng = np.random.default_rng(n)
    results = [mu.mutual_info(*pair(rng, n, rho)) for _ in range(200)]
    results = [result for result in results if not result.lower_bound]
    assert share_covered(results, TRUTH if rho else 0) >= 0.92
    if rho:
        width = np.mean([np.diff(result.interval()) for result in results])
        assert width < 1.6 * 3.92 * np.std([result.value for result in results])


def test_the_interval_allows_for_bias_at_hard_edges():
    rng = np.random.default_rng(0)
    cells = [rng.integers(3, size=(3, 2000)) for _ in range(150)]
    boards = [(2 * c[:2] + c[2] % 2) + rng.random((2, 2000)) for c in cells]
    truth = -np.log(1 / 3) / 3 - np.log(2 / 3) * 2 / 3
    results = [mu.mutual_info(*board) for board in boards]
    assert np.mean([result.value for result in results]) < truth - results[0].stderr
    assert share_covered(results, truth) >= 0.9


@pytest.mark.parametrize("name", [name for name in BY_NAME if name not in ("kde-mcd", "kde-mve")])
def test_stderr_is_near_the_true_spread(name):
    rng = np.random.default_rng(1)
    draws = [np.round(pair(rng, 500), 0 if name == "counts" else 12) for _ in range(100)]
    results = [mu.mutual_info(*draw, estimator=name) for draw in draws]
    spread = np.std([result.value for result in results])
    assert np.mean([result.stderr for result in results]) == pytest.approx(spread, rel=0.25)


@pytest.mark.parametrize("name", BY_NAME)
def test_every_estimator_has_nested_intervals(name):
    result = mu.mutual_info(*pair(np.random.default_rng(2), 200), estimator=name)
    (low, high), (lower, higher) = result.interval(0.5), result.interval(0.99)
    assert 0 <= lower <= low <= max(result.value, 0) <= high <= higher


def test_entropy_intervals_cover():
    rng = np.random.default_rng(3)
    results = [mu.entropy(1000 * rng.exponential(size=300)) for _ in range(150)]
    assert share_covered(results, 1 + math.log(1000)) >= 0.9


def test_a_series_widens_the_error_bar():
    rng = np.random.default_rng(4)
    draws = [pair(rng, 2000, memory=0.95) for _ in range(150)]
    results = [mu.mutual_info(*draw) for draw in draws]
    plain = mu.mutual_info(*draws[0], serial=False)
    assert np.mean([result.value for result in results]) == pytest.approx(TRUTH, abs=0.02)
    assert results[0].stderr > 2 * plain.stderr
    assert "series" in results[0].notes[0]
    assert share_covered(results, TRUTH) >= 0.9


def test_a_sorted_table_has_the_same_error_bar():
    x, y = pair(np.random.default_rng(5), 500, rho=0.9999)
    plain, by_x = mu.mutual_info(x, y), mu.mutual_info(np.sort(x), y[x.argsort()])
    assert by_x.stderr == pytest.approx(plain.stderr)
    assert by_x.interval() == pytest.approx(plain.interval())


def test_units_of_the_error_bar_follow_the_base():
    x, y = pair(np.random.default_rng(6), 500)
    nats, bits = mu.mutual_info(x, y), mu.mutual_info(x, y, base=2)
    assert np.multiply([bits.stderr, *bits.interval()], math.log(2)) == pytest.approx(
        [nats.stderr, *nats.interval()]
    )


def test_an_interval_survives_pickling_and_changes_to_the_input():
    x, y = pair(np.random.default_rng(7), 500)
    unscaled = mu.estimators.KSG(scale="none")
    expected, later = (mu.mutual_info(x, y, estimator=unscaled) for _ in range(2))
    expected = expected.interval()
    x[:] = 0
    assert pickle.loads(pickle.dumps(later)).interval() == expected


def test_edge_cases():
    x = np.random.default_rng(8).normal(size=300)
    assert mu.mutual_info(x, np.ones(300)).interval() == (0, 0)
    assert mu.mutual_info(x, x**3).interval()[1] == math.inf
    assert mu.mutual_info(x, np.arange(300) == 7).interval()[0] == 0  # constant in one half
    with pytest.raises(ValueError, match="level must be between 0 and 1"):
        mu.mutual_info(x, x).interval(95)


@pytest.mark.parametrize("coefficient", [0.0, 0.5, 0.9])
def test_memory_counts_the_rows_that_act_as_one(rng, coefficient):
    series = signal.lfilter([1], [1, -coefficient], rng.normal(size=(20, 20_000))) + 3
    expected = (1 + coefficient) / (1 - coefficient)
    assert np.mean([autocorrelation_time(one) for one in series]) == pytest.approx(
        expected, rel=0.15
    )
