"""Start-up, and each feature through each interface at two sizes: `make interfaces`."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from distributed import Client, LocalCluster
from pyarrow import csv

import mutuality as mu
from benchmarks.report import duration, print_table, rng_for
from mutuality.sklearn import MutualInfoSelector, mutual_info_regression

ENVIRONMENT = dict(os.environ)  # before the cluster sets its workers' limits there
SIZES = (300, 30_000)
PENGUINS, COUPLED = "examples/penguins.csv", "examples/coupled.csv"
FIRST_JOBS = [
    f"mi {PENGUINS} -x body_mass_g -y flipper_length_mm --estimator ksg",
    f"mi {PENGUINS} -x body_mass_g -y flipper_length_mm",
    f"rank {PENGUINS} --target sex --test",
    f"te {COUPLED} --source leader --target follower --lag 3 --test",
    "warmup",
]


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def command(line, **environment):
    arguments = [sys.executable, "-m", "mutuality", *line.split()]
    subprocess.run(arguments, env=ENVIRONMENT | environment, capture_output=True, check=True)


def start_up():
    for line in ["--help", *FIRST_JOBS]:
        with tempfile.TemporaryDirectory() as cache:
            first, *later = (
                seconds(partial(command, line, NUMBA_CACHE_DIR=cache)) for _ in range(4)
            )
        yield f"`{line}`", duration(first), duration(np.median(later))


def table(n):
    """Eight rounded columns with gaps, of which the target follows two."""
    rng = rng_for("interfaces", n)
    columns = dict(zip("abcdefg", rng.normal(size=(7, n)), strict=True))
    columns["y"] = columns["a"] + np.sin(2 * columns["b"]) + rng.normal(size=n) / 2
    columns["g"][rng.random(n) < 0.05] = np.nan
    return {name: values.round(3) for name, values in columns.items()}


def features(t):
    """For each: the call, the command, and the scikit-learn call. True if it takes a client."""
    a, y, given = t["a"], t["y"], t["b"]
    as_sklearn = np.column_stack([t[name] for name in "abcdefg"]), y
    yield "A pair", partial(mu.mutual_info, a, y), "mi -x a -y y", None, False
    conditional = partial(mu.mutual_info, a, y, given=given)
    yield "A pair given a third", conditional, "mi -x a -y y --given b", None, False
    yield "A test", partial(mu.independence_test, a, y), "mi -x a -y y --test", None, False
    yield "Tested matrix", partial(mu.pairwise, t, test=True), "matrix --test", None, True
    scores = partial(mutual_info_regression, *as_sklearn)
    yield "Ranking", partial(mu.rank_features, t, "y"), "rank --target y", scores, True
    selector = partial(MutualInfoSelector().fit, *as_sklearn)
    yield "Selection", partial(mu.select_features, t, "y"), "select --target y", selector, True
    yield "21 lags", partial(mu.lagged_mutual_info, a, y), "lags -x a -y y", None, False
    yield "Transfer matrix", partial(mu.pairwise_transfer_entropy, t), "te", None, True


def by_interface(client, folder):
    for n in SIZES:
        columns, path = table(n), Path(folder) / "table.csv"
        csv.write_csv(pa.table(columns), path)
        for name, call, line, in_sklearn, takes_client in features(columns):
            on_dask = partial(call, client=client) if takes_client else None
            jobs = [call, partial(command, f"{line} {path}"), in_sklearn, on_dask]
            repeats = 2 if n == SIZES[0] else 1  # the first loads the kernels
            times = [job and min(seconds(job) for _ in range(repeats)) for job in jobs]
            yield name, f"{n:,}", *(duration(one) if one else "" for one in times)


def main():
    print_table(["Command", "First run", "Later runs"], start_up())
    mu.warmup()
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(**settings) as cluster,
        Client(cluster) as client,
        tempfile.TemporaryDirectory() as folder,
    ):
        header = ["Work", "Rows", "Python", "Command line", "scikit-learn", "Dask"]
        print_table(header, by_interface(client, folder))


if __name__ == "__main__":
    main()
