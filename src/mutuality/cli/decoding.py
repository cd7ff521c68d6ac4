"""From a text file, packed or not, or from a worksheet, to delimited text in UTF-8."""

import codecs
import csv
import io
import math
import sys
import zipfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineWorkbook
from xopen import xopen

from mutuality import limits
from mutuality.cli.endings import endings
from mutuality.cli.spelling import UsageError
from mutuality.settings import suggestion

# Left free to choose, the detector finds tables too unlike prose and takes ASCII for Japanese.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_BYTES_PER_PIECE = 2**24
_LEAST_MEMORY_PER_BYTE = 3  # the text, PyArrow's copy, and the cells


def read_utf8(path: Path, encoding: str | None) -> bytes:
    content = _unpacked(path)
    if encoding:
        try:
            content = content.decode(encoding).encode()
        except (UnicodeError, LookupError) as error:
            raise ValueError(f"{path} is not in the --encoding {encoding}: {error}") from None
    elif not content.isascii():
        text = from_bytes(content, threshold=math.inf, cp_isolation=_ENCODINGS).best()
        if text is None:
            raise ValueError(f"{path} is not delimited text. If it is, name its --encoding")
        content = str(text).encode()
    if (place := content.find(b"\0")) >= 0:
        line = content.count(b"\n", 0, place) + 1
        raise ValueError(
            f"{path} is not delimited text: line {line} has a zero byte. "
            "If it is, name its --encoding"
        )
    return content.removeprefix(codecs.BOM_UTF8)


def read_sheet(path: Path, name: str | None, notes: list[str]) -> bytes:
    """The sheet that is named, or else the largest, as CSV with one line to a row."""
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
    text = io.StringIO()
    writer = csv.writer(text)
    for values in sheet.to_python(skip_empty_area=False):
        is_empty = values.count("") == len(values)  # one stray cell can add a million of these
        writer.writerow([] if is_empty else map(_as_text, values))
    return text.getvalue().encode()


def _as_text(value: object) -> str:
    text = " ".join(str(value).splitlines())
    return text.removesuffix(".0") if isinstance(value, float) else text


def require_readable(path: Path, size: int, is_text: bool) -> None:
    limits.require_at_most(limits.FILE_BYTES, size, "bytes or more", str(path))
    limits.require_memory(size * _LEAST_MEMORY_PER_BYTE * is_text, f"reading {path}")


def _unpacked(path: Path) -> bytes:
    """Piece by piece, since a pipe or a packed file does not tell its size."""
    if str(path) == "-" and not sys.stdin:
        raise OSError("standard input is closed")
    pieces: list[bytes] = []
    step = max(path.stat().st_size if path.is_file() else 0, _BYTES_PER_PIECE)
    with ExitStack() as stack:
        file = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
        try:
            is_zip = endings(path)[1] == ".zip"
            stream = _only_member(file, path) if is_zip else xopen(file, "rb", threads=0)
            while piece := stream.read(step):
                pieces.append(piece)
                require_readable(path, sum(map(len, pieces)), is_text=True)
        except (ValueError, MemoryError):
            raise
        except Exception as error:  # noqa: BLE001 (each compression has errors of its own)
            raise ValueError(f"{path} cannot be unpacked: {error}") from None
    return b"".join(pieces)


def _only_member(file: IO[bytes], path: Path) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    # macOS adds a hidden twin of each file.
    names = [n for n in archive.namelist() if not (n.endswith("/") or Path(n).name[0] == ".")]
    if len(names) != 1:
        raise ValueError(f"{path} holds {len(names)} files. Unpack it, and name the table")
    return archive.open(names[0])
