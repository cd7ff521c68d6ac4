"""From text or a worksheet to cells."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
from clevercsv import Detector
from python_calamine import CalamineError, CalamineWorkbook

from mutuality import limits
from mutuality.cli.spelling import UsageError
from mutuality.settings import suggestion

COMMENT_SIGNS = ("#", "%", "//")

_SEPARATORS = [",", ";", "\t", "|", " "]
_LINES_TO_SNIFF, _CHARACTERS_TO_SNIFF = 100, 20_000
_LEAST_BLOCK, _BLOCK_PER_COLUMN = 2**20, 2**11  # bytes; a block should hold many rows


class Row(NamedTuple):
    line: int
    cells: list[str]  # without the spaces around them


class Grid:
    """Rows of text cells, of any length."""

    shows_gaps = True  # false between spaces, where a blank cell leaves no trace

    def rows(self) -> Iterator[Row]:
        raise NotImplementedError

    def columns(self, line: int, width: int) -> list[Any] | None:
        """All from this line on at once, if each line is one row of this width."""
        return None


class Text(Grid):
    def __init__(self, content: bytes, separator: str | None, skipped: int) -> None:
        self._content, self._skipped = content, skipped
        self._separator = separator or _find_separator(self._lines())
        self.shows_gaps = self._separator != " "

    def rows(self) -> Iterator[Row]:
        line, taken = self._skipped + 1, list[str]()

        def watched() -> Iterator[str]:
            for text in self._lines():
                taken.append(text if self.shows_gaps else text.strip().replace("\t", " ") + "\n")
                yield taken[-1]

        dialect: dict[str, Any] = {"delimiter": self._separator, "skipinitialspace": True}
        try:
            for cells in csv.reader(watched(), **dialect):
                if len(taken) > 1:  # a stray quotation mark must not swallow the rows below it
                    next(csv.reader(taken, strict=True, **dialect))
                yield Row(line, list(map(str.strip, cells)))
                line += len(taken)
                taken.clear()
        except csv.Error as error:
            cause = "a quotation mark is never closed, or closed rows later" if taken[1:] else error
            raise ValueError(f"line {line} cannot be split into cells: {cause}") from None

    def columns(self, line: int, width: int) -> list[Any] | None:
        content, separator = self._content, self._separator
        has_quotes = b'"' in content
        if not separator.isascii() or self._has_padding(has_quotes):
            return None
        names = list(map(str, range(width)))
        block = max(_LEAST_BLOCK, _BLOCK_PER_COLUMN * width)
        # Its threads abort the process if they let go of Python's memory while Python exits.
        copy = pa.allocate_buffer(len(content))
        pa.FixedSizeBufferWriter(copy).write(content)
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(copy),
                pyarrow.csv.ReadOptions(skip_rows=line - 1, column_names=names, block_size=block),
                pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            return None
        if has_quotes and len(table) != content.count(b"\n", 0, -1) + 2 - line:
            return None
        return list(table.columns)

    def _has_padding(self, has_quotes: bool) -> bool:
        """PyArrow would see a cell between two spaces, and no quotation after a space."""
        if not self.shows_gaps:
            return any(gap in self._content for gap in (b"  ", b"\n ", b" \n", b" \r", b"\t"))
        if not has_quotes:
            return False
        codes = np.frombuffer(self._content, np.uint8)  # a search for three bytes is slower
        quotes = np.flatnonzero(codes[2:] == ord('"'))
        return bool(
            ((codes[quotes] == ord(self._separator)) & (codes[quotes + 1] == ord(" "))).any()
        )

    def _lines(self) -> Iterator[str]:
        lines = io.TextIOWrapper(io.BytesIO(self._content), "utf-8")
        return itertools.islice(lines, self._skipped, None)


class Worksheet(Grid):
    """The sheet that is named, or else the largest."""

    def __init__(self, path: Path, name: str | None, skipped: int, notes: list[str]) -> None:
        try:
            with path.open("rb") as file:
                workbook = CalamineWorkbook.from_filelike(file)
            names = workbook.sheet_names
            if name not in (None, *names):
                hint = suggestion(name, names) or f" The sheets are {', '.join(names)}."
                raise UsageError(f"there is no sheet {name!r}.{hint}")
            wanted = [name] if name else names
            sheets = (workbook.get_sheet_by_name(one, load_merged_cells=False) for one in wanted)
            sheet = max(sheets, key=lambda one: one.height * one.width)
        except CalamineError as error:
            raise ValueError(f"{path} is not a whole workbook: {error}") from None
        limits.require_memory(8 * sheet.height * sheet.width, f"reading {path}")
        if len(names) > 1 and not name:
            notes.append(f"Read the largest sheet, {sheet.name!r}. Name another with --sheet.")
        self._values, self._skipped = sheet.to_python(skip_empty_area=False), skipped

    def rows(self) -> Iterator[Row]:
        for line, values in enumerate(self._values[self._skipped :], self._skipped + 1):
            is_empty = values.count("") == len(values)  # one stray cell can add a million of these
            yield Row(line, [] if is_empty else list(map(_as_text, values)))


def _as_text(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def _find_separator(lines: Iterator[str]) -> str:
    filled = (line.strip(" \n") for line in lines if line.strip())
    first, others = itertools.tee(filled)
    plain = (line for line in others if not line.startswith(COMMENT_SIGNS))
    sample = list(itertools.islice(plain, _LINES_TO_SNIFF))
    if len(sample) < 2:  # each row may begin like a comment, as colours do
        sample = list(itertools.islice(first, _LINES_TO_SNIFF))
    if not sample:
        return ","
    text = re.sub(" +", " ", "\n".join(sample)[:_CHARACTERS_TO_SNIFF])
    # The detector favours many cells, so the words of a long label would outvote the header.
    everywhere = [one for one in _SEPARATORS if all(one in line for line in sample)]
    is_prose = everywhere and " " not in everywhere
    dialect = Detector().detect(text, delimiters=_SEPARATORS[:-1] if is_prose else _SEPARATORS)
    if not (dialect and dialect.delimiter):
        raise ValueError("cannot tell what separates the columns. Name it with --sep")
    return str(dialect.delimiter)
