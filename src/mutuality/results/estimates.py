"""What the measures return."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from mutuality.arrays import Floats
from mutuality.lazy import cached_property
from mutuality.results import plots
from mutuality.settings import require_share

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_UNITS = {math.e: "nats", 2: "bits", 10: "hartleys"}
_ROUNDING = 1e-12


def unit_of(base: float) -> str:
    return _UNITS.get(base, f"base-{base:g} units")


def correlation_of(information: Floats | float, base: float) -> Any:
    return np.sqrt(np.abs(np.expm1(-2 * math.log(base) * np.maximum(information, 0))))


def strength_of(information: Floats | float, base: float, ceiling: Floats | float) -> Any:
    """The correlation over that of `ceiling` nats (Joe, 1989). A constant has none."""
    most = correlation_of(ceiling, math.e)
    share = correlation_of(information, base) / np.where(most == 0, np.inf, most)
    return np.where(share > 1 - _ROUNDING, 1.0, share)


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """An estimated amount of information. `float(estimate)` is its value.

    Attributes:
        value: In the unit of `base`. It is not clipped at zero, which would bias averages.
        stderr: Its spread from sample to sample, quickly estimated. `interval` is more careful.
        local: The pointwise value of each input row, NaN where a row was left out. The mean of
            the others is `value`.
        n: The rows used.
        n_dropped: The rows left out, for a missing value, as copies or to thin a series.
        base: The base of the logarithm.
        estimator: The estimator's name.
        path: Which of the estimator's methods gave the value.
        lower_bound: Whether the data show this much, but cannot settle how much more.
        notes: What was done to the data.
    """

    value: float
    stderr: float
    local: Floats
    n: int
    n_dropped: int
    base: float
    estimator: str
    path: str
    lower_bound: bool
    notes: tuple[str, ...]
    _margins: Callable[[float, float, float], tuple[float, float]]
    _ceiling: Callable[[], float]  # in nats, if this is information that columns share

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """A confidence interval. The first call takes about six times as long as the estimate.

        For the default estimator it allows for leftover bias. For the others it describes only
        the spread from sample to sample. If `lower_bound` is set, it has no upper end.
        """
        require_share("level", level)
        nats = math.log(self.base)
        below, above = self._margins(level, self.value * nats, self.stderr * nats)
        high = math.inf if self.lower_bound else self.value + above / nats
        return self.value - below / nats, high

    @property
    def unit(self) -> str:
        return unit_of(self.base)

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        bound = "at least " if self.lower_bound else ""
        amount = f"{self.value:z.3f} ± {self.stderr:.3f} {self.unit}"
        return f"{bound}{amount} (n = {self.n:,}, {self.estimator})"

    def to_dict(self) -> dict[str, Any]:
        """Everything but the pointwise values, in types that JSON can hold."""
        names = ("value", "stderr", "unit", "lower_bound", "n", "n_dropped", "estimator", "path")
        return {name: getattr(self, name) for name in names} | {"notes": list(self.notes)}


class Divergence(Estimate):
    """An estimate of a divergence, which cannot be negative."""

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """As for any estimate, but raised to lie above zero."""
        low, high = super().interval(level)
        return max(low, 0.0), high - min(self.value, 0.0)


class MutualInfo(Divergence):
    """An estimate of mutual information: the divergence from independence."""

    @property
    def correlation(self) -> float:
        """√(1 - e^(-2I)), from 0 to 1. For a Gaussian pair it is the size of Pearson's r."""
        return float(correlation_of(self.value, self.base))

    @cached_property
    def strength(self) -> float:
        """`correlation` over the most that it could be, so 0 to 1 for numbers and labels alike."""
        return float(strength_of(self.value, self.base, self._ceiling()))

    def plot(self, x: Any, y: Any, ax: "Axes | None" = None) -> "Axes":
        """A scatter of the two columns that were measured, coloured by `local`."""
        return plots.pointwise(self.local, self.unit, repr(self), x, y, ax)

    def to_dict(self) -> dict[str, Any]:
        scores = {"correlation": self.correlation, "strength": self.strength}
        return {"value": self.value} | scores | super().to_dict()


@dataclass(frozen=True, eq=False, repr=False)
class IndependenceTest:
    """The outcome of a resampling test.

    Attributes:
        pvalue: (1 + the resamples whose statistic is at least as large) / (1 + the resamples).
        statistic: A named estimator's value in nats. For the default, a score of the evidence.
        null_distribution: The statistic of each resample.
        null: How the rows were resampled, such as "permutation" or "circular shift".
        n: The rows used.
        n_dropped: The rows left out, for a missing value, as copies or to thin a series.
        estimator: The estimator's name.
        notes: What was done to the data.
    """

    pvalue: float
    statistic: float
    null_distribution: Floats
    null: str
    n: int
    n_dropped: int
    estimator: str
    notes: tuple[str, ...]

    @property
    def n_resamples(self) -> int:
        return len(self.null_distribution)

    def __repr__(self) -> str:
        return (
            f"p = {self.pvalue:.3g} (n = {self.n:,}, {self.estimator}, "
            f"{self.null}, {self.n_resamples:,} resamples)"
        )

    def to_dict(self) -> dict[str, Any]:
        """Everything but the null distribution, in types that JSON can hold."""
        names = ("pvalue", "statistic", "null", "n_resamples", "n", "n_dropped", "estimator")
        return {name: getattr(self, name) for name in names} | {"notes": list(self.notes)}
