"""How long the command line takes to read a clean CSV file, beside PyArrow's reader.

Run it with `python -m benchmarks.reading`.
"""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from mutuality.cli.job import Job
from mutuality.cli.options import Shared

ROWS, COLUMNS, REPEATS = 1_000_000, 12, 5


def tables(rng):
    floats = {f"x{place}": rng.normal(size=ROWS) for place in range(COLUMNS)}
    rounded = {name: values.round(3) for name, values in floats.items()}
    yield "Floats in full", floats
    yield "Floats of three decimals", rounded
    others = {
        "x0": np.datetime64("2020-01-01T00:00:00") + np.arange(ROWS),
        "x1": rng.choice(["north", "south", "east", "west"], ROWS),
        "x2": rng.integers(5, size=ROWS),
        "x3": rng.integers(10**6, size=ROWS),
        "x4": pa.array(rounded["x4"], mask=rng.random(ROWS) < 0.02),
    }
    yield "The same with dates, labels, integers and gaps", rounded | others


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def read_as_a_job(path):
    assert len(Job(Shared(path), [], excluded=[]).features) == COLUMNS


def main():
    print("| A million rows by 12 | PyArrow | mutuality | Ratio |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, table in tables(np.random.default_rng(0)):
            csv.write_csv(pa.table(table), path)
            runs = [
                (seconds(csv.read_csv, path), seconds(read_as_a_job, path)) for _ in range(REPEATS)
            ]
            theirs, ours = map(statistics.median, zip(*runs, strict=True))
            print(f"| {name} | {theirs:.2f} s | {ours:.2f} s | {ours / theirs:.1f}× |")


if __name__ == "__main__":
    main()
