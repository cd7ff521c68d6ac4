"""How often each test finds dependence where there is none, at a nominal 5%."""

import warnings
from functools import partial

import numpy as np
from scipy import stats

from benchmarks import contenders as call
from benchmarks.report import print_table, rng_for, run_all
from benchmarks.sets import unrelated

LEVEL = 0.05


def pearson(x, y, z=None):
    """Partial, if there is a condition, and with Bonferroni's correction over x's columns."""
    design = np.column_stack([np.ones(len(y)), *([] if z is None else [z])])
    x, y = (u - design @ np.linalg.lstsq(design, u.astype(float))[0] for u in (x, y))
    with warnings.catch_warnings(action="ignore"):
        pvalues = stats.pearsonr(np.atleast_2d(x.T), y[None], axis=1).pvalue
    return np.nan_to_num(pvalues.min() * len(pvalues), nan=1)


# The level needs few resamples. The trials are those without a condition, and with one.
TESTS = {
    "default": (partial(call.our_test, n_resamples=99, workers=1), 1000, 500),
    '"ksg"': (partial(call.our_test, n_resamples=39, workers=1, estimator="ksg"), 400, 100),
    "Pearson": (pearson, 1000, 1000),
    "CMIknn": (partial(call.tigramite_test, resamples=19, workers=1), 40, 40),
}
CASES = unrelated.PLAIN | unrelated.SERIES | unrelated.CONDITIONAL


def rejections(test, draws):
    return np.mean([test(*draw) <= LEVEL for draw in draws])


def row(name, n):
    draw, cells = CASES[name][0], [name, f"{n:,}"]
    first = draw(rng_for(), n)
    for title, (test, *trials) in TESTS.items():
        rng, count = rng_for("level", name, n), trials[len(first) > 2]
        can_run = title in ("default", '"ksg"') or all(u.dtype.kind in "fib" for u in first)
        cells.append(
            f"{rejections(test, (draw(rng, n) for _ in range(count))):.1%}" if can_run else ""
        )
    return cells


def main():
    rows = run_all({"": [partial(row, name, n) for name in CASES for n in CASES[name][1]]})[""]
    print_table(["Independent data", "n", *TESTS], rows)
