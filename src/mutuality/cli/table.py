"""A file's columns, whatever its format, and how the user's names find them."""

import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from mutuality.cli.spelling import UsageError
from mutuality.settings import suggestion

_NAMES_TO_LIST = 20


@dataclass
class Table:
    header: Sequence[str]  # with "" over a column that has no name
    load: Callable[[int], Any]  # the PyArrow or NumPy column at a place
    lines: Any  # the number of each row, for messages
    may_be_time: Sequence[int]  # places, the likeliest first
    row_names: Collection[int] = ()  # the places of columns that only name the rows
    is_numbered: bool = False  # there was no header
    decimal: str | None = None  # the mark that most cells have
    annotations: Collection[int] = ()  # the places of columns that are used only when named
    is_sparse: bool = False

    def __post_init__(self) -> None:
        prefix = "" if self.is_numbered else "column "
        self.names = [name or f"{prefix}{place + 1}" for place, name in enumerate(self.header)]

    def places(self, typed: Sequence[str] | None) -> list[int]:
        """Commas separate names, unless a column has them in its own."""
        places: list[int] = []
        for text in typed or []:
            is_whole = any(text.casefold() == name.casefold() for name in self.names)
            parts = [text] if is_whole else [part.strip() for part in text.split(",")]
            places += map(self.locate, parts)
        return list(dict.fromkeys(places))

    def locate(self, wanted: str) -> int:
        names = self.names
        for plain in (str, folded, lambda name: folded(name.replace("_", " "))):
            places = [place for place, name in enumerate(names) if plain(name) == plain(wanted)]
            if len(places) == 1:
                return places[0]
            if places:
                raise ValueError(f"{len(places)} columns are named {wanted!r}. Rename all but one")
        listed = ", ".join(names[:_NAMES_TO_LIST]) + ", ..." * (len(names) > _NAMES_TO_LIST)
        hint = suggestion(wanted, names) or (
            f" The columns are {listed}. If not, see --sep, --skip, --encoding and --transpose."
        )
        raise UsageError(f"there is no column {wanted!r}.{hint}")


def folded(text: str) -> str:
    """The text without differences of case, spacing or character width."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
