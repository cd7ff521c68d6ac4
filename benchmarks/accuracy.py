"""Measures the error of each estimator on the same draws: `make accuracy`.

`python -m benchmarks.accuracy designed_on` lists one set family by family, without the peers.
So do `beyond-normal` and `bend-and-mix`, task by task.
"""

import sys
import warnings
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

import numpy as np

import mutuality as mu
from benchmarks import contenders as call
from benchmarks.report import print_table, read_reference, rng_for, run_all
from benchmarks.sets import checked_on, designed_on, exported, revised_on
from benchmarks.zhu import setting_of
from mutuality.datasets import DadkhahMixture, ZhuModel
from mutuality.estimators import KSG

SETS = {"checked_on": checked_on, "revised_on": revised_on, "designed_on": designed_on}
PUBLISHED = {"beyond-normal": '"Beyond Normal"', "bend-and-mix": "Bend and Mix"}
KINDS = ("PLAIN", "CONDITIONAL")
OURS = {
    "default": "auto",
    "KSG": KSG(k=3, scale="std"),
    "zhu-mixed": "zhu-mixed",
    "kde-mcd": "kde-mcd",
}
PEERS = {
    "scikit-learn": call.sklearn_ksg,
    "ennemi": call.ennemi_ksg,
    "tigramite": call.tigramite_ksg,
}
LARGEST_FOR_OTHERS = 100_000  # rows times columns; the slow ones would take hours beyond it
WORSE = 0.03


class Outcome(NamedTuple):
    name: str
    truth: float
    errors: dict  # by estimator, the mean absolute error, for those that could be run
    flagged: float  # the share of the default's results that are lower bounds


def errors_of(name, draws, truth, everyone):
    draws = [[u.ravel() if u.size == len(u) else u for u in draw] for draw in draws]
    x, y, *given = draws[0]
    is_numeric = all(u.dtype.kind != "U" for u in draws[0])
    is_scalar = is_numeric and x.ndim == y.ndim == 1
    is_open = everyone and is_numeric and sum(u.size for u in draws[0]) <= LARGEST_FOR_OTHERS
    can_run = dict.fromkeys(OURS, is_open) | {"default": True, "KSG": True, "tigramite": is_open}
    can_run |= {
        "ennemi": is_open and is_scalar,
        "scikit-learn": is_open and is_scalar and not given,
    }
    results = {}
    for method in filter(can_run.get, can_run):
        with suppress(ValueError if method == "kde-mcd" else ()):  # it refuses mostly equal rows
            results[method] = [estimate(method, draw) for draw in draws]
    errors = {name: np.mean([abs(float(r) - truth) for r in rs]) for name, rs in results.items()}
    flagged = np.mean([result.lower_bound for result in results["default"]])
    return Outcome(name, truth, errors, flagged)


def estimate(name, draw):
    x, y, *given = draw
    if name in PEERS:
        with warnings.catch_warnings(action="ignore"):
            return np.ravel(PEERS[name](*(u.astype(float) for u in draw)))[0]
    return mu.mutual_info(x, y, given=given[0] if given else None, estimator=OURS[name], workers=1)


def on_model(model, n, repeats, measure):
    rng = rng_for(model, n)
    draws = [model.sample(n, rng) for _ in range(repeats)]
    return measure(f"{model}, n = {n:,}", draws, model.mutual_info)


def on_task(benchmark, name, measure):
    return measure(name, *exported(benchmark)[name])


def task_jobs(benchmark, measure):
    return [partial(on_task, benchmark, name, measure) for name in exported(benchmark)]


def on_family(set_name, kind, name, n, measure):
    family, rng = getattr(SETS[set_name], kind)[name][0], rng_for(name, n)
    size = sum(np.size(u) for u in family.draw(rng, n))
    repeats = int(np.clip(20_000 // size, 3, 40))  # small samples are noisy, and cheap
    draws = [family.draw(rng, n) for _ in range(repeats)]
    return measure(f"{name}, n = {n:,}", draws, truth_of(family))


@cache
def truth_of(family):
    return float(family.truth())


def family_jobs(set_name, kind, measure):
    families = getattr(SETS[set_name], kind)
    return [
        partial(on_family, set_name, kind, name, n, measure)
        for name in families
        for n in families[name][1]
    ]


def all_jobs(measure):
    settings = dict.fromkeys(map(setting_of, read_reference("zhu-simulation.csv")))
    return {
        "Zhu's model": [
            partial(on_model, ZhuModel(d, beta), n, 20, measure) for d, n, beta in settings
        ],
        "Dadkhah's mixtures": [
            partial(on_model, DadkhahMixture(m, a / 10), 200, 30, measure)
            for m in range(1, 5)
            for a in range(11)
        ],
        **{title: task_jobs(benchmark, measure) for benchmark, title in PUBLISHED.items()},
        "Varied families": family_jobs("checked_on", "PLAIN", measure),
        "Varied conditional families": family_jobs("checked_on", "CONDITIONAL", measure),
    }


def summary(title, outcomes):
    """An estimator that ran on only some cases is shown beside the default on just those."""
    cells = [title, len(outcomes)]
    for name in (*OURS, *PEERS):
        ran = [outcome.errors for outcome in outcomes if name in outcome.errors]
        theirs, ours = (
            np.mean([errors[key] for errors in ran]) if ran else 0 for key in (name, "default")
        )
        some = f" ({ours:.3f} on these {len(ran)})" if len(ran) < len(outcomes) else ""
        cells.append(f"{theirs:.3f}{some}" if ran else "")
    return [*cells, f"{np.mean([outcome.flagged for outcome in outcomes]):.1%}"]


def print_cases(outcomes):
    rows = [
        [o.name, f"{o.truth:.2f}", f"{o.errors['default']:.3f}", f"{o.errors['KSG']:.3f}"]
        for o in outcomes
    ]
    print_table(["Case", "Truth", "default", "KSG"], rows)


def jobs_of(set_name, measure):
    if set_name in PUBLISHED:
        return {PUBLISHED[set_name]: task_jobs(set_name, measure)}
    return {kind: family_jobs(set_name, kind, measure) for kind in KINDS}


def count_close(tasks):
    return {
        name: sum(bool(o.errors[name] <= o.truth / 10) for o in tasks)
        for name in ("default", "KSG")
    }


def main(set_name=None):
    measure = partial(errors_of, everyone=not set_name)
    results = run_all(jobs_of(set_name, measure) if set_name else all_jobs(measure))
    everything = [outcome for outcomes in results.values() for outcome in outcomes]
    print_table(
        ["Set", "Cases", *OURS, *PEERS, "Lower bounds"],
        [summary(*item) for item in results.items()],
    )
    for title, tasks in results.items():
        if title in PUBLISHED.values():
            print(f"\n{title} tasks within 10%: {count_close(tasks)}")
    if set_name:
        print_cases(everything)
        return
    print(f"\nThe default's largest losses to KSG (the target is at most {WORSE}):")
    print_cases(sorted(everything, key=lambda o: o.errors["KSG"] - o.errors["default"])[:6])
    print("\nThe default's largest errors:")
    print_cases(sorted(everything, key=lambda o: -o.errors["default"])[:8])


if __name__ == "__main__":
    main(*sys.argv[1:])
