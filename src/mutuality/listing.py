"""Records as aligned text, for a result's repr and for the terminal."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any


def printable(text: str) -> str:
    """Names from a file are data, on which no terminal may act."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def as_text(fields: Mapping[str, Any], unit: str, most: int) -> str:
    """`fields` are named columns of equal length, one of which is the value."""
    count = len(fields["value"])
    shown = {name: list(cells[:most]) for name, cells in fields.items()}
    bounds, reasons = shown.pop("lower_bound", None), shown.pop("reason", None)
    texts = {name: [cell_text(name, cell) for cell in cells] for name, cells in shown.items()}
    for line in range(len(bounds or ())):
        texts["value"][line] = "≥ " * bool(bounds and bounds[line]) + texts["value"][line]
    if reasons and any(reasons):
        texts["reason"] = [printable(reason or "") for reason in reasons]
    columns = [[unit if name == "value" else name, *cells] for name, cells in texts.items()]
    is_left = [name in ("x", "y", "source", "target", "feature", "reason") for name in texts]
    return aligned(columns, is_left) + f"\n... and {count - most:,} more" * (count > most)


def aligned(columns: Sequence[Sequence[str]], is_left: Sequence[bool]) -> str:
    padded = []
    for cells, left in zip(columns, is_left, strict=True):
        widest = max(map(_width, cells))
        gaps = [(cell, " " * (widest - _width(cell))) for cell in cells]
        padded.append([cell + gap if left else gap + cell for cell, gap in gaps])
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))


def cell_text(name: str, cell: Any) -> str:
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float):
        return f"{cell:.2g}" if name in ("pvalue", "qvalue") else f"{cell:z.3f}"
    return printable(str(cell))


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(char) in ("W", "F")) for char in text)
