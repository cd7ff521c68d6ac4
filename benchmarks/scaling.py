"""Time and memory of a scalar pair from 1,000 rows to 10 million: `make scaling`."""

import multiprocessing
import sys
import time
from pathlib import Path

import numpy as np

import mutuality as mu
from benchmarks.report import duration, print_table, rng_for
from benchmarks.sets.awkward import PAIRS
from mutuality.estimators import BY_NAME, KSG

REPEATS = {10**3: 9, 10**4: 5, 10**5: 3, 10**6: 3, 10**7: 2}
OTHERS = {name: one for name, one in BY_NAME.items() if name not in ("auto", "ksg")}
OTHERS["ksg, k = 100"] = KSG(k=100)


def row(shape, name):
    """In a process of its own, so that its peak memory is this case's. Linux only."""
    seconds = []
    for n, repeats in REPEATS.items():
        x, y = PAIRS[shape](rng_for(shape, n), n)
        Path("/proc/self/clear_refs").write_text("5", "ascii")  # forgets the peak so far
        times = []
        for _ in range(repeats):
            start = time.perf_counter()
            mu.mutual_info(x, y, estimator=OTHERS.get(name, name))
            times.append(time.perf_counter() - start)
        seconds.append(min(times))
    status = Path("/proc/self/status").read_text("ascii")
    peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024
    steepest = np.exp(np.diff(np.log(seconds)).max())
    return [shape, name, *map(duration, seconds), f"{steepest:.0f}×", f"{peak / 1e9:.2f} GB"]


def main(word=""):
    cases = [(shape, name) for shape in PAIRS for name in ("auto", "ksg")]
    cases += [("normal", name) for name in OTHERS]
    header = ["Shape", "Estimator", *(f"{n:,}" for n in REPEATS), "Steepest step", "Peak memory"]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        print_table(header, (pool.apply(row, case) for case in cases if word in " ".join(case)))


if __name__ == "__main__":
    main(*sys.argv[1:])
