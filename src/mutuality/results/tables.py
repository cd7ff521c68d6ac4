"""What the functions on whole tables return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mutuality import limits
from mutuality.arrays import Flags, Floats, Integers
from mutuality.lazy import cached_property
from mutuality.listing import as_text
from mutuality.results import heat_map, plots
from mutuality.results.estimates import unit_of
from mutuality.results.grid import Grid
from mutuality.results.store import Store
from mutuality.settings import require_choice, require_integer

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ARRAYS = (
    *("values", "stderr", "correlation", "strength", "trend"),
    *("n", "lower_bound", "reasons", "pvalues", "qvalues"),
)
_LEAST_BYTES_PER_RECORD = 150


@dataclass(frozen=True, eq=False, repr=False)
class Listing:
    """A result that reads as a list of records."""

    base: float
    estimator: str
    notes: tuple[str, ...]
    _library: str | None

    @property
    def unit(self) -> str:
        return unit_of(self.base)

    def to_dict(self, top: int | None = None) -> dict[str, list[Any]]:
        """The records, or the first `top`, as named columns that JSON can hold. NaN is None."""
        return {
            name: [None if cell != cell else cell for cell in cells.tolist()]
            for name, cells in self._first(top).items()
        }

    def __repr__(self) -> str:
        return self.to_text()

    def to_text(self, lines: int = 40) -> str:
        """The first records, as aligned text."""
        return as_text(self._fields(min(lines, self._count)), self.unit, self._count)

    @property
    def _count(self) -> int:
        raise NotImplementedError

    def _fields(self, count: int) -> dict[str, Any]:
        """The first records, as named arrays."""
        raise NotImplementedError

    def _first(self, top: int | None) -> dict[str, Any]:
        if top is None:
            return self._fields(self._count)
        require_integer("top", top, at_least=1)
        return self._fields(min(top, self._count))

    def _frame(self, columns: Mapping[Any, Any]) -> Any:
        """In the caller's library. For arrays that is pandas if it is installed, else pyarrow."""
        import narwhals as nw  # noqa: PLC0415 (slow to import)

        library: Any = self._library or ("pandas" if find_spec("pandas") else "pyarrow")
        cells = {name: c.tolist() if c.dtype == object else c for name, c in columns.items()}
        return nw.from_dict(cells, backend=library).to_native()


@dataclass(frozen=True, eq=False, repr=False)
class Estimates(Listing):
    """Estimates for many pairs. Each array is built when it is first used."""

    _store: Store

    @cached_property
    def values(self) -> Floats:
        """In the unit of `base`. NaN where `reasons` says why there is none."""
        return self._array("value")

    @cached_property
    def stderr(self) -> Floats:
        """The standard errors of the values."""
        return self._array("stderr")

    @property
    def correlation(self) -> Floats:
        """√(1 - e^(-2I)), from 0 to 1."""
        return self._array("correlation")

    @cached_property
    def strength(self) -> Floats:
        """`correlation` over the most that it could be, so 0 to 1 for numbers and labels alike."""
        return self._array("strength")

    @cached_property
    def n(self) -> Integers:
        """The rows that each value rests on."""
        return self._array("n")

    @cached_property
    def lower_bound(self) -> Flags:
        """Where the data show this much, but cannot settle how much more."""
        return self._array("lower_bound")

    @cached_property
    def reasons(self) -> NDArray[np.object_]:
        """Why a value is NaN, and None elsewhere."""
        return self._array("reason")

    @cached_property
    def pvalues(self) -> Floats | None:
        """Of each test of independence, if asked for."""
        return self._array("pvalue") if self._store.is_tested else None

    @cached_property
    def qvalues(self) -> Floats | None:
        """The false discovery rate among all that have a p-value as small."""
        return self._array("qvalue") if self._store.is_tested else None

    @property
    def n_measured(self) -> int:
        """How many pairs have a value."""
        return self._store.measured

    @property
    def _count(self) -> int:
        return self._store.size

    @property
    def _drawn(self) -> plots.Cells:
        return plots.Cells(self.values, self.stderr, self.lower_bound, self.qvalues, self.unit)

    def _array(self, name: str) -> NDArray[Any]:
        raise NotImplementedError

    def _cells(self, places: Integers, with_trend: bool = True) -> dict[str, Any]:
        def read(*names: str) -> dict[str, Any]:
            return {name: self._store.read(name, places) for name in names}

        tests = read("pvalue", "qvalue") if self._store.is_tested else {}
        scores = read("value", "stderr", "correlation") | self._store.described(places, with_trend)
        return scores | tests | read("n", "lower_bound", "reason")


class TableEstimates(Estimates):
    """Estimates for pairs of a table's columns."""

    @cached_property
    def trend(self) -> Floats:
        """Up or down: the correlation of normal scores, beyond `given`. NaN for labels."""
        return self._array("trend")


@dataclass(frozen=True, eq=False, repr=False)
class Matrix(TableEstimates):
    """The estimates of `pairwise`, as arrays of `rows` by `columns`."""

    rows: list[Any]
    columns: list[Any]
    _grid: Grid

    @property
    def is_square(self) -> bool:
        return self._grid.is_square

    @property
    def is_directed(self) -> bool:
        """Whether a value is from its row to its column."""
        return self._grid.is_directed

    def to_frame(self, field: str = "values") -> Any:
        """One of the arrays, labelled. Outside pandas, the first column holds the row labels."""
        require_choice("field", field, _ARRAYS)
        cells = getattr(self, field)
        if cells is None:
            raise ValueError(f"there are no {field}; pass test=True")
        frame = self._frame({str(place): column for place, column in enumerate(cells.T)})
        if hasattr(frame, "set_axis"):  # pandas allows any labels, and repeated ones
            return frame.set_axis(self.rows, axis=0).set_axis(self.columns, axis=1)
        labelled = dict(zip(map(str, self.columns), cells.T, strict=True))
        return self._frame({"": as_labels([str(row) for row in self.rows]), **labelled})

    def to_long(self, top: int | None = None) -> Any:
        """A frame with one row for each pair, or only for the `top`, the highest value first."""
        return self._frame(self._first(top))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """A heat map of `strength`, coloured by `trend`, with related columns side by side."""
        return heat_map.draw(self._store, self._grid, self.rows, self.columns, self.unit, ax)

    def ranking(self) -> "Ranking":
        """The rows, best first, for the first column."""
        places = self._grid.places(np.arange(len(self.rows)), np.zeros(1, np.int64))
        order = np.argsort(-self._store.read("value", places), kind="stable")
        shared = self.base, self.estimator, self.notes, self._library, self._store
        features = [self.rows[index] for index in order]
        return Ranking(*shared, features, order.tolist(), self.columns[0], places[order])

    def _array(self, name: str) -> NDArray[Any]:
        return self._grid.spread(partial(self._store.read, name))

    def _fields(self, count: int) -> dict[str, Any]:
        job = f"listing {count:,} pairs, which top= can make fewer,"
        limits.require_memory(count * _LEAST_BYTES_PER_RECORD, job)
        places = self._store.strongest(count)
        down, across = self._grid.cells(places)
        first, second = ("source", "target") if self.is_directed else ("x", "y")
        names = {first: as_labels(self.rows)[down], second: as_labels(self.columns)[across]}
        return names | self._cells(places)


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(TableEstimates):
    """The estimates of `rank_features`, best first. `indices` are the features' places."""

    features: list[Any]
    indices: list[int]
    target: Any
    _places: Integers

    def to_frame(self, top: int | None = None) -> Any:
        """One row for each feature, or only for the `top`."""
        return self._frame(self._first(top))

    def plot(self, ax: "Axes | None" = None, top: int = 30) -> "Axes":
        """The `top` features, each with two standard errors either way."""
        return plots.ranking(self._drawn, self.features, self.target, ax, top)

    @property
    def _count(self) -> int:
        return len(self.features)

    def _array(self, name: str) -> NDArray[Any]:
        return self._store.read(name, self._places)

    def _fields(self, count: int) -> dict[str, Any]:
        return {"feature": as_labels(self.features[:count])} | self._cells(self._places[:count])


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Listing):
    """The features that `select_features` picked, in that order.

    Attributes:
        features: Their names, and `indices` their places.
        gains: Each one's criterion when it was picked, in the unit of `base`.
        n: The rows that each gain rests on.
        pvalues: Of each one given those before it, unless `n_features` was set.
    """

    features: list[Any]
    indices: list[int]
    gains: Floats
    n: Integers
    pvalues: Floats | None

    def to_frame(self) -> Any:
        return self._frame(self._first(None))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each feature's gain, in the order picked."""
        return plots.selection(self.features, self.gains, self.unit, ax)

    @property
    def _count(self) -> int:
        return len(self.features)

    def _fields(self, count: int) -> dict[str, Any]:
        tests = {} if self.pvalues is None else {"pvalue": self.pvalues}
        fields = {"feature": as_labels(self.features), "value": self.gains, **tests, "n": self.n}
        return {name: cells[:count] for name, cells in fields.items()}


def as_labels(names: Sequence[Any]) -> NDArray[np.object_]:
    return np.fromiter(names, object, len(names))
