"""Estimates against values that are known, or were published."""

import math

import numpy as np
import pytest

import mutuality as mu
from mutuality.datasets import DadkhahMixture, ZhuModel
from mutuality.estimators import KDE, KSG, ZhuBasic, ZhuEnsemble, ZhuMixed
from tests.samples import BASE_TRUTH, base_pair

# Zhu's "log" form and per-row weights keep a bias at any n, so `test_zhus_model` covers those.
UNBIASED = [
    KSG(),
    KSG(variant=2),
    KSG(scale="rank"),
    ZhuBasic(norm="euclidean"),
    ZhuMixed(weights="pooled"),
    KDE("classical"),
    KDE("mcd"),
    KDE("mve"),
]


def average(model, n, estimator, trials):
    draws = (model.sample(n, trial) for trial in range(trials))
    return np.mean([mu.mutual_info(x, y, estimator=estimator).value for x, y in draws])


@pytest.mark.parametrize("estimator", UNBIASED, ids=repr)
def test_gaussian_pair(rng, estimator):
    result = mu.mutual_info(*base_pair(rng, 50_000), estimator=estimator)
    assert result.value == pytest.approx(BASE_TRUTH, abs=0.015)
    assert result.correlation == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize("estimator", UNBIASED, ids=repr)
@pytest.mark.parametrize(("link", "truth"), [(0, 0), (1, math.log(2) / 2)])
def test_a_condition_removes_a_common_cause(rng, estimator, link, truth):
    z, own, noise = rng.normal(size=(3, 8000))
    result = mu.mutual_info(z + own, z + link * own + noise, given=z, estimator=estimator)
    assert result.value == pytest.approx(truth, abs=0.04)


@pytest.mark.parametrize("estimator", [*UNBIASED, KSG(scale="std")], ids=repr)
def test_entropy_is_in_the_callers_units(rng, estimator):
    x, y = base_pair(rng, 20_000)
    truth = math.log(2 * math.pi * math.e * 1000 * 0.01) - BASE_TRUTH
    result = mu.entropy(np.column_stack([1000 * x, 0.01 * y]), estimator=estimator)
    assert result.value == pytest.approx(truth, abs=0.04)


def test_the_ensembles_entropy_moves_with_the_unit(rng):
    x = rng.normal(size=(500, 3))
    plain, stretched = (mu.entropy(u, estimator="zhu-ensemble") for u in (x, x * [2, 5, 10]))
    assert stretched.value - plain.value == pytest.approx(math.log(100))


@pytest.mark.parametrize("step", [1, 0.25])
def test_entropy_of_rounded_values_counts_the_step(rng, step):
    counts = rng.geometric(0.2, 20_000) - 1
    shares = np.unique(counts, return_counts=True)[1] / len(counts)
    truth = -np.sum(shares * np.log(shares)) + math.log(step)
    assert mu.entropy(counts * step).value == pytest.approx(truth, abs=0.02)


# From benchmarks/reference/zhu-simulation.csv: d = 3, n = 512, beta = 0.2, over 200 trials.
@pytest.mark.parametrize(
    ("estimator", "mean", "sd"),
    [
        (ZhuBasic(norm="euclidean", form="log", scale="none"), 3.1722, 0.0330),
        (ZhuMixed(scale="none"), 4.0744, 0.0450),
        (ZhuMixed(norm="max", scale="none"), 3.9987, 0.0467),
        (ZhuEnsemble(scale="none"), 4.0062, 0.0460),
        (KSG(k=6, variant=2, scale="none"), 3.1551, 0.0360),
    ],
)
def test_zhus_model(estimator, mean, sd):
    three_errors = 3 * sd * math.sqrt(1 / 50 + 1 / 200)
    assert average(ZhuModel(3, 0.2), 512, estimator, 50) == pytest.approx(mean, abs=three_errors)


# From Dadkhah et al.'s Tables 1-4. Each printed estimate is one draw, with a spread up to 0.1.
@pytest.mark.parametrize(
    ("model", "alpha", "classical", "mcd", "mve", "truth"),
    [
        (1, 0.7, 0.519, 1.062, 1.047, 0.963),
        (2, 0.9, -0.023, 1.869, 1.858, 1.759),
        (3, 0.3, -0.104, 0.195, 0.196, 0.587),
        (4, 0.2, 1.290, 0.632, 0.611, 0.893),
    ],
)
def test_dadkhahs_mixtures(model, alpha, classical, mcd, mve, truth):
    mixture = DadkhahMixture(model, alpha)
    assert mixture.mutual_info == pytest.approx(truth, abs=0.005)
    ours = [average(mixture, 200, KDE(scatter), 20) for scatter in ("classical", "mcd", "mve")]
    assert ours == pytest.approx([classical, mcd, mve], abs=0.1)


def test_the_samplers_closed_forms():
    ridge = -math.log(1 - 0.99**2) / 2
    assert DadkhahMixture(1, 0).mutual_info == pytest.approx(0, abs=1e-9)
    assert DadkhahMixture(4, 0.5).mutual_info == pytest.approx(ridge / 2 + math.log(2))
    assert ZhuModel(8, 0.5).mutual_info == pytest.approx(4 * math.log(5))
    assert ZhuModel(2, math.inf).mutual_info == 0
    assert (DadkhahMixture(2, 0.3).sample(200)[0] > 10).sum() == 60
