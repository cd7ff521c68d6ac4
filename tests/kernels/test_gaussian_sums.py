import pytest
from numpy.testing import assert_allclose

from mutuality.kernels.gaussian_sums import gaussian_sums
from mutuality.parallel import Workers
from tests import twins
from tests.samples import SHAPES


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("dimensions", "tolerance"), [(1, 1e-6), (2, 1e-6), (3, 1e-9), (6, 1e-9)])
@pytest.mark.parametrize(("n", "stretch"), [(1, 1), (45, 1), (600, 3), (600, 60)])
def test_sums_equal_their_twin(rng, shape, dimensions, tolerance, n, stretch):
    points = SHAPES[shape](rng, (dimensions, n)) * stretch  # at 60, the grid has many tiles
    assert_allclose(gaussian_sums(points, Workers(1)), twins.gaussian_sums(points), rtol=tolerance)
