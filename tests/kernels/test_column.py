import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

from mutuality.kernels.column import sort_column
from mutuality.kernels.digamma import add_digamma
from mutuality.kernels.sorting import has_ties
from tests.samples import SHAPES


def check_sort(values):
    column = sort_column(values)
    assert_array_equal(column.ascending, np.sort(values))
    assert_array_equal(values[column.order], column.ascending)
    assert_array_equal(np.sort(column.order), np.arange(len(values)))


@given(
    arrays(float, st.integers(1, 300), elements=st.floats(allow_nan=False, allow_infinity=False))
)
def test_sorts_any_finite_values(values):
    check_sort(values)


@pytest.mark.parametrize("shape", SHAPES)
def test_sorts_many_rows(rng, shape):
    check_sort(SHAPES[shape](rng, (1, 70_000))[0])


def test_sorts_values_that_differ_only_in_the_tagged_bits(rng):
    check_sort(np.append(1e30, rng.normal(size=5000)))


def test_ties_are_equal_or_adjacent_floats():
    assert has_ties(np.array([0.0, 0.0, 1.0]))
    assert has_ties(np.array([0.0, 0.3, 0.1 + 0.2]))
    assert not has_ties(np.array([0.0, 1e-300, 2e-300, 1.0]))


def test_digamma_equals_scipys():
    counts = np.append(np.arange(1, 10_000), [10**6, 10**9])[None]
    totals = np.ones(counts.shape)
    add_digamma(totals, -1, counts)
    assert_allclose(totals, 1 - special.digamma(counts), rtol=0, atol=1e-13)
