import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from mutuality.kernels import em
from mutuality.kernels.covariances import pad_rows
from mutuality.models.mixture import Mixture, fit_mixture
from mutuality.models.student import Student, student_scores
from tests.samples import SHAPES


def random_mixture(rng, size, dimensions):
    roots = rng.normal(size=(size, dimensions, dimensions + 2))
    means = 8 * rng.normal(size=(size, dimensions))
    return Mixture(rng.dirichlet(np.full(size, 9)), means, roots @ roots.transpose(0, 2, 1))


def log_joints(mixture, points, axes):
    return np.array(
        [
            np.log(weight)
            + stats.multivariate_normal(mean[axes], covariance[axes][:, axes]).logpdf(
                points[axes].T
            )
            for weight, mean, covariance in zip(*mixture, strict=True)
        ]
    )


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("axes", [[1], [2, 0], [0, 1, 2, 3]])
def test_margins_equal_their_twin(rng, shape, axes):
    mixture, points = random_mixture(rng, 3, 4), SHAPES[shape](rng, (4, 77))
    expected = special.logsumexp(log_joints(mixture, points, axes), axis=0)
    assert_allclose(mixture.log_density(points, axes), expected, rtol=1e-9)


def test_a_step_of_em_equals_its_twin(rng):
    points, shares = rng.normal(size=(3, 150)), rng.dirichlet([1, 1], 150).T
    mixture, padded = Mixture(np.empty(2), np.empty((2, 3)), np.empty((2, 3, 3))), pad_rows(shares)
    likelihood = em.improve(pad_rows(points), 150, padded, np.eye(3), 1, 0.0, *mixture)
    assert_allclose(mixture.weights, shares.mean(axis=1))
    assert_allclose(mixture.means, [np.average(points, 1, own) for own in shares])
    assert_allclose(
        mixture.covariances, [np.cov(points, aweights=own, ddof=0) for own in shares], atol=1e-5
    )
    logs = log_joints(mixture, points, [0, 1, 2])
    assert likelihood == pytest.approx(special.logsumexp(logs, axis=0).sum())
    assert_allclose(padded[:, :150], special.softmax(logs, axis=0), atol=1e-9)


def test_a_mixture_is_recovered_from_its_own_sample(rng):
    truth = random_mixture(rng, 3, 3)
    fitted, fresh = fit_mixture(truth.sample(3000, rng), rng), truth.sample(3000, rng)
    lost = truth.log_density(fresh, [0, 1, 2]) - fitted.log_density(fresh, [0, 1, 2])
    assert abs(lost.mean()) < 0.02


def test_student_equals_scipys(rng):
    student = Student(2.5, random_mixture(rng, 1, 3).covariances[0])
    points = student.sample(20_000, rng)
    twin = stats.multivariate_t(shape=student.scatter[:2, :2], df=2.5)
    assert_allclose(student.log_density(points, [0, 1]), twin.logpdf(points[:2].T))
    assert_allclose(
        Student(2.5, np.eye(3)).refit(points).scatter.diagonal(),
        student.scatter.diagonal(),
        rtol=0.05,
    )
    scores = np.linspace(-4, 4, 50)
    assert_allclose(
        student_scores(scores, 2.5), stats.t.ppf(stats.norm.cdf(scores), 2.5), rtol=1e-3
    )
