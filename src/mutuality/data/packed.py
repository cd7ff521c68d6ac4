"""Splits a sparse matrix into columns, without unpacking them."""

import sys
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from mutuality import limits
from mutuality.arrays import Flags

_BYTES_PER_ENTRY = 28  # by column, as floats, and sorted


@dataclass(frozen=True, eq=False, slots=True)
class Packed:
    """One sparse column. Its `cells` are those of `rows`, and then one for all other rows, if any.

    So they hold each distinct value, and what depends only on those can read them as they are.
    """

    cells: Any
    rows: Any  # ascending
    n: int

    def __len__(self) -> int:
        return self.n

    def on_rows(self, kept: Flags) -> "Packed":
        places, n = np.flatnonzero(kept[self.rows]), int(np.count_nonzero(kept))
        rows = np.searchsorted(np.flatnonzero(kept), self.rows[places])
        return Packed(self.cells[np.append(places, -1) if len(rows) < n else places], rows, n)

    def unpacked(self) -> Any:
        places = np.full(self.n, -1)
        places[self.rows] = np.arange(len(self.rows))
        return self.cells[places]


def is_sparse(data: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")  # if it is not imported, it has made nothing
    return bool(sparse and sparse.issparse(data))


def packed_columns(matrix: Any, role: str) -> list[Packed]:
    """Entries for the same cell are summed, as SciPy does."""
    if matrix.ndim > 2:
        raise ValueError(f"{role} has {matrix.ndim} axes; expected rows, or rows by columns")
    n, count = (*matrix.shape, 1)[:2]
    limits.require_at_most(limits.ROWS, n, "rows", role)
    limits.require_at_most(limits.COLUMNS, count, "columns", role)
    limits.require_memory(_BYTES_PER_ENTRY * matrix.nnz, f"reading {role}")
    own = (matrix if matrix.ndim == 2 else matrix.reshape(n, 1)).tocsc(copy=True)
    own.sum_duplicates()
    cells = np.insert(own.data[: own.nnz], own.indptr[1:], 0)
    return [
        Packed(cells[start + place : stop + place + (stop - start < n)], own.indices[start:stop], n)
        for place, (start, stop) in enumerate(pairwise(own.indptr.tolist()))
    ]
