"""A progress bar for work that turns out to be long."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Tick: TypeAlias = Callable[[int], object]  # called with the number of steps just done

_PATIENCE = 1.5  # seconds before it appears


def unwatched(done: int) -> None:
    """The tick of no bar."""


@contextmanager
def progress_bar(wanted: bool | None, title: str, total: int) -> Iterator[Tick]:
    """None shows it in a terminal or a notebook, and not in a log."""
    is_watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    if not (is_watched if wanted is None else wanted):
        yield unwatched
        return
    from tqdm import tqdm  # noqa: PLC0415 (even a hidden bar would leave a thread running)

    with tqdm(desc=title, total=total, unit="", delay=_PATIENCE, leave=False, miniters=1) as bar:
        yield bar.update
