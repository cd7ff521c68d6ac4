"""Where the cells of a map lie, and which of them are neighbours."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mutuality.settings import require_choice

_CHANNELS = re.compile("ch$|ch_|chan|sensor|electrode|roi|region|vert|source|unit|neuron", re.I)
_ORDERED = re.compile("time|freq|lag|step", re.I)


@dataclass(frozen=True)
class Layout:
    """The axes of an array, less that of its observations. Cells are numbered in C order."""

    shape: tuple[int, ...]
    names: tuple[Any, ...]  # of xarray's dimensions, or else the axes' places in the array
    coordinates: dict[Any, Any] = field(default_factory=dict)
    container: Any = None  # xarray's class, if that is what came in

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def shaped(self, cells: NDArray[Any], name: str) -> Any:
        array = cells.reshape(self.shape)
        array.setflags(write=False)
        if self.container is None:
            return array
        return self.container(array, coords=self.coordinates, dims=self.names, name=name)

    def ticks(self, axis: int) -> NDArray[Any] | None:
        ticks = self.coordinates.get(self.names[axis])
        return None if ticks is None else np.asarray(ticks)

    def label(self, axis: int) -> str:
        name = self.names[axis]
        return f"axis {name}" if isinstance(name, int) else str(name)

    def place_of(self, cell: int) -> str:
        return str([int(index) for index in np.unravel_index(cell, self.shape)])

    def ordered(self, adjacent: int | None = None) -> list[int]:
        """The axes that hold no channels. Unless something tells, the first of several does."""
        axes = range(len(self.shape))
        found = [axis for axis in axes if axis != adjacent and not self._holds_channels(axis)]
        is_unclear = len(found) == len(axes) > 1 and not _ORDERED.search(str(self.names[0]))
        return found[is_unclear:]

    def _holds_channels(self, axis: int) -> bool:
        ticks, name = self.ticks(axis), str(self.names[axis])
        has_labels = ticks is not None and ticks.dtype.kind not in "fiumM"
        return has_labels or bool(_CHANNELS.match(name) and not _ORDERED.search(name))


def axis_among(names: Sequence[Any], axis: Any, setting: str) -> int:
    """The place of an axis that is given by its name or number."""
    if isinstance(axis, Integral) and not isinstance(axis, bool):
        if not -len(names) <= int(axis) < len(names):
            raise ValueError(f"{setting} is {axis}, but the data have {len(names)} axes")
        return int(axis) % len(names)
    require_choice(setting, axis, names)
    return names.index(axis)


def neighbours(
    layout: Layout, adjacency: Any, ordered: list[int] | None, notes: list[str]
) -> sparse.csr_array:
    """Cell by cell. Each pair of neighbours stands once."""
    links, ways, adjacent = dict[int, Any](), [], None
    if adjacency is not None:
        matrix = _as_links(adjacency)
        if (size := matrix.shape[0]) == layout.size:
            notes.append("Clusters join the cells that are adjacent.")
            return matrix
        if not (fitting := [axis for axis, own in enumerate(layout.shape) if own == size]):
            raise ValueError(
                f"adjacency is {size:,} by {size:,}, but the map has the shape {layout.shape}. "
                "It must fit one axis, or all cells"
            )
        adjacent = min(fitting, key=(ordered or layout.ordered()).__contains__)
        links[adjacent] = matrix
        ways.append(f"along {layout.label(adjacent)} where adjacent")
    for axis in layout.ordered(adjacent) if ordered is None else ordered:
        if axis not in links:
            links[axis] = sparse.eye_array(layout.shape[axis], k=1, dtype=bool)
            ways.append(f"along {layout.label(axis)}")
    notes.append(f"Clusters join cells {' and '.join(ways) or 'along no axis'}.")
    graph: Any = sparse.csr_array((layout.size, layout.size), dtype=bool)
    for axis, own in links.items():
        before, after = (
            sparse.eye_array(math.prod(sizes), dtype=bool)
            for sizes in (layout.shape[:axis], layout.shape[axis + 1 :])
        )
        graph += sparse.kron(before, sparse.kron(own, after, "csr"), "csr").astype(bool)
    return sparse.csr_array(graph)


def _as_links(adjacency: Any) -> sparse.csr_array:
    if isinstance(adjacency, tuple) and len(adjacency) == 2 and sparse.issparse(adjacency[0]):
        raise TypeError("adjacency is a matrix with its channels' names; pass only the matrix")
    matrix: Any = adjacency if sparse.issparse(adjacency) else np.asarray(adjacency)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind not in "biuf":
        raise ValueError("adjacency must be a square matrix, which is nonzero between neighbours")
    links = sparse.csr_array(matrix.astype(bool))
    links = sparse.csr_array(sparse.triu(links + links.T, k=1))
    links.eliminate_zeros()
    return links
