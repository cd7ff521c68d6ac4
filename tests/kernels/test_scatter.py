import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from mutuality.kernels.ellipsoids import concentrate, measure_volumes
from mutuality.kernels.lanes import LANES
from mutuality.models.scatter import SingularScatterError, cholesky, fit_scatter
from mutuality.parallel import Workers
from tests import twins
from tests.samples import SHAPES

ONE = Workers(1)


def scores_of(kernel, points, starts):
    n = points.shape[1]
    centres, covariances = map(np.array, zip(*starts, strict=True))
    scores = np.empty(len(starts))
    kernel(
        np.pad(points, [(0, 0), (0, -n % LANES)]), n, centres, covariances, scores, 0, len(starts)
    )
    return scores


@pytest.mark.parametrize("shape", ["normal", "sorted", "clusters", "unequal units", "copies"])
@pytest.mark.parametrize(("dimensions", "n"), [(1, 16), (2, 75), (4, 200)])
@pytest.mark.parametrize(
    ("kernel", "twin"),
    [
        (concentrate, twins.concentrated_log_determinant),
        (measure_volumes, twins.ellipsoid_log_volume),
    ],
)
def test_kernels_equal_their_twins(rng, shape, dimensions, n, kernel, twin):
    points = SHAPES.get(shape, SHAPES["normal"])(rng, (dimensions, n))
    if shape == "copies":
        points = np.tile(points, 2)
    starts = [twins.moments(points[:, rng.choice(n, 3 * dimensions, False)]) for _ in range(10)]
    expected = [twin(points, *start) for start in starts]
    assert_allclose(
        scores_of(kernel, points, starts), expected, atol=1e-3 * (shape == "clusters") + 1e-8
    )


@pytest.mark.parametrize("kernel", [concentrate, measure_volumes])
def test_a_singular_start_is_passed_over(rng, kernel):
    start = np.zeros(2), np.ones((2, 2))
    assert scores_of(kernel, rng.normal(size=(2, 50)), [start]) == np.inf


def test_mcd_equals_an_exhaustive_search(rng):
    points = rng.standard_t(2, size=(2, 14))
    halves = (points[:, list(rows)] for rows in itertools.combinations(range(14), 8))
    half = min(halves, key=lambda half: np.linalg.det(np.cov(half)))
    assert_allclose(fit_scatter(points, "mcd", rng, ONE)[1], twins.reweighted(points, half)[1])


def test_mve_equals_an_exhaustive_search(rng):
    points = rng.standard_t(2, size=(2, 10))
    starts = (twins.moments(points[:, list(rows)]) for rows in itertools.combinations(range(10), 3))
    best = min(starts, key=lambda start: twins.ellipsoid_log_volume(points, *start))
    expected = twins.reweighted(points, twins.nearest_half(points, *best)[0])
    assert_allclose(fit_scatter(points, "mve", rng, ONE)[1], expected[1])


@pytest.mark.parametrize("method", ["mcd", "mve"])
@pytest.mark.parametrize(("n", "share"), [(75, 0.2), (200, 0.4), (700, 0.4), (10_000, 0.4)])
def test_a_masking_cluster_is_singled_out(rng, method, n, share):
    points = rng.uniform(size=(3, n))
    is_outlier = rng.permutation(n) < share * n
    points[:, is_outlier] += 10
    cutoff = stats.chi2.ppf(0.999, 3)
    robust, classical = (
        twins.mahalanobis(points, *fit_scatter(points, fit, rng, ONE)) > cutoff
        for fit in (method, "classical")
    )
    assert_array_equal(robust, is_outlier)
    assert not classical.any()


@pytest.mark.parametrize("method", ["mcd", "mve"])
def test_fits_are_affine_equivariant(rng, method):
    points, shear = rng.normal(size=(2, 200)), np.array([[1e-5, 0], [3, 2]])
    plain, sheared = (
        fit_scatter(cloud, method, np.random.default_rng(1), ONE)[1]
        for cloud in (points, shear @ points + 7)
    )
    assert_allclose(sheared, shear @ plain @ shear.T)


@pytest.mark.parametrize("method", ["classical", "mcd", "mve"])
@pytest.mark.parametrize("shape", ["line", "one point"])
def test_flat_data_is_refused(rng, method, shape):
    with pytest.raises(SingularScatterError):
        cholesky(fit_scatter(SHAPES[shape](rng, (2, 100)), method, rng, ONE)[1])
