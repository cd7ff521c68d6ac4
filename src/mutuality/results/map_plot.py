"""Pictures of a map: a time course with its significant spans, or two axes with outlines."""

from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mutuality.arrays import Flags, Floats
from mutuality.data.layout import Layout
from mutuality.results.plots import AS_TEXT, FAINT, INK, axes_for, shortened
from mutuality.settings import require_choice

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMES = 32  # along an axis
_MARK = "crimson"


class Drawn(NamedTuple):
    values: Floats
    stderr: Floats
    is_found: Flags | None
    measure: str
    criterion: str  # by which cells were found


class _Axis(NamedTuple):
    label: str
    ticks: NDArray[Any]
    is_ordered: bool

    @property
    def is_scale(self) -> bool:
        """Whether cells are drawn at their ticks, and not merely named by them."""
        if self.ticks.dtype.kind not in "fiuM":
            return False
        steps = np.diff(self.ticks).astype(float)
        return bool((steps > 0).all() or (steps < 0).all())

    @property
    def centres(self) -> NDArray[Any]:
        return self.ticks if self.is_scale else np.arange(len(self.ticks))

    @property
    def edges(self) -> NDArray[Any]:
        centres = self.centres
        if len(centres) == 1:
            return np.concatenate([centres - 1, centres + 1])
        halves = np.diff(centres) / 2
        return np.concatenate([centres[:1] - halves[:1], centres + np.append(halves, halves[-1])])

    def text(self, place: int) -> str:
        tick = self.ticks[place]
        return f"{tick:.4g}" if self.ticks.dtype.kind == "f" else shortened(tick)

    def name(self, axis: Any, **style: Any) -> None:
        axis.set_label_text(shortened(self.label), **AS_TEXT)
        if not self.is_scale:
            shown = np.arange(0, len(self.ticks), -(-len(self.ticks) // _MOST_NAMES))
            names = [self.text(place) for place in shown.tolist()]
            axis.set_ticks(shown, names, size="small", **AS_TEXT, **style)
        elif self.ticks.dtype.kind in "iu":
            axis.get_major_locator().set_params(integer=True)
        elif self.ticks.dtype.kind == "M":
            axis.set_tick_params(**style)


def draw(
    drawn: Drawn, layout: Layout, at: Any, times: Any, channels: Any, ax: "Axes | None"
) -> "Axes":
    if not layout.shape:
        raise ValueError("the map is a single cell, so there is nothing to draw")
    given = {max(len(layout.shape) - 2, 0): ("", channels)}
    if times is not None:
        given[len(layout.shape) - 1] = "time", times
    axes = [
        _axis(layout, place, *given.get(place, ("", None))) for place in range(len(layout.shape))
    ]
    places = _places(drawn.values, axes, at)
    is_found = None if drawn.is_found is None else drawn.is_found[places]
    part = Drawn(drawn.values[places], drawn.stderr[places], is_found, *drawn[3:])
    shown = axes[len(places) :]
    if [axis.is_ordered for axis in shown] == [True, False]:  # time runs across, not up
        flipped = None if is_found is None else is_found.T
        part, shown = Drawn(part.values.T, part.stderr.T, flipped, *drawn[3:]), shown[::-1]
    ax = _course(part, shown[0], ax) if len(shown) == 1 else _image(part, shown[0], shown[1], ax)
    chosen = (f"{u.label}: {u.text(i)}" for u, i in zip(axes, places, strict=False))
    ax.set_title(", ".join(chosen), loc="left", size="medium", **AS_TEXT)
    return ax


def _axis(layout: Layout, place: int, label: str, ticks: Any) -> _Axis:
    size, is_ordered = layout.shape[place], place in layout.ordered()
    if ticks is None:
        label, ticks = "", layout.ticks(place)
    ticks = np.arange(size) if ticks is None else np.asarray(ticks)
    if ticks.shape != (size,):
        raise ValueError(f"{layout.label(place)} has {size:,} cells, but {ticks.size:,} were named")
    if ticks.dtype.kind == "m":
        ticks = ticks / np.timedelta64(1, "s")
    is_named = ticks.dtype.kind in "OUS" and not layout.container
    return _Axis(label or ("channel" if is_named else layout.label(place)), ticks, is_ordered)


def _places(values: Floats, axes: list[_Axis], at: Any) -> tuple[int, ...]:
    """Along the leading axes, so that one or two are left."""
    chosen = () if at is None else at if isinstance(at, tuple) else (at,)
    if len(chosen) >= len(axes):
        raise ValueError(f"at has {len(chosen)} places, which leaves no axis to draw")
    places = []
    for one, axis in zip(chosen, axes, strict=False):
        is_place, size = isinstance(one, Integral), len(axis.ticks)
        choices = range(-size, size) if is_place else axis.ticks.tolist()
        require_choice("at", one, choices)
        places.append(int(one) if is_place else choices.index(one))
    rest = np.nan_to_num(values[tuple(places)], nan=-np.inf)
    return (*places, *map(int, np.unravel_index(rest.argmax(), rest.shape)[:-2]))


def _course(drawn: Drawn, across: _Axis, ax: "Axes | None") -> "Axes":
    ax, x, errors = axes_for(ax, 7.5, 3.6), across.centres, 2 * drawn.stderr
    label = "± 2 standard errors"
    if across.is_ordered and across.is_scale:
        ax.fill_between(x, drawn.values - errors, drawn.values + errors, color=FAINT, label=label)
        ax.plot(x, drawn.values, color=INK)
    else:
        ax.errorbar(x, drawn.values, errors, fmt="o", color=INK, ecolor=FAINT, label=label)
    if drawn.is_found is not None:
        spans = across.edges[np.flatnonzero(np.diff(drawn.is_found, prepend=False, append=False))]
        for place, (start, stop) in enumerate(spans.reshape(-1, 2)):
            own = None if place else drawn.criterion
            ax.axvspan(start, stop, color=_MARK, alpha=0.15, linewidth=0, zorder=0, label=own)
    ax.axhline(0, color="black", linewidth=0.5)
    across.name(ax.xaxis, rotation=90)
    ax.set_ylabel(drawn.measure)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False)
    return ax


def _image(drawn: Drawn, down: _Axis, across: _Axis, ax: "Axes | None") -> "Axes":
    from matplotlib import colormaps  # noqa: PLC0415 (slow to import)

    ax, x, y = axes_for(ax, 7.5, 4.8), across.edges, down.edges
    colours = colormaps["Blues"].with_extremes(bad=FAINT)
    highest = float(np.nanmax(drawn.values, initial=0)) or 1.0
    mesh = ax.pcolormesh(x, y, drawn.values, cmap=colours, vmin=0, vmax=highest, rasterized=True)
    ax.figure.colorbar(mesh, ax=ax, label=drawn.measure)
    if drawn.is_found is not None:
        padded = np.pad(drawn.is_found, 1)
        rows, columns = np.nonzero(np.diff(padded[1:-1], axis=1))
        ax.vlines(x[columns], y[rows], y[rows + 1], color=_MARK, linewidth=1)
        rows, columns = np.nonzero(np.diff(padded[:, 1:-1], axis=0))
        ax.hlines(y[rows], x[columns], x[columns + 1], color=_MARK, linewidth=1)
        title = f"{'outlined:' if len(rows) else 'no cell has'} {drawn.criterion}"
        ax.set_title(title, loc="right", size="medium")
    if not down.is_ordered:
        ax.invert_yaxis()
    across.name(ax.xaxis, rotation=90)
    down.name(ax.yaxis)
    return ax
