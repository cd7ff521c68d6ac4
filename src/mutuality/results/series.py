"""What the functions on time series return."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mutuality.arrays import Integers
from mutuality.lazy import cached_property
from mutuality.results import plots
from mutuality.results.estimates import MutualInfo
from mutuality.results.tables import Estimates, Matrix

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Storage(MutualInfo):
    """Active information storage, with the `history` and the `theiler` window that it used."""

    history: int
    theiler: int

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"history": self.history, "theiler": self.theiler}


@dataclass(frozen=True, eq=False, repr=False)
class TransferEntropy(MutualInfo):
    """Transfer entropy, with the settings that it used and, if asked for, a `pvalue`.

    Each pointwise value in `local` stands in the row of the target value that it is about.
    """

    lag: int
    source_history: int
    target_history: int
    theiler: int
    pvalue: float | None

    def __repr__(self) -> str:
        tested = "" if self.pvalue is None else f", p = {self.pvalue:.3g}"
        histories = f"histories {self.source_history} and {self.target_history}"
        return f"{super().__repr__()} at lag {self.lag}, {histories}{tested}"

    def to_dict(self) -> dict[str, Any]:
        names = ["lag", "source_history", "target_history", "theiler"]
        names += ["pvalue"] * (self.pvalue is not None)
        return super().to_dict() | {name: getattr(self, name) for name in names}


@dataclass(frozen=True, eq=False, repr=False)
class TransferMatrix(Matrix):
    """The estimates of `pairwise_transfer_entropy`, with the settings that each one used."""

    _chosen: dict[str, Integers]  # by pair

    @property
    def lag(self) -> Integers:
        """It is 0 on the diagonal, as the histories are."""
        return self._setting("lag")

    @property
    def source_history(self) -> Integers:
        return self._setting("source_history")

    @property
    def target_history(self) -> Integers:
        return self._setting("target_history")

    def _setting(self, name: str) -> Integers:
        return self._grid.spread(np.append(self._chosen[name], 0).take)

    def _cells(self, places: Integers, with_trend: bool = True) -> dict[str, Any]:
        cells = super()._cells(places, with_trend)
        reason = {"reason": cells.pop("reason")}
        return cells | {name: own[places] for name, own in self._chosen.items()} | reason


@dataclass(frozen=True, eq=False, repr=False)
class LagScan(Estimates):
    """The estimates of `lagged_mutual_info`, one for each of `lags`."""

    lags: Integers
    theiler: int
    _find_threshold: Callable[[], float]

    @property
    def best_lag(self) -> int:
        return int(self.lags[self.values.argmax()])

    @property
    def first_minimum(self) -> int | None:
        """The first positive lag after which the values rise by more than their errors, if any.

        Of a series against itself, it is the usual `delay` (Fraser and Swinney, 1986).
        """
        places = [place for place in self.lags.argsort().tolist() if self.lags[place] > 0]
        lowest = places[0] if places else 0
        for place in places:
            if self.values[place] < self.values[lowest]:
                lowest = place
            elif self.values[place] > self.values[lowest] + self.stderr[lowest]:
                return int(self.lags[lowest])
        return None

    @cached_property
    def threshold(self) -> float:
        """What the highest value exceeds one time in twenty if the series are unrelated.

        Its first use repeats the scan 39 times, or 19 with a condition.
        """
        return self._find_threshold() / math.log(self.base)

    def to_frame(self) -> Any:
        return self._frame(self._first(None))

    def plot(self, ax: "Axes | None" = None, threshold: bool = True) -> "Axes":
        """The values by lag, with two standard errors either way."""
        return plots.lag_scan(self._drawn, self.lags, ax, self.threshold if threshold else None)

    def _array(self, name: str) -> NDArray[Any]:
        return self._store.read(name, np.arange(self._count))

    def _fields(self, count: int) -> dict[str, Any]:
        cells = self._cells(np.arange(count), with_trend=False)
        del cells["reason"]
        if "threshold" in vars(self):
            cells["significant"] = cells["value"] > self.threshold
        return {"lag": self.lags[:count]} | cells
