"""Writes samples of a published benchmark to a folder named after it.

"beyond-normal" is the 40 tasks of Czyż et al. (NeurIPS 2023), and "bend-and-mix" the 26 of their
second benchmark (TMLR 2025). Both come from `benchmark-mi`, which needs old libraries, so the
Makefile runs this in an environment of its own.
"""

import sys
from pathlib import Path

import bmi
import numpy as np
from bmi.benchmark import tasks

TAKEN_FROM_THE_FIRST = (
    "1v1-additive-0.75",
    "asinh-student-identity-1-1-1",
    "asinh-student-identity-2-2-1",
    "asinh-student-identity-3-3-2",
    "asinh-student-identity-5-5-2",
    "multinormal-dense-5-5-0.5",
    "multinormal-dense-25-25-0.5",
    "multinormal-dense-50-50-0.5",
    "multinormal-sparse-5-5-2-2.0",
    "multinormal-sparse-25-25-2-2.0",
    "spiral-multinormal-sparse-3-3-2-2.0",
    "spiral-multinormal-sparse-5-5-2-2.0",
    "swissroll_x-normal_cdf-1v1-normal-0.75",
)


def beyond_normal():
    return bmi.benchmark.BENCHMARK_TASKS


def bend_and_mix():
    """Half are mixtures, whose truth is the package's mean over 100,000 rows."""
    mixtures = [tasks.task_x(), tasks.task_ai(), tasks.task_waves(), tasks.task_galaxy()]
    mixtures += [
        tasks.task_concentric_multinormal(columns, shells)
        for columns, shells in [(3, 5), (3, 10), (5, 5), (5, 10), (25, 5)]
    ]
    mixtures += [
        tasks.task_multinormal_sparse_w_inliers(columns, columns, inlier_fraction=share)
        for columns in (5, 25)
        for share in (0.2, 0.5)
    ]
    chosen = [*mixtures, *(beyond_normal()[name] for name in TAKEN_FROM_THE_FIRST)]
    return {task.id: tasks.transform_rescale(task) for task in chosen}


BENCHMARKS = {"beyond-normal": (beyond_normal, 10_000), "bend-and-mix": (bend_and_mix, 5000)}

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
tasks_of, rows = BENCHMARKS[folder.name]
for name, task in tasks_of().items():
    xs, ys = zip(*(task.sample(rows, int(seed)) for seed in sys.argv[2:]), strict=True)
    np.savez(folder / f"{name}.npz", x=xs, y=ys, truth=task.mutual_information)
