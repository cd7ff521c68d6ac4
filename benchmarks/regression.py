"""Tells a regression from a moved seed, by comparing the default's errors between two versions.

python -m benchmarks.regression record before.json [SEED]
python -m benchmarks.regression compare before.json after.json
"""

import json
import sys
from functools import partial
from pathlib import Path

import numpy as np

import mutuality as mu
from benchmarks import accuracy
from benchmarks.report import print_table, run_all

CASES_TO_LIST = 12


def errors_of(seed, name, draws, truth):
    results = [
        mu.mutual_info(x, y, given=given[0] if given else None, rng=seed, workers=1)
        for x, y, *given in draws
    ]
    return name, [abs(result.value - truth) for result in results]


def record(path, seed=0):
    measure = partial(errors_of, int(seed))
    jobs = accuracy.all_jobs(measure)
    for name in ("designed_on", "revised_on"):
        jobs[name] = [
            job for kind in accuracy.KINDS for job in accuracy.family_jobs(name, kind, measure)
        ]
    errors = {title: dict(cases) for title, cases in run_all(jobs).items()}
    Path(path).write_text(json.dumps(errors), "utf-8")


def compare(*paths):
    """Both versions saw the same draws, so the changes are paired."""
    before, after = (json.loads(Path(path).read_text("utf-8")) for path in paths)
    sets, cases = [], []
    for title, old in before.items():
        changes = {name: np.subtract(after[title][name], errors) for name, errors in old.items()}
        variances = [change.var(ddof=1) / len(change) for change in changes.values()]
        means = [np.mean([np.mean(u) for u in one[title].values()]) for one in (before, after)]
        sets.append([title, *(f"{u:.4f}" for u in (*means, np.sqrt(sum(variances)) / len(old)))])
        cases += [(changes[name].mean(), np.mean(old[name]), name) for name in old]
    print_table(["Set", "Error before", "Error after", "Standard error of the change"], sets)
    print_table(
        ["Case", "Error before", "Error after"],
        [
            [name, f"{old:.3f}", f"{old + change:.3f}"]
            for change, old, name in sorted(cases, reverse=True)[:CASES_TO_LIST]
        ],
    )


if __name__ == "__main__":
    {"record": record, "compare": compare}[sys.argv[1]](*sys.argv[2:])
