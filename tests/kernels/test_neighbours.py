import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from mutuality.kernels import neighbours
from mutuality.kernels.column import sort_column
from mutuality.kernels.neighbours import balls, plane
from mutuality.parallel import Workers
from tests import twins
from tests.samples import SHAPES

ONE = Workers(1)


def space_of(points):
    return [sort_column(np.array(axis)) for axis in points]


def check_every_search(points, ks):
    space, gaps = space_of(points), twins.gaps(points)
    radii = neighbours.kth_distances(space, ks, "max", ONE)
    assert_array_equal(radii, [twins.kth_distance(points, k) for k in ks])
    straight = neighbours.kth_distances(space, ks, "euclidean", ONE)
    assert_array_equal(straight, [twins.kth_distance(points, k, "euclidean") for k in ks])

    for boundary, compare in ((False, np.less), (True, np.less_equal)):
        counts = neighbours.count_within(space, radii, "max", ONE, boundary=boundary)
        assert_array_equal(counts, compare(gaps.max(axis=0), radii[..., None]).sum(axis=-1))
        counts = neighbours.count_within(space, radii, "euclidean", ONE, boundary=boundary)
        assert_array_equal(counts, compare((gaps**2).sum(0), radii[..., None] ** 2).sum(axis=-1))

    extents = neighbours.neighbour_extents(space, radii[-1], ONE)
    assert_array_equal(extents, (gaps * (gaps.max(axis=0) <= radii[-1, :, None])).max(axis=-1))
    in_boxes = (gaps <= extents[..., None]).all(axis=0).sum(axis=-1)
    assert_array_equal(neighbours.count_in_boxes(space, extents, ONE), in_boxes)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dimensions", [1, 2, 3, 7])
@pytest.mark.parametrize(("n", "ks"), [(2, [1]), (33, [4, 32]), (96, [1, 4]), (701, [6, 20])])
def test_searches_equal_their_twins(rng, shape, dimensions, n, ks):
    check_every_search(SHAPES[shape](rng, (dimensions, n)), ks)


@given(
    arrays(
        float,
        st.tuples(st.integers(1, 4), st.integers(4, 150)),
        elements=st.floats(-1e6, 1e6).map(lambda value: round(value, 9)),
    )
)
def test_searches_equal_their_twins_on_arbitrary_points(points):
    check_every_search(points, [1, 3])


@pytest.mark.parametrize("euclidean", [False, True])
def test_strips_and_tree_agree_on_many_rows(rng, euclidean):
    space, ks = space_of(rng.standard_t(3, size=(2, 50_000))), np.array([4])
    by_strips, by_tree = np.empty((2, 1, 50_000))
    bounds = np.array([0, by_strips.shape[1]])
    assert not plane.find_distances(space, bounds, ks, euclidean, by_strips, None, ONE)
    balls.find_distances(space, ks, euclidean, by_tree, None, ONE)
    assert_array_equal(by_strips, by_tree)


def test_a_shape_that_strips_give_up_on_is_still_exact(rng):
    points = rng.normal(size=(2, 100_000)) * [[1], [1e-12]]
    space = space_of(points)
    bounds, ks = np.array([0, 100_000]), np.array([4])
    assert plane.find_distances(space, bounds, ks, False, np.empty((1, 100_000)), None, ONE)
    expected = [np.sort(np.abs(points - points[:, [row]]).max(axis=0))[4] for row in range(20)]
    assert_array_equal(neighbours.kth_distances(space, [4], "max", ONE)[0, :20], expected)
