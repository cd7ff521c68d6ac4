"""Student's multivariate t about zero, whose columns grow large together."""

import functools
import math
from typing import NamedTuple

import numpy as np
from scipy import special

from mutuality.arrays import Floats
from mutuality.models.mixture import COST_PER_PARAMETER

_STEPS = 4  # it starts from a close fit
_RIDGE = 1e-9  # keeps the scatter invertible
_NORMAL_NODES = np.linspace(-7, 7, 281)


class Student(NamedTuple):
    freedom: float
    scatter: Floats

    def log_density(self, points: Floats, axes: list[int]) -> Floats:
        """Of the margin along `axes`. `points` is (axis, row) and has every axis."""
        scatter, half = self.scatter.take(axes, 0).take(axes, 1), (self.freedom + len(axes)) / 2
        distances = _squared_distances(points.take(axes, 0), scatter)
        constant = math.lgamma(half) - math.lgamma(self.freedom / 2)
        constant -= np.linalg.slogdet(scatter * (math.pi * self.freedom))[1] / 2
        return np.asarray(constant - half * np.log1p(distances / self.freedom))

    def sample(self, n: int, rng: np.random.Generator) -> Floats:
        normal = np.linalg.cholesky(self.scatter) @ rng.standard_normal((len(self.scatter), n))
        return np.asarray(normal / np.sqrt(rng.chisquare(self.freedom, n) / self.freedom))

    def refit(self, points: Floats) -> "Student":
        """Kent, Tyler and Vardi's iteration, which is EM with a faster rescaling."""
        scatter = self.scatter
        for _ in range(_STEPS):
            weights = 1 / (self.freedom + _squared_distances(points, scatter))
            scatter = (points * weights) @ points.T / weights.sum()
            scatter.flat[:: len(points) + 1] *= 1 + _RIDGE
        return Student(self.freedom, scatter)

    def cost(self, n: int) -> float:
        dimensions = len(self.scatter)
        each = dimensions * (dimensions + 3) / 2
        return COST_PER_PARAMETER * (2 + each * n / max(n - dimensions - 2, 1))


def student_scores(normal_scores: Floats, freedom: float) -> Floats:
    """The t quantiles at the same probabilities. Interpolated, since the exact ones are slow."""
    return np.sinh(np.interp(normal_scores, _NORMAL_NODES, _quantile_nodes(freedom)))


@functools.lru_cache(maxsize=256)
def _quantile_nodes(freedom: float) -> Floats:
    tails = special.stdtrit(freedom, special.ndtr(-np.abs(_NORMAL_NODES)))
    return np.asarray(-np.sign(_NORMAL_NODES) * np.arcsinh(tails))


def _squared_distances(points: Floats, scatter: Floats) -> Floats:
    whitened = np.linalg.inv(np.linalg.cholesky(scatter)) @ points
    return np.asarray(np.einsum("in,in->n", whitened, whitened))
