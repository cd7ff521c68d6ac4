"""Data with a known mutual information, to measure accuracy on."""

from pathlib import Path

import numpy as np

_EXPORTED = Path(__file__).parents[2] / "build" / "beyond-normal"


def beyond_normal():
    """For each of Czyż et al.'s 40 tasks, its exported draws and its true value."""
    tasks = {path.stem: np.load(path) for path in sorted(_EXPORTED.glob("*.npz"))}
    if not tasks:
        raise SystemExit("Export the tasks first: make build/beyond-normal/ready")
    return {
        name: (
            list(zip(task["x"].astype(float), task["y"].astype(float), strict=True)),
            float(task["truth"]),
        )
        for name, task in tasks.items()
    }
