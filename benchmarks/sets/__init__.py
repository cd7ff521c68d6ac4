"""Data with a known mutual information, to measure accuracy on."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

_BUILD = Path(__file__).parents[2] / "build"


class Case(NamedTuple):
    """One kind of data at one sample size."""

    family: str
    n: int
    draw: Callable  # (rng, n) -> (x, y) or (x, y, condition)
    truth: Callable  # () -> nats
    is_embedding: bool = False  # these are scored by relative error too


def exported(benchmark):
    """For each task of "beyond-normal" or "bend-and-mix", its draws and its true value."""
    tasks = {path.stem: np.load(path) for path in sorted((_BUILD / benchmark).glob("*.npz"))}
    if not tasks:
        raise SystemExit(f"Export the tasks first: make build/{benchmark}/ready")
    return {
        name: (
            list(zip(task["x"].astype(float), task["y"].astype(float), strict=True)),
            float(task["truth"]),
        )
        for name, task in tasks.items()
    }
