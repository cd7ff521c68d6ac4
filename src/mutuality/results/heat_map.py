"""The picture of a matrix: the depth of a cell's colour is its strength, and the hue its trend."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.results.grid import Grid
from mutuality.results.plots import AS_TEXT, SIGNIFICANT, axes_for, shortened
from mutuality.results.store import Store

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Along one side. With more cells, each would get less than two dots of the picture.
_MOST_CELLS, _MOST_LABELS, _MOST_STARS, _MOST_NUMBERS = 500, 70, 70, 14
_HUES = {"↑ rising": "#b2182b", "↓ falling": "#2166ac", "no clear trend": "#3d3d3d"}
_NO_VALUE = "#f3ecd2"
_CLEAR_TREND = 1 / 3  # of the correlation. A U leans one way by chance, and is no trend
_BY_CHANCE = 2  # standard errors of a trend
_LEAST_TOP = 0.4  # of the colour scale, so that noise alone stays pale
_GAMMA = 1.5  # likewise, since strength is steep near zero
_STAR_POINTS = 300  # across all cells, so that each star fits in its own


def draw(
    store: Store,
    grid: Grid,
    rows: Sequence[Any],
    columns: Sequence[Any],
    unit: str,
    ax: "Axes | None",
) -> "Axes":
    down, across = _arranged(store, grid)
    places = grid.places(down[:, None], across)
    cells = {
        name: store.read(name, places) for name in ("value", "correlation", "lower_bound", "n")
    }
    cells |= store.described(places, with_trend=True)
    least = np.maximum(
        _CLEAR_TREND * cells["correlation"], _BY_CHANCE / np.sqrt(cells["n"].clip(1))
    )
    is_clear = np.abs(cells["trend"]) > least
    hues = np.where(is_clear, cells["trend"] < 0, 2)
    side, strength, remarks = max(places.shape), cells["strength"], []
    if places.shape != (grid.height, grid.width):
        shown, whole = f"{len(down):,} by {len(across):,}", f"{grid.height:,} by {grid.width:,}"
        remarks.append(f"the most strongly linked {shown} of {whole}")
    are_links = np.zeros(places.shape, np.bool_)
    if store.is_tested:
        are_links = store.read("qvalue", places) <= SIGNIFICANT
        remarks.append(f"{'*' if side <= _MOST_STARS else 'white unless'} q ≤ {SIGNIFICANT}")
        strength = strength if side <= _MOST_STARS else strength * are_links

    inches = np.clip(0.6 * np.array([len(across), len(down)]), 1.8, 9) + np.array([3.2, 2.2])
    ax = axes_for(ax, *inches)
    depths = _paint(ax, strength, hues, cells["lower_bound"], grid.is_directed)
    _name(ax.yaxis, [rows[index] for index in down], np.nan_to_num(strength).sum(axis=1))
    slant = {"rotation": 45, "ha": "right"} if side <= _MOST_NUMBERS else {"rotation": 90}
    _name(ax.xaxis, [columns[index] for index in across], np.nan_to_num(strength).sum(0), **slant)
    if side <= _MOST_NUMBERS:
        remarks.insert(0, f"strength, and {unit} below")
        _write(ax, cells, hues, are_links, depths)
    elif side <= _MOST_STARS and store.is_tested:
        up, along = np.nonzero(are_links)
        size = min((_STAR_POINTS / side) ** 2, 40)
        ax.scatter(along, up, s=size, c="darkorange", marker="*", linewidths=0)
    if grid.is_directed:
        ax.set(xlabel="to", ylabel="from")
    ax.set_title("; ".join(remarks), loc="right", size="small")
    return ax


def _arranged(store: Store, grid: Grid) -> tuple[Integers, Integers]:
    """The rows and columns to show, with those that are related side by side."""
    down, across = np.arange(grid.height), np.arange(grid.width)
    if max(grid.height, grid.width) > _MOST_CELLS:
        linked = grid.cells(store.strongest(_MOST_CELLS**2))
        if grid.is_square:
            linked = (np.column_stack(linked).ravel(),) * 2
        down, across = (
            every if len(every) <= _MOST_CELLS else np.array([*dict.fromkeys(own)][:_MOST_CELLS])
            for every, own in zip((down, across), linked, strict=True)
        )
    scores = np.nan_to_num(store.read("correlation", grid.places(down[:, None], across)))
    if not grid.is_square:
        return down[_clustered(scores)], across[_clustered(scores.T)]
    order = _clustered(1 - np.maximum(scores, scores.T)[np.triu_indices(len(scores), 1)])
    return down[order], down[order]


def _clustered(rows_or_distances: Floats) -> list[int]:
    from scipy.cluster import hierarchy  # noqa: PLC0415 (slow to import)

    if rows_or_distances.ndim == 2 and len(rows_or_distances) == 1:
        return [0]
    return hierarchy.leaves_list(hierarchy.linkage(rows_or_distances, "average")).tolist()


def _paint(
    ax: "Axes", strength: Floats, hues: Integers, are_bounds: Flags, is_directed: bool
) -> Floats:
    """Draw the cells and their key, and return how deep each colour is."""
    from matplotlib import cm, colors, patches  # noqa: PLC0415 (slow to import)

    # A column that is a function of another would leave all the rest pale.
    top = strength[np.isfinite(strength) & ~are_bounds].max(initial=_LEAST_TOP)
    scale = colors.PowerNorm(_GAMMA, 0, top)
    depths = np.asarray(scale(np.nan_to_num(strength).clip(max=top)))
    inks = colors.to_rgba_array(list(_HUES.values()))
    picture = 1 - depths[..., None] * (1 - inks[hues])
    picture[np.isnan(strength)] = colors.to_rgba(_NO_VALUE)
    ax.imshow(picture, aspect="auto", interpolation="nearest")
    greys = colors.LinearSegmentedColormap.from_list("strength", ["white", inks[-1]])
    label = f"strength of {'transfer entropy' if is_directed else 'mutual information'}"
    ax.figure.colorbar(cm.ScalarMappable(scale, greys), ax=ax, label=label, aspect=35)
    key = [patches.Patch(color=ink, label=name) for name, ink in _HUES.items()]
    style: dict[str, Any] = {"frameon": False, "fontsize": "small", "borderaxespad": 1.8}
    ax.legend(handles=key, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=len(key), **style)
    return depths


def _name(axis: Any, names: Sequence[Any], links: Floats, **style: Any) -> None:
    """Where not all names fit, the most linked come first, and each keeps its neighbours clear."""
    room, is_free, shown = -(-len(names) // _MOST_LABELS), np.ones(len(names), np.bool_), []
    for place in np.argsort(-links, kind="stable").tolist():
        if is_free[place]:
            is_free[max(place - room + 1, 0) : place + room] = False
            shown.append(place)
    shown.sort()
    size = "medium" if len(names) <= _MOST_LABELS // 2 else "x-small"
    axis.set_ticks(shown, [shortened(names[p]) for p in shown], size=size, **AS_TEXT, **style)


def _write(
    ax: "Axes", cells: dict[str, Any], hues: Integers, are_links: Flags, depths: Floats
) -> None:
    for row, column in np.argwhere(np.isfinite(cells["value"])).tolist():
        cell = row, column
        arrow, bound = ("↑", "↓", "")[hues[cell]], "≥" * bool(cells["lower_bound"][cell])
        above = f"{arrow}{cells['strength'][cell]:.2f}{'*' * bool(are_links[cell])}"
        style: dict[str, Any] = {
            "ha": "center",
            "color": "white" if depths[cell] > 0.6 else "black",
        }
        ax.text(column, row, above, va="bottom", size="small", **style)
        below = f"{bound}{cells['value'][cell]:z.2f}"
        ax.annotate(
            below,
            (column, row),
            (0, -2),
            textcoords="offset points",
            va="top",
            size="x-small",
            **style,
        )
