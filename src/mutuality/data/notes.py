"""Says what was done to the data of one estimate."""

import numpy as np

from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.markers import marker_note, missing_marker

_SPREAD = "ties were spread over their rounding step."
_MOST_LISTED = 5  # columns with ties, each in a note of its own


def notes_on(dataset: Dataset, query: Batch, is_series: bool = False) -> tuple[str, ...]:
    """For a refined query. A note on a column stands once, however many lags of it there are."""
    notes, columns = list(dataset.notes), query.columns[0].tolist()
    if dataset.handling.serial == "auto" and is_series:
        notes.append(note_on_series(dataset))
    if any(map(dataset.is_tied.item, columns)):
        by_name = {dataset.names[column]: _on_ties(dataset, column, query) for column in columns}
        own = list(filter(None, by_name.values()))
        spread = [note for note in own if note.endswith(_SPREAD)]
        if len(spread) > _MOST_LISTED:
            own = [note for note in own if not note.endswith(_SPREAD)]
            own.append(f"{len(spread):,} columns have repeated values; {_SPREAD}")
        notes += own
    return tuple(dict.fromkeys(notes))


def note_on_series(dataset: Dataset) -> str:
    reason = "each is much like the last" if dataset.clock is None else "they have times"
    return f"The rows were read as a series, since {reason}. If they are none, pass serial=False."


def _on_ties(dataset: Dataset, column: int, query: Batch) -> str | None:
    levels, name, n = dataset.levels(column), dataset.names[column], dataset.count(query.rows)
    values = (levels if query.rows is None else levels.take(np.flatnonzero(query.rows))).values
    if dataset.is_category[column]:
        hint = " Labels that hardly recur can show no dependence." * (2 * len(values) > n)
        return f"{name} was read as {len(values):,} categories.{hint}"
    if (marker := missing_marker(values)) is not None:
        return marker_note(marker, name)
    if len(values) < n:
        count = f"{len(values):,} distinct values"
        return f"{name} has {count}; {_SPREAD}"
    return None
