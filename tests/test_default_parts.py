"""Each part of the default estimator on its own."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from mutuality.data.arguments import read_query
from mutuality.data.handling import Handling
from mutuality.data.needs import Needs
from mutuality.data.prepare import prepare
from mutuality.data.variables import by_role
from mutuality.estimators.auto.blocks import independent_blocks
from mutuality.estimators.auto.calibration import calibrated
from mutuality.estimators.auto.curves import best_regression
from mutuality.estimators.auto.densities import best_model
from mutuality.estimators.auto.neighbours import corrected
from mutuality.estimators.auto.pair import measure_pairs
from mutuality.estimators.auto.summaries import narrowed, summarised
from mutuality.estimators.finding import Finding, chain_rule
from mutuality.kernels.scores import normal_quantiles
from mutuality.models.bootstrap import Replicate, parametric_bootstrap
from mutuality.models.labels import choose_labels, separated
from mutuality.models.residuals import without_condition
from mutuality.parallel import Workers
from tests.samples import BASE_TRUTH, base_pair


def sample_of(x, y, given=None):
    """Canonical, and with the input row of each of its own."""
    workers = Workers(1)
    sample = prepare(*read_query(by_role(x, y, given), Handling(), workers), Needs(), workers)
    return sample.canonical()[0]


def named(sample, name):
    return next(axis for axis, column in enumerate(sample.joint) if column.name == name)


def test_normal_quantiles_equal_scipys():
    shares = np.sort(np.append(np.linspace(1e-3, 1 - 1e-3, 999), [1e-10, 1 - 1e-10]))
    assert_allclose(normal_quantiles(shares), special.ndtri(shares), rtol=2e-9, atol=1e-12)


def test_few_levels_and_atoms_are_labels_but_rounded_numbers_are_not(rng):
    u = rng.normal(size=(3, 2000))
    sample = sample_of(u[0].round(), u[1].clip(0), u[2].round(3))
    few, atom, fine = (choose_labels(sample)[named(sample, name)] for name in ("x", "y", "given"))
    assert (few.is_whole, atom.is_whole, fine) == (True, False, None)
    numbers, labels = separated(sample.joint[named(sample, "y")], atom, rng)
    is_zero = u[1, sample.rows] <= 0
    assert (labels.levels.of_row == is_zero).all()
    assert np.median(numbers.values[is_zero]) == pytest.approx(np.median(numbers.values), abs=0.15)


def test_a_condition_is_taken_out_where_it_explains_something(rng):
    z, own, other = rng.normal(size=(3, 1000))
    sample = sample_of(3 * np.sin(2 * z) + own / 3, other, z)
    columns, are_curved = without_condition(sample, [None] * 3)
    x, y = named(sample, "x"), named(sample, "y")
    assert np.corrcoef(columns[x].values, own[sample.rows])[0, 1] > 0.97
    assert are_curved[x]
    assert columns[y] is sample.joint[y]


def test_blocks_hold_the_columns_that_are_linked(rng):
    a, b, c, noise = rng.normal(size=(4, 1000))
    blocks = independent_blocks(sample_of({"a": a, "b": b}, {"bent": a**2 + noise, "c": c}))
    assert sorted(len(block.joint) for block in blocks) == [1, 1, 2]
    assert sum(bool(block.x and block.y) for block in blocks) == 1


def test_a_pair_knows_when_its_neighbours_are_biased(rng):
    x, noise = rng.normal(size=(2, 2000))
    found, bias, _ = measure_pairs(sample_of(x, x**2 + noise))
    assert bias < 0.03
    assert found.only().value == pytest.approx(0.43, abs=0.06)
    assert measure_pairs(sample_of(x, np.sin(3 * x) + noise / 1000))[1] > 0.1


def test_regression_follows_a_curve_and_leaves_a_loose_line(rng):
    x, noise = rng.uniform(-1, 1, 1000), rng.normal(size=1000)
    fit = best_regression(sample_of(x, np.sin(6 * x) + noise / 100), -math.inf)
    assert (fit.target.name, fit.is_curved, fit.is_exact) == ("y", True, False)
    assert best_regression(sample_of(x, x + noise), -math.inf) is None


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda rng: np.exp(base_pair(rng, 600)), "Gaussian copula"),
        (lambda rng: rng.normal(size=(2, 2000)) / np.sqrt(rng.chisquare(2, 2000)), "t copula"),
        (lambda rng: rng.normal(size=(2, 600)) + 9 * rng.integers(3, size=600), "mixture"),
    ],
)
def test_the_density_that_made_the_data_is_chosen(rng, make, name):
    assert best_model(sample_of(*make(rng))).name == name


def test_calibration_keeps_a_right_model_and_corrects_a_wrong_one(rng):
    sample = sample_of(*base_pair(rng))
    model = best_model(sample)
    assert calibrated(model, sample).value == pytest.approx(BASE_TRUTH, abs=0.04)
    x, noise = rng.normal(size=(2, 2000))
    assert calibrated(model, sample_of(x, x**2 + noise)).path.endswith("neighbours")


def test_a_gap_within_the_noise_is_ignored_and_a_large_one_believed():
    model = Finding(np.full(10, 0.5), "model")
    assert corrected(model, np.full(10, 0.51), 0.01) is model
    assert corrected(model, np.full(10, 0.7), 0.01).value == pytest.approx(0.7, abs=1e-4)


def test_the_bootstrap_measures_optimism_bias_and_noise(rng):
    def replicate():
        truth = rng.normal(size=10_000)
        return Replicate(truth, truth + 0.1, truth - 0.2 + rng.normal(size=10_000))

    assert parametric_bootstrap(replicate, 4)[1:] == pytest.approx((0.1, -0.2, 0.012), abs=0.011)


def test_summaries_find_the_one_direction_that_matters(rng):
    x, y = rng.normal(size=(2, 2000, 5))
    y[:, 0] = x.sum(axis=1) + y[:, 0] / 2
    summary = summarised(sample_of(x, y))
    assert abs(np.corrcoef(summary.x[0].values, summary.y[0].values)[0, 1]) > 0.9


def test_too_many_columns_for_the_rows_are_narrowed(rng):
    assert len(narrowed(sample_of(*rng.normal(size=(2, 60, 30)))).joint) == 6


def test_the_chain_rule_splits_every_part_off_once():
    assert chain_rule(list("abc"), lambda x, y: (x, y)) == [(["a"], ["b", "c"]), (["b"], ["c"])]
