"""Turns a file's column into numbers, times or labels, and says what that took."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mutuality.cli.table import folded
from mutuality.data.containers import split_columns
from mutuality.data.dates import COMPACT_DAY
from mutuality.data.numerals import LARGEST_EXACT_INTEGER, is_number, number_either_way
from mutuality.data.packed import Packed
from mutuality.data.text import (
    FEW_LEVELS,
    GAP_WORDS,
    GAPS,
    Hints,
    Label,
    UnclearError,
    is_gap,
    read_text,
)

_LONGEST_CASE_SENSITIVE_LABEL = 2  # codes such as the genotypes AA, Aa and aa
_ROWS_TO_COUNT_LEVELS = 1000
_IF_LABELS = "If they are labels, use --categorical."


@dataclass
class Column:
    name: str
    lines: Any  # the number of each row
    hints: Hints
    missing: list[str]  # what the user says marks a gap
    is_declared: bool  # as labels
    notes: list[str] = field(default_factory=list)
    gaps: Counter[str] = field(default_factory=Counter)  # the cells that were taken for gaps

    def __post_init__(self) -> None:
        self._sentinels = [v for v in map(number_either_way, self.missing) if v is not None]

    def read(self, cells: Any) -> Any:
        """A NumPy array, from a PyArrow or NumPy column of any type. A sparse one stays so."""
        if isinstance(cells, Packed):
            if 0 in self._sentinels:
                self.gaps["0"] += max(cells.n - len(cells.cells), 0)  # beyond the one that is read
            return replace(cells, cells=self._without_sentinels(cells.cells))
        if isinstance(cells, pa.ChunkedArray) and pa.types.is_dictionary(cells.type):
            self.is_declared = not self.hints.is_numeric
            cells = cells.cast(cells.type.value_type).cast(pa.large_string())
        if not is_text(cells):
            return self._without_sentinels(split_columns(cells, self.name)[0][0][1])
        cells = cells.cast(pa.large_string()) if cells.type == pa.string_view() else cells
        if not self.is_declared and (plain := self._plain(cells)) is not None:
            return plain
        coded = pc.utf8_trim_whitespace(cells).fill_null("").dictionary_encode().combine_chunks()
        return self._by_level(coded.dictionary.to_pylist(), coded.indices.to_numpy())

    def _plain(self, cells: Any) -> Any:
        """A shortcut for many numbers or ISO dates on which none of the rules would act."""
        levels = cells[:_ROWS_TO_COUNT_LEVELS].unique()
        if len(levels) <= FEW_LEVELS + len(GAPS) or COMPACT_DAY.match(str(levels[0]).strip()):
            return None
        with suppress(pa.ArrowInvalid):
            return self._plain_numbers(cells)
        cells = pc.utf8_trim_whitespace(cells)
        is_marked = pc.is_in(cells, pa.array(["", *GAPS, *self.missing], cells.type))
        present = pc.if_else(is_marked, None, cells)
        for read in (self._plain_numbers, _plain_dates):
            with suppress(pa.ArrowInvalid):
                values = read(present)
                if values is not None:
                    self.gaps.update(filter(None, cells.filter(is_marked).to_pylist()))
                return values
        return None

    def _plain_numbers(self, cells: Any) -> Any:
        if (self.hints.decimal or self.hints.usual_decimal) == ",":
            cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
        values = np.concatenate([part.cast(pa.float64()).to_numpy(False) for part in cells.chunks])
        sizes = np.abs(values)
        has_leading_zero = sizes[pc.starts_with(cells, "0").fill_null(False).to_numpy()] >= 1
        if has_leading_zero.any() or np.fmax.reduce(sizes) >= LARGEST_EXACT_INTEGER:
            return None  # they may be codes
        if nans := np.count_nonzero(np.isnan(values)) - cells.null_count:
            self.gaps["NaN"] += int(nans)
        return self._without_sentinels(values)

    def _without_sentinels(self, values: Any) -> Any:
        if values.dtype.kind not in "fiu" or not self._sentinels:
            return values
        for sentinel in self._sentinels:
            self.gaps[f"{sentinel:g}"] += int(np.count_nonzero(values == sentinel))
        return np.ma.masked_where(np.isin(values, self._sentinels), values)

    def _by_level(self, levels: list[str], codes: Any) -> Any:
        sizes = np.bincount(codes, minlength=len(levels)).tolist()
        sentinels, counts = self._sentinels, Counter[str]()
        for level, size in zip(levels, sizes, strict=True):
            if level in self.missing or (sentinels and number_either_way(level) in sentinels):
                self.gaps[level] += size
                counts[""] += size
            else:
                counts[level] += size
        if not self.is_declared:
            try:
                reading = read_text(counts, self.hints)
            except UnclearError as error:
                raise ValueError(
                    f"in column {self.name!r}, {error}. Say which with {' or '.join(error.flags)}, "
                    "or use --categorical if it holds labels"
                ) from None
            self.notes += [
                f"Column {self.name!r} {text}. See {flag}." for text, flag in reading.remarks
            ]
            if reading.kind != "labels":
                self.gaps.update({cell: counts[cell] for cell in counts if cell and is_gap(cell)})
                if reading.strays:
                    count, first = sum(counts[cell] for cell in reading.strays), reading.strays[0]
                    line = self.lines[np.argmax(codes == levels.index(first))]
                    self.notes.append(
                        f"Column {self.name!r} has {count:,} unreadable cell(s), taken as missing. "
                        f"The first is {first!r} on line {line}. {_IF_LABELS}"
                    )
                return reading.array(levels)[codes]
        labels = self._labels(counts)
        return np.array(list(map(labels.get, levels)), object)[codes]

    def _labels(self, counts: Counter[str]) -> dict[str, Label]:
        gaps = GAP_WORDS if "+" in counts else GAPS
        if self.is_declared:  # only beside numeric codes is NA sure to be a gap
            are_codes = all(is_gap(cell) or is_number(cell) for cell in counts)
            gaps = GAP_WORDS if are_codes else frozenset()
            if kept := [cell for cell in counts if cell in GAPS and cell not in gaps]:
                self._note(f"{kept[0]!r} was kept as a label. See --missing")
        self.gaps.update({cell: counts[cell] for cell in counts if cell in gaps})
        cells = [cell for cell in counts if cell and cell not in gaps]
        labels = {cell: Label(folded(cell).removesuffix(".")) for cell in cells}
        if len(set(labels.values())) == len(cells):
            return labels
        if max(map(len, cells)) <= _LONGEST_CASE_SENSITIVE_LABEL:
            self._note("codes that differ in case were kept apart")
            return {cell: Label(cell) for cell in cells}
        self._note("labels that differ only in case, spacing or a final full stop were merged")
        return labels

    def _note(self, text: str) -> None:
        self.notes.append(f"In column {self.name!r}, {text}.")


def is_text(cells: Any) -> bool:
    texts = pa.string(), pa.large_string(), pa.string_view()
    return isinstance(cells, pa.ChunkedArray) and cells.type in texts


def notes_on(columns: Iterable[Column]) -> list[str]:
    """Their own, and one that counts the gaps of all."""
    notes, gaps = list[str](), Counter[str]()
    for column in columns:
        notes += column.notes
        gaps += column.gaps
    if gaps:
        listed = ", ".join(f"{count:,} of {cell!r}" for cell, count in gaps.most_common())
        notes.append(f"Cells taken as missing: {listed}. {_IF_LABELS}")
    return notes


def _plain_dates(cells: Any) -> Any:
    zone = "UTC" if pc.drop_null(cells)[:1].to_pylist()[0][10:].strip("T :.0123456789") else None
    return cells.cast(pa.timestamp("us", zone)).cast(pa.timestamp("us")).to_numpy()
