import gc
import weakref

import numpy as np
import pytest
from numba.core.runtime import _nrt_python, rtsys

from mutuality.kernels import jit


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "KERNELS", [])
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))


@jit.inlined
def _tail(values, start):
    return values[start:]


@jit.inlined
def _ones(n):
    values = np.empty(n)
    for place in range(n):
        values[place] = 1.0
    return values


@jit.inlined
def _at(values, place):
    return values[place:][0]


def _sum_of_two(values):
    return _at(_ones(3), 1) + _at(values, 2)


def _end_of_ones(n):
    return _tail(_ones(n), 1)


def test_arrays_are_freed_once_and_only_when_nothing_needs_them():
    sum_of_two, end_of_ones = jit.kernel(_sum_of_two), jit.kernel(_end_of_ones)
    values, thresholds = np.arange(4.0), gc.get_threshold()
    sum_of_two(values), end_of_ones(3)
    _nrt_python.memsys_enable_stats()
    try:
        before = rtsys.get_allocation_stats()
        assert sum_of_two(values) == 3
        end = end_of_ones(3)
        held = rtsys.get_allocation_stats()
        assert end.tolist() == [1, 1]
        del end
        after = rtsys.get_allocation_stats()
    finally:
        _nrt_python.memsys_disable_stats()
    assert (held.alloc - before.alloc, held.free - before.free) == (2, 1)
    assert after.free - before.free == 2
    assert len(_at.signatures) == 1  # for both literals
    assert gc.get_threshold() == thresholds
    argument = weakref.ref(values)
    del values
    assert argument() is None


def _extremes(first, second):
    return min(first, second), max(first, second), max(first, 0), min(first, second, 1)


def test_min_and_max_are_those_of_python():
    extremes = jit.kernel(_extremes)
    for pair in [(2, 3), (-2, -2.5), (1.5, np.nan), (np.nan, 1.5)]:
        np.testing.assert_equal(extremes(*pair), _extremes(*pair))


def test_python_cannot_call_a_helper():
    with pytest.raises(TypeError, match="only kernels can call _at"):
        _at(np.ones(2), 0)
