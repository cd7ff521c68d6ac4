"""What `information_map` returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.layout import Layout
from mutuality.engine.answers import Answers
from mutuality.results import map_plot
from mutuality.results.estimates import unit_of
from mutuality.results.plots import SIGNIFICANT
from mutuality.settings import require_share

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class InformationMap:
    """Arrays shaped like the data less the axis of its observations, with any xarray coordinates.

    Attributes:
        values: In the unit of `base`. They are not clipped at zero. A cell without data is NaN.
        stderr: The spread of each value from sample to sample.
        pvalues: Corrected for all cells, or None without a test. A cell has that of its cluster.
        clusters: Each cell's cluster, from 1 for the heaviest, and 0 outside all. It is None with
            another correction.
        correction: "cluster", "max" or "fdr", or None without a test.
        n: The observations that each cell used.
        lower_bound: Where the data show this much, but cannot settle how much more.
        is_approximate: Where the value is the quick approximation.
        base: The base of the logarithm.
        estimator: The estimator's name.
        notes: What was done to the data.
    """

    values: Any
    stderr: Any
    pvalues: Any
    clusters: Any
    correction: str | None
    n: Any
    lower_bound: Any
    is_approximate: Any
    base: float
    estimator: str
    notes: tuple[str, ...]
    _layout: Layout
    _measure: str

    @classmethod
    def of(
        cls,
        layout: Layout,
        answers: Answers,
        is_approximate: Flags,
        corrected: tuple[Floats, Integers | None] | None,
        correction: str,
        base: float,
        estimator: str,
        notes: Sequence[str],
        measure: str = "information",
    ) -> "InformationMap":
        pvalues, clusters = corrected or (None, None)
        arrays = {
            "values": answers["value"] / math.log(base),
            "stderr": answers["stderr"] / math.log(base),
            "pvalues": None if pvalues is None else np.where(answers["n"] > 0, pvalues, np.nan),
            "clusters": clusters,
            "n": answers["n"].astype(np.int64),
            "lower_bound": answers["lower_bound"].copy(),
            "is_approximate": is_approximate,
        }
        return cls(
            **{name: u if u is None else layout.shaped(u, name) for name, u in arrays.items()},
            correction=correction if corrected else None,
            base=float(base),
            estimator=estimator,
            notes=tuple(dict.fromkeys(notes)),
            _layout=layout,
            _measure=measure,
        )

    @property
    def unit(self) -> str:
        return unit_of(self.base)

    def __repr__(self) -> str:
        values, shape = np.ravel(self.values), " by ".join(map(str, self._layout.shape)) or "1"
        lines = [f"A map of {shape} cells (n = {np.max(np.asarray(self.n)):,}, {self.estimator})"]
        chosen = ~np.isnan(values)
        if self.pvalues is not None:
            chosen = np.ravel(self.pvalues) <= SIGNIFICANT
            lines.append(f"p ≤ {SIGNIFICANT} ({self.correction}): {chosen.sum():,} cell(s)")
            if self.clusters is not None and chosen.any():
                lines[-1] += f" in {len(np.unique(np.ravel(self.clusters)[chosen])):,} cluster(s)"
        if chosen.any():
            peak = int(np.where(chosen, values, -np.inf).argmax())
            place = self._layout.place_of(peak)
            lines.append(f"highest of them: {values[peak]:z.3f} {self.unit} at {place}")
        return "\n".join(lines)

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        at: Any = None,
        times: Any = None,
        channels: Any = None,
        level: float = SIGNIFICANT,
    ) -> "Axes":
        """A time course with its significant spans, or a map with its significant cells outlined.

        Args:
            ax: Where to draw.
            at: The part to draw, by a place or label along each leading axis: one channel gives
                its time course. With three axes or more, the default holds the highest value.
            times: What the last axis stands for, unless xarray's coordinates say.
            channels: The same for the axis before it.
            level: The p-value up to which a cell is marked.
        """
        require_share("level", level)
        is_found = None if self.pvalues is None else np.asarray(self.pvalues) <= level
        drawn = map_plot.Drawn(
            np.asarray(self.values),
            np.asarray(self.stderr),
            is_found,
            f"{self._measure} ({self.unit})",
            f"{'q' if self.correction == 'fdr' else 'p'} ≤ {level:g} ({self.correction})",
        )
        return map_plot.draw(drawn, self._layout, at, times, channels, ax)
