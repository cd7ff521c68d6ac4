import numpy as np
import pytest
from numpy.testing import assert_allclose

from mutuality.kernels.column import sort_column
from mutuality.kernels.regression.pieces import fit_pieces
from mutuality.kernels.regression.polynomial import standardise
from mutuality.kernels.regression.unrolling import unroll
from mutuality.models.network import growing_networks


@pytest.mark.parametrize("degree", [0, 1, 5])
def test_studentised_residuals_equal_their_twin(rng, degree):
    x, y = rng.normal(size=(2, 40))
    residuals, log_spreads = np.empty((2, 40))
    standardise(x, y, degree, residuals, log_spreads, np.empty((4, 40)))
    design = np.vander(x, degree + 1)
    hat, freedom = design @ np.linalg.pinv(design), 40 - degree - 1
    spread = np.linalg.norm(y - hat @ y) / np.sqrt(freedom)
    assert_allclose(residuals, (y - hat @ y) / spread / np.sqrt(1 - hat.diagonal()))
    assert_allclose(log_spreads, np.log(spread) + 0.5 / freedom)


@pytest.mark.parametrize("curve", [np.abs, lambda x: np.sin(9 * x), lambda x: 3 * x])
def test_pieces_find_the_noise_despite_an_outlier(rng, curve):
    x, noise = rng.uniform(-1, 1, 2000), rng.normal(size=2000)
    y = curve(x) + 1e-3 * noise
    y[0] = 1e6
    fit = fit_pieces(sort_column(x), y)
    assert np.median(fit.log_spreads) == pytest.approx(np.log(1e-3), abs=0.1)
    assert np.corrcoef(fit.residuals[1:], noise[1:])[0, 1] > 0.9
    assert not fit.is_exact


def test_an_unrolled_circle_keeps_its_length_and_width(rng):
    angle, radius = rng.uniform(0, 2 * np.pi, 3000), 1 + 1e-3 * rng.normal(size=3000)
    curve = unroll(radius * np.array([np.cos(angle), np.sin(angle)]))
    assert np.ptp(curve.along.values) == pytest.approx(2 * np.pi, rel=0.05)
    assert curve.log_spreads.mean() == pytest.approx(np.log(1e-3), abs=0.06)


def test_a_network_finds_an_interaction_and_nothing_in_noise(rng):
    inputs, noise = rng.normal(size=(5, 1000)), rng.normal(size=1000)
    target = inputs[0] * inputs[1] + 0.1 * noise
    residuals = list(growing_networks(inputs, len(inputs), target, rng))[-1].residuals(
        inputs, target
    )
    assert np.median(np.abs(residuals)) == pytest.approx(0.1 * np.median(np.abs(noise)), rel=0.1)
    assert len(list(growing_networks(inputs, len(inputs), noise, rng))) == 1
