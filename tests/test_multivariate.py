import math

import numpy as np
import pytest

import mutuality as mu

COVARIANCE = 0.6 ** np.abs(np.subtract.outer(range(4), range(4)))
TABLE = np.random.default_rng(0).multivariate_normal(np.zeros(4), COVARIANCE, 3000)


@pytest.mark.parametrize("estimator", ["auto", "ksg", "gaussian"])
def test_total_correlation_of_a_gaussian(estimator):
    found = mu.total_correlation(TABLE, estimator=estimator)
    assert found.value == pytest.approx(-np.linalg.slogdet(COVARIANCE)[1] / 2, abs=0.05)
    assert mu.total_correlation(TABLE[:, :2], estimator=estimator).value == pytest.approx(
        mu.mutual_info(*TABLE.T[:2], estimator=estimator).value
    )


@pytest.mark.parametrize("estimator", ["auto", "ksg", "gaussian"])
def test_conditional_entropy_is_in_the_units_of_x(estimator):
    found = mu.entropy(100 * TABLE[:, 0], given=TABLE[:, 1] / 7, estimator=estimator)
    assert found.value == pytest.approx(math.log(2 * math.pi * math.e * 6400) / 2, abs=0.05)


def test_conditional_entropy_of_labels():
    die = np.random.default_rng(1).integers(6, size=3000)
    assert mu.entropy(die.astype(str), given=die % 2 == 0).value == pytest.approx(
        math.log(3), abs=0.01
    )
    assert mu.entropy(die, given=die).value == pytest.approx(0, abs=1e-9)


DIVERGENCES = {
    "the same": (lambda r, n, q: r.normal(size=(n, 2)), 0),
    "shifted": (lambda r, n, q: r.normal(size=n) + q, 0.5),
    "in huge units": (lambda r, n, q: 1e9 * r.exponential(1 + 2 * q, n), math.log(3) - 2 / 3),
    "counts": (lambda r, n, q: r.poisson(2 + 2 * q, n), 2 - 2 * math.log(2)),
    "labels": (lambda r, n, q: np.where(r.random(n) < 0.2 + 0.3 * q, "a", "b"), 0.1927),
}


@pytest.mark.parametrize("estimator", ["auto", "ksg"])
@pytest.mark.parametrize("name", DIVERGENCES)
def test_divergences(name, estimator):
    (draw, truth), rng = DIVERGENCES[name], np.random.default_rng(2)
    found = mu.divergence(draw(rng, 8000, 0), draw(rng, 12_000, 1), estimator=estimator)
    assert found.value == pytest.approx(truth, abs=0.04)
    assert (found.n, found.lower_bound) == (8000, False)


def test_the_default_divergence_holds_in_five_dimensions():
    p, q = np.random.default_rng(3).normal(size=(2, 2000, 5))
    low, high = mu.divergence(p, q + 0.7).interval()
    assert 1 < low < 1.225 < high < 1.6


def test_samples_that_do_not_overlap_give_a_bound():
    p, q = np.random.default_rng(4).normal(size=(2, 500))
    assert mu.divergence(p, q + 20).lower_bound
    assert mu.divergence(["a", "b"] * 50, ["a"] * 100).lower_bound


def test_a_sample_does_not_diverge_from_itself_or_an_equal_constant():
    p = np.random.default_rng(5).normal(size=1000)
    assert mu.divergence(p, p).interval()[0] == 0
    assert abs(mu.divergence(p, p).value) < 0.03
    assert mu.divergence(p[p > 0], p).value == pytest.approx(math.log(2), abs=0.05)
    assert mu.divergence(np.ones(50), np.ones(60)).value == 0


def test_rounding_in_one_sample_is_not_taken_for_copies():
    p, q = np.random.default_rng(6).normal(size=(2, 1500))
    assert mu.divergence(p.round(2), q).n == 1500
    assert mu.divergence(np.repeat(p, 3), q).n == 1500


def test_bad_samples_are_named():
    with pytest.raises(ValueError, match="different columns"):
        mu.divergence(TABLE, TABLE[:, :2])
    with pytest.raises(ValueError, match="too few rows in q"):
        mu.divergence(TABLE, TABLE[:2] + 1)
    with pytest.raises(ValueError, match="two columns"):
        mu.total_correlation(TABLE[:, 0])
