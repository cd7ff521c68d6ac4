"""From text to a grid of cells."""

import io
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mutuality.arrays import Integers
from mutuality.data.text import GAPS

COMMENT_SIGNS = ("#", "%", "//")
SIGN = "|".join(COMMENT_SIGNS)
GAP = rf"({'|'.join(map(re.escape, GAPS))})?\s*$"

_SEPARATORS = [",", ";", "\t", "|", " "]
_LEAST_LINES, _HEAD_LINES, _HEAD_CHARACTERS = 20, 1000, 2**20
_SAMPLE_LINES, _CHARACTERS_TO_SNIFF = 100, 20_000
_LEAST_BLOCK, _BLOCK_PER_COLUMN, _LARGEST_BLOCK = 2**20, 2**11, 2**30  # bytes
_SIGN_ALONE = re.compile(rf"({SIGN})+\s")  # unlike #ff0000
_DECIMAL_COMMA = re.compile(r" [-+]?\d+,\d+( |$)|^[-+]?\d+,\d+ ")  # as in "0,5 1,5"


class Grid(NamedTuple):
    """Rows of text, cut or padded to one width."""

    columns: list[Any]  # of PyArrow strings
    lines: Integers  # on which each row starts
    odd: dict[int, list[str]]  # by line, all cells of each row that had another width
    shows_gaps: bool  # between spaces a blank cell leaves no trace

    def rows(self, indices: Any) -> Iterator[list[str]]:
        """With the cells that each row had, less the spaces around them."""
        for index in map(int, indices):
            odd = self.odd.get(int(self.lines[index]))
            yield [cell.strip() for cell in odd or (one[index].as_py() for one in self.columns)]

    def matching(self, place: int, pattern: str, rows: Any) -> Any:
        """Whether the cell at this place starts with the pattern, in each of these sorted rows."""
        if not len(rows):  # which a wide table asks of every column
            return np.zeros(0, np.bool_)
        column = self.columns[place]
        cells = column if len(rows) == len(column) else column.take(rows)
        return pc.match_substring_regex(cells, rf"^\s*({pattern})").to_numpy()

    def is_ragged(self) -> Any:
        """Whether a row has cells beyond the columns, or lacks some and does not show which."""
        width = len(self.columns)
        lines = [
            line
            for line, cells in self.odd.items()
            if "".join(cells[width:]).strip() or (len(cells) < width and not self.shows_gaps)
        ]
        return np.isin(self.lines, lines)

    def only(self, is_kept: Any) -> "Grid":
        rows = np.flatnonzero(is_kept)
        if len(rows) and rows[-1] - rows[0] < len(rows):  # a slice copies nothing
            columns = [column[rows[0] : rows[-1] + 1] for column in self.columns]
        else:
            columns = [column.filter(is_kept) for column in self.columns]
        return self._replace(columns=columns, lines=self.lines[rows])

    def with_width(self, width: int) -> "Grid":
        """Only odd rows have cells for further columns."""
        if width == len(self.columns):
            return self
        odd, extra = self.odd, []
        if width < len(self.columns) or not self.shows_gaps:  # the even rows may now be ragged
            is_cut = np.full(len(self.lines), not self.shows_gaps)
            for place in range(width, len(self.columns)):
                is_cut |= self.matching(place, r"\S", np.arange(len(is_cut)))
            cut = np.flatnonzero(is_cut)[:_HEAD_LINES]
            odd = odd | dict(zip(self.lines[cut].tolist(), self.rows(cut), strict=True))
        for place in range(len(self.columns), width):
            cells = {line: row[place] for line, row in self.odd.items() if place < len(row)}
            filled = [cells.get(line, "") for line in self.lines.tolist()]
            extra.append(pa.chunked_array([filled], pa.string()))
        return self._replace(columns=self.columns[:width] + extra, odd=odd)


def split(
    content: bytes, separator: str | None, skipped: int, notes: list[str]
) -> tuple[Grid, list[list[str]]]:
    """All rows at the commonest width, and a sample of those that had it."""
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    content = b"".join(content.split(b"\n", skipped)[skipped:])
    text = _sample(content)
    separator = separator or _find_separator(text)
    if not separator.isascii():  # which PyArrow demands
        content = content.replace(separator.encode(), b"\x1f")
        text, separator = text.replace(separator, "\x1f"), "\x1f"
    rows = _cells(_unpadded(text.encode(), separator), separator, 1)[1].values()
    widths = Counter(map(len, rows)) or {1: 1}
    width = max(widths, key=lambda one: one * widths[one])
    if separator == " " or f"{separator} " in text:
        content = _unpadded(content, separator)
    even, odd = _cells(content, separator, width)
    columns = _merged(even, odd)
    lines = skipped + _first_lines(content, columns, odd, separator, skipped, notes)
    grid = Grid(columns, lines, {int(lines[i]): row for i, row in odd.items()}, separator != " ")
    return grid, [list(map(str.strip, row)) for row in rows if len(row) == width]


def _sample(content: bytes) -> str:
    """Lines that are no comments, from far enough down to be below any titles."""

    def lines() -> Iterator[str]:
        return (line.decode() for line in io.BytesIO(content) if line.strip(b",;|\t \n"))

    below = itertools.dropwhile(lambda line: line.startswith(COMMENT_SIGNS), lines())
    for source in (itertools.filterfalse(_SIGN_ALONE.match, below), lines()):
        if head := list(itertools.islice(source, _LEAST_LINES)):
            count = min(_HEAD_LINES, _HEAD_CHARACTERS // len(head[-1]))
            head += itertools.islice(source, max(count - len(head), 0))
            return "".join(head[-_SAMPLE_LINES:])
    raise ValueError("the file holds no table")


def _find_separator(text: str) -> str:
    lines = [line.strip(" ") for line in text.rstrip("\n").split("\n")]
    counts = {one: sum(one in line for line in lines) for one in _SEPARATORS}
    commonest = max(counts, key=counts.__getitem__)
    # The detector favours many cells, so the words of a long label would outvote the header.
    rivals = [one for one in _SEPARATORS[:-1] if 2 * counts[one] > counts[commonest]]
    separator = commonest if counts[commonest] else None
    if set(rivals) - {commonest}:
        from clevercsv import Detector  # noqa: PLC0415 (slow to import)

        text = re.sub(" +", " ", "\n".join(lines)[:_CHARACTERS_TO_SNIFF])
        dialect = Detector().detect(text, delimiters=[*rivals, commonest])
        separator = getattr(dialect, "delimiter", None)
    if separator == "," and all(map(_DECIMAL_COMMA.search, lines)):
        separator = None
    if not separator:
        raise ValueError("cannot tell what separates the columns. Name it with --sep")
    return str(separator)


def _unpadded(content: bytes, separator: str) -> bytes:
    """PyArrow would see a cell between two spaces, and no quotation after a space."""
    if separator == " ":
        content = content.replace(b"\t", b" ")
        while b"  " in content:
            content = content.replace(b"  ", b" ")
        return content.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")
    mark = separator.encode()
    return re.sub(re.escape(mark) + b' +"', lambda _: mark + b'"', content)


def _cells(content: bytes, separator: str, width: int) -> tuple[Any, dict[int, list[str]]]:
    """A table of the rows of this width, and by their index the cells of the others."""
    with suppress(pa.ArrowInvalid):  # on threads, PyArrow cannot tell where an odd row was
        return _read_csv(content, separator, width, None), {}
    skipped: list[Any] = []
    even = _read_csv(content, separator, width, skipped)
    by_width, odd = defaultdict[int, list[Any]](list), dict[int, list[str]]()
    for row in skipped:
        by_width[row.actual_columns].append(row)
    for other, rows in by_width.items():
        table = _read_csv("\n".join(row.text for row in rows).encode(), separator, other, [])
        cells = zip(*(column.to_pylist() for column in table.columns), strict=True)
        odd |= {row.number - 1: list(own) for row, own in zip(rows, cells, strict=True)}
    return even, odd


def _read_csv(content: bytes, separator: str, width: int, skipped: list[Any] | None) -> Any:
    def skip(row: Any) -> str:
        skipped.append(row)  # type: ignore[union-attr]
        return "skip"

    names, is_even = list(map(str, range(width))), skipped is None
    block = _BLOCK_PER_COLUMN * width if is_even else len(content) + 1
    # Its threads abort the process if they let go of Python's memory while Python exits.
    copy = pa.allocate_buffer(len(content) + (not content.endswith(b"\n")))
    writer = pa.FixedSizeBufferWriter(copy)
    writer.write(content)
    writer.write(b"\n" * (copy.size - len(content)))
    return pyarrow.csv.read_csv(
        pa.BufferReader(copy),
        pyarrow.csv.ReadOptions(
            use_threads=is_even,
            block_size=min(max(block, _LEAST_BLOCK), _LARGEST_BLOCK),
            column_names=names,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=b'"' in content,
            ignore_empty_lines=False,
            invalid_row_handler=None if is_even else skip,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    )


def _merged(even: Any, odd: dict[int, list[str]]) -> list[Any]:
    """The columns, with the odd rows back in their places."""
    if not odd:
        return list(even.columns)
    is_odd = np.zeros(len(even) + len(odd), np.bool_)
    is_odd[list(odd)] = True
    order = pa.array(np.where(is_odd, len(even) + is_odd.cumsum(), (~is_odd).cumsum()) - 1)
    rows = [[""] * even.num_columns, *(odd[index] for index in sorted(odd))]
    others = itertools.zip_longest(*rows, fillvalue="")
    return [
        pa.chunked_array([*column.chunks, pa.array(cells[1:], pa.string())]).take(order)
        for column, cells in zip(even.columns, others, strict=False)
    ]


def _first_lines(
    content: bytes,
    columns: list[Any],
    odd: dict[int, list[str]],
    separator: str,
    skipped: int,
    notes: list[str],
) -> Any:
    """A row may run over several lines, but a stray quotation mark must not swallow other rows."""
    lines = np.arange(1, len(columns[0]) + 1)
    if b'"' not in content or content.count(b"\n") + (content[-1:] != b"\n") == len(lines):
        return lines
    breaks = sum(pc.count_substring(column, "\n").to_numpy() for column in columns)
    breaks = np.array(breaks, np.int64)
    breaks[list(odd)] = ["".join(row).count("\n") for row in odd.values()]
    lines += breaks.cumsum() - breaks
    mark, texts = re.escape(separator), content.decode().split("\n")
    cell = rf'(?:"(?:[^"]|"")*+" *|(?!")[^{mark}\n]*+)'
    for index in (long := np.flatnonzero(breaks)):
        text = "\n".join(texts[lines[index] - 1 : lines[index] + breaks[index]])
        if not re.fullmatch(rf"{cell}(?:{mark}{cell})*+", text):
            raise ValueError(
                f"line {skipped + lines[index]} cannot be split into cells: "
                "a quotation mark is never closed, or closed rows later"
            )
    first = skipped + lines[long[0]]
    notes.append(f"{len(long):,} row(s) run over several lines, the first from line {first}.")
    return lines
