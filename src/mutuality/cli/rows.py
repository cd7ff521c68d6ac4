"""From a file's bytes to rows of text cells."""

import csv
import gzip
import io
import itertools
import math
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO, NamedTuple

from charset_normalizer import from_bytes
from clevercsv import Detector
from python_calamine import CalamineError, CalamineWorkbook

from mutuality import limits
from mutuality.cli.spelling import Spelling, UsageError
from mutuality.settings import suggestion

# Left free to choose, the detector finds tables too unlike prose and takes ASCII for Japanese.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_GZIP = b"\x1f\x8b"
_BYTES_PER_PIECE = 2**24
_LEAST_MEMORY_PER_BYTE, _LEAST_MEMORY_PER_LINE = 4, 110  # as Python's strings and lists
_SEPARATORS = [",", ";", "\t", "|", " "]
_LINES_TO_SNIFF, _CHARACTERS_TO_SNIFF = 100, 50_000
_SIGN = re.compile(r"\s*(#|%|//)")
_SIGN_ALONE = re.compile(r"\s*(#+|%+|//)(\s|$)")  # unlike #N/A, #ff0000 or #12


class Row(NamedTuple):
    line: int
    cells: list[str]
    is_comment: bool
    shows_gaps: bool  # false between spaces, where a blank cell leaves no trace


def read_rows(path: Path, spelling: Spelling) -> Iterator[Row]:
    """The rows that are not empty."""
    skipped = spelling.skip or 0
    lines = io.StringIO(_read_text(path, spelling.encoding), newline=None).readlines()[skipped:]
    preamble = next(
        (i for i, line in enumerate(lines) if line.strip() and not _SIGN.match(line)), 0
    )
    signs = [*map(_SIGN.match, lines[:preamble]), *map(_SIGN_ALONE.match, lines[preamble:])]
    comments = set(itertools.compress(itertools.count(), signs))
    separator = spelling.separator or _find_separator(lines, comments)
    if separator == " ":
        lines = [line.strip().replace("\t", " ") for line in lines]
    for number in comments:  # a stray quotation mark there must not swallow the lines below
        lines[number] = lines[number].replace('"', "")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = width = 0
    try:
        for cells in reader:
            line, breaks = skipped + start + 1, reader.line_num - start - 1
            if breaks and "".join(cells).count(separator) >= breaks * max(
                width - 1, len(cells) - 1, 1
            ):
                raise csv.Error(
                    f"a quotation mark on line {line} is never closed, or closed rows later"
                )
            if any(map(str.strip, cells)):
                width = len(cells)
                yield Row(line, cells, start in comments, separator != " ")
            start = reader.line_num
    except csv.Error as error:
        raise ValueError(f"{path} cannot be split into cells: {error}") from None


def read_sheet(path: Path, spelling: Spelling, notes: list[str]) -> Iterator[Row]:
    """The same for a workbook: of the sheet that is named, or else of the largest."""
    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        names = workbook.sheet_names
        if spelling.sheet not in (None, *names):
            hint = suggestion(spelling.sheet, names) or f" The sheets are {', '.join(names)}."
            raise UsageError(f"there is no sheet {spelling.sheet!r}.{hint}")
        wanted = [spelling.sheet] if spelling.sheet else names
        sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in wanted)
        sheet = max(sheets, key=lambda one: one.height * one.width)
    except CalamineError as error:
        raise ValueError(f"{path} is not a whole workbook: {error}") from None
    limits.require_memory(8 * sheet.height * sheet.width, f"reading {path}")
    if len(names) > 1 and not spelling.sheet:
        notes.append(f"Read the largest sheet, {sheet.name!r}. Name another with --sheet.")
    for line, values in enumerate(sheet.to_python(skip_empty_area=False), 1):
        if values.count("") == len(values):  # one stray cell can add a million of these
            continue
        cells = [str(v).removesuffix(".0") if isinstance(v, float) else str(v) for v in values]
        if line > (spelling.skip or 0) and "".join(cells).strip():
            yield Row(line, cells, bool(_SIGN_ALONE.match(cells[0])) and not any(cells[1:]), True)


def _read_text(path: Path, encoding: str | None) -> str:
    content = _read_bytes(path)
    needed = _LEAST_MEMORY_PER_BYTE * len(content) + _LEAST_MEMORY_PER_LINE * content.count(b"\n")
    limits.require_memory(needed, f"reading {path}")
    encodings = [encoding] if encoding else _ENCODINGS
    text = from_bytes(content, threshold=math.inf, cp_isolation=encodings).best()
    if text is None or "\0" in str(text):
        raise ValueError(f"{path} is not delimited text. If it is, name its --encoding")
    return str(text)


def _read_bytes(path: Path) -> bytes:
    """Piece by piece, since a pipe or a gzip file does not tell its size."""
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
        content = _read_within_limit(file, path)
    if path.suffix.lower() != ".gz" and not content.startswith(_GZIP):
        return content
    try:
        return _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(content)), path)
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is not a whole gzip file: {error}") from None


def _read_within_limit(file: BinaryIO | gzip.GzipFile, path: Path) -> bytes:
    pieces = []
    while piece := file.read(_BYTES_PER_PIECE):
        pieces.append(piece)
        require_readable(path, sum(map(len, pieces)), is_text=True)
    return b"".join(pieces)


def require_readable(path: Path, size: int, is_text: bool) -> None:
    limits.require_at_most(limits.FILE_BYTES, size, "bytes or more", str(path))
    limits.require_memory(size * _LEAST_MEMORY_PER_BYTE * is_text, f"reading {path}")


def _find_separator(lines: list[str], comments: set[int]) -> str:
    content = (line for number, line in enumerate(lines) if number not in comments and line.strip())
    sample = "\n".join(line.strip(" \n") for line in itertools.islice(content, _LINES_TO_SNIFF))
    sample = re.sub(" +", " ", sample[:_CHARACTERS_TO_SNIFF])
    dialect = Detector().detect(sample, delimiters=_SEPARATORS) if sample else None
    if sample and not (dialect and dialect.delimiter):
        raise ValueError("cannot tell what separates the columns. Name it with --sep")
    return str(dialect.delimiter) if dialect else ","
