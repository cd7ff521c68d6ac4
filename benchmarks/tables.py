"""Times work on whole tables: `python -m benchmarks.tables [WORD] [--madelon FILE]`.

It is part of `make speed`. Contenders get the same table and every core, and take turns. One that
would be slow gets only the first columns, and its time is scaled up by the number of pairs.
"""

import argparse
import math
import multiprocessing
import os
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import ennemi
import mimiq
import numpy as np
from fast_select.mutual_information import calculate_mi_matrices
from sklearn import datasets
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mutuality as mu
from benchmarks.contenders import K, in_r
from benchmarks.report import duration, print_machine, print_table, ratio
from benchmarks.sets import tables

# All in seconds.
OUR_LONGEST, PEERS_LONGEST = 20, 2  # for a whole table; beyond that, a part is timed
LEAST_FOR_A_PART = 0.5  # so that fixed costs are not scaled up
ENOUGH = 1  # of repeats, for one contender
LONGEST_SELECTION = 30

FIRST_PART = max(4, os.cpu_count())  # columns, so that every core has one
MOST_REPEATS, PART_FOR_R = 9, 40


def our_matrix(table, **settings):
    return mu.pairwise(table, progress=False, **settings)


def ennemi_matrix(table):
    return ennemi.pairwise_mi(table, k=K, drop_nan=bool(np.isnan(table).any()))


def fast_select_matrix(counts):
    """It is quickest when each column is contiguous."""
    columns = np.asfortranarray(counts)
    return calculate_mi_matrices(columns, columns[:, 0], backend="cpu")


def mimiq_matrix(counts):
    """Its negative binomial margins are fitted by moments."""
    means, variances = counts.mean(axis=0), counts.var(axis=0)
    return mimiq.mi_negative_binomial(counts, means, means**2 / (variances - means).clip(1e-4))


def pairs_among(columns):
    return math.comb(columns, 2)


def seconds_for(call, *arguments):
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


class Timer:
    """Times a call on a table, or on as many of its columns as there is time for."""

    def __init__(self, call, table, longest=OUR_LONGEST, work=pairs_among):
        self.call, self.table, self.work, self.times = call, table, work, []
        self.count = min(FIRST_PART, table.shape[1])
        self.run()  # to warm up
        while True:
            seconds = self.run()
            is_slow = seconds * self.scale > longest
            if self.scale == 1 or (is_slow and seconds > LEAST_FOR_A_PART):
                break
            self.count = min(self.count * 3 // 2, table.shape[1]) if is_slow else table.shape[1]
        self.times.append(seconds)

    @property
    def scale(self):
        return self.work(self.table.shape[1]) / self.work(self.count)

    @property
    def seconds(self):
        return float(np.median(self.times)) * self.scale

    def __str__(self):
        return duration(self.seconds) + f" (scaled from {self.count} columns)" * (self.scale > 1)

    def run(self):
        part = self.table
        if self.scale > 1:
            part = part.iloc if hasattr(part, "iloc") else part
            part = part[:, : self.count].copy()
        return seconds_for(self.call, part)


def take_turns(*timers):
    for _ in range(MOST_REPEATS - 1):
        for timer in timers:
            if sum(timer.times) < ENOUGH:
                timer.times.append(timer.run())


def beside_peers(table, ours, peers, target, work=pairs_among):
    """The target is over the first peer."""
    own = Timer(ours, table, OUR_LONGEST if target else PEERS_LONGEST, work)
    others = {name: Timer(call, table, PEERS_LONGEST, work) for name, call in peers.items()}
    take_turns(own, *others.values())
    first = next(iter(others.values()))
    listed = ", ".join(f"{name} {timer}" for name, timer in others.items())
    return own, listed, ratio(first.seconds / own.seconds, target)


def beside_ourselves(own, name, other, most):
    take_turns(own, other)
    times = own.seconds / other.seconds
    verdict = f"at most {most}{', missed' * (times > most)}"
    return own, f"{name} {other}", f"**{times:,.2f}** of its time ({verdict})"


def beside_ennemi(draw, target, rng, **settings):
    ours = partial(our_matrix, **settings)
    return beside_peers(draw(rng), ours, {"ennemi": ennemi_matrix}, target)


def beside_r(rng):
    table = clean(rng)
    if not (in_parmigene := in_r("parmigene")):
        return "", "parmigene is not installed", ""
    take_turns(own := Timer(partial(our_matrix, estimator="ksg"), table))
    part = in_parmigene([list(table.T[:PART_FOR_R])] * 2)[1]
    seconds = part * pairs_among(table.shape[1]) / pairs_among(PART_FOR_R)
    peer = f"parmigene {duration(seconds)} (scaled from {PART_FOR_R} columns)"
    return own, peer, ratio(seconds / own.seconds, 5)


def clean(rng):
    return tables.grouped(100, 2000, rng)


def rounded_with_gaps(rng):
    return tables.with_gaps(clean(rng).round(2), rng)


def wide(rng):
    return tables.few_related(1000, 2000, rng).round(2)


def short(columns, rng):
    return rng.normal(size=(200, columns))


def bundled(load, _):
    return load().data


def labels_beside_clean(estimator, rng):
    table, ours = clean(rng), partial(our_matrix, estimator=estimator)
    timers = Timer(ours, tables.with_labels(table)), Timer(ours, table)
    return beside_ourselves(timers[0], "without labels", timers[1], 2.5)


def two_threads_beside_one(estimator, rng):
    table = rounded_with_gaps(rng)
    two, one = (Timer(partial(our_matrix, estimator=estimator, workers=w), table) for w in (2, 1))
    return beside_ourselves(two, "one thread", one, 0.75)


def counts_beside_peers(estimator, rng):
    counts, _ = tables.single_cells(1000, 3000, rng)
    peers = {"fast-select": fast_select_matrix, "mimiq": mimiq_matrix}
    return beside_peers(counts, partial(our_matrix, estimator=estimator), peers, 2)


def counts_given_depth(rng):
    counts, depth = tables.single_cells(1000, 3000, rng)
    own = Timer(partial(our_matrix, given=depth), counts)
    return beside_ourselves(own, "without the depth", Timer(our_matrix, counts), 5)


def ranking(rng):
    table = tables.grouped(51, 100_000, rng)
    features, target = table[:, 1:], table[:, 0].copy()
    ours = partial(mu.rank_features, target=target, progress=False)
    peers = {"scikit-learn": partial(mutual_info_regression, y=target, n_jobs=-1)}
    return beside_peers(features, ours, peers, 5, work=int)


def selection(path, rng):
    """A selection cannot be scaled up from a part, so it runs in a process that can be ended."""
    features, classes = tables.madelon(rng, path)
    rank = partial(mutual_info_classif, y=classes, n_jobs=-1)
    peer = Timer(rank, features, longest=math.inf, work=int)
    best = rank(features).argsort()[-20:]
    listed = f"scikit-learn {peer}, whose top 20 give {accuracy(features[:, best], classes):.2f}"
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(select, [features[:300, :4], features[:300, :2].sum(axis=1) > 1000])  # warm up
        try:
            seconds, picks = pool.apply_async(select, [features, classes]).get(LONGEST_SELECTION)
        except multiprocessing.TimeoutError:
            return f"over {LONGEST_SELECTION} s", listed, "(at most 3, missed)"
    score, times = accuracy(features[:, picks], classes), seconds / peer.seconds
    own = f"{duration(seconds)}, whose {len(picks)} picks give {score:.2f}"
    return own, listed, f"**{times:.2f}** of its time (at most 3{', missed' * (times > 3)})"


def select(features, classes):
    start = time.perf_counter()
    picks = mu.select_features(features, classes, progress=False).features
    return time.perf_counter() - start, picks


def accuracy(features, classes):
    """Of five nearest neighbours, over five folds. The features were picked on all rows."""
    if not features.size:
        return math.nan
    model = make_pipeline(StandardScaler(), KNeighborsClassifier())
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return cross_val_score(model, features, classes, cv=folds).mean()


class Row(NamedTuple):
    name: str
    measure: Callable  # from a generator to the other cells


def rows(madelon):
    def of_ennemi(name, draw, target, **settings):
        return Row(name, partial(beside_ennemi, draw, target, **settings))

    name = "100 columns, n = 2,000"
    yield of_ennemi(f"KSG, {name}", clean, 35, estimator="ksg")
    yield Row(f"KSG, {name}, beside R", beside_r)
    yield of_ennemi(f"Default, {name}", clean, 5)
    name = "100 rounded columns with 2% gaps"
    yield of_ennemi(f"KSG, {name}", rounded_with_gaps, 35, estimator="ksg")
    yield of_ennemi(f"Default, {name}", rounded_with_gaps, 100)
    for title, estimator in [("KSG", "ksg"), ("Default", "auto")]:
        yield Row(f"{title}, {name}, two threads", partial(two_threads_beside_one, estimator))
        labels = partial(labels_beside_clean, estimator)
        yield Row(f"{title}, 100 columns, a fifth of them labels", labels)
    name = "1,000 rounded columns, n = 2,000, few related"
    yield of_ennemi(f"Default, {name}", wide, 500)
    yield of_ennemi(f"Default, {name}, with tests", wide, 150, test=True)
    name = "unrelated columns, n = 200"
    yield of_ennemi(f"KSG, 2,000 {name}", partial(short, 2000), None, estimator="ksg")
    yield of_ennemi(f"Default, 500 {name}", partial(short, 500), None)
    name = "1,000 columns of sparse counts, n = 3,000"
    yield Row(f"Default, {name}", partial(counts_beside_peers, "auto"))
    yield Row(f'"counts", {name}', partial(counts_beside_peers, "counts"))
    yield Row(f"Default, {name}, given the depth", counts_given_depth)
    for name, load, target in [
        ("wine", datasets.load_wine, 1.5),
        ("diabetes", datasets.load_diabetes, 5),
        ("breast cancer", datasets.load_breast_cancer, 10),
    ]:
        yield of_ennemi(f"Default, scikit-learn's {name} table", partial(bundled, load), target)
    yield Row("Default, ranking 50 columns, n = 100,000", ranking)
    name = "Madelon" if madelon else "a table made like Madelon"
    yield Row(f"Default, selection on {name}, with its accuracy", partial(selection, madelon))


def print_rows(word="", madelon=None):
    if chosen := [row for row in rows(madelon) if word.lower() in row.name.lower()]:
        mu.warmup(progress=False)
        rng = np.random.default_rng()
        header = ["Table (all pairs, unless stated)", "mutuality", "Beside", "Ratio (target)"]
        print_table(header, ([row.name, *row.measure(rng)] for row in chosen))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="", help="only the rows whose name has this")
    parser.add_argument("--madelon", metavar="FILE", help="the real table, with its class last")
    print_machine("scikit-learn", "ennemi", "fast-select", "mimiq")
    print_rows(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
