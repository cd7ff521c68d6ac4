"""What `network` and `transfer_network` return."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mutuality.arrays import Floats
from mutuality.results import graph_plot
from mutuality.results.store import Store
from mutuality.results.tables import Listing, as_labels
from mutuality.settings import require_choice, require_integer

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Edge(NamedTuple):
    x: Any
    y: Any
    lag: int | None
    pvalue: float
    given: list[Any]  # what its p-value and its estimate are conditioned on


@dataclass(frozen=True, eq=False, repr=False)
class Network(Listing):
    """Direct links, the clearest first. An edge's information is estimated when it is first read.

    An edge's numbers are conditioned on its `given`. In a table that is the set that came
    closest to explaining it. In series it is the target's own past and its other parents.

    Attributes:
        columns: The names of all nodes, linked or not.
        is_directed: Whether each edge leads from a source to a target, at a lag.
        notes: What was done to the data.
    """

    columns: list[Any]
    is_directed: bool
    _edges: list[Edge]
    _estimates: Callable[[int], Store]  # with at least so many edges
    _explained: dict[frozenset[Any], list[Any]]

    @property
    def edges(self) -> list[tuple[Any, ...]]:
        """Each as (x, y), or for series as (source, target, lag)."""
        return [edge[: 2 + self.is_directed] for edge in self._edges]

    @property
    def pvalues(self) -> Floats:
        """Of each edge, with no allowance for the other pairs."""
        return np.array([edge.pvalue for edge in self._edges])

    @property
    def values(self) -> Floats:
        """Each edge's conditional information, in the unit of `base`."""
        return self._read("value")

    @property
    def stderr(self) -> Floats:
        """The standard errors of the values."""
        return self._read("stderr")

    @property
    def strength(self) -> Floats:
        """The values on a scale from 0 to 1, as in `mutual_info`."""
        return self._read("strength")

    @property
    def trend(self) -> Floats:
        """Up or down: the partial correlation of normal scores. NaN for labels."""
        return self._read("trend")

    def explained_by(self, x: Any, y: Any) -> list[Any]:
        """Why two columns of a table have no edge: the columns that explain their dependence.

        It is empty if they showed no clear dependence in the first place, or were not tested.
        """
        if self.is_directed:
            raise ValueError("this is for networks of a table. A series' parents are in `edges`")
        for role, name in (("x", x), ("y", y)):
            require_choice(role, name, self.columns)
        if {(x, y), (y, x)} & set(self.edges):
            raise ValueError(f"{x!r} and {y!r} have an edge, which nothing explained")
        return list(self._explained.get(frozenset((x, y)), []))

    def to_long(self, top: int | None = None) -> Any:
        """A frame with one row for each edge, or only for the `top`."""
        return self._frame(self._first(top))

    def to_networkx(self, top: int | None = None) -> Any:
        """A `Graph`, or for series a `MultiDiGraph` keyed by lag. Edges have `to_long`'s fields."""
        import networkx as nx  # noqa: PLC0415 (slow to import)

        graph = nx.MultiDiGraph() if self.is_directed else nx.Graph()
        graph.add_nodes_from(self.columns)
        fields = dict(list(self.to_dict(top).items())[2:])
        for place, edge in enumerate(self.edges[:top]):
            own = {name: cells[place] for name, cells in fields.items()}
            graph.add_edge(*edge, **{name: one for name, one in own.items() if one is not None})
        return graph

    def plot(self, ax: "Axes | None" = None, top: int = 100) -> "Axes":
        """The `top` edges, as wide as their `strength` and coloured by their `trend`."""
        require_integer("top", top, at_least=1)
        return graph_plot.draw(self.to_networkx(top), self._count, ax)

    def to_text(self, lines: int = 40) -> str:
        """The first edges, as aligned text."""
        return super().to_text(lines) if self._edges else "No edges."

    @property
    def _count(self) -> int:
        return len(self._edges)

    def _read(self, name: str) -> Floats:
        return self._estimates(self._count).read(name, np.arange(self._count))

    def _fields(self, count: int) -> dict[str, Any]:
        store, places, edges = self._estimates(count), np.arange(count), self._edges[:count]

        def read(*names: str) -> dict[str, Any]:
            return {name: store.read(name, places) for name in names}

        first, second = ("source", "target") if self.is_directed else ("x", "y")
        fields: dict[str, Any] = {first: as_labels([edge.x for edge in edges])}
        fields[second] = as_labels([edge.y for edge in edges])
        if self.is_directed:
            fields["lag"] = np.array([edge.lag for edge in edges], np.int64)
        given = as_labels([", ".join(map(str, edge.given)) for edge in edges])
        fields |= read("value", "stderr") | store.described(places, with_trend=True)
        fields |= {"pvalue": self.pvalues[:count], **read("n"), "given": given}
        return fields | read("lower_bound", "reason")
