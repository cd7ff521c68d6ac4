"""What the benchmarks share: reference values, seeds, a process pool, tables and pictures."""

import csv
import itertools
import os
import platform
import zlib
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

REFERENCE = Path(__file__).parent / "reference"
IMAGES = Path(__file__).parents[1] / "docs" / "images"


def read_reference(name):
    with (REFERENCE / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def rng_for(*names):
    """A generator of each case's own, so that its draws do not depend on the other cases."""
    return np.random.default_rng(zlib.crc32(" ".join(map(str, names)).encode()))


def run_all(jobs):
    """Call each job of each batch, on all cores."""
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=[1]) as pool:
        futures = {title: [pool.submit(job) for job in batch] for title, batch in jobs.items()}
        return {title: [future.result() for future in batch] for title, batch in futures.items()}


def duration(seconds):
    if seconds >= 999.5:
        return f"{seconds:,.0f} s"
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def ratio(times, target):
    verdict = "" if target is None else f" ({target}×{', missed' if times < target else ''})"
    return f"**{times:,.{0 if times >= 20 else 1 if times >= 4 else 2}f}×**{verdict}"


def print_machine(*peers):
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    print(", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "scipy", *peers)))


def print_table(header, rows):
    print()
    for cells in itertools.chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def save_figure(figure, name):
    figure.savefig(IMAGES / name, dpi=90)
    print(f"\nDrew docs/images/{name}")
