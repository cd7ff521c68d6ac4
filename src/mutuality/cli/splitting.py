"""From text to cells."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
from clevercsv import Detector

COMMENT_SIGNS = ("#", "%", "//")
MOST_OPENING_COMMENTS = 10_000

_SEPARATORS = [",", ";", "\t", "|", " "]
_LINES_TO_SNIFF, _CHARACTERS_TO_SNIFF = 100, 20_000
_LEAST_BLOCK, _BLOCK_PER_COLUMN = 2**20, 2**11  # bytes; a block should hold many rows
_FOOT_BYTES = 2**13
_LINE_BREAK = re.compile(rb"\r\n?|\n")
# "0,5 1,5" may be split at its space or at its commas.
_DECIMAL_COMMA = re.compile(r" [-+]?\d+,\d+( |$)|^[-+]?\d+,\d+ ")


class Row(NamedTuple):
    line: int
    cells: list[str]  # without the spaces around them


class Grid:
    """Rows of text cells, of any length."""

    def __init__(self, content: bytes, separator: str | None, skipped: int) -> None:
        self._content, self._skipped = content, skipped
        self._separator = separator or _find_separator(_lines(content, skipped))
        self.shows_gaps = self._separator != " "  # between spaces a blank cell leaves no trace
        self.long_rows: set[int] = set()  # the first lines of those that run over several

    def rows(self) -> Iterator[Row]:
        return self._rows(_lines(self._content, self._skipped), self._skipped + 1)

    def split(self, line: int, width: int) -> tuple[list[list[Any]], Iterator[Row]]:
        """From this line on: each column's chunks of the rows read in bulk, and the later rows.

        PyArrow is quick but takes only even rows, so it stops short of any closing remarks.
        """
        breaks = _LINE_BREAK.finditer(self._content)
        start = max((one.end() for one in itertools.islice(breaks, line - 1)), default=0)
        end = max(self._content.rfind(b"\n", 0, -_FOOT_BYTES) + 1, start)
        if not (table := self._in_bulk(start, end, width)):
            return [[] for _ in range(width)], self._rows(_lines(self._content, line - 1), line)
        foot = self._rows(_lines(self._content[end:], 0), line + len(table))
        return [column.chunks for column in table.columns], foot

    def _rows(self, lines: Iterator[str], line: int) -> Iterator[Row]:
        taken: list[str] = []

        def watched() -> Iterator[str]:
            for text in lines:
                taken.append(text if self.shows_gaps else text.strip().replace("\t", " ") + "\n")
                yield taken[-1]

        dialect: dict[str, Any] = {"delimiter": self._separator, "skipinitialspace": True}
        try:
            for cells in csv.reader(watched(), **dialect):
                if len(taken) > 1:  # a stray quotation mark must not swallow the rows below it
                    next(csv.reader(taken, strict=True, **dialect))
                    self.long_rows.add(line)
                yield Row(line, list(map(str.strip, cells)))
                line += len(taken)
                taken.clear()
        except csv.Error as error:
            cause = "a quotation mark is never closed, or closed rows later" if taken[1:] else error
            raise ValueError(f"line {line} cannot be split into cells: {cause}") from None

    def _in_bulk(self, start: int, end: int, width: int) -> Any:
        """A table of these bytes, if each line is one row of this width."""
        content, separator = self._content, self._separator
        has_quotes = content.find(b'"', start) >= 0
        if not separator.isascii() or self._has_padding(start, has_quotes):
            return None
        names = list(map(str, range(width)))
        block = max(_LEAST_BLOCK, _BLOCK_PER_COLUMN * width)
        # Its threads abort the process if they let go of Python's memory while Python exits.
        copy = pa.allocate_buffer(end - start)
        pa.FixedSizeBufferWriter(copy).write(memoryview(content)[start:end])
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(copy),
                pyarrow.csv.ReadOptions(column_names=names, block_size=block),
                pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            return None
        if has_quotes and table:
            is_cut = table.columns[-1][-1].as_py().endswith("\n")
            if is_cut or len(table) != content.count(b"\n", start, end):
                return None
        return table

    def _has_padding(self, start: int, has_quotes: bool) -> bool:
        """PyArrow would see a cell between two spaces, and no quotation after a space."""
        if not self.shows_gaps:
            gaps = b"  ", b"\n ", b" \n", b" \r", b"\t"
            return any(self._content.find(gap, start) >= 0 for gap in gaps)
        if not has_quotes:
            return False
        codes = np.frombuffer(self._content, np.uint8)  # a search for three bytes is slower
        quotes = np.flatnonzero(codes[2:] == ord('"'))
        is_padded = (codes[quotes] == ord(self._separator)) & (codes[quotes + 1] == ord(" "))
        return bool(is_padded.any())


def _lines(content: bytes, skipped: int) -> Iterator[str]:
    return itertools.islice(io.TextIOWrapper(io.BytesIO(content), "utf-8"), skipped, None)


def _find_separator(lines: Iterator[str]) -> str:
    filled, again = itertools.tee(line.strip(" \n") for line in lines if line.strip())
    opened = itertools.islice(filled, MOST_OPENING_COMMENTS)
    start = next((i for i, line in enumerate(opened) if not line.startswith(COMMENT_SIGNS)), 0)
    sample = list(itertools.islice(again, start, start + _LINES_TO_SNIFF))
    if not sample:
        return ","
    # The detector favours many cells, so the words of a long label would outvote the header.
    commonest = max(_SEPARATORS, key=lambda one: sum(one in line for line in sample))
    allowed = _SEPARATORS if commonest == " " else _SEPARATORS[:-1]
    text = re.sub(" +", " ", "\n".join(sample)[:_CHARACTERS_TO_SNIFF])
    separator = getattr(Detector().detect(text, delimiters=allowed), "delimiter", None)
    if not separator or (separator == "," and all(map(_DECIMAL_COMMA.search, sample))):
        raise ValueError("cannot tell what separates the columns. Name it with --sep")
    return str(separator)
