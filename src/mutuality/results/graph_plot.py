"""The picture of a network."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.spatial import distance

from mutuality.arrays import Floats
from mutuality.results.plots import AS_TEXT, axes_for, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_UP, _DOWN, _NEITHER = "#b2182b", "#2166ac", "#6b7680"
_MEANINGS = {_UP: "up", _DOWN: "down", _NEITHER: "neither, or labels"}
_CLEAR_TREND = 0.5  # of the strength
_BENDS = 0, 0.18, -0.18, 0.35, -0.35  # of an edge, to pass the boxes in its way
_PLACES = np.linspace(0, 1, 40)  # along an edge, at which it is checked against boxes
_LETTER, _BOX_HEIGHT, _ROOM = 0.08, 0.25, 0.45  # inches
_STARTS, _MOST_PUSHES = 4, 60
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center"}
_MOST_LISTED = 8  # of the nodes that have no edge


def draw(graph: Any, edge_count: int, ax: "Axes | None") -> "Axes":
    """`graph` is from networkx, and holds the first of `edge_count` edges."""
    from matplotlib.lines import Line2D  # noqa: PLC0415 (slow to import)

    linked = [node for node, degree in graph.degree if degree]
    side = float(np.clip(1.3 * math.sqrt(len(linked)), 2.5, 12))
    widths = np.array([_width(shortened(node)) for node in linked])
    points = (
        _apart(_layout(graph, linked) * [0.7 * side, side / 2], widths)
        if linked
        else np.zeros((1, 2))
    )
    margins = np.array([widths.max(initial=2) / 2, _BOX_HEIGHT])
    low, high = points.min(axis=0) - margins, points.max(axis=0) + margins
    ax = axes_for(ax, max(high[0] - low[0], 4.5), high[1] - low[1] + 1)
    box = {"boxstyle": "round,pad=0.35", "facecolor": "#f3f5f7", "edgecolor": "#a9b4bc"}
    labels = {
        node: ax.text(x, y, shortened(node), bbox=box, zorder=4, **_CENTRED, **AS_TEXT)
        for node, (x, y) in zip(linked, points, strict=False)
    }
    colours = {_join(ax, graph, x, y, labels) for x, y in dict.fromkeys(graph.edges())}
    keys = [Line2D([], [], color=c, lw=2.5, label=m) for c, m in _MEANINGS.items() if c in colours]
    if keys:
        title = "wider is stronger" + "; numbers are lags" * graph.is_directed()
        where: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "ncols": 3}
        ax.legend(handles=keys, title=title, frameon=False, **where)
    ax.set_title(_title(graph, edge_count), size="medium", **AS_TEXT)
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    ax.set_axis_off()
    return ax


def _join(ax: "Axes", graph: Any, x: Any, y: Any, labels: dict[Any, Any]) -> str:
    """One line for all lags of a pair, in the style of the strongest. It returns the colour."""
    edges = list(graph[x][y].values()) if graph.is_directed() else [graph[x][y]]
    best = max(edges, key=lambda edge: edge.get("strength", 0))
    strength, trend = best.get("strength", 0), best.get("trend", 0)
    colour = _NEITHER if abs(trend) <= _CLEAR_TREND * strength else _UP if trend > 0 else _DOWN
    start, end = (np.array(labels[node].get_position()) for node in (x, y))
    others = [label for node, label in labels.items() if node not in (x, y)]
    is_mutual = graph.is_directed() and graph.has_edge(y, x)
    bends = [bend for bend in _BENDS if bend > 0 or not is_mutual]  # or the two arrows could meet
    bend = min(bends, key=lambda bend: _crossings(_along(start, end, bend, _PLACES), others))
    line = {
        "arrowstyle": "-|>" if graph.is_directed() else "-",
        "connectionstyle": f"arc3,rad={bend}",
        "patchA": labels[x].get_bbox_patch(),
        "patchB": labels[y].get_bbox_patch(),
        "color": colour,
        "linewidth": 0.7 + 3.3 * strength,
        "mutation_scale": 18,
    }
    ax.annotate("", tuple(end), tuple(start), arrowprops=line, zorder=3)
    if graph.is_directed():
        lags = ", ".join(map(str, sorted(graph[x][y])))
        across, up = _along(start, end, bend, np.array([0.5]))[0]
        box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none"}
        ax.text(across, up, lags, size="small", bbox=box, zorder=5, **_CENTRED)
    return colour


def _along(start: Floats, end: Floats, bend: float, places: Floats) -> Floats:
    """Points on the curve that matplotlib draws for "arc3", at places from 0 to 1."""
    offset = 2 * bend * (end - start)[::-1] * [1, -1]
    return np.asarray(
        start + np.outer(places, end - start) + np.outer(places * (1 - places), offset)
    )


def _crossings(points: Floats, labels: list[Any]) -> int:
    """An edge that runs behind a box would seem to end there."""
    centres = np.reshape([label.get_position() for label in labels], (-1, 2))
    reach = np.reshape([(_width(one.get_text()) / 2, _BOX_HEIGHT / 1.5) for one in labels], (-1, 2))
    return int((np.abs(points[:, None] - centres) < reach).all(axis=2).any(axis=0).sum())


def _width(text: str) -> float:
    return _BOX_HEIGHT + _LETTER * len(text)


def _layout(graph: Any, nodes: list[Any]) -> Floats:
    """Distances follow the lengths of paths (Kamada and Kawai, 1989). Each axis runs to ±1."""
    import networkx as nx  # noqa: PLC0415 (slow to import)

    simple = nx.Graph(graph.subgraph(nodes).edges())
    paths = nx.floyd_warshall_numpy(simple, nodes)
    paths[np.isinf(paths)] = 1 + paths[np.isfinite(paths)].max() / 2
    distances = {x: dict(zip(nodes, row, strict=True)) for x, row in zip(nodes, paths, strict=True)}

    def tried(seed: int) -> Floats:
        start = np.random.default_rng(seed).normal(size=(len(nodes), 2))
        found = nx.kamada_kawai_layout(simple, distances, dict(zip(nodes, start, strict=True)))
        return np.array([found[node] for node in nodes])

    def stress(points: Floats) -> float:
        ratios = distance.pdist(points) / distance.squareform(paths)
        return float(ratios.std() / ratios.mean())

    points = min(map(tried, range(_STARTS)), key=stress)
    points = points @ np.linalg.svd(points - points.mean(axis=0))[2].T  # the long side lies flat
    spans = np.ptp(points, axis=0)
    return np.asarray(
        (2 * points - points.min(axis=0) - points.max(axis=0)) / spans.clip(spans[0] / 2)
    )


def _apart(points: Floats, widths: Floats) -> Floats:
    """Moved until their boxes leave room for a line. Both are in inches."""
    needed = np.dstack(np.broadcast_arrays((widths[:, None] + widths) / 2, _BOX_HEIGHT)) + _ROOM
    for _ in range(_MOST_PUSHES):
        offsets = points[:, None] - points
        overlaps = (1 - np.linalg.norm(offsets / needed, ord=4, axis=2)).clip(0)
        points = points + (overlaps[..., None] * np.sign(offsets)).sum(axis=1) * _ROOM / 2
    return points


def _title(graph: Any, edge_count: int) -> str:
    if (shown := graph.number_of_edges()) < edge_count:
        return f"the clearest {shown:,} of {edge_count:,} edges"
    alone = [shortened(node) for node, degree in graph.degree if not degree]
    if len(alone) > _MOST_LISTED:
        return f"{len(alone):,} columns have no edge"
    return f"no edge: {', '.join(alone)}" * bool(alone)
