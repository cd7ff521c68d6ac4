"""What the functions on whole tables return."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mutuality.arrays import Flags, Floats, Integers
from mutuality.listing import as_text
from mutuality.results import plots
from mutuality.results.estimates import correlation_of, unit_of
from mutuality.settings import require_choice

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ARRAYS = ("values", "stderr", "correlation", "n", "lower_bound", "reasons", "pvalues", "qvalues")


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

    def to_dict(self) -> dict[str, list[Any]]:
        """The records as named columns, in types that JSON can hold, with None for NaN."""
        return {
            name: [None if cell != cell else cell for cell in cells.tolist()]
            for name, cells in self._fields().items()
        }

    def __repr__(self) -> str:
        return self.to_text()

    def to_text(self, lines: int = 40) -> str:
        """The first records, as aligned text."""
        return as_text(self._fields(), self.unit, lines)

    def _fields(self) -> dict[str, Any]:
        raise NotImplementedError

    def _frame(self, columns: Mapping[Any, Any]) -> Any:
        """In the caller's library. For arrays that is pandas if it is installed, else pyarrow."""
        import narwhals as nw  # noqa: PLC0415 (slow to import)

        library: Any = self._library or ("pandas" if find_spec("pandas") else "pyarrow")
        cells = {name: c.tolist() if c.dtype == object else c for name, c in columns.items()}
        return nw.from_dict(cells, backend=library).to_native()


@dataclass(frozen=True, eq=False, repr=False)
class Estimates(Listing):
    """Estimates for many pairs.

    Attributes:
        values: In the unit of `base`. NaN where `reasons` says why there is none.
        stderr: Their standard errors.
        n: The rows that each rests on.
        lower_bound: Where the data show this much, but cannot settle how much more.
        pvalues: Of each test of independence, if asked for.
        qvalues: The false discovery rate among all that have a p-value as small.
    """

    values: Floats
    stderr: Floats
    n: Integers
    lower_bound: Flags
    reasons: NDArray[np.object_]
    pvalues: Floats | None
    qvalues: Floats | None

    @property
    def correlation(self) -> Floats:
        """√(1 - e^(-2I)), from 0 to 1."""
        return np.asarray(correlation_of(self.values, self.base))

    @property
    def _drawn(self) -> plots.Cells:
        return plots.Cells(self.values, self.stderr, self.lower_bound, self.qvalues, self.unit)

    def _cells(self, places: Any) -> dict[str, Any]:
        fields = {
            "value": self.values,
            "stderr": self.stderr,
            "correlation": self.correlation,
            "pvalue": self.pvalues,
            "qvalue": self.qvalues,
            "n": self.n,
            "lower_bound": self.lower_bound,
            "reason": self.reasons,
        }
        return {name: field[places] for name, field in fields.items() if field is not None}


@dataclass(frozen=True, eq=False, repr=False)
class Matrix(Estimates):
    """The estimates of `pairwise`, as arrays of `rows` by `columns`."""

    rows: list[Any]
    columns: list[Any]
    is_square: bool
    is_directed: bool  # from each row to each column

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
        return self._frame({"": _labels([str(row) for row in self.rows]), **labelled})

    def to_long(self) -> Any:
        """A frame with one row for each pair, the strongest first."""
        return self._frame(self._fields())

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """A heat map, with related columns side by side."""
        return plots.heat_map(
            self._drawn,
            self.correlation,
            self.rows,
            None if self.is_square else self.columns,
            self.is_directed,
            ax,
        )

    def ranking(self) -> "Ranking":
        """The rows, best first, for the first column."""
        order = np.argsort(-self.values[:, 0], kind="stable")
        shared = {field.name: getattr(self, field.name) for field in dataclasses.fields(Estimates)}
        shared |= {name: u[order, 0] for name, u in shared.items() if isinstance(u, np.ndarray)}
        features = [self.rows[index] for index in order]
        return Ranking(**shared, features=features, indices=order.tolist(), target=self.columns[0])

    def _fields(self) -> dict[str, Any]:
        is_pair = np.ones(self.values.shape, np.bool_)
        if self.is_square:
            is_pair = np.triu(is_pair, 1) | np.tril(is_pair, -1) & self.is_directed
        down, across = np.nonzero(is_pair)
        order = np.argsort(-self.values[down, across], kind="stable")
        down, across = down[order], across[order]
        first, second = ("source", "target") if self.is_directed else ("x", "y")
        names = {first: _labels(self.rows)[down], second: _labels(self.columns)[across]}
        return names | self._cells((down, across))


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Estimates):
    """The estimates of `rank_features`, best first. `indices` are the features' places."""

    features: list[Any]
    indices: list[int]
    target: Any

    def to_frame(self) -> Any:
        return self._frame(self._fields())

    def plot(self, ax: "Axes | None" = None, top: int = 30) -> "Axes":
        """The `top` features, each with two standard errors either way."""
        return plots.ranking(self._drawn, self.features, self.target, ax, top)

    def _fields(self) -> dict[str, Any]:
        return {"feature": _labels(self.features)} | self._cells(slice(None))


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
        return self._frame(self._fields())

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each feature's gain, in the order picked."""
        return plots.selection(self.features, self.gains, self.unit, ax)

    def _fields(self) -> dict[str, Any]:
        tests = {} if self.pvalues is None else {"pvalue": self.pvalues}
        return {"feature": _labels(self.features), "value": self.gains, **tests, "n": self.n}


def _labels(names: Sequence[Any]) -> NDArray[np.object_]:
    return np.fromiter(names, object, len(names))
