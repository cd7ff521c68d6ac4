"""False positives and power of the tests in tables, most of which are in closed form.

`python -m benchmarks.significance.tables [level|power] [TRIALS]`. It uses only the public
functions, and its draws are fixed, so `PYTHONPATH` can point it at another version.
"""

import sys
from functools import partial

import numpy as np

import mutuality as mu
from benchmarks.report import print_table, rng_for, run_all
from benchmarks.sets import related

SETTINGS = {"test": True, "workers": 1, "progress": False}
LEVELS, COLUMNS = (0.05, 0.01, 0.001), 100
TABLES = {100: 1, 2000: 10}  # by their rows. Short ones are resampled, which is slow
POWER_LEVELS, POWER_ROWS, TRIALS = (0.05, 0.01), (100, 500), 200

# Each draws one column, and its parameters too.
UNRELATED = {
    "numbers": lambda rng, n: rng.normal(size=n),
    "heavy tails": lambda rng, n: rng.standard_t(rng.integers(1, 4), n),
    "rare flags": lambda rng, n: rng.permutation(n) < max(n * rng.uniform(0.005, 0.05), 2),
    "sparse counts": lambda rng, n: rng.poisson(rng.gamma(1, rng.uniform(0.05, 0.4), n)),
    "labels": lambda rng, n: (rng.geometric(0.4, n) % rng.integers(2, 9)).astype(str),
}

# For each of `POWER_ROWS`, from `power.telling_noise`.
NOISES = {
    "line": (4.46, 10.7),
    "line, skewed x": (2.79, 6.33),
    "line, t(2) noise": (0.916, 2.21),
    "threshold": (1.35, 3.2),
    "parabola": (2.16, 3.59),
    "slow sine": (1.07, 1.85),
    "fast sine": (0.0068, 1.25),
    "ring": (0.325, 0.388),
    "figure of eight": (0.178, 0.238),
    "spiral": (0.683, 0.99),
    "checkerboard": (0.632, 1.96),
    "fan": (0.212, 0.739),
    "rounded line": (3.74, 8.83),
    "flags": (2.48, 5.63),
    "8 codes": (3.13, 6.21),
    "sum of 4": (4.91, 11.8),
    "product among 3": (1.46, 3.52),
    "ripples in 2": (0.53, 1.58),
}


def any_kind(rng, n):
    return UNRELATED[rng.choice(list(UNRELATED))](rng, n)


def level_row(name, n):
    rng, draw, pvalues = rng_for("table level", name, n), UNRELATED.get(name, any_kind), []
    for _ in range(TABLES[n]):
        table = {column: draw(rng, n) for column in range(COLUMNS)}
        pvalues.append(mu.pairwise(table, **SETTINGS).pvalues[np.triu_indices(COLUMNS, 1)])
    pvalues = np.concatenate(pvalues)
    pvalues = pvalues[np.isfinite(pvalues)]
    return name, f"{n:,}", f"{len(pvalues):,}", *(f"{np.mean(pvalues <= u):.4f}" for u in LEVELS)


def pvalue(x, y):
    """Several columns together can only be a ranking's target."""
    if x.size > len(x):
        return mu.rank_features({"y": y}, x, **SETTINGS).pvalues[0]
    return mu.pairwise({"x": x.ravel(), "y": y.ravel()}, **SETTINGS).pvalues[0, 1]


def power_row(name, trials):
    powers = []
    for n, noise in zip(POWER_ROWS, NOISES[name], strict=True):
        rng = rng_for("table power", name, n)
        pvalues = np.array([pvalue(*related.PLAIN[name](rng, n, noise)) for _ in range(trials)])
        powers += [np.mean(pvalues <= level) for level in POWER_LEVELS]
    return name, *powers


def print_level():
    kinds = [*UNRELATED, "all of these, mixed"]
    jobs = [partial(level_row, name, n) for name in kinds for n in TABLES]
    header = ["Unrelated columns", "n", "Pairs", *(f"p ≤ {level}" for level in LEVELS)]
    print_table(header, run_all({"": jobs})[""])


def print_power(trials=TRIALS):
    rows = run_all({"": [partial(power_row, name, int(trials)) for name in NOISES]})[""]
    rows.append(("Mean", *np.mean([row[1:] for row in rows], axis=0)))
    print_table(
        ["Shape", *(f"n = {n}, p ≤ {level}" for n in POWER_ROWS for level in POWER_LEVELS)],
        [[name, *(f"{power:.1%}" for power in powers)] for name, *powers in rows],
    )


def main(part=None, *trials):
    if part != "power":
        print_level()
    if part != "level":
        print_power(*trials)


if __name__ == "__main__":
    main(*sys.argv[1:])
