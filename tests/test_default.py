"""The default estimator on one case for each of its paths, where plain KSG is far off."""

import math

import numpy as np
import pytest
from scipy import special, stats

import mutuality as mu
from mutuality.datasets import DadkhahMixture, ZhuModel
from mutuality.estimators.auto import calibration
from mutuality.models import strata

NORMAL = math.log(2 * math.pi * math.e) / 2


def tight_sine(rng):
    x = rng.uniform(-np.pi, np.pi, 1000)
    return x, np.sin(3 * x) + 1e-4 * rng.normal(size=1000)


def fine_circle(rng):
    angle, radius = rng.uniform(0, 2 * np.pi, 2000), 1 + 1e-4 * rng.normal(size=2000)
    return radius * np.cos(angle), radius * np.sin(angle)


def warped_student(rng):
    points = np.arcsinh(stats.multivariate_t(np.zeros(6), df=2).rvs(2000, random_state=rng))
    return points[:, :3], points[:, 3:]


def sum_of_squares(rng):
    x = rng.normal(size=(1500, 4))
    return x, (x**2).sum(axis=1) + 0.1 * rng.normal(size=1500)


def pair_among_noise(rng):
    x, y = rng.normal(size=(2, 1000, 6))
    x[:, 0], y[:, 0] = tight_sine(rng)
    return x, y


def classes_in_many_dimensions(rng):
    label = rng.random(1000) < 0.5
    return rng.normal(size=(1000, 25)) + 0.4 * label[:, None], label


def student_entropy(d):
    return stats.multivariate_t(np.zeros(d), df=2).entropy()


SINE = math.log(math.pi / 2) - NORMAL - math.log(1e-4)
CASES = {
    "Gaussian": (lambda rng: ZhuModel(8, 0.5).sample(2000, rng), 4 * math.log(5), "Gaussian"),
    "clusters": (lambda rng: DadkhahMixture(2, 0.5).sample(300, rng), 0.979, "mixture"),
    "tight sine": (tight_sine, SINE, "regression"),
    "fine circle": (
        fine_circle,
        SINE + math.log(math.pi / 2) - math.log(2 * math.pi),
        "regression",
    ),
    "warped Student": (warped_student, 2 * student_entropy(3) - student_entropy(6), "t copula"),
    "sum of squares": (
        sum_of_squares,
        stats.chi2(4).entropy() - NORMAL - math.log(0.1),
        "regression",
    ),
    "pair among noise": (pair_among_noise, SINE, "regression"),
    "classes": (classes_in_many_dimensions, 0.337, "mixture by label"),
}


@pytest.mark.parametrize("case", CASES)
def test_it_has_a_third_of_ksgs_error_or_less(case):
    make, truth, path = CASES[case]
    draws = [make(np.random.default_rng(seed)) for seed in range(3)]
    results = [mu.mutual_info(*draw) for draw in draws]
    ksg_error = np.mean(
        [abs(mu.mutual_info(*draw, estimator="ksg").value - truth) for draw in draws]
    )
    error = np.mean([abs(result.value - truth) for result in results])
    assert error < min(ksg_error / 3, 0.04 + 0.03 * truth)
    assert path in results[0].path
    assert not results[0].lower_bound
    assert results[0].local.mean() == pytest.approx(results[0].value)


@pytest.mark.parametrize(("link", "truth"), [(0, 0), (1, math.log(2) / 2)])
def test_a_curved_common_cause_is_removed(rng, link, truth):
    z, own, noise = rng.normal(size=(1500, 3)), *rng.normal(size=(2, 1500))
    cause = 4 * z[:, 0] * z[:, 1] + 3 * np.abs(z[:, 2])
    assert mu.mutual_info(cause + own, cause + link * own + noise, given=z).value == pytest.approx(
        truth, abs=0.05
    )


def curves_on_each_side(rng):
    a, b = rng.normal(size=(2, 1000))
    return np.c_[a, a * a], np.c_[np.sin(b), np.cos(b)], None


def sharing(z, signal, noise):
    return *(signal + noise), z


UNRELATED = {
    "curves on each side": curves_on_each_side,
    "a count as the condition": lambda rng: sharing(
        z := rng.poisson(20, 1000), z, 0.3 * rng.normal(size=(2, 1000))
    ),
    "ten bits as the condition": lambda rng: sharing(
        z := rng.integers(2, size=(300, 10)), z.sum(1), rng.normal(size=(2, 300)) / 2
    ),
    "a Cauchy condition": lambda rng: sharing(
        z := rng.standard_cauchy((1000, 2)), z.sum(1), rng.normal(size=(2, 1000))
    ),
    "functions of the condition": lambda rng: ((z := rng.normal(size=1000)) ** 2, np.sin(z), z),
    "a balanced design": lambda rng: (*np.indices((500, 3)).reshape(2, -1).astype(str), None),
}


@pytest.mark.parametrize("case", UNRELATED)
def test_no_dependence_is_invented(case):
    draws = (UNRELATED[case](np.random.default_rng(seed)) for seed in range(3))
    assert abs(np.mean([mu.mutual_info(x, y, given=z).value for x, y, z in draws])) < 0.05


def test_a_class_with_a_curved_boundary(rng):
    x = rng.normal(size=(3000, 4))
    chance = special.expit(4 * ((x**2).sum(axis=1) - 3.4))
    truth = stats.bernoulli(chance.mean()).entropy() - stats.bernoulli(chance).entropy().mean()
    assert mu.mutual_info(x, rng.random(3000) < chance).value == pytest.approx(truth, abs=0.05)


@pytest.mark.parametrize(("n", "dimensions"), [(50, 1), (1000, 1), (100, 8)])
def test_independent_data_averages_near_zero(rng, n, dimensions):
    values = [mu.mutual_info(*rng.normal(size=(2, n, dimensions))).value for _ in range(30)]
    assert abs(np.mean(values)) < 0.03


def test_too_few_rows_for_the_dimension_give_a_finite_lower_bound(rng):
    result = mu.mutual_info(*ZhuModel(30, 0.5).sample(40, rng))
    assert result.lower_bound
    assert 0 < result.value < math.inf
    assert repr(result).startswith("at least ")


@pytest.mark.parametrize(("dx", "dy", "dz"), [(30, 30, 0), (80, 1, 0), (1, 1, 60)])
def test_more_columns_than_rows_invent_nothing(rng, dx, dy, dz):
    x, y, z = (rng.normal(size=(40, d)) for d in (dx, dy, dz))
    result = mu.mutual_info(x, y, given=z if dz else None)
    assert result.lower_bound
    assert abs(result.value) < 0.3


def test_many_columns_in_any_order(rng):
    x, y = ZhuModel(3, 0.8).sample(400, rng)
    x, z, rows = (
        np.c_[x**3, x[:, 0].round()],
        np.c_[y[:, 0] + rng.normal(size=400), y[:, 1] > 0],
        rng.permutation(400),
    )
    moved = mu.mutual_info(y[rows, ::-1], x[rows], given=z[rows, ::-1])
    assert moved.value == pytest.approx(mu.mutual_info(x, y, given=z).value, abs=1e-6)


@pytest.mark.parametrize(
    ("make", "truth"),
    [
        (lambda rng: 5 * rng.normal(size=2000), NORMAL + math.log(5)),
        (lambda rng: rng.lognormal(0, 2, 5000), NORMAL + math.log(2)),
        (lambda rng: rng.random((2000, 10)), 0),
        (
            lambda rng: np.hstack(ZhuModel(5, 0.01).sample(5000, rng)),
            10 * NORMAL + 5 * math.log(0.01),
        ),
        (lambda rng: np.column_stack(tight_sine(rng)), math.log(2 * math.pi * 1e-4) + NORMAL),
        (lambda rng: 1 * (np.arange(200) < 4), stats.bernoulli(0.02).entropy()),
        (lambda rng: rng.choice(list("abcde"), 2000), math.log(5)),
        (lambda rng: rng.normal(size=4000) * (np.arange(4000) % 2), math.log(2) + NORMAL / 2),
    ],
    ids=["normal", "skewed", "cube", "tight in 10", "curve", "rare ones", "labels", "atom"],
)
def test_entropy(rng, make, truth):
    values = [mu.entropy(make(rng)).value for _ in range(2)]
    assert np.mean(values) == pytest.approx(truth, abs=0.06)


def test_small_gaussian_pairs_need_no_model_but_bent_ones_do(rng, monkeypatch):
    fitted, best_model = [], calibration.best_model
    monkeypatch.setattr(
        calibration, "best_model", lambda *given: fitted.append(1) or best_model(*given)
    )
    draws = rng.normal(size=(50, 2, 100))
    values = [mu.mutual_info(x, x + noise).value for x, noise in draws]
    assert len(fitted) <= 5
    assert np.mean(values) == pytest.approx(np.log(2) / 2, abs=0.03)
    fitted.clear()
    for x, noise in draws:
        mu.mutual_info(x, x + noise * np.exp(x) / 2)
    assert len(fitted) >= 40


def test_many_strata_are_interpolated_closely(rng, monkeypatch):
    codes = rng.integers(150, size=4000)
    y = 3 * np.sin(codes)[:, None] + rng.normal(size=(4000, 2))
    quick = mu.mutual_info(codes, y, categorical="x").value
    monkeypatch.setattr(strata, "_MANY_COMPONENTS", np.inf)
    assert mu.mutual_info(codes, y, categorical="x").value == pytest.approx(quick, abs=1e-3)


def test_a_label_is_measured_given_labels_that_cross_in_many_ways(rng):
    a, b, district = rng.integers([[12], [25], [20]], size=(3, 1500))
    effects = np.linspace(-1.2, 1.2, 20)
    price = rng.normal(size=12)[a] + rng.normal(size=25)[b] + effects[district]
    given = {"a": a.astype(str), "b": b.astype(str)}
    found = mu.mutual_info(district.astype(str), price + rng.normal(size=1500), given=given)
    assert found.value == pytest.approx(math.log(1 + effects.var()) / 2, abs=0.05)


def test_an_area_that_many_alike_homes_share_is_no_code(rng):
    area, district = rng.integers(500, 2500, 400), rng.integers(25, size=400)
    model = rng.integers(400, size=1600)
    noise, other = rng.normal(size=(2, 1600))
    price = area[model] / 200 + np.linspace(-1.7, 1.7, 25)[district[model]] + noise
    found = mu.mutual_info(district[model].astype(str), price, given=np.c_[area[model], other])
    assert found.value > 0.2


def test_a_bend_that_the_first_stage_saw_is_never_lost(rng):
    z, own, other = rng.normal(size=(3, 40, 500))
    values = [mu.mutual_info(*pair).value for pair in zip(z + own, z**2 + other, strict=True)]
    assert min(values) > 0.015
    assert np.mean(values) == pytest.approx(0.074, abs=0.02)


@pytest.mark.parametrize("levels", [50, 700, 1500])
def test_unrelated_labels_of_many_levels_are_quiet_and_hold_their_level(rng, levels):
    labels = dict(enumerate(rng.integers(levels, size=(150, 2000)).astype(str)))
    found = mu.rank_features(labels, rng.normal(size=2000), test=True)
    assert np.quantile(np.abs(found.values), 0.95) < 0.002
    assert 0.005 < np.mean(found.pvalues < 0.05) < 0.11


def test_a_weak_label_of_fifty_levels_is_measured_closely(rng):
    state, effects = rng.integers(50, size=4000), np.linspace(-0.35, 0.35, 50)
    found = mu.mutual_info(state.astype(str), effects[state] + rng.normal(size=4000))
    assert found.value == pytest.approx(math.log1p(effects.var()) / 2, abs=0.008)


def test_a_condition_may_be_constant_on_the_only_rows_that_can_be_compared(rng):
    site = np.r_[np.arange(3).repeat(2), np.arange(3, 197)].astype(str)
    dose = np.r_[np.full(6, 3.0), rng.normal(size=194)]
    x, y, age = rng.normal(size=(3, 200))
    found = mu.mutual_info(
        x, y, given={"site": site, "dose": dose, "age": age, "arm": np.arange(200) % 4}
    )
    assert abs(found.value) < 3 * found.stderr + 0.05


def test_a_trait_of_the_sites_may_stand_beside_their_label(rng):
    site, arm = rng.integers([[30], [3]], size=(2, 600))
    given = {"site": site.astype(str), "altitude": rng.normal(size=30)[site]}
    found = mu.mutual_info(arm.astype(str), arm + rng.normal(size=600), given=given)
    assert found.value == pytest.approx(0.25, abs=0.08)
    assert abs(mu.mutual_info(arm.astype(str), given["altitude"] ** 2, given=given).value) < 0.01
