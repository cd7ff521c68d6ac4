"""Each estimator's pointwise values equal the papers' formulas, evaluated the slow way."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_selection import mutual_info_regression

import mutuality as mu
from mutuality.estimators import KDE, KSG, ZhuBasic, ZhuEnsemble, ZhuMixed
from tests import twins
from tests.samples import base_pair

norms = pytest.mark.parametrize("norm", ["max", "euclidean"])
forms = pytest.mark.parametrize("form", ["log", "digamma"])
dimensions = pytest.mark.parametrize(("dx", "dy"), [(1, 1), (1, 2), (3, 2)])


def draw(rng, *sizes, n=250):
    common = rng.normal(size=n)
    return [common + rng.normal(size=(size, n)) for size in sizes]


def check(estimator, expected, x, y, z=(), tolerance=1e-10):
    result = mu.mutual_info(x.T, y.T, given=z.T if len(z) else None, estimator=estimator)
    assert_allclose(result.local, expected, atol=tolerance)
    assert result.value == pytest.approx(expected.mean(), abs=tolerance)


@dimensions
@pytest.mark.parametrize("dz", [0, 1, 2])
@pytest.mark.parametrize(("variant", "twin"), [(1, twins.ksg1), (2, twins.ksg2)])
def test_ksg(rng, dx, dy, dz, variant, twin):
    x, y, z = draw(rng, dx, dy, dz)
    check(KSG(k=3, variant=variant, scale="none"), twin(x, y, z, 3), x, y, z)


@pytest.mark.parametrize(("n", "k"), [(30, 3), (1000, 4), (20_000, 7)])
def test_ksg_on_z_scores_equals_scikit_learn(rng, n, k):
    x, y = base_pair(rng, n)
    x, y = 40 * x + 7, np.exp(x + y)
    theirs = mutual_info_regression(x[:, None], y, n_neighbors=k, random_state=0)[0]
    ours = mu.mutual_info(x, y, estimator=KSG(k=k, scale="std")).value
    assert ours == pytest.approx(theirs, abs=1e-6)


@dimensions
@norms
@forms
def test_zhu_basic(rng, dx, dy, norm, form):
    x, y = draw(rng, dx, dy)
    check(ZhuBasic(6, norm, form, "none"), twins.zhu_basic(x, y, 6, norm, form), x, y)


@dimensions
@norms
@forms
@pytest.mark.parametrize("weights", ["local", "pooled"])
def test_zhu_mixed(rng, dx, dy, norm, form, weights):
    x, y = draw(rng, dx, dy)
    x[0, 0] = 1e3  # its weight must be replaced
    expected = twins.zhu_mixed(x, y, 6, 20, norm, form, weights == "pooled")
    check(ZhuMixed(6, 20, norm, form, weights, "none"), expected, x, y)


def test_pooled_weights_default_to_the_digamma_form():
    assert (ZhuMixed().form, ZhuMixed(weights="pooled").form) == ("log", "digamma")


@dimensions
@norms
@forms
def test_zhu_ensemble_with_a_pair_of_ks_per_space(rng, dx, dy, norm, form):
    x, y = draw(rng, dx, dy)
    spaces = (x, 3, 9), (y, 4, 15), (np.vstack([x, y]), 6, 20)
    of_x, of_y, joint = (twins.zhu_entropy(*space, norm, form) for space in spaces)
    check(ZhuEnsemble((3, 4, 6), (9, 15, 20), norm, form, "none"), of_x + of_y - joint, x, y)


@dimensions
@pytest.mark.parametrize(
    ("n", "setting", "factor"), [(199, None, 1.8), (200, None, 1.5), (99, 1, 1)]
)
def test_classical_kernel(rng, dx, dy, n, setting, factor):
    x, y = draw(rng, dx, dy, n=n)
    joint, of_x, of_y = (
        twins.kernel_log_density(u, np.cov(u), factor) for u in (np.vstack([x, y]), x, y)
    )
    check(KDE("classical", setting), joint - of_x - of_y, x, y, tolerance=1e-6)


@pytest.mark.parametrize("d", [1, 2, 4])
@pytest.mark.parametrize(
    ("estimator", "twin"),
    [
        (KSG(scale="none"), lambda x: twins.neighbour_entropy(x, 4, "max", "digamma")),
        (
            ZhuBasic(5, "euclidean", "log", "none"),
            lambda x: twins.neighbour_entropy(x, 5, "euclidean", "log"),
        ),
        (ZhuEnsemble(scale="none"), lambda x: twins.zhu_entropy(x, 6, 20, "euclidean", "log")),
        (ZhuMixed(scale="none"), lambda x: twins.zhu_entropy(x, 6, 20, "euclidean", "log")),
        (KDE("classical"), lambda x: -twins.kernel_log_density(x, np.cov(x), 1.5)),
    ],
)
def test_entropy(rng, d, estimator, twin):
    (x,) = draw(rng, d)
    assert_allclose(mu.entropy(x.T, estimator=estimator).local, twin(x), atol=1e-6)
