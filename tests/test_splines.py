"""Steps and hinges follow the rules that a condition acts by."""

import numpy as np
import pytest

import mutuality as mu
from mutuality.models.splines import choose_terms, expanded

RULES = {
    "steps": lambda z: (z > 0.4).sum(axis=0),
    "kinks": lambda z: np.abs(z).sum(axis=0),
    "a box": lambda z: 3.0 * (z[:3] > -0.3).all(axis=0),
    "two signs": lambda z: 2.0 * (z[0] * z[1] > 0),
}


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_the_terms_predict_new_rows(rng, rule):
    known, new = rng.normal(size=(2, 6, 800))
    target = rule(known) + rng.normal(0, 0.5, 800)
    terms = choose_terms(known, target)
    of_known, of_new = (np.c_[expanded(z, terms).T, np.ones(800)] for z in (known, new))
    errors = of_new @ np.linalg.lstsq(of_known, target)[0] - rule(new)
    assert errors.var() < rule(new).var() / 10


def test_noise_and_a_plane_get_no_terms(rng):
    inputs = rng.normal(size=(6, 500))
    assert not choose_terms(inputs, rng.normal(size=500))
    assert not choose_terms(inputs, inputs.sum(axis=0) + rng.normal(size=500))


def test_a_condition_that_acts_by_thresholds_leaves_no_dependence(rng):
    z = rng.normal(size=(8, 700))
    x, y = RULES["steps"](z) + rng.normal(0, 0.5, (2, 700))
    assert mu.mutual_info(x, y, given=z.T).value < 0.04


def test_a_condition_that_cannot_be_learnt_widens_the_error_bar(rng):
    z = rng.normal(size=(800, 8))
    shared = np.maximum(z @ rng.normal(size=(8, 30)), 0) @ rng.normal(size=30) / 3
    found = mu.mutual_info(*(shared + rng.normal(0, 0.3, (2, 800))), given=z)
    assert found.value < 3 * found.stderr
