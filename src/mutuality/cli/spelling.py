"""What the user says about how a file is written. None leaves a matter to be detected."""

import codecs
from dataclasses import dataclass
from typing import Literal

from mutuality.settings import require_integer


class UsageError(ValueError):
    """The user asked for something that the file does not have."""


@dataclass
class Spelling:
    separator: str | None
    decimal: Literal[".", ","] | None
    dates: Literal["dmy", "mdy", "ymd"] | None
    skip: int | None
    encoding: str | None
    sheet: str | None
    missing: list[str]
    has_header: bool
    keeps_rows: bool | None
    is_transposed: bool
    layer: str | None

    def __post_init__(self) -> None:
        if self.separator == r"\t":
            self.separator = "\t"
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise ValueError(
                rf"--sep must be one character, or \t for a tab, not {self.separator!r}"
            )
        require_integer("--skip", self.skip or 0, at_least=0)
        try:
            self.encoding = self.encoding and codecs.lookup(self.encoding).name
        except LookupError:
            raise ValueError(f"--encoding {self.encoding!r} is not a known encoding") from None
