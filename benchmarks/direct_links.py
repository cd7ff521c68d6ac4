"""Both kinds of network beside their peers: `python -m benchmarks.direct_links [PART ...]`.

The part "tables" needs `--folder`, with files NAME.csv.gz and NAME.edges.csv.
The part "speed" prints all times, on fewer cases.
"""

import argparse
import itertools
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from causallearn.search.ConstraintBased.PC import pc
from scipy import signal
from tigramite.data_processing import DataFrame
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.pcmci import PCMCI

import mutuality as mu
import mutuality.causal_learn
from benchmarks.report import duration, print_machine, print_table, ratio, rng_for
from benchmarks.sets import graphs

FRESH, FOR_KERNELS = 1000, 100  # the first seeds of two runs that did not guide the design
DISCRETE = ("asia", "child", "alarm", "insurance", "hepar2")
MAKERS = {kind: partial(graphs.table, kind) for kind in graphs.KINDS} | {
    "random functions": partial(graphs.random_functions, False),
    "random functions, mixed": partial(graphs.random_functions, True),
}


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def ours(table):
    return set(map(frozenset, mu.network(table, progress=False).edges))


def by_pc(test, table, level=0.01):
    frame = pd.DataFrame(table)
    labels = [place for place, kind in enumerate(frame.dtypes) if kind.kind not in "fib"]
    cells = [pd.factorize(u)[0] if p in labels else u for p, (_, u) in enumerate(frame.items())]
    own = {"categorical": labels} if test == "mutuality" else {}
    found = pc(np.array(cells, float).T, level, test, show_progress=False, **own)
    return {frozenset(frame.columns[list(pair)]) for pair in np.argwhere(found.G.graph)}


def our_parents(series):
    return set(mu.transfer_network(series, progress=False).edges)


def by_pcmci(series):
    """With the same chance of a false parent for each target."""
    found = PCMCI(DataFrame(series), ParCorr()).run_pcmci(tau_min=1, tau_max=5, pc_alpha=0.05)
    is_link = found["p_matrix"] <= 0.05 / (5 * (series.shape[1] - 1))
    return {(x, y, lag) for x, y, lag in np.argwhere(is_link).tolist() if x != y}


def means(method, cases):
    """Of precision, recall, F1 and seconds."""
    runs = [(timed(method, data), links) for data, links in cases]
    return np.mean([(*graphs.scores(found, links), took) for (found, took), links in runs], axis=0)


def cell(found):
    return f"{found[2]:.3f} in {duration(found[3])}"


def tables_of(kind, columns, rows, count, first=FRESH):
    return [MAKERS[kind](columns, rows, first + seed) for seed in range(count)]


def nonlinear(options):
    def row(kind, columns, rows, count):
        found = means(ours, tables_of(kind, columns, rows, count))
        return [f"{kind}, {columns} by {rows:,}", count, *found[:2].round(3), cell(found)]

    sizes = (10, 600, 30), (10, 2000, 10), (30, 2000, 3), (100, 2000, 1)
    rows = (row(kind, *size) for size in sizes for kind in MAKERS)
    print_table(["Tables", "Graphs", "Precision", "Recall", "F1"], rows)


def kernels(options):
    """The peers are slow, so this has only `--graphs` of each kind."""
    cases = [
        one
        for kind in graphs.KINDS
        for one in tables_of(kind, 10, 600, options.graphs, FOR_KERNELS)
    ]
    own = means(ours, cases)
    rows = [["`network`", cell(own), ""]]
    for test, target in (("mutuality", None), ("fisherz", None), ("rcit", 5), ("kci", 100)):
        found = means(partial(by_pc, test), cases)
        rows.append([f'PC with `"{test}"`', cell(found), ratio(found[3] / own[3], target)])
    print_table([f"{len(cases)} tables of 10 by 600", "F1", "Its time over ours"], rows)


def reading(options):
    """What the estimates add, which are made when a network is printed or made into a frame."""

    def row(name, function, data):
        net, finding = timed(partial(function, progress=False), data)
        printing, listing = timed(repr, net)[1], timed(net.to_long)[1]
        return [name, len(net.edges), *map(duration, finding + np.cumsum([0, printing, listing]))]

    cases = [
        ("Mixed, 10 by 600", mu.network, graphs.table("mixed", 10, 600, FRESH)[0]),
        ("Mixed, 20 by 10,000", mu.network, graphs.table("mixed", 20, 10_000, FRESH)[0]),
        ("20 series by 2,000", mu.transfer_network, graphs.coupled("curved", 20, 2000, FRESH)[0]),
    ]
    header = ["Network", "Edges", "`.edges`", "Printed", "`to_long()`"]
    print_table(header, (row(*one) for one in cases))


def tester(options):
    """The tests with 1 to 3 conditions that a PC run asks for."""
    seconds, count = np.zeros(2), 0
    for table, _ in tables_of("interacting", 10, 600, 5):
        cells = np.column_stack(list(table.values()))
        keys = pc(cells, 0.01, "mutuality", show_progress=False).test.pvalue_cache
        sides = [key.replace(";", "|").split("|") for key in keys if "|" in key]
        queries = [(int(x), int(y), list(map(int, z.split(".")))) for x, y, z in sides]
        queries = [query for query in queries if len(query[2]) <= 3]
        for place, make in enumerate((lambda u: mu.IndependenceTester(u).pvalue, _rcit)):
            start, test = time.perf_counter(), make(cells)
            for query in queries:
                test(*query)
            seconds[place] += time.perf_counter() - start
        count += len(queries)
    row = [count, *map(duration, seconds / count), ratio(seconds[1] / seconds[0], 10)]
    print_table(["Tests", "`IndependenceTester`", "RCIT", "Its time over ours"], [row])


def _rcit(cells):
    return mutuality.causal_learn.cit.CIT(cells, "rcit")


def published(folder, name):
    is_turned = name.startswith("beeline")
    table = pd.read_csv(folder / f"{name}.csv.gz", index_col=0 if is_turned else None)
    edges = pd.read_csv(folder / f"{name}.edges.csv").to_numpy()[:, :2]
    return [(table.T if is_turned else table, {frozenset(u) for u in edges if u[0] != u[1]})]


def every_pair(table):
    return set(map(frozenset, itertools.combinations(table, 2)))


def tables(options):
    if not options.folder:
        return print("\nThe published tables need --folder.")
    case = partial(published, options.folder)
    peer = partial(by_pc, "chisq", level=0.05)
    found = {name: [means(one, case(name)) for one in (ours, peer)] for name in DISCRETE}
    found["Mean"] = np.mean(list(found.values()), axis=0)
    rows = [[name, cell(a), cell(b), ratio(b[3] / a[3], 2)] for name, (a, b) in found.items()]
    print_table(["Discrete table", "`network`: F1", "PC with χ²", "Its time over ours"], rows)
    methods = ours, partial(by_pc, "fisherz"), every_pair
    names = "sachs", "beeline_HSC", "beeline_VSC"
    rows = ([name, *(cell(means(one, case(name))) for one in methods)] for name in names)
    return print_table(["Table", "`network`: F1", "PC with Fisher's z", "Every pair"], rows)


def series(options):
    def row(name, cases):
        own, peer = means(our_parents, cases), means(by_pcmci, cases)
        return [name, cell(own), cell(peer), ratio(peer[3] / own[3], 1)]

    kinds = "linear", "logistic", "curved"
    cases = {
        f"{kind}, 20 by 2,000": [graphs.coupled(kind, 20, 2000, FRESH + s) for s in range(2)]
        for kind in kinds
    }
    fives = [graphs.five_series(1000, FRESH + seed) for seed in range(100)]
    cases["five series, 1,000 steps"] = fives[:10]
    header = ["Series", "`transfer_network`: F1", "PCMCI with ParCorr", "Its time over ours"]
    print_table(header, (row(*one) for one in cases.items()))
    exact = sum(our_parents(data) == links for data, links in fives)
    print(f"\nThe five series gave exactly their links and lags in {exact} of {len(fives)} draws.")


def many_series(options):
    def row(kind):
        small, large = (
            means(our_parents, [graphs.coupled(kind, *size, FRESH)])
            for size in ((20, 2000), (100, 10_000))
        )
        return [kind, *large[:2].round(3), duration(large[3]), f"{large[3] / small[3]:.0f}×"]

    header = ["100 series by 10,000", "Precision", "Recall", "Time", "Over 20 by 2,000"]
    print_table(header, map(row, ("linear", "logistic")))


def unlinked_pairs(rng, n):
    """Each is x, y and the condition that explains them."""
    a, b, c, u, v = rng.normal(size=(5, n))
    label, rare = rng.integers(4, size=n), np.minimum(rng.geometric(0.5, (2, n)), 20).astype(str)
    return {
        "Curves": (np.sin(2 * a) + u / 3, a**2 + v / 3, a),
        "One step in both": ((a > 0) + u / 3, (a > 0) + v / 3, a),
        "A product of three in both": (a * b * c + u / 2, a * b * c + v / 2, a, b, c),
        "Three squares in both": (*(a**2 + b**2 + c**2 + np.array([u, v])), a, b, c),
        "Flags of two waves": (*(np.sin(2 * a) + np.sin(2 * b) > np.array([u, v]) / 2), a, b),
        "Changing spread": (np.exp(a) * u, np.exp(a + b / 2) * v, a, b),
        "Counts": (rng.poisson(np.exp(a - 1)), rng.poisson(np.exp(a + b / 2)), a, b),
        "Rare flags": (a + u > 2.5, a + v > 2.5, a),
        "Rare labels": (*rare, label.astype(str)),
        "Slopes by label, with gaps": (
            np.where(c > 1, np.nan, label * a + u),
            label * a + v,
            label,
            a,
        ),
    }


def unlinked_series(rng):
    noise, steps = rng.normal(size=(4, 600)), np.arange(600)
    slow, spread = signal.lfilter([1], [1, -0.95], noise), signal.lfilter([0.1], [1, -0.98], noise)
    response = 3 * np.exp(-((steps % 30 - rng.uniform(8, 16, (4, 1))) ** 2) / 8)
    return {
        "Slow": slow.T,
        "A shared cycle": (noise + 2 * np.sin(steps / 3 + rng.uniform(0, 6, (4, 1)))).T,
        "Random walks": (noise + 0.05).cumsum(axis=1).T,
        "Growing": (noise + (steps / 150) ** 2).T,
        "Bursts of spread": (np.exp(spread) * rng.normal(size=(4, 600))).T,
        "Spikes": (slow > 4).T,
        "Trials with a shared response": np.split((noise + response).T, 20),
    }


def level(options):
    def share(n, name, seed):
        columns = unlinked_pairs(rng_for("unlinked", n, seed), n)[name]
        return mu.IndependenceTester(dict(enumerate(columns))).pvalue(0, 1, range(2, len(columns)))

    def of_pairs(name):
        found = [[share(n, name, seed) <= 0.01 for seed in range(200)] for n in (60, 600, 2000)]
        return [name, *(f"{np.mean(one):.1%}" for one in found)]

    def of_series(name):
        found = [our_parents(unlinked_series(rng_for("unlinked", s))[name]) for s in range(100)]
        return [name, f"{np.mean(list(map(bool, found))):.1%}"]

    rng = rng_for("names")
    print_table(["p ≤ 0.01", "n = 60", "600", "2,000"], map(of_pairs, unlinked_pairs(rng, 9)))
    print_table(["Four unlinked series", "Any edge"], map(of_series, unlinked_series(rng)))


def speed(options):
    def row(name, own, peer, cases, target):
        found = [means(method, cases) for method in (own, peer)]
        return [name, *map(cell, found), ratio(found[1][3] / found[0][3], target)]

    def rows():
        cases = [one for kind in graphs.KINDS for one in tables_of(kind, 10, 600, 1)]
        for test, target in (("kci", 100), ("rcit", 5)):
            yield row(
                f"10 by 600: PC with {test.upper()}", ours, partial(by_pc, test), cases, target
            )
        for name in DISCRETE if options.folder else ():
            peer, case = partial(by_pc, "chisq", level=0.05), published(options.folder, name)
            yield row(f"{name}: PC with χ²", ours, peer, case, 2)
        for kind in ("linear", "logistic", "curved"):
            case = [graphs.coupled(kind, 20, 2000, FRESH)]
            yield row(f"20 {kind} series by 2,000: PCMCI", our_parents, by_pcmci, case, 1)

    print_table(["Job and peer", "Our F1", "The peer's", "Its time over ours"], rows())
    for part in (tester, many_series, reading):
        part(options)


ALL = nonlinear, kernels, tester, tables, series, many_series, level, reading
PARTS = {part.__name__: part for part in (*ALL, speed)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--graphs", type=int, default=1)
    options = parser.parse_args()
    print_machine("causal-learn", "tigramite")
    mu.warmup()
    for part in [PARTS[name] for name in options.parts] or ALL:
        part(options)
