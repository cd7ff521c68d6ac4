"""Times mutuality beside its peers: `make speed`, or `python -m benchmarks.speed [WORD]`.

Every contender gets the same fresh draws and every core. Contenders take turns over several
rounds, so that a slow spell of the machine hits them alike. A turn's first call is not counted.
The rows on whole tables come last, from `benchmarks.tables`.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks import contenders as call
from benchmarks import tables
from benchmarks.contenders import in_python, in_r
from benchmarks.report import duration, print_machine, print_table, ratio
from benchmarks.sets import checked_on, exported
from benchmarks.sets.unrelated import autoregressive

ROUNDS = 3


class Job(NamedTuple):
    name: str
    draw: Callable
    repeats: int
    ours: Callable
    python_peers: dict
    python_target: float | None
    r_peer: str | None = None
    r_target: float | None = None
    rounds: int = ROUNDS


def pair(shape, rng):
    x = rng.normal(size=shape)
    return x, 0.6 * x + 0.8 * rng.normal(size=shape)


def conditional(n, rng):
    z = rng.normal(size=(n, 2))
    x, y = pair(n, rng)
    return x + z[:, 0], y + z.sum(axis=1), z


def series(count, n, rng):
    """With enough memory for a Theiler window, which the peers do without."""
    x, y, *others = (autoregressive(rng, n, 0.95) for _ in range(count))
    return x, y + np.roll(x, 3), *others


def series_jobs():
    name, peers = "KSG, 30 lags, n = 10,000", {"ennemi": call.ennemi_scan}
    draw, plain = partial(series, 2, 10_000), partial(call.our_scan, theiler=0)
    yield Job(f"{name}, no window, like the peer", draw, 2, plain, peers, 20)
    yield Job(f"{name}, with the default window", draw, 2, call.our_scan, peers, 20)
    yield Job(f"{name}, with a condition", partial(series, 3, 10_000), 1, call.our_scan, peers, 5)
    peers = {"ennemi": call.ennemi_transfer, "tigramite": call.tigramite_transfer}
    name = "KSG, transfer entropy, n = 10,000"
    yield Job(name, partial(series, 2, 10_000), 5, call.our_transfer, peers, 5)


def jobs():
    yield from series_jobs()
    vectors = {"tigramite": call.tigramite_ksg}
    conditions = vectors | {"ennemi": call.ennemi_ksg}
    scalars = conditions | {"scikit-learn": call.sklearn_ksg}
    for name, ours in [("KSG", call.our_ksg), ("Default", call.our_default)]:
        yield Job(f"{name}, two scalars, n = 100", partial(pair, 100), 100, ours, scalars, 1)
    for n, repeats, over_python, over_r in [
        (10**3, 100, 15, 3),
        (10**5, 5, 30, 8),
        (10**6, 2, 50, 12),
    ]:
        name, draw = f"KSG, two scalars, n = {n:,}", partial(pair, n)
        yield Job(name, draw, repeats, call.our_ksg, scalars, over_python, "parmigene", over_r)
    for n, d, target in [(20_000, 3, 5), (5_000, 10, 20)]:
        name = f"KSG, {d} + {d} dimensions, n = {n:,}"
        yield Job(name, partial(pair, (n, d)), 3, call.our_ksg, vectors, target)
    name = "KSG, two scalars given two more, n = 20,000"
    yield Job(name, partial(conditional, 20_000), 3, call.our_ksg, conditions, 5)
    peer = {"tigramite": partial(call.tigramite_test, knn=call.K, transform="standardize")}
    for estimator, target in [("auto", 20), ("ksg", None)]:
        name = f"Conditional test, {estimator}, n = 1,000, 199 resamples"
        ours = partial(call.our_test, estimator=estimator)
        yield Job(name, partial(conditional, 1000), 2, ours, peer, target)
    name = "Classical kernel, n = 10,000"
    yield Job(name, partial(pair, 10_000), 2, call.our_kernel, {"SciPy": call.scipy_kernel}, 15)
    for n, repeats in [(200, 20), (10_000, 3)]:
        name, peers = f"MCD alone, d = 2, n = {n:,}", {"scikit-learn": call.sklearn_mcd}
        yield Job(name, partial(pair, n), repeats, call.our_mcd, peers, None, "robustbase", 2)


def default_over_shapes(n, repeats, rng, targets=(3, 0.5)):
    """One row for the total over all shapes, and one for the shape that suits us least."""
    peers = {"ennemi": call.ennemi_ksg, "scikit-learn": call.sklearn_ksg}
    by_shape = {}
    for name, family in scalar_shapes(rng).items():
        job = Job(name, partial(flat_draw, family, n), repeats, call.our_default, peers, None)
        call.our_default(*flat_draw(family, 200, rng))  # loads the kernels of the slower paths
        by_shape[name] = measure(job, rng, np.mean)  # a median would hide draws that need a model
    totals = {name: sum(one[name] for one in by_shape.values()) for name in ("mutuality", *peers)}
    worst = min(
        by_shape, key=lambda s: min(by_shape[s][p] for p in peers) / by_shape[s]["mutuality"]
    )
    yield cells(
        f"Default, {len(by_shape)} scalar shapes in total, n = {n:,}", totals, peers, targets[0]
    )
    yield cells(f"Default, the slowest of them ({worst})", by_shape[worst], peers, targets[1])


def scalar_shapes(rng):
    """Every family of `checked_on` that is a pair of numbers."""
    return {
        name: family
        for name, (family, _) in checked_on.PLAIN.items()
        if all(u.size == 50 and u.dtype.kind != "U" for u in family.draw(rng, 50))
    }


def flat_draw(family, n, rng):
    return [np.ravel(column) for column in family.draw(rng, n)]


def default_over_tasks():
    draws = [task[0] for task, _ in exported("beyond-normal").values()]
    contenders = {"mutuality": call.our_default, "tigramite": call.tigramite_ksg}
    in_python(call.our_default)([(x[:2000], y[:2000]) for x, y in draws])  # load the kernels
    totals = {name: sum(in_python(contender)(draws)) for name, contender in contenders.items()}
    return cells('Default, the 40 "Beyond Normal" tasks in total', totals, ["tigramite"], 2)


def measure(job, rng, average=np.median):
    timers = {name: in_python(peer) for name, peer in job.python_peers.items()}
    timers["mutuality"] = in_python(job.ours)
    if job.r_peer and (timer := in_r(job.r_peer)):
        timers[job.r_peer] = timer
    seconds = {name: [] for name in timers}
    for _ in range(job.rounds):
        draws = [job.draw(rng) for _ in range(job.repeats + 1)]
        for name, timer in timers.items():
            seconds[name] += timer(draws)[1:]
    return {name: float(average(times)) for name, times in seconds.items()}


def cells(work, seconds, python_peers, target, r_peer=None, r_target=None):
    ours, ranked = seconds["mutuality"], sorted(python_peers, key=seconds.get)
    peers = ", ".join(f"{name} {duration(seconds[name])}" for name in ranked)
    row = [work, duration(ours), peers, ratio(seconds[ranked[0]] / ours, target)]
    if r_peer not in seconds:
        return [*row, f"{r_peer} is not installed" if r_peer else "", ""]
    return [*row, f"{r_peer} {duration(seconds[r_peer])}", ratio(seconds[r_peer] / ours, r_target)]


def rows(word, rng):
    for job in jobs():
        if word in job.name:
            yield cells(job.name, measure(job, rng), *job[4:-1])
    if word in "Default shapes":
        yield from default_over_shapes(100, 10, rng, (1, 1))
        yield from default_over_shapes(1000, 10, rng)
        yield from default_over_shapes(100_000, 1, rng)
    if word in "Default tasks":
        yield default_over_tasks()


def main(word=""):
    print_machine("scikit-learn", "ennemi", "tigramite", "fast-select", "mimiq")
    rng = np.random.default_rng()
    header = [
        "Work",
        "mutuality",
        "Python peers",
        "Over the fastest (target)",
        "R",
        "Over R (target)",
    ]
    print_table(header, rows(word, rng))
    tables.print_rows(word)


if __name__ == "__main__":
    main(*sys.argv[1:])
