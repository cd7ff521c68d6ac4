"""What the measures return."""

import math
from dataclasses import dataclass
from typing import Any

from mutuality.arrays import Floats

_UNITS = {math.e: "nats", 2: "bits", 10: "hartleys"}


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """An estimated amount of information. `float(estimate)` is its value.

    Attributes:
        value: In the unit of `base`. It is not clipped at zero, which would bias averages.
        local: The pointwise value of each input row, NaN where a row was left out. The mean of
            the others is `value`.
        n: The rows used.
        n_dropped: The rows left out, for a missing value or as copies.
        base: The base of the logarithm.
        estimator: The estimator's name.
        path: Which of the estimator's methods gave the value.
        lower_bound: Whether the data show this much, but cannot settle how much more.
        notes: What was done to the data.
    """

    value: float
    local: Floats
    n: int
    n_dropped: int
    base: float
    estimator: str
    path: str
    lower_bound: bool
    notes: tuple[str, ...]

    @property
    def unit(self) -> str:
        return _UNITS.get(self.base, f"base-{self.base:g} units")

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        bound = "at least " if self.lower_bound else ""
        return f"{bound}{self.value:z.3f} {self.unit} (n = {self.n:,}, {self.estimator})"

    def to_dict(self) -> dict[str, Any]:
        """Everything but the pointwise values, in types that JSON can hold."""
        names = ("value", "unit", "lower_bound", "n", "n_dropped", "estimator", "path")
        return {name: getattr(self, name) for name in names} | {"notes": list(self.notes)}


class MutualInfo(Estimate):
    """An estimate of mutual information."""

    @property
    def correlation(self) -> float:
        """√(1 - e^(-2I)), from 0 to 1. For a Gaussian pair it is the size of Pearson's r."""
        nats = max(self.value * math.log(self.base), 0.0)
        return math.sqrt(abs(math.expm1(-2 * nats)))

    def to_dict(self) -> dict[str, Any]:
        return {"value": self.value, "correlation": self.correlation} | super().to_dict()
