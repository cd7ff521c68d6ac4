"""How often the default is wrong without saying so: `python -m benchmarks.honesty [SET] [DRAWS]`.

SET names a module of `benchmarks/sets/`. The default is `held_out`, which is for final figures
only: to tune, name another. An embedding takes seconds, so it gets a tenth of the DRAWS.
"""

import math
import sys
import time
from functools import partial
from importlib import import_module
from typing import NamedTuple

import numpy as np

import mutuality as mu
from benchmarks.report import print_table, rng_for, run_all
from benchmarks.sets import Case

STDERRS, NATS = 4, 0.05  # an estimate further than their sum from the truth is confidently wrong
ROUNDING = 1e-9
DRAWS = 20
SEEDS = 4
RESEEDED = 0.1  # the share of the draws that are estimated with every seed


class Score(NamedTuple):
    """Of one draw, or the mean over several."""

    bias: float
    error: float
    above: float
    below: float
    lower_bound: float
    covered: float
    seconds: float


class Outcome(NamedTuple):
    case: Case
    truth: float
    scores: list
    spread: float  # over `rng`, as a share of stderr


def cases_of(set_name):
    """A set lists `CASES`, or families with their sample sizes."""
    module = import_module(f"benchmarks.sets.{set_name}")
    if hasattr(module, "CASES"):
        return module.CASES
    families = module.PLAIN | module.CONDITIONAL
    return [Case(name, n, *family) for name, (family, sizes) in families.items() for n in sizes]


def score(found, truth, seconds):
    error, allowed = found.value - truth, STDERRS * found.stderr + NATS
    low, high = found.interval()  # a lower bound's has no upper end
    return Score(
        bias=error,
        error=abs(error),
        above=error > allowed,
        below=error < -allowed and not found.lower_bound,
        lower_bound=found.lower_bound,
        covered=low - ROUNDING <= truth <= high + ROUNDING,
        seconds=seconds,
    )


def spread_of(reseeded):
    """Each item has the results of one draw. Both spreads are pooled over the draws."""
    moved = np.mean([np.var([r.value for r in results], ddof=1) for results in reseeded])
    stated = np.mean([r.stderr**2 for results in reseeded for r in results])
    return math.sqrt(moved / max(stated, ROUNDING**2))


def measure(case, draws):
    draws = math.ceil(draws / 10) if case.is_embedding else draws
    rng, truth, scores, reseeded = rng_for(case.family, case.n), float(case.truth()), [], []
    for index in range(draws):
        x, y, *given = case.draw(rng, case.n)
        estimate = partial(mu.mutual_info, x, y, given=given[0] if given else None, workers=1)
        start = time.process_time()
        found = estimate(rng=0)
        scores.append(score(found, truth, time.process_time() - start))
        if index < RESEEDED * draws:
            reseeded.append([found, *(estimate(rng=seed) for seed in range(1, SEEDS))])
    return Outcome(case, truth, scores, spread_of(reseeded))


def measure_by_index(set_name, index, draws):
    """A case holds closures, which cannot pass between processes."""
    outcome = measure(cases_of(set_name)[index], draws)
    return outcome._replace(case=outcome.case._replace(draw=None, truth=None))


def summary(title, outcomes):
    """Each case counts alike, however many draws it had."""
    mean = Score(*np.mean([np.mean(outcome.scores, axis=0) for outcome in outcomes], axis=0))
    relative = [
        np.mean([one.error for one in outcome.scores]) / outcome.truth
        for outcome in outcomes
        if outcome.case.is_embedding and outcome.truth > 0
    ]
    return [
        title,
        sum(len(outcome.scores) for outcome in outcomes),
        f"{np.mean([outcome.truth for outcome in outcomes]):z.3f}",
        f"{mean.bias:+.3f}",
        f"{mean.error:.3f}",
        f"{np.mean(relative):.1%}" if relative else "",
        *(f"{share:.1%}" for share in (mean.above, mean.below, mean.lower_bound, mean.covered)),
        f"{np.mean([outcome.spread for outcome in outcomes]):.2f}",
        f"{mean.seconds:.2f}",
    ]


def main(set_name="held_out", draws=DRAWS):
    jobs = {}
    for index, case in enumerate(cases_of(set_name)):
        job = partial(measure_by_index, set_name, index, int(draws))
        jobs.setdefault(case.family, []).append(job)
    results = run_all(jobs)
    results["**All**"] = [outcome for outcomes in results.values() for outcome in outcomes]
    header = ["Family", "Draws", "Truth", "Bias", "Mean error", "Relative error"]
    header += ["Confidently above", "Confidently below", "Lower bounds", "Covered"]
    header += ["Spread over `rng` / stderr", "Seconds"]
    print_table(header, [summary(*item) for item in results.items()])


if __name__ == "__main__":
    main(*sys.argv[1:])
