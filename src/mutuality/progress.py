"""A progress bar for work that turns out to be long."""

import sys
from typing import Any

from tqdm import tqdm

_PATIENCE = 1.5  # seconds before it appears


def progress_bar(wanted: bool | None, title: str, total: int) -> Any:
    """None shows it in a terminal or a notebook, and not in a log."""
    is_watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    hidden = not (is_watched if wanted is None else wanted)
    return tqdm(
        desc=title, total=total, unit="", delay=_PATIENCE, leave=False, miniters=1, disable=hidden
    )
