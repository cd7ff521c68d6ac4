"""The time and memory of a very wide sparse table: `python -m benchmarks.widest [COLUMNS]`."""

import math
import resource
import sys
import tempfile
import time

import numpy as np
from scipy import sparse

import mutuality as mu
from benchmarks.report import duration, print_table
from benchmarks.sets import tables

CELLS, AT_ONCE, TOP = 3000, 1000, 1_000_000


def main(columns=20_000):
    rng, columns = np.random.default_rng(0), int(columns)
    parts = (tables.single_cells(AT_ONCE, CELLS, rng)[0] for _ in range(columns // AT_ONCE))
    counts = sparse.hstack([sparse.csc_array(part) for part in parts])
    mu.pairwise(counts[:, :100], progress=False).to_long(top=10)  # to warm up
    start = time.perf_counter()
    with tempfile.TemporaryFile() as file:
        mu.pairwise(counts, progress=False).to_long(top=TOP).to_csv(file)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024  # Linux counts in kB
    each = f"{seconds / math.comb(columns, 2) * 1e6:.2f} µs"
    row = f"{columns:,}", duration(seconds), each, f"{peak / 1e9:.1f} GB"
    print_table(["Columns", "Time", "For each pair", "Peak memory"], [row])


if __name__ == "__main__":
    main(*sys.argv[1:])
