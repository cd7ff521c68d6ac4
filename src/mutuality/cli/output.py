"""Results to standard output or a file, and messages to standard error.

Names from a file are data: no terminal, markup or spreadsheet may act on them.
"""

import csv
import io
import json
import math
import os
import sys
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TextIO

from mutuality.cli.endings import FORMATS, endings
from mutuality.listing import aligned, cell_text, printable

Format = Literal["table", "csv", "tsv", "json", "graphml"] | None

_FORMULA_STARTS = ("=", "+", "-", "@")
_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_DOTS_PER_INCH = 120
_IN_ASCII = {"≥ ": ">=", "±": "+/-"}


def say(messages: Iterable[str], kind: str = "note") -> None:
    for message in messages if sys.stderr else ():
        _emit(sys.stderr, f"{kind}: {printable(message)}\n")


def one_or_many(table: dict[str, Any]) -> Any:
    return next(iter(table)) if len(table) == 1 else list(table)


@dataclass
class Destination:
    style: Format
    path: Path | None
    picture: Path | None

    def require_apart_from(self, source: Path) -> None:
        if self.picture and self.picture.suffix.lower() not in _PICTURES:
            raise ValueError(f"--plot must end in one of {', '.join(_PICTURES)}")
        ending, packing = endings(self.path or Path())
        if (ending in FORMATS and ending != ".json") or packing == ".zip":
            raise ValueError(
                "-o writes text. End its name in .csv, .tsv, .json or .txt, and add .gz to pack it"
            )
        if self.path and self.picture and self.path.resolve() == self.picture.resolve():
            raise ValueError("-o and --plot name the same file")
        for flag, path in (("-o", self.path), ("--plot", self.picture)):
            if path and path.exists() and source.exists() and path.samefile(source):
                raise ValueError(f"{flag} names the input file, which it would overwrite")

    @property
    def is_graph(self) -> bool:
        return (self.style or endings(self.path or Path())[0].lstrip(".")) == "graphml"

    def write_record(self, record: dict[str, Any], draw: Callable[[], Any] | None = None) -> None:
        finite = {name: None if cell == math.inf else cell for name, cell in record.items()}
        cells = {
            name: ", ".join(cell) if isinstance(cell, list) else cell
            for name, cell in record.items()
            if name != "notes"
        }
        forms = {
            "json": lambda: json.dumps(finite, allow_nan=False) + "\n",
            "csv": lambda: _delimited([cells, cells.values()], ","),
            "tsv": lambda: _delimited([cells, cells.values()], "\t"),
            "table": lambda: _as_lines(cells),
        }
        self._write(forms, draw)

    def write_listing(
        self,
        result: Any,
        draw: Callable[[], Any] | None = None,
        top: int | None = None,
        **names: Any,
    ) -> None:
        """`names` say what was measured, in each JSON record."""

        def rows() -> list[Any]:
            columns = result.to_dict(top)
            return [list(columns), *zip(*columns.values(), strict=True)]

        def as_json() -> str:
            header, *records = rows()
            objects = [
                names | dict(zip(header, record, strict=True), unit=result.unit)
                for record in records
            ]
            return json.dumps(objects, allow_nan=False) + "\n"

        forms = {
            "json": as_json,
            "csv": lambda: _delimited(rows(), ","),
            "tsv": lambda: _delimited(rows(), "\t"),
            "graphml": lambda: _as_graphml(result.to_networkx(top), result.unit),
            "table": lambda: result.to_text(top or sys.maxsize) + "\n",
        }
        self._write(forms, draw or result.plot)

    def _write(self, forms: dict[str, Callable[[], str]], draw: Callable[[], Any] | None) -> None:
        ending, packing = endings(self.path or Path())
        text = forms.get(self.style or ending.lstrip("."), forms["table"])()
        if self.picture and draw:
            _write_whole(self.picture, _drawn(draw, self.picture.suffix[1:].lower()))
        if self.path:
            _write_whole(self.path, _packed(text.encode(), packing) if packing else text.encode())
        elif sys.stdout:
            _emit(sys.stdout, text)
        else:
            raise OSError("standard output is closed. Name a file with -o")


def _emit(stream: TextIO, text: str) -> None:
    """Write to a stream that may lack letters, as on Windows, or whose reader may have left."""
    encoding = stream.encoding or "utf-8"
    for sign, spelt in _IN_ASCII.items():
        if sign.encode(encoding, "ignore").decode(encoding) != sign:
            text = text.replace(sign, spelt)
    try:
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except BrokenPipeError:  # as after `| head`. Python flushes once more at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _packed(content: bytes, packing: str) -> bytes:
    from xopen import xopen  # noqa: PLC0415 (so that --help is quick)

    buffer = io.BytesIO()
    with xopen(buffer, "wb", threads=0, format=packing.lstrip(".")) as file:
        file.write(content)
    return buffer.getvalue()


def _drawn(draw: Callable[[], Any], kind: str) -> bytes:
    import matplotlib  # noqa: PLC0415 (slow to import)

    matplotlib.use("agg")
    buffer = io.BytesIO()
    with warnings.catch_warnings(record=True, action="always") as caught:
        draw().figure.savefig(buffer, format=kind, dpi=_DOTS_PER_INCH)
    say(str(warning.message) for warning in caught[:1])  # such as letters that no font has
    return buffer.getvalue()


def _delimited(rows: Iterable[Iterable[Any]], separator: str) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator, lineterminator="\n")
    writer.writerows(map(_inert, row) for row in rows)
    return buffer.getvalue()


def _as_graphml(graph: Any, unit: str) -> str:
    """In ASCII, so that it holds in any encoding. XML has no way to write control characters."""
    import networkx as nx  # noqa: PLC0415 (slow to import)

    graph = nx.relabel_nodes(graph, printable)
    graph.graph["unit"] = unit
    for *_, fields in graph.edges(data=True):
        fields |= {name: printable(one) for name, one in fields.items() if isinstance(one, str)}
    if graph.is_multigraph():  # its keys become the edges' ids, which must all differ
        edges = list(graph.edges(data=True))
        graph.clear_edges()
        graph.add_edges_from((x, y, key, fields) for key, (x, y, fields) in enumerate(edges))
    return "\n".join(nx.generate_graphml(graph)) + "\n"


def _inert(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    return "'" * cell.lstrip().startswith(_FORMULA_STARTS) + printable(cell)


def _as_lines(cells: dict[str, Any]) -> str:
    texts = {name: cell_text(name, cell) for name, cell in cells.items()}
    bound, stderr, unit = cells["lower_bound"], texts.pop("stderr"), texts.pop("unit")
    texts["value"] = f"{'at least ' * bound}{texts['value']} ± {stderr} {unit}"
    del texts["lower_bound"]
    if "low" in texts:
        texts["95% interval"] = f"{texts.pop('low')} to {texts.pop('high')}"
    names = ["information" if name == "value" else name for name in texts]
    return aligned([names, list(texts.values())], [True, True]) + "\n"


def _write_whole(path: Path, content: bytes) -> None:
    """Replace the file in one step, so that a failure leaves the old one as it was."""
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        path.write_bytes(content)
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None
