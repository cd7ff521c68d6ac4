"""Records as aligned text, for a result's repr and for the terminal."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

_FORMATS = {"pvalue": ".2g", "qvalue": ".2g", "trend": "+z.2f"}


def printable(text: str) -> str:
    """Names from a file are data, on which no terminal may act."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def as_text(fields: Mapping[str, Any], unit: str, count: int) -> str:
    """`fields` are the first of `count` records, as named columns, one of which is the value."""
    shown = {name: cells.tolist() for name, cells in fields.items()}
    more = count - len(shown["value"])
    bounds, reasons = shown.pop("lower_bound", None), shown.pop("reason", None)
    texts = {name: [cell_text(name, cell) for cell in cells] for name, cells in shown.items()}
    for line in range(len(bounds or ())):
        texts["value"][line] = "≥ " * bool(bounds and bounds[line]) + texts["value"][line]
    if reasons and any(reasons):
        texts["reason"] = [printable(reason or "") for reason in reasons]
    columns = [[unit if name == "value" else name, *cells] for name, cells in texts.items()]
    is_left = [
        name in ("x", "y", "source", "target", "feature", "given", "reason") for name in texts
    ]
    return aligned(columns, is_left) + f"\n... and {more:,} more" * (more > 0)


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
        return format(cell, _FORMATS.get(name, "z.3f"))
    return printable(str(cell))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(char) in ("W", "F")) for char in text)
