from collections import Counter

import numpy as np
import pytest
from scipy import stats

from mutuality.inference.nulls import Permutations, Shifts
from mutuality.kernels.closeness import add_closeness
from mutuality.kernels.series import drifts_under_noise, is_smooth
from mutuality.models.cells import halve


def test_permutations_are_uniform_within_cells_and_ignore_the_batch():
    cells = np.array([0, 1, 0, 1, 0])
    orders = Permutations(cells, 1).draw(range(6000))
    assert (cells[orders] == cells).all()
    counts = Counter(map(tuple, orders))
    assert len(counts) == 12
    assert stats.chisquare(list(counts.values())).pvalue > 0.01
    assert (Permutations(cells, 1).draw(range(70, 75)) == orders[70:75]).all()


def test_a_series_gets_each_shift_once_and_then_blocks():
    shifts = Shifts(np.zeros(7, int), np.zeros(7, int), np.arange(7), 0)
    orders = shifts.draw(range(60))
    assert (np.sort(orders) == np.arange(7)).all()
    assert len(set(map(tuple, orders))) > 30
    assert (shifts.draw(range(6)) == orders[:6]).all()
    assert sorted(map(tuple, orders[:6])) == [tuple(np.roll(range(7), -by)) for by in range(1, 7)]


@pytest.mark.parametrize(("dimensions", "n"), [(1, 5), (1, 3000), (3, 100)])
def test_closeness_matches_its_twin(dimensions, n):
    rng = np.random.default_rng(0)
    points, path = 2 * rng.random((dimensions, n)), rng.permutation(n).astype(np.uint32)
    gaps = [points[:, np.roll(path, -step)] - points[:, path] for step in (1, 2, 3)]
    expected = -np.log((0.02**2 + np.square(gaps).clip(max=1).mean(axis=1)) / 2).sum()
    totals = np.zeros(1)
    add_closeness(points, path[None], 3, 0.02, totals)
    assert totals[0] == pytest.approx(expected)


def test_cells_are_small_compact_and_inside_their_stratum():
    rng = np.random.default_rng(0)
    points, strata = rng.random((2, 1000)), rng.integers(2, size=1000)
    cells = halve(strata, points, 5)
    assert set(np.bincount(cells)) <= set(range(5, 10))
    assert all(len(set(strata[cells == cell])) == 1 for cell in range(cells.max() + 1))
    assert np.median([np.ptp(points[:, cells == cell], axis=1).max() for cell in set(cells)]) < 0.2


@pytest.mark.parametrize("memory", np.linspace(0.3, 0.7, 9))
@pytest.mark.parametrize("digits", [0, 9])
def test_smoothness_matches_its_twin(memory, digits):
    values = np.random.default_rng(0).normal(size=300)
    for row in range(1, 300):
        values[row] += memory * values[row - 1]
    ranks = stats.rankdata(values := values.round(digits))
    levels, codes = np.unique(values, return_inverse=True)
    near, far = (np.square(ranks[lag:] - ranks[:-lag])[:295].sum() for lag in (1, 5))
    assert is_smooth(codes.astype(np.int32), len(levels), False) == (
        near < 0.55 * far or drifts(ranks)
    )


@pytest.mark.parametrize("noise", [1, 2, 9])
def test_drift_under_noise_matches_its_twin(rng, noise):
    walk, steps = rng.normal(size=2000).cumsum(), 5 * rng.normal(size=5).repeat(400)
    for values, is_drift in ((walk, noise < 9), (steps, False)):
        codes = (values + noise * rng.normal(size=2000)).argsort().argsort().astype(np.int32)
        assert drifts_under_noise(codes, 2000) == drifts(1.0 * codes) == is_drift


def drifts(ranks):
    def bends(lag):
        return np.mean((ranks[2 * lag :] - 2 * ranks[lag:-lag] + ranks[: -2 * lag]) ** 2)

    if 2 * bends(1) * len(own := ranks[:-2] - 1) >= 6 * (own @ own - own.sum() ** 2 / len(ranks)):
        return False
    for lag in (2, 3, 5, 8, 12, 18, 27, 41, 62, 93, 140):
        if 10 * lag <= len(ranks) and bends(lag) > 2 * bends(1):
            steps = np.convolve(ranks, np.repeat([1, -1], lag), "valid")
            return np.abs(steps).mean() > 0.72 * np.sqrt(np.mean(steps**2))
    return False
