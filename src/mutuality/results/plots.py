"""Pictures of results. Names from the data are drawn as they are, never as mathematics."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.variables import Variable, by_role, read_arguments, split_arguments

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
_MOST_LABELS, _MOST_NUMBERS, _LONGEST_LABEL, _MOST_POINTS = 60, 14, 32, 20_000
_INK, _FAINT = "#1f5f8b", "#a9b4bc"
_SIGNIFICANT = 0.05
_STAR_POINTS = 300  # across all cells, so that each star fits in its own


class Cells(NamedTuple):
    """What is drawn of some estimates."""

    values: Floats
    stderr: Floats
    lower_bound: Flags
    qvalues: Floats | None
    unit: str


def heat_map(
    matrix: Cells,
    scores: Floats,
    rows: Sequence[Any],
    columns: Sequence[Any] | None,
    is_directed: bool,
    ax: "Axes | None",
) -> "Axes":
    """Columns with high `scores` go side by side. A square matrix has no `columns` of its own."""
    scores = np.nan_to_num(scores)
    if columns is None:
        apart = 1 - np.maximum(scores, scores.T)[np.triu_indices(len(scores), 1)]
        down = across = _clustered(apart)
    else:
        down, across = _clustered(scores), _clustered(scores.T)
    cells = np.ix_(down, across)
    values = matrix.values[cells]
    inches = np.clip(0.5 * np.array([len(across), len(down)]), 1.5, 9) + np.array([3.2, 1.8])
    ax = _axes(ax, *inches)
    # A column that is a function of another would leave all the rest pale.
    measured = values[np.isfinite(values) & ~matrix.lower_bound[cells]]
    top = max(measured.max(initial=0), 0.1)
    image = ax.imshow(values, cmap="Blues", vmin=0, vmax=top, aspect="auto")
    ax.set_facecolor("0.85")
    measure = "transfer entropy" if is_directed else "mutual information"
    ax.figure.colorbar(image, ax=ax, label=f"{measure} ({matrix.unit})")
    if is_directed:
        ax.set(xlabel="to", ylabel="from")
    _label(ax.yaxis, [rows[index] for index in down])
    _label(ax.xaxis, [(columns or rows)[index] for index in across], rotation=45, ha="right")
    for row, column in np.argwhere(np.isfinite(values) & (max(values.shape) <= _MOST_NUMBERS)):
        value, place = values[row, column], (down[row], across[column])
        star = "*" * bool(matrix.qvalues is not None and matrix.qvalues[place] <= _SIGNIFICANT)
        text = f"{'≥' * bool(matrix.lower_bound[place])}{value:z.2f}{star}"
        colour = "white" if value > 0.55 * top else "black"
        ax.text(column, row, text, ha="center", va="center", color=colour, size="small")
    if matrix.qvalues is not None:
        if not ax.texts:  # too many cells for numbers
            up, along = np.nonzero(matrix.qvalues[cells] <= _SIGNIFICANT)
            size = min((_STAR_POINTS / max(values.shape)) ** 2, 40)
            ax.scatter(along, up, s=size, c="darkorange", marker="*", linewidths=0)
        ax.set_title(f"* q ≤ {_SIGNIFICANT}", loc="right", size="small")
    return ax


def ranking(
    result: Cells, features: Sequence[Any], target: Any, ax: "Axes | None", top: int
) -> "Axes":
    shown = np.flatnonzero(np.isfinite(result.values))[:top]
    names = [f"{features[i]}{' (at least)' * bool(result.lower_bound[i])}" for i in shown]
    is_faint = (
        np.zeros(len(shown)) if result.qvalues is None else result.qvalues[shown] > _SIGNIFICANT
    )
    colours = [_FAINT if faint else _INK for faint in is_faint]
    ax = _bars(ax, names, result.values[shown], xerr=2 * result.stderr[shown], color=colours)
    grey = f"; grey: q > {_SIGNIFICANT}" * bool(np.any(is_faint))
    label = f"information about {_short(target)} ({result.unit}, ± 2 standard errors{grey})"
    ax.set_xlabel(label, **_AS_TEXT)
    return ax


def selection(features: Sequence[Any], gains: Floats, unit: str, ax: "Axes | None") -> "Axes":
    ax = _bars(ax, features, gains, color=_INK)
    ax.set_xlabel(f"gain when picked ({unit})")
    return ax


def lag_scan(scan: Cells, lags: Integers, ax: "Axes | None", threshold: float | None) -> "Axes":
    order, ax = lags.argsort(), _axes(ax, 7.5, 4)
    lags, values, errors = lags[order], scan.values[order], 2 * scan.stderr[order]
    ax.fill_between(
        lags, values - errors, values + errors, color=_FAINT, label="± 2 standard errors"
    )
    ax.plot(lags, values, ".-", color=_INK)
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
    cells, variables = split_arguments(by_role(x, y), None), read_arguments(by_role(x, y), None)
    if len(variables) != 2 or len(variables[0].values) != len(local):
        raise ValueError("x and y must be one column each, with the rows of the estimate")
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.flatnonzero(np.isfinite(local)))[:_MOST_POINTS]
    ax = _axes(ax, 6.4, 4.6)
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
        _short(variable.role if variable.name is None else variable.name), **_AS_TEXT
    )
    if not variable.is_category:
        return cells if cells.dtype.kind == "M" else variable.values
    codes, firsts, places = np.unique(variable.values, return_index=True, return_inverse=True)
    _label(axis, [cells[first] for first in firsts[np.isfinite(codes)]])
    return places + rng.uniform(-0.25, 0.25, len(places))


def _bars(ax: "Axes | None", names: Sequence[Any], values: Floats, **style: Any) -> "Axes":
    ax = _axes(ax, 7.5, 1.0 + 0.3 * max(len(names), 2))
    ax.barh(range(len(names)), values, **style)
    _label(ax.yaxis, names)
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _axes(ax: "Axes | None", width: float, height: float) -> "Axes":
    from matplotlib import pyplot  # noqa: PLC0415 (slow to import)

    return ax or pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def _label(axis: Any, names: Sequence[Any], **style: Any) -> None:
    shown = names if len(names) <= _MOST_LABELS else []
    axis.set_ticks(range(len(shown)), [_short(name) for name in shown], **_AS_TEXT, **style)


def _short(name: object) -> str:
    text = "".join(char if char.isprintable() else " " for char in str(name))
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def _clustered(rows_or_distances: Floats) -> list[int]:
    from scipy.cluster import hierarchy  # noqa: PLC0415 (slow to import)

    if rows_or_distances.ndim == 2 and len(rows_or_distances) == 1:
        return [0]
    return hierarchy.leaves_list(hierarchy.linkage(rows_or_distances, "average")).tolist()
