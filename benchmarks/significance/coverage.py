"""How often the default's 95% interval holds the truth, on the sets of the accuracy benchmark."""

from functools import partial
from typing import NamedTuple

import numpy as np

import mutuality as mu
from benchmarks.accuracy import truth_of
from benchmarks.report import print_table, read_reference, rng_for, run_all
from benchmarks.sets import checked_on, exported
from benchmarks.sets.unrelated import autoregressive
from benchmarks.zhu import setting_of
from mutuality.datasets import DadkhahMixture, ZhuModel

LEAST_ROWS, ENOUGH_TRIALS = 100, 200
WIDTH = 2 * 1.96  # of a normal 95% interval, in standard errors


class Case(NamedTuple):
    name: str
    is_null: bool
    trials: int
    covered: list  # for each trial that is no lower bound
    covered_by_ksg: list
    width: float  # over that of an interval that knew the true spread
    width_with_bias: float  # the same, if it knew the root mean square error
    stderr: float  # over the true spread


def measure(name, draws, truth):
    rows, by_ksg = [], []
    for x, y, *given in draws:
        estimate = partial(mu.mutual_info, x, y, given=given[0] if given else None, workers=1)
        if not (found := estimate()).lower_bound:
            rows.append([found.value, found.stderr, *found.interval()])
        ksg = estimate(estimator="ksg")
        by_ksg.append(abs(ksg.value - truth) <= WIDTH / 2 * ksg.local.std() / np.sqrt(ksg.n))
    values, stderrs, lows, highs = np.reshape(rows, (-1, 4)).T
    ratios = [np.nan] * 3
    if truth > 1e-9 and len(rows) > 3:
        spread, error = values.std(ddof=1), np.sqrt(np.mean((values - truth) ** 2))
        width = np.mean(highs - lows) / WIDTH
        ratios = width / spread, width / error, stderrs.mean() / spread
    covered = list((lows <= truth + 1e-9) & (truth - 1e-9 <= highs))
    return Case(name, truth <= 1e-9, len(by_ksg), covered, by_ksg, *ratios)


def on_family(kind, name, n):
    family, rng = getattr(checked_on, kind)[name][0], rng_for("coverage", name, n)
    is_pair = sum(np.size(u) for u in family.draw(rng, n)) == 2 * n
    trials = ENOUGH_TRIALS if is_pair and n <= 10_000 else 20 if is_pair else 12
    return measure(
        f"{name}, n = {n:,}", (family.draw(rng, n) for _ in range(trials)), truth_of(family)
    )


def on_model(model, n, trials):
    """Rows are taken from a large sample, as Dadkhah's fixed shares are steadier than chance."""
    rng = rng_for("coverage", model, n)
    draws = ([u[:n] for u in model.sample(30 * n, rng)] for _ in range(trials))
    return measure(str(model), draws, model.mutual_info)


def on_task(name):
    """Its first exported draw, cut into ten of 1,000 rows."""
    ((x, y), *_), truth = exported("beyond-normal")[name]
    return measure(name, zip(np.split(x, 10), np.split(y, 10), strict=True), truth)


def on_series(coefficient, rho):
    rng = rng_for("coverage", coefficient, rho)
    pairs = ([autoregressive(rng, 3000, coefficient) for _ in "xy"] for _ in range(ENOUGH_TRIALS))
    draws = ((x, rho * x + np.sqrt(1 - rho**2) * other) for x, other in pairs)
    return measure(f"AR(1) {coefficient}, correlation {rho}", draws, -np.log1p(-(rho**2)) / 2)


def jobs():
    def of(kind, cases):
        sizes = ((name, max(n, LEAST_ROWS)) for name in cases for n in cases[name][1])
        return [partial(on_family, kind, name, n) for name, n in dict.fromkeys(sizes)]

    zhu = dict.fromkeys(map(setting_of, read_reference("zhu-simulation.csv")))
    mixtures = [DadkhahMixture(model, share / 10) for model in range(1, 5) for share in range(11)]
    return {kind: of("PLAIN", cases) for kind, cases in checked_on.KINDS.items()} | {
        "Conditional": of("CONDITIONAL", checked_on.CONDITIONAL),
        "Zhu's model": [partial(on_model, ZhuModel(d, beta), n, 20) for d, n, beta in zhu],
        "Dadkhah's mixtures": [partial(on_model, model, 200, 40) for model in mixtures],
        '"Beyond Normal", n = 1,000': [
            partial(on_task, name) for name in exported("beyond-normal")
        ],
        "AR(1) series": [partial(on_series, c, rho) for c in (0.8, 0.95, 0.99) for rho in (0, 0.6)],
    }


def summary(title, cases):
    """Each case counts alike, however many trials it had."""
    trials, open_cases = sum(case.trials for case in cases), [c for c in cases if c.covered]
    ratios = [case[-3:] for case in cases if np.isfinite(case.width)]
    return [
        title,
        len(cases),
        f"{trials:,}",
        f"{np.mean([np.mean(case.covered) for case in open_cases]):.1%}",
        *([f"{ratio:.2f}" for ratio in np.median(ratios, axis=0)] if ratios else [""] * 3),
        f"{np.mean([1 - len(case.covered) / case.trials for case in cases]):.1%}",
        f"{np.mean([np.mean(case.covered_by_ksg) for case in cases]):.0%}",
    ]


def main():
    results = run_all(jobs())
    cases = [case for batch in results.values() for case in batch]
    related = {title: [c for c in batch if not c.is_null] for title, batch in results.items()}
    related["Independent, from all sets"] = [case for case in cases if case.is_null]
    header = ["Family", "Cases", "Trials", "Covered", "Width / spread", "Width / error"]
    header += ["stderr / spread", "Lower bounds", "KSG ± its pointwise spread"]
    print_table(header, [summary(*item) for item in related.items()])
    shares = {
        c.name: np.mean(c.covered) for c in cases if c.trials >= ENOUGH_TRIALS and not c.is_null
    }
    low = {name: f"{share:.0%}" for name, share in shares.items() if share < 0.9}
    high = {name: f"{share:.0%}" for name, share in shares.items() if share > 0.98}
    print(
        f"\nOf {len(shares)} cases with {ENOUGH_TRIALS} trials, under 90%: {low}\nOver 98%: {high}"
    )
    few = (c for c in cases if c.trials < ENOUGH_TRIALS and c.covered and np.mean(c.covered) < 0.7)
    print("Others under 70%:", {c.name: f"{sum(c.covered)} of {len(c.covered)}" for c in few})
