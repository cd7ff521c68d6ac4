"""Pictures of results. Names from the data are drawn as they are, never as mathematics."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.variables import Variable, by_role, read_arguments, split_arguments

if TYPE_CHECKING:
    from matplotlib.axes import Axes

AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
_MOST_LABELS, _LONGEST_LABEL, _MOST_POINTS = 60, 32, 20_000
INK, FAINT = "#1f5f8b", "#a9b4bc"
SIGNIFICANT = 0.05


class Cells(NamedTuple):
    """What is drawn of some estimates."""

    values: Floats
    stderr: Floats
    lower_bound: Flags
    qvalues: Floats | None
    unit: str


def ranking(
    result: Cells, features: Sequence[Any], target: Any, ax: "Axes | None", top: int
) -> "Axes":
    shown = np.flatnonzero(np.isfinite(result.values))[:top]
    names = [f"{features[i]}{' (at least)' * bool(result.lower_bound[i])}" for i in shown]
    is_faint = (
        np.zeros(len(shown)) if result.qvalues is None else result.qvalues[shown] > SIGNIFICANT
    )
    colours = [FAINT if faint else INK for faint in is_faint]
    ax = _bars(ax, names, result.values[shown], xerr=2 * result.stderr[shown], color=colours)
    grey = f"; grey: q > {SIGNIFICANT}" * bool(np.any(is_faint))
    label = f"information about {shortened(target)} ({result.unit}, ± 2 standard errors{grey})"
    ax.set_xlabel(label, **AS_TEXT)
    return ax


def selection(features: Sequence[Any], gains: Floats, unit: str, ax: "Axes | None") -> "Axes":
    ax = _bars(ax, features, gains, color=INK)
    ax.set_xlabel(f"gain when picked ({unit})")
    return ax


def lag_scan(scan: Cells, lags: Integers, ax: "Axes | None", threshold: float | None) -> "Axes":
    order, ax = lags.argsort(), axes_for(ax, 7.5, 4)
    lags, values, errors = lags[order], scan.values[order], 2 * scan.stderr[order]
    ax.fill_between(
        lags, values - errors, values + errors, color=FAINT, label="± 2 standard errors"
    )
    ax.plot(lags, values, ".-", color=INK)
    best = lags[values.argmax()]
    ax.plot(best, values.max(), "o", color="crimson", label=f"best lag: {best}")
    if threshold is not None:
        ax.axhline(threshold, color="black", linestyle="--", linewidth=1, label="5% threshold")
    ax.set(xlabel="lag (steps by which x leads y)", ylabel=f"mutual information ({scan.unit})")
    ax.locator_params(axis="x", integer=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False)
    return ax


def pointwise(local: Floats, unit: str, title: str, x: Any, y: Any, ax: "Axes | None") -> "Axes":
    cells, variables = split_arguments(by_role(x, y), None), read_arguments(by_role(x, y), None, [])
    if len(variables) != 2 or len(variables[0].values) != len(local):
        raise ValueError("x and y must be one column each, with the rows of the estimate")
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.flatnonzero(np.isfinite(local)))[:_MOST_POINTS]
    ax = axes_for(ax, 6.4, 4.6)
    across, up = [
        _along(axis, variable, own.values, rng)[rows]
        for axis, variable, own in zip((ax.xaxis, ax.yaxis), variables, cells, strict=True)
    ]
    reach = float(np.quantile(np.abs(local[rows]), 0.98)) or 1.0
    size = np.clip(8000 / len(rows), 2, 24)
    dots = ax.scatter(across, up, s=size, c=local[rows], cmap="coolwarm", vmin=-reach, vmax=reach)
    ax.figure.colorbar(dots, ax=ax, label=f"pointwise information ({unit})", extend="both")
    ax.set_title(title, size="medium")
    return ax


def _along(axis: Any, variable: Variable, cells: Any, rng: np.random.Generator) -> Any:
    """Where each row goes on an axis. Categories are named, and their rows spread a little."""
    axis.set_label_text(
        shortened(variable.role if variable.name is None else variable.name), **AS_TEXT
    )
    if not variable.is_category:
        return cells if cells.dtype.kind == "M" else variable.values
    codes, firsts, places = np.unique(variable.values, return_index=True, return_inverse=True)
    _label(axis, [cells[first] for first in firsts[np.isfinite(codes)]])
    return places + rng.uniform(-0.25, 0.25, len(places))


def _bars(ax: "Axes | None", names: Sequence[Any], values: Floats, **style: Any) -> "Axes":
    ax = axes_for(ax, 7.5, 1.0 + 0.3 * max(len(names), 2))
    ax.barh(range(len(names)), values, **style)
    _label(ax.yaxis, names)
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def axes_for(ax: "Axes | None", width: float, height: float) -> "Axes":
    from matplotlib import pyplot  # noqa: PLC0415 (slow to import)

    return ax or pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def _label(axis: Any, names: Sequence[Any], **style: Any) -> None:
    shown = names if len(names) <= _MOST_LABELS else []
    axis.set_ticks(range(len(shown)), [shortened(name) for name in shown], **AS_TEXT, **style)


def shortened(name: object) -> str:
    text = "".join(char if char.isprintable() else " " for char in str(name))
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
