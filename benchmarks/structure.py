"""False and true links among trends, trials and subjects: `make structure`.

`python -m benchmarks.structure SET DRAWS WORD...` runs the cases of one set that hold a word.
"""

import sys
from functools import partial

import numpy as np

import mutuality as mu
from benchmarks.report import print_table, rng_for, run_all
from benchmarks.sets import structured

DRAWS, RESAMPLES, LEVEL = 200, 99, 0.05
QUICKER = 5  # times as many draws, for the calls that take no lag
SHARE_ESTIMATED = 0.1  # of the draws, for the values, the intervals and the true links
HEADER = ["Data", "Tested by", "False links", "Mean value", "Interval holds 0", "True links found"]
FUNCTIONS = {
    "transfer": "transfer_entropy",
    "matrix": "pairwise_transfer_entropy",
    "pair": "independence_test",
    "ranking": "rank_features",
    "scan": "lagged_mutual_info",
}


def is_found(call, x, y, keywords):
    function = partial(getattr(mu, FUNCTIONS[call]), workers=1, **keywords)
    if call == "scan":
        scan = function(x, y, lags=range(-2, 3))
        return scan.values.max() > scan.threshold
    if call == "matrix":
        return function({"x": x, "y": y}, test=True).pvalues[0, 1] <= LEVEL
    if call == "ranking":
        return function({"x": x}, y, test=True).pvalues[0] <= LEVEL
    asked = {"test": True} if call == "transfer" else {}
    return function(x, y, n_resamples=RESAMPLES, **asked).pvalue <= LEVEL


def estimate(call, x, y, keywords):
    function = mu.transfer_entropy if call in ("transfer", "matrix") else mu.mutual_info
    return function(x, y, workers=1, **keywords)


def row(name, case, count):
    rng, few = rng_for("structure", name), max(round(count * SHARE_ESTIMATED), 10)
    unrelated = [
        case.draw(rng, 0)
        for _ in range(count * (QUICKER if case.call in ("pair", "ranking") else 1))
    ]
    false = np.mean([is_found(case.call, *draw) for draw in unrelated])
    true = np.mean([is_found(case.call, *case.draw(rng, 1)) for _ in range(few)])
    results = [estimate(case.call, *draw) for draw in unrelated[:few]]
    mean, held = np.mean([(one.value, one.interval()[0] <= 0) for one in results], axis=0)
    return [
        name,
        f"`{FUNCTIONS[case.call]}`",
        f"{false:.1%}",
        f"{mean:z.3f}",
        f"{held:.0%}",
        f"{true:.0%}",
    ]


def main(set_name="held_out", count=DRAWS, *words):
    cases = getattr(structured, set_name.upper())
    names = [name for name in cases if not words or any(word in name for word in words)]
    jobs = [partial(_row_of, set_name, name, int(count)) for name in names]
    print_table(HEADER, run_all({"rows": jobs})["rows"])


def _row_of(set_name, name, count):
    return row(name, getattr(structured, set_name.upper())[name], count)


if __name__ == "__main__":
    main(*sys.argv[1:])
