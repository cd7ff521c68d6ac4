"""Writes samples of the 40 tasks of Czyż et al., "Beyond Normal" (NeurIPS 2023), to a folder.

`benchmark-mi` needs old libraries, so the Makefile runs this in an environment of its own.
"""

import sys
from pathlib import Path

import bmi
import numpy as np

ROWS = 10_000

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for name, task in bmi.benchmark.BENCHMARK_TASKS.items():
    xs, ys = zip(*(task.sample(ROWS, int(seed)) for seed in sys.argv[2:]), strict=True)
    np.savez(folder / f"{name}.npz", x=xs, y=ys, truth=task.mutual_information)
