"""Interaction information and O-information against known truths."""

import numpy as np
import pytest

import mutuality as mu


@pytest.mark.parametrize("estimator", ["auto", "counts"])
def test_parity_is_one_bit_of_synergy_and_copies_are_redundant(rng, estimator):
    a, b, c = rng.random((3, 2000)) < 0.5
    keywords = {"estimator": estimator, "base": 2}
    assert mu.interaction_information(a, b, a ^ b, **keywords).value == pytest.approx(1, abs=0.02)
    assert mu.interaction_information(a, a, a, **keywords).value == pytest.approx(-1, abs=0.02)
    parity = np.c_[a, b, c, a ^ b ^ c]
    assert mu.o_information(parity, **keywords).value == pytest.approx(-2, abs=0.04)
    assert mu.o_information(np.c_[a, a, a, a], **keywords).value == pytest.approx(2, abs=0.04)


def test_a_bent_gaussian_has_its_closed_form(rng):
    x, y, noise = rng.normal(size=(3, 4000))
    bent = np.exp(x), y**3, np.tanh((x + y + noise) / 3)
    truth = -np.log(1 - 0.5**2) / 2
    found = mu.interaction_information(*bent)
    assert found.value == pytest.approx(truth, abs=0.03)
    assert mu.o_information(np.transpose(bent)).value == pytest.approx(-truth, abs=0.03)


def test_many_gaussian_terms_add_no_noise_and_make_no_bound(rng):
    normal = rng.normal(size=(1000, 5)) + rng.normal(size=(1000, 1))
    found = mu.o_information(np.exp(normal))
    best = mu.o_information(normal, estimator="gaussian")
    assert found.value == pytest.approx(best.value, abs=0.01)
    assert not found.lower_bound


def test_a_copy_shares_nothing_with_a_stranger_in_any_order(rng):
    x, z = rng.normal(size=(2, 300))
    for sides in ((x, x, z), (x, z, x), (z, x, x)):
        assert mu.interaction_information(*sides).value == pytest.approx(0, abs=0.02)


def test_a_product_keeps_the_synergy_that_no_correlation_shows(rng):
    x, y, noise = rng.normal(size=(3, 1000))
    assert mu.interaction_information(x, y, x * y + noise / 2).value > 0.3


def test_labels_mix_with_numbers_and_a_condition(rng):
    a, b = rng.random((2, 1000)) < 0.5
    z, names = 9 * (a ^ b) + rng.normal(size=1000), np.where(a, "on", "off")
    assert mu.interaction_information(names, b, z, base=2).value == pytest.approx(1, abs=0.05)
    assert mu.interaction_information(names, b, z, given=b).value == pytest.approx(0, abs=0.01)


def test_the_error_allows_for_shared_rows(rng):
    """Both terms are large and move together, so their own errors would be far too wide."""

    def draw():
        x, noise, more = rng.normal(size=(3, 400))
        columns = x, x + noise / 3, x / 3 + more
        return mu.interaction_information(*columns, estimator="gaussian")

    found = [draw() for _ in range(100)]
    spread = np.std([one.value for one in found])
    assert np.mean([one.stderr for one in found]) == pytest.approx(spread, rel=0.25)
    low, high = found[0].interval()
    assert low < found[0].value < high < 0


def test_all_terms_use_the_complete_rows_in_any_order_of_columns(rng):
    table = rng.normal(size=(300, 4)) + rng.normal(size=(300, 1))
    complete = mu.o_information(table[20:], estimator="ksg")
    table[:20, 3] = np.nan
    found = mu.o_information(table, estimator="ksg")
    assert (found.n, found.n_dropped) == (280, 20)
    assert found.value == pytest.approx(complete.value, abs=0.05)
    assert mu.o_information(table[:, ::-1], estimator="ksg").value == pytest.approx(found.value)


def test_a_constant_adds_nothing_and_sizes_are_checked(rng):
    x, y = rng.normal(size=(2, 100))
    assert mu.interaction_information(x, x + y, np.ones(100)).value == 0
    with pytest.raises(ValueError, match="three columns"):
        mu.o_information(np.c_[x, y])
    with pytest.raises(ValueError, match="the limit is 100"):
        mu.o_information(np.ones((5, 101)))


def test_walks_interact_only_through_their_steps(rng):
    a, b, c, noise = rng.normal(size=(4, 800))
    assert abs(mu.o_information(np.c_[a, b, c].cumsum(axis=0)).value) < 0.03
    x, y, z = np.c_[a, c].cumsum(axis=0), b.cumsum(), (a + b + noise).cumsum()
    assert mu.interaction_information(x, y, z).value == pytest.approx(0.144, abs=0.06)
