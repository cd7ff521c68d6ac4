"""What must not change a result, for every estimator."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import mutuality as mu
from mutuality.estimators import BY_NAME, KSG, Estimator
from tests.samples import BASE_TRUTH, base_pair

estimators = pytest.mark.parametrize(
    "estimator", [*BY_NAME, KSG(variant=2), KSG(scale="rank")], ids=str
)


@st.composite
def pairs(draw):
    """A generator and a pair that is continuous, rounded, censored or both."""
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    forms = st.sampled_from([np.array, np.round, lambda u: u.round(1), lambda u: u.clip(0)])
    x, y = base_pair(rng, draw(st.integers(60, 400)))
    return rng, draw(forms)(x), draw(forms)(y)


@estimators
@settings(max_examples=12)
@given(pairs())
def test_row_order_and_swapping(estimator, drawn):
    rng, x, y = drawn
    order = rng.permutation(len(x))
    plain = mu.mutual_info(x, y, estimator=estimator)
    moved = mu.mutual_info(y[order], x[order], estimator=estimator)
    assert moved.value == pytest.approx(plain.value, abs=1e-7)
    assert_allclose(np.sort(moved.local), np.sort(plain.local), atol=1e-6)


@estimators
@settings(max_examples=12)
@given(pairs(), st.sampled_from([1e-200, 1e-12, 3.0, 1e200]), st.sampled_from([0, -273, 1000]))
def test_units(estimator, drawn, factor, offset):
    _, x, y = drawn
    plain = mu.mutual_info(x, y, estimator=estimator).value
    rescaled = mu.mutual_info((x + offset) * factor, y, estimator=estimator).value
    assert rescaled == pytest.approx(plain, abs=1e-6)


def test_ranks_ignore_any_increasing_map(rng):
    x, y = base_pair(rng)
    x[0] = x[1]
    plain, warped = (mu.mutual_info(u, y, estimator=KSG(scale="rank")) for u in (x, np.exp(40 * x)))
    assert warped.value == plain.value


@estimators
@pytest.mark.parametrize(
    ("n", "dimensions", "decimals"), [(60_000, 1, 15), (60_000, 1, 1), (2500, 2, 15)]
)
def test_any_number_of_workers_gives_the_same_bits(rng, estimator, n, dimensions, decimals):
    x, y = (u.round(decimals) for u in base_pair(rng, (n, dimensions)))
    z = rng.normal(size=n) if dimensions > 1 else None
    one, three = (mu.mutual_info(x, y, given=z, estimator=estimator, workers=w) for w in (1, 3))
    assert one.value == three.value
    assert_array_equal(one.local, three.local)


def test_calls_from_several_threads(rng):
    x, y = base_pair(rng, 50_000)
    with ThreadPoolExecutor(4) as pool:
        values = set(pool.map(lambda _: mu.mutual_info(x, y).value, range(8)))
    assert values == {mu.mutual_info(x, y).value}


@pytest.mark.parametrize("estimator", [*BY_NAME, KSG(scale="none")], ids=str)
@pytest.mark.parametrize("decimals", [1, 15])
def test_inputs_are_left_alone(rng, estimator, decimals):
    x, y = (u.round(decimals) for u in base_pair(rng, 300))
    before = np.array([x, y])
    mu.mutual_info(x, y, estimator=estimator)
    if estimator != "gaussian-copula":
        mu.entropy(x, estimator=estimator)
    assert_array_equal([x, y], before)
    assert x.flags.writeable


def test_ksgs_seed_matters_only_for_ties(rng):
    x, y = base_pair(rng)
    ksg = partial(mu.mutual_info, estimator="ksg")
    assert ksg(x, y, rng=1).value == ksg(x, y, rng=None).value
    seeds = [0, 0, 1, np.random.default_rng(1)]
    assert len({ksg(x.round(), y, rng=seed).value for seed in seeds}) == 3


def test_an_estimator_of_ones_own_gets_the_same_preparation(rng):
    @dataclass(frozen=True)
    class PlainPearson(Estimator):
        def local_mutual_info(self, sample):
            return np.full(sample.n, -np.log(np.linalg.det(np.corrcoef(sample.points()))) / 2)

    x, y = base_pair(rng, 20_000)
    x[0] = np.nan
    result = mu.mutual_info(x * 1e200, y, estimator=PlainPearson())
    assert (result.estimator, result.n) == ("plain-pearson", 19_999)
    assert result.value == pytest.approx(BASE_TRUTH, abs=0.015)
