"""Ties, atoms, copies, outliers and categories."""

import numpy as np
import pytest
from scipy import stats

import mutuality as mu
from mutuality.datasets import ZhuModel
from mutuality.estimators import BY_NAME, KSG, ZhuEnsemble
from tests.samples import base_pair

names = pytest.mark.parametrize("estimator", BY_NAME)
for_numbers = pytest.mark.parametrize("estimator", [name for name in BY_NAME if name != "counts"])


def average(make, **settings):
    generators = map(np.random.default_rng, range(12))
    return np.mean([mu.mutual_info(*make(rng), **settings).value for rng in generators])


def each(change):
    return lambda rng: [change(u) for u in base_pair(rng)]


def with_outlier(value):
    def make(rng):
        x, y = base_pair(rng)
        x[7] = value
        return x, y

    return make


def far_atom(rng):
    x, y = base_pair(rng)
    return np.where(rng.random(2000) < 0.3, -9999, x), y


def flipped_bits(rng):
    bits = rng.random(2000) < 0.5
    return bits, bits ^ (rng.random(2000) < 0.1)


def two_classes(rng):
    is_high = rng.random(2000) < 0.5
    return np.where(is_high, "high", "low"), 2 * is_high + rng.normal(size=2000)


CASES = {
    "rounded to 0.1": (each(lambda u: u.round(1)), 0.223),
    "rounded, with arithmetic noise": (each(lambda u: u.round(1) + u * 1e-15), 0.223),
    "rounded to integers": (each(np.round), 0.183),
    "float32": (each(np.float32), 0.223),
    "plus 1e9": (each(lambda u: u + 1e9), 0.223),
    "censored at zero": (each(lambda u: u.clip(0)), 0.153),
    "half the rows (0, 0)": (each(lambda u: u * (np.arange(2000) % 2)), 0.805),
    "one value of 1e9": (with_outlier(1e9), 0.223),
    "30% coded -9999": (far_atom, 0.156),
    "four decimals, each row five times": (
        lambda rng: rng.normal(size=(2, 2000)).round(4).repeat(5, 1),
        0,
    ),
    "two decimals, each row twice": (
        lambda rng: rng.normal(size=(2, 2000)).round(2).repeat(2, 1),
        0,
    ),
    "a tenth copied": (lambda rng: rng.normal(size=(2, 2000))[:, np.arange(2200) % 2000], 0),
    "times 1e200": (each(lambda u: u * 1e200), 0.223),
    "times 1e-12": (each(lambda u: u * 1e-12), 0.223),
    "as dates": (each(lambda u: np.datetime64("2020") + (u * 1e9).astype("m8[ms]")), 0.223),
    "exp(3x)": (each(lambda u: np.exp(3 * u)), 0.223),
    "Cauchy margins": (each(lambda u: stats.cauchy.ppf(stats.norm.cdf(u))), 0.223),
    "one value of -9999": (with_outlier(-9999), 0.223),
    "noise of 1e-4": (
        lambda rng: (x := rng.normal(size=2000), x + 1e-4 * rng.normal(size=2000)),
        9.21,
    ),
    "16 stacked pairs": (lambda rng: ZhuModel(16, 3**0.5).sample(1000, rng), 2.30),
    "five integers against themselves": (lambda rng: [rng.integers(5, size=2000)] * 2, 1.609),
    "500 labels against a coin": (
        lambda rng: rng.integers([[500], [2]], size=(2, 2000)).astype(str),
        0,
    ),
    "independent integers": (lambda rng: rng.integers(5, size=(2, 2000)) + 10**9, 0),
    "each row five times": (lambda rng: np.tile(rng.normal(size=(2, 400)), 5), 0),
    "a resample": (lambda rng: rng.choice(rng.normal(size=(2, 2000)), 2000, axis=1), 0),
    "five labels against themselves": (lambda rng: [rng.choice(list("abcde"), 2000)] * 2, 1.609),
    "bits with a tenth flipped": (flipped_bits, 0.368),
    "two classes against a number": (two_classes, 0.337),
    "unique labels": (lambda rng: (np.arange(2000).astype(str), rng.random(2000) < 0.5), 0),
    "50 by 50 labels": (lambda rng: rng.integers(50, size=(2, 2000)).astype(str), 0),
}


@pytest.mark.parametrize("case", CASES)
def test_the_default_gives_the_right_value(case):
    make, truth = CASES[case]
    assert average(make) == pytest.approx(truth, abs=max(0.02, 0.03 * truth))


@for_numbers
@pytest.mark.parametrize("case", ["rounded to 0.1", "float32", "plus 1e9", "one value of 1e9"])
def test_every_estimator_keeps_only_its_own_bias(estimator, case):
    change = average(CASES[case][0], estimator=estimator) - average(base_pair, estimator=estimator)
    is_sensitive = estimator in ("kde-classical", "gaussian") and case == "one value of 1e9"
    assert abs(change) > 0.2 if is_sensitive else abs(change) < 0.02


@names
def test_a_constant_tells_exactly_nothing(rng, estimator):
    x, y = base_pair(rng, 100)
    result = mu.mutual_info(np.full(100, 3.3), y, estimator=estimator)
    assert (result.value, result.notes) == (0, ("x is constant, so it carries no information.",))
    plain = mu.mutual_info(x, y, estimator=estimator).value
    padded = mu.mutual_info(np.c_[x, np.ones(100)], y, given=["a"] * 100, estimator=estimator)
    assert padded.value == pytest.approx(plain)


@names
def test_copies_count_once(rng, estimator):
    x, y = base_pair(rng, 300)
    result = mu.mutual_info(np.tile(x, 3), np.tile(y, 3), estimator=estimator)
    assert result.value == mu.mutual_info(x, y, estimator=estimator).value
    assert (result.n, result.n_dropped) == (300, 600)
    assert "Copies were counted once" in result.notes[0]
    assert np.isnan(result.local[300:]).all()


def test_the_rule_on_copies_can_be_overridden(rng):
    x, y = base_pair(rng, 300)
    assert mu.mutual_info(np.tile(x, 3), np.tile(y, 3), duplicates="keep").n == 900
    x, y = x.round(), y.round()
    assert mu.mutual_info(x, y).n == 300
    assert mu.mutual_info(x, y, duplicates="drop").n == len(set(zip(x, y, strict=True)))


@pytest.mark.parametrize("n", [100, 2000])
@pytest.mark.parametrize(
    "make",
    [
        lambda rng, n: [u.round(1) for u in base_pair(rng, n)],
        lambda rng, n: [rng.integers(n // 4, size=n)] * 2,
        lambda rng, n: np.log1p(rng.poisson(np.exp(1 + 1.5 * rng.normal(size=n)), (2, n))),
        lambda rng, n: (x := rng.normal(size=n).round(3), x > 0),
    ],
)
def test_chance_repeats_are_not_copies(rng, make, n):
    assert mu.mutual_info(*make(rng, n), estimator="ksg").n == n


@names
def test_a_column_in_other_units_adds_nothing(rng, estimator):
    x, y = base_pair(rng, 300)
    twice = mu.mutual_info(np.c_[x, 32 - 1.8 * x], y, estimator=estimator)
    assert twice.value == mu.mutual_info(x, y, estimator=estimator).value
    assert mu.mutual_info(x, y, given=2 * x, estimator=estimator).value == 0


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_labels_beside_unscaled_numbers(rng, unit):
    x = rng.normal(size=2000)
    result = mu.mutual_info(x * unit, x > 0, estimator=KSG(scale="none"))
    assert result.value == pytest.approx(np.log(2), abs=0.02)


def test_one_value_off_the_grid_leaves_the_entropy(rng):
    counts = rng.geometric(0.5, 2000).astype(float)
    before = mu.entropy(counts).value
    counts[0] = 1.001
    assert mu.entropy(counts).value == pytest.approx(before, abs=0.04)


@pytest.mark.parametrize("function", [np.exp, np.negative, np.cbrt, np.tanh, lambda x: x + (x > 0)])
@pytest.mark.parametrize("n", [100, 2000])
def test_a_monotone_function_gives_a_large_lower_bound(rng, function, n):
    x = rng.normal(size=n)
    result = mu.mutual_info(x, function(x))
    assert np.isfinite(result.value)
    assert result.lower_bound
    assert result.correlation > 0.999


@pytest.mark.parametrize("period", [360, {"x": 360}])
def test_an_angle_at_its_wrap_point(rng, period):
    x, y = base_pair(rng)
    at_wrap, turned = (mu.mutual_info((20 * x + turn) % 360, y, period=period) for turn in (0, 180))
    assert at_wrap.value == pytest.approx(turned.value)
    assert at_wrap.value == pytest.approx(mu.mutual_info(x, y).value)


def test_identifiers_tell_nothing_and_say_so(rng):
    identifiers = [None, *map(str, range(1999))]
    result = mu.mutual_info(identifiers, rng.random(2000) < 0.5)
    assert result.value == pytest.approx(0, abs=1e-9)
    assert "hardly recur" in " ".join(result.notes)


def test_classes_of_one_member_change_little(rng):
    labels, y = two_classes(rng)
    with_lone = mu.mutual_info([*labels, *"abcde"], [*y, *rng.normal(size=5)])
    assert with_lone.n == 2005
    assert with_lone.value == pytest.approx(mu.mutual_info(labels, y).value, abs=0.02)


def test_a_condition_of_text_and_a_number(rng):
    def value():
        group, z = rng.integers(4, size=2000), rng.normal(size=2000)
        x, y = np.array([2 * group + z, group % 2 - z]) + rng.normal(size=(2, 2000))
        given = [[str(label), number] for label, number in zip(group, z, strict=True)]
        return mu.mutual_info(x, y, given=given).value

    assert np.mean([value() for _ in range(6)]) == pytest.approx(0, abs=0.01)


def test_numbers_can_be_declared_labels(rng):
    codes = rng.integers(5, size=500)
    y = codes % 2 + rng.normal(size=500)
    declared = mu.mutual_info(codes, y, categorical="x")
    assert declared.value == mu.mutual_info(codes.astype(str), y).value


def test_a_category_can_be_a_condition(rng):
    group = rng.integers(4, size=5000)
    x, y = 3 * group + rng.normal(size=(2, 5000))
    assert mu.mutual_info(x, y).value > 0.7
    assert mu.mutual_info(x, y, given=group.astype(str)).value == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("estimator", ["kde-mcd", "kde-classical"])
def test_a_kernel_refuses_a_line(rng, estimator):
    x, y = base_pair(rng, 200)
    on_line = 200 if estimator == "kde-classical" else 130
    y[:on_line] = 2 * x[:on_line]
    with pytest.raises(ValueError, match="linear function of the others"):
        mu.mutual_info(x, y, estimator=estimator)


def test_equal_radii_cannot_be_extrapolated():
    with pytest.raises(ValueError, match="choose a larger k2"):
        mu.entropy(np.arange(100), estimator=ZhuEnsemble(5, 6))


@pytest.mark.parametrize("scale", ["robust", "std", "rank", "none"])
def test_one_tie_leaves_the_nearest_neighbour_finite(rng, scale):
    x = rng.normal(size=2000)
    x[1] = x[0]
    result = mu.entropy(x, estimator=KSG(k=1, scale=scale), duplicates="keep")
    assert result.value == pytest.approx(1.419, abs=0.1)
