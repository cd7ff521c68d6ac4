"""The default's relative error and time on embeddings: `python -m benchmarks.embeddings [DRAWS]`.

The cases run one after another, so that each call has the machine to itself.
"""

import sys
import time

import numpy as np

import mutuality as mu
from benchmarks.report import print_table, rng_for
from benchmarks.sets import embeddings


def measure(case, draws):
    rng, truth, trials = rng_for(case.family, case.n), case.truth(), []
    for _ in range(draws):
        x, y = case.draw(rng, case.n)
        start = time.perf_counter()
        found = mu.mutual_info(x, y)
        seconds = time.perf_counter() - start
        trials.append([found.value, abs(found.value / truth - 1), found.lower_bound, seconds])
    return truth, *np.mean(trials, axis=0)


def main(draws=2):
    measured = []

    def rows():
        for case in embeddings.CASES:
            measured.append(measure(case, int(draws)))
            formats = (".2f", ".2f", ".1%", ".0%", ".1f")
            yield [case.family, f"{case.n:,}", *map(format, measured[-1], formats)]

    header = ["Embedding", "n", "Truth", "default", "Relative error", "Lower bounds", "Seconds"]
    print_table(header, rows())
    *_, errors, _, seconds = np.transpose(measured)
    print(f"\nMean relative error {errors.mean():.1%}; the slowest took {seconds.max():.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
