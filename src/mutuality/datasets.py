"""Samplers that know their true mutual information, for checking an estimator.

>>> from mutuality import datasets
>>> model = datasets.ZhuModel(d=3, beta=0.5)
>>> x, y = model.sample(512)
>>> x.shape, round(model.mutual_info, 3)
((512, 3), 2.414)
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mutuality.arrays import Floats
from mutuality.settings import require_choice, require_integer, require_number

__all__ = ["DadkhahMixture", "ZhuModel"]

_MIXTURE_MEANS = {1: (0.0, 0.0), 2: (20.0, 0.0), 3: (0.0, 20.0), 4: (20.0, 20.0)}
_MIXTURE_CORRELATION = 0.99


@dataclass(frozen=True)
class ZhuModel:
    """y = x + beta · noise, both standard normal in `d` dimensions (Zhu et al., Eq. 34).

    With `beta=math.inf`, y is the noise alone.
    """

    d: int = 3
    beta: float = 0.5

    def __post_init__(self) -> None:
        require_integer("d", self.d, at_least=1)
        if self.beta != math.inf:
            require_number("beta", self.beta, above=0)

    @property
    def mutual_info(self) -> float:
        """The true value, in nats."""
        return self.d / 2 * math.log1p(self.beta**-2)

    def sample(self, n: int, rng: int | np.random.Generator | None = 0) -> tuple[Floats, Floats]:
        """x and y, each of `n` rows by `d` columns."""
        require_integer("n", n, at_least=1)
        x, noise = np.random.default_rng(rng).standard_normal((2, n, self.d))
        return x, noise if self.beta == math.inf else x + self.beta * noise


@dataclass(frozen=True)
class DadkhahMixture:
    """A share `alpha` of rows with correlation 0.99, among independent standard normal pairs.

    In Dadkhah et al.'s models 1 to 4, that share is centred at (0, 0), (20, 0), (0, 20), (20, 20).
    """

    model: int = 1
    alpha: float = 0.5

    def __post_init__(self) -> None:
        require_choice("model", self.model, _MIXTURE_MEANS)
        if not 0 <= self.alpha <= 1:
            raise ValueError(f"alpha must be from 0 to 1, not {self.alpha}")

    @cached_property
    def mutual_info(self) -> float:
        """The true value in nats, by quadrature over each component."""
        nodes = np.linspace(-8, 8, 641)  # several to each standard deviation of the thin ridge
        standard = np.array(np.meshgrid(nodes, nodes)).reshape(2, -1)
        weights = np.exp(_log_normal(standard).sum(axis=0)) * (nodes[1] - nodes[0]) ** 2
        pointwise = (1 - self.alpha) * self._pointwise(*standard)
        pointwise += self.alpha * self._pointwise(*self._correlated(standard))
        return float((weights * pointwise).sum())

    def sample(
        self, n: int = 200, rng: int | np.random.Generator | None = 0
    ) -> tuple[Floats, Floats]:
        """x and y in random row order, with exactly round(n · alpha) correlated rows."""
        require_integer("n", n, at_least=1)
        generator = np.random.default_rng(rng)
        points = generator.standard_normal((2, n))
        chosen = generator.permutation(n)[: round(n * self.alpha)]
        points[:, chosen] = self._correlated(points[:, chosen])
        return points[0], points[1]

    def _correlated(self, standard: Floats) -> Floats:
        rho, (mean_x, mean_y) = _MIXTURE_CORRELATION, _MIXTURE_MEANS[self.model]
        x, noise = standard
        return np.array([mean_x + x, mean_y + rho * x + math.sqrt(1 - rho**2) * noise])

    def _pointwise(self, x: Floats, y: Floats) -> Floats:
        rho, (mean_x, mean_y) = _MIXTURE_CORRELATION, _MIXTURE_MEANS[self.model]
        with np.errstate(divide="ignore"):
            log_shares = np.log([1 - self.alpha, self.alpha])

        def mix(independent: Floats, correlated: Floats) -> Floats:
            return np.asarray(np.logaddexp(log_shares[0] + independent, log_shares[1] + correlated))

        spread = math.sqrt(1 - rho**2)
        y_given_x = _log_normal((y - mean_y - rho * (x - mean_x)) / spread) - math.log(spread)
        joint = mix(_log_normal(x) + _log_normal(y), _log_normal(x - mean_x) + y_given_x)
        margin_x = mix(_log_normal(x), _log_normal(x - mean_x))
        return joint - margin_x - mix(_log_normal(y), _log_normal(y - mean_y))


def _log_normal(values: Floats) -> Floats:
    return -(values**2 + math.log(2 * math.pi)) / 2
