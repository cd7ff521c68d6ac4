"""Results to standard output or a file, and messages to standard error.

Names from a file are data: no terminal, markup or spreadsheet may act on them.
"""

import csv
import io
import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

Format = Literal["table", "csv", "json"] | None

_FORMULA_STARTS = ("=", "+", "-", "@")


def say(messages: Iterable[str], kind: str = "note") -> None:
    for message in messages:
        print(f"{kind}: {_printable(message)}", file=sys.stderr)


def emit(record: dict[str, Any], style: Format, path: Path | None) -> None:
    chosen = style or (path.suffix.lower().lstrip(".") if path else "table")
    if chosen == "json":
        text = json.dumps(record, allow_nan=False) + "\n"
    else:
        cells = {name: _flatten(value) for name, value in record.items() if name != "notes"}
        text = _as_csv(cells) if chosen == "csv" else _as_table(cells, for_terminal=not path)
    if path:
        _write_whole(path, text)
    else:
        sys.stdout.write(text)


def _flatten(value: Any) -> Any:
    text = ", ".join(value) if isinstance(value, list) else value
    return _printable(text) if isinstance(text, str) else text


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _as_csv(cells: dict[str, Any]) -> str:
    values = [
        f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
        for value in cells.values()
    ]
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows([cells, values])
    return buffer.getvalue()


def _as_table(cells: dict[str, Any], for_terminal: bool) -> str:
    table = Table(box=box.SIMPLE, show_header=False, show_edge=False, pad_edge=False)
    table.add_column(style="dim")
    table.add_column(overflow="fold")
    bound = "at least " if cells["lower_bound"] else ""
    for name, value in cells.items():
        text = f"{value:z.3f}" if isinstance(value, float) else str(value)
        if name == "value":
            table.add_row("information", Text(f"{bound}{text} {cells['unit']}", style="bold"))
        elif name not in ("unit", "lower_bound"):
            table.add_row(name, Text(text))
    console = Console(force_terminal=None if for_terminal else False)
    with console.capture() as capture:
        console.print(table)
    return "".join(line.rstrip() + "\n" for line in capture.get().splitlines())


def _write_whole(path: Path, text: str) -> None:
    """Replace the file in one step, so that a failure leaves the old one as it was."""
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        path.write_text(text, encoding="utf-8")
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        draft.write_text(text, encoding="utf-8")
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None
