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
from mutuality.estimators.auto.calibration import by_density
from mutuality.estimators.auto.choice import Contest, best
from mutuality.estimators.auto.counting import by_counts
from mutuality.estimators.auto.curves import by_curve
from mutuality.estimators.auto.densities import Model, best_model, overcount
from mutuality.estimators.auto.leaks import without_leak
from mutuality.estimators.auto.linear import by_closed_form
from mutuality.estimators.auto.neighbours import corrected
from mutuality.estimators.auto.pair import by_neighbours, by_ranks
from mutuality.estimators.auto.reduction import narrowed, rows_that_tell
from mutuality.estimators.auto.summaries import by_summaries
from mutuality.estimators.finding import Finding, chain_rule
from mutuality.estimators.gaussian import GaussianCopula
from mutuality.kernels.scores import normal_quantiles
from mutuality.models.bootstrap import Replicate, parametric_bootstrap
from mutuality.models.canonical import canonical_variates, correlations_of, fresh_variates
from mutuality.models.components import bumps, principal_components
from mutuality.models.labels import choose_labels, separated, with_codes_as_categories
from mutuality.models.mixture import growing_mixtures
from mutuality.models.residuals import without_condition
from mutuality.parallel import Workers
from tests.samples import BASE_TRUTH, base_pair

BY_COPULA = GaussianCopula().local_mutual_info
ALONE = Contest([], BY_COPULA, BY_COPULA)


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
    columns, are_curved, _ = without_condition(sample, [None] * 3)
    x, y = named(sample, "x"), named(sample, "y")
    assert np.corrcoef(columns[x].values, own[sample.rows])[0, 1] > 0.97
    assert are_curved[x]
    assert columns[y] is sample.joint[y]


def test_blocks_hold_the_columns_that_are_linked(rng):
    a, b, c, noise = rng.normal(size=(4, 1000))
    blocks = independent_blocks(sample_of({"a": a, "b": b}, {"bent": a**2 + noise, "c": c}))
    assert [sorted(column.name for column in block.joint) for block in blocks] == [
        ["x (column 'a')", "y (column 'bent')"]
    ]


def test_blocks_link_a_wave_that_is_finer_than_their_cosines(rng):
    x, y = rng.random((2, 1000, 3))
    y[:, 0] = np.sin(90 * x[:, 0]) + y[:, 0]
    assert [len(block.joint) for block in independent_blocks(sample_of(x, y))] == [2]


def test_the_surest_large_value_wins_and_takes_on_a_rivals_signs_of_more():
    def finding(value, path, noise, shortfall=0.0):
        return Finding(np.full(4, value), path, False, noise, shortfall)

    assert best([finding(1.0, "precise", 0.01), finding(1.1, "noisy", 0.1)]).path == "precise"
    assert best([finding(1.0, "precise", 0.01), finding(1.3, "noisy", 0.1)]).path == "noisy"
    winner = best([finding(1.0, "first", 0.0), finding(0.9, "second", 0.0, 1.0)])
    assert (winner.path, winner.shortfall) == ("first", pytest.approx(0.4))


def test_a_pair_knows_when_its_neighbours_are_biased(rng):
    x, noise = rng.normal(size=(2, 2000))
    found, is_final = by_neighbours(sample_of(x, x**2 + noise), ALONE)
    assert is_final
    assert found.value == pytest.approx(0.43, abs=0.06)
    found, is_final = by_neighbours(sample_of(x, np.sin(3 * x) + noise / 1000), ALONE)
    assert not is_final
    assert found.shortfall > 0.5


def test_ranks_bound_a_wave_of_any_fineness_and_offer_nothing_on_noise(rng):
    x, noise = rng.random((2, 2000))
    found = by_ranks(sample_of(x, np.sin(700 * x)), ALONE).finding
    assert found.lower_bound
    assert found.value > 0.3
    assert by_ranks(sample_of(x, noise), ALONE) is None


def test_values_that_recur_are_counted_and_others_are_not(rng):
    bits = rng.integers(2, size=(1000, 3))
    found = by_counts(sample_of(bits, bits.sum(axis=1) % 2), ALONE).finding
    assert found.value == pytest.approx(math.log(2), abs=0.01)
    assert by_counts(sample_of(bits, rng.normal(size=1000)), ALONE) is None


def test_numbers_are_codes_if_their_order_means_nothing(rng):
    level, noise = rng.integers(40, size=1000), rng.normal(size=1000)
    for means, is_code in [(rng.normal(size=40), True), (np.linspace(-2, 2, 40), False)]:
        sample = with_codes_as_categories(sample_of(level, means[level] + noise))
        assert sample.joint[named(sample, "x")].is_category == is_code


def test_rows_that_are_alone_in_their_condition_are_left_out(rng):
    site = np.r_[np.arange(50).repeat(2), np.arange(50, 150)].astype(str)
    sample = sample_of(*rng.normal(size=(2, 200)), site)
    assert sorted(rows_that_tell(sample, sample.rows)[1]) == list(range(100))


def test_a_joint_fit_keeps_what_the_residuals_share(rng):
    z, (own, other) = rng.normal(size=(500, 15)), rng.normal(size=(2, 500))
    folds, other = 3 * np.abs(z @ rng.normal(size=(15, 2)) / 4).T, 0.8 * own + 0.6 * other
    sample = sample_of(folds[0] + own, folds[1] + other, z)
    apart, jointly = (
        np.corrcoef([one.values for one in without_condition(sample, [None] * 17, way)[0]])[0, 1]
        for way in (False, True)
    )
    assert apart < jointly - 0.05
    assert jointly == pytest.approx(0.8, abs=0.1)


def test_what_neighbours_in_the_condition_share_is_taken_off(rng):
    z, own, other = rng.normal(size=(3, 1000))
    sample = sample_of(np.sin(5 * z) + own / 2, np.sin(5 * z) + other / 2, z)
    leaky = BY_COPULA(sample)
    assert leaky.value > 0.2
    assert without_leak(leaky, sample, 0, BY_COPULA).value == pytest.approx(0, abs=0.07)
    sample = sample_of(own, own + other, z)
    sound = BY_COPULA(sample)
    assert without_leak(sound, sample, 0, BY_COPULA) is sound


def test_regression_follows_a_curve_and_leaves_a_loose_line(rng):
    x, noise = rng.uniform(-1, 1, 1000), rng.normal(size=1000)
    found = by_curve(sample_of(x, np.sin(6 * x) + noise / 100), ALONE).finding
    assert (found.path, found.lower_bound) == ("regression", False)
    assert found.value == pytest.approx(3.7, abs=0.15)
    assert by_curve(sample_of(x, x + noise), ALONE) is None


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


def test_a_right_density_is_kept_and_is_final(rng):
    found, is_final = by_density(sample_of(*base_pair(rng)), ALONE)
    assert found.value == pytest.approx(BASE_TRUTH, abs=0.04)
    assert is_final


def test_a_density_that_counts_one_link_several_times_is_caught(rng):
    a, b = base_pair(rng, 1000)
    x, y = (np.cos(np.outer(u, np.linspace(0.3, 1.5, 6)) + np.arange(6)) for u in (a, b))
    sample = sample_of(x + rng.normal(size=x.shape) / 30, y + rng.normal(size=x.shape) / 30)
    gaussian = next(growing_mixtures(sample.points(), rng))[1]
    assert overcount(Model(gaussian, sample.points(), "Gaussian", False), sample) > 0.1
    x = rng.normal(size=(1000, 3))
    sample = sample_of(x, x + rng.normal(size=x.shape))
    assert overcount(best_model(sample), sample) == 0


def test_the_closed_form_is_offered_only_where_a_side_is_gaussian(rng):
    x, noise = rng.normal(size=(2, 400, 60))
    found = by_closed_form(sample_of(x, x / 3 + noise), ALONE).finding
    assert found.value == pytest.approx(30 * math.log(10 / 9), abs=0.6)
    cluster = 8 * (rng.random((400, 1)) < 0.5)
    assert by_closed_form(sample_of(x + cluster, noise + cluster), ALONE) is None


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
    found = by_summaries(sample_of(x, y), ALONE).finding
    assert found.value == pytest.approx(math.log(21) / 2, abs=0.08)
    assert by_summaries(sample_of(x, rng.normal(size=x.shape)), ALONE) is None


def test_canonical_variates_find_a_hidden_function_and_nothing_in_noise(rng):
    def variates(x, y):
        return canonical_variates(*(principal_components(bumps(u, 200), 200) for u in (x, y)))

    x, y = rng.normal(size=(2, 3, 3000))
    assert not variates(x, y).fitted.size
    y[2] = x[0] * x[1] + 0.3 * y[2]
    assert np.abs(np.corrcoef(variates(x, y).held_out[0], x[0] * x[1])[-1, :-1]).max() > 0.6


def test_powers_of_a_variate_correlate_too_but_are_not_fresh(rng):
    a, noise = rng.normal(size=(2, 1, 2000))
    variates = canonical_variates(
        *(principal_components(bumps(u, 100), 100) for u in (a, a + noise / 3))
    )
    assert correlations_of(variates.held_out)[:3] == pytest.approx(
        0.9 ** (np.arange(1, 4) / 2), abs=0.06
    )
    assert fresh_variates(variates, 0, 9)[:5].tolist() == [True, False, False, False, False]


def test_too_many_columns_for_the_rows_are_narrowed(rng):
    assert len(narrowed(sample_of(*rng.normal(size=(2, 60, 30)))).joint) == 6


def test_the_chain_rule_splits_every_part_off_once():
    assert chain_rule(list("abc"), lambda x, y: (x, y)) == [(["a"], ["b", "c"]), (["b"], ["c"])]
