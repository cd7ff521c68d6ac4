"""Opens an AnnData file as a table: the variables of X, and beside them the columns of obs."""

import warnings
from pathlib import Path
from typing import Any

import pyarrow as pa

from mutuality.cli.spelling import UsageError
from mutuality.cli.table import Table
from mutuality.data.containers import split_as_stored
from mutuality.data.packed import is_sparse
from mutuality.settings import import_extra, listed


def open_h5ad(path: Path, layer: str | None, notes: list[str]) -> Table:
    data = _read(path)
    layers = {"X": data.X, **data.layers, "raw": data.raw and data.raw.X}
    known = [name for name, matrix in layers.items() if name and matrix is not None]
    if (chosen := layer or "X") not in known:
        others = f" For --layer it has {listed(known)}." * bool(known)
        raise UsageError(f"{path} has no {chosen!r}.{others}")
    if not layer and len(known) > 1:
        notes.append(f"X was measured. For --layer the file also has {listed(known[1:])}.")
    columns = [cells for _, cells in split_as_stored(layers[chosen], chosen)[0]]
    header = [*map(str, (data.raw if chosen == "raw" else data).var_names), *map(str, data.obs)]

    def load(place: int) -> Any:
        if place < len(columns):
            return columns[place]
        return pa.chunked_array([pa.Array.from_pandas(data.obs.iloc[:, place - len(columns)])])

    beside, lines = range(len(columns), len(header)), range(1, data.n_obs + 1)
    return Table(header, load, lines, (), annotations=beside, is_sparse=is_sparse(layers[chosen]))


def _read(path: Path) -> Any:
    anndata = import_extra("anndata", "anndata")
    path.open("rb").close()  # HDF5's own errors for a file that is not there are hard to read
    with warnings.catch_warnings(action="ignore"):  # of old layouts and repeated names
        try:
            return anndata.read_h5ad(path)
        except MemoryError:
            raise
        except Exception as error:  # noqa: BLE001 (another kind of HDF5 file can raise anything)
            raise ValueError(f"{path} is not a whole AnnData file: {error}") from None
