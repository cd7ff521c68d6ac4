"""Makes the rows of a table its columns, for --transpose."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mutuality import limits
from mutuality.cli.table import Table
from mutuality.data.numerals import is_number


def turned(table: Table, has_header: bool, notes: list[str]) -> Table:
    """The row names, or else the first column, give the names. The header is the first column."""
    height, width = len(table.lines), len(table.header)
    limits.require_at_most(limits.COLUMNS, height, "columns", "the transposed table")
    limits.require_memory(16 * height * width, "transposing the table")
    order = [place for place in range(width) if place not in table.annotations]
    order.sort(key=lambda place: place not in table.row_names)
    place, width = order[0], len(order)
    cells = pa.concat_arrays([_as_text(table.load(other)) for other in order])
    names = [" ".join(name.split()) for name in cells[:height].to_pylist()]
    has_header &= not table.is_numbered
    if has_header and all(map(is_number, names)):
        notes.append("The first column's numbers were taken for names. If not, add --no-header.")
    kept = np.arange(has_header, width)
    top = [] if table.is_numbered else [[table.header[order[index]] for index in kept]]
    header = [table.header[place]] * len(top) + names if has_header else [""] * (len(top) + height)

    def load(column: int) -> Any:
        if column < len(top):
            return pa.chunked_array(top, pa.string())
        return pa.chunked_array([cells.take(kept * height + column - len(top))])

    are_names = top and len(set(top[0])) == len(kept) and not all(map(is_number, top[0]))
    row_names = [0] if are_names or (top and has_header and not header[0]) else []
    return Table(
        header, load, kept + 1, range(len(header)), row_names, not has_header, table.decimal
    )


def _as_text(column: Any) -> Any:
    """A row may mix types, so each new column's type is decided from its text."""
    try:
        column = pa.array(column) if isinstance(column, np.ndarray) else column.combine_chunks()
        return pc.fill_null(column.cast(pa.large_string()), "")
    except pa.ArrowException as error:
        raise ValueError(f"the table cannot be transposed: {error}") from None
