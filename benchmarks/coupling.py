"""Transfer entropy on coupled processes whose true value is known: `make coupling`."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import signal, stats

import mutuality as mu
from benchmarks.report import print_table, rng_for, run_all
from benchmarks.sets import families as f
from benchmarks.sets.unrelated import autoregressive

ROWS, TRIALS, NULL_TRIALS = 1000, 20, 300


class Process(NamedTuple):
    draw: Callable  # (rng, n) -> source, target
    truth: Callable
    lag: int
    history: int = 1  # of both


def before(series, lag):
    return np.roll(series, lag, axis=0)


def linear(memory, own, strength, lag):
    """An AR(1) source drives an AR target. The truth is from least squares on a long run."""

    def draw(rng, n):
        x = autoregressive(rng, n, memory)
        drive = strength * before(x, lag) + rng.normal(size=n)
        return x, signal.lfilter([1], [1, *np.negative(own)], drive)

    def truth():
        x, y = draw(np.random.default_rng(0), 1_000_000)
        past = [before(y, step) for step in range(1, len(own) + 1)]
        full = past + [before(x, lag + step) for step in range(len(own))]
        less, more = (np.linalg.lstsq(np.transpose(u), y)[1][0] for u in (past, full))
        return np.log(less / more) / 2

    return Process(draw, truth, lag, len(own))


def driven(pair, own, lag):
    """y = own(last y) + the pair's y, so with a white source the truth is the pair's."""

    def draw(rng, n):
        x, drive = pair.draw(rng, n)
        y = before(drive, lag)
        for step in range(1, n):
            y[step] += own(y[step - 1])
        return x, y

    return Process(draw, pair.truth, lag)


def common_driver(shape):
    """z reaches x after one step and y after two, so x seems to lead y."""

    def draw(rng, n):
        z = autoregressive(rng, n, 0.7)
        x, y = (shape(before(z, lag)) + rng.normal(size=n) / 2 for lag in (1, 2))
        return x, signal.lfilter([1], [1, -0.4], y), z

    return draw


def against(process):
    return lambda rng, n: process.draw(rng, n)[::-1]


PROCESSES = {
    "linear, weak": linear(0.5, [0.6], 0.5, 1),
    "linear, strong, lag 4": linear(0.8, [0.5], 6, 4),
    "linear, history 3, lag 2": linear(0.3, [0.5, -0.4, 0.3], 2, 2),
    "square, lag 3": driven(f.located(f.normal(), np.square, f.noise(0.3)), lambda y: 0.7 * y, 3),
    "sine on a bent map, lag 2": driven(
        f.located(f.uniform(), lambda x: np.sin(4 * x), f.noise(0.1)), lambda y: 2 * np.cos(y), 2
    ),
    "spread": driven(
        f.located(f.normal(), lambda x: 0, stats.norm(), lambda x: np.exp(x / 2)),
        lambda y: 0.8 * y,
        1,
    ),
    "product of 2 sources": driven(
        f.located(f.normal(2), lambda x: x.prod(1), f.noise(0.4)), np.tanh, 1
    ),
}
UNCOUPLED = {
    "two AR(1) 0.95": lambda rng, n: [autoregressive(rng, n, 0.95) for _ in "xy"],
    "against the linear drive": against(PROCESSES["linear, weak"]),
    "against the square drive": against(PROCESSES["square, lag 3"]),
    "given a linear common driver": common_driver(lambda z: z),
    "given a curved common driver": common_driver(lambda z: z**2 / 2 + np.sin(2 * z)),
}


def coupled_row(name):
    process, rng = PROCESSES[name], rng_for("coupling", name)
    draws, truth = [process.draw(rng, ROWS) for _ in range(TRIALS)], process.truth()
    of = partial(
        mu.transfer_entropy,
        source_history=process.history,
        target_history=process.history,
        workers=1,
    )
    values = {
        e: np.array([of(*u, lag=process.lag, estimator=e).value for u in draws])
        for e in ("auto", "ksg")
    }
    backwards = np.array([of(*u[::-1], lag=process.lag).value for u in draws])
    lags = np.array([of(*u, lag="auto").lag for u in draws[:10]])
    errors = [np.abs(found - truth).mean() for found in values.values()]
    return name, truth, *errors, np.mean(values["auto"] > backwards), np.mean(lags == process.lag)


def uncoupled_row(name):
    def is_found(estimator, x, y, z=None):
        settings = {"test": True, "n_resamples": 39, "workers": 1, "estimator": estimator}
        return mu.transfer_entropy(x, y, given=z, **settings).pvalue <= 0.05

    rng = rng_for("coupling", name)
    draws = [UNCOUPLED[name](rng, ROWS // 2) for _ in range(NULL_TRIALS)]
    return [name, *(f"{np.mean([is_found(e, *u) for u in draws]):.1%}" for e in ("auto", "ksg"))]


def drifting_row(estimator):
    rng = rng_for("drifting")
    draws = [[autoregressive(rng, 3000, 0.99) for _ in "xy"] for _ in range(200)]
    of = partial(mu.mutual_info, estimator=estimator, workers=1)
    means = (np.mean([of(*u, serial=serial).value for u in draws]) for serial in (False, True))
    pairs = [[autoregressive(rng, 1000, 0.95) for _ in "xy"] for _ in range(200)]
    scans = (
        mu.lagged_mutual_info(*u, lags=range(-4, 5), estimator=estimator, workers=1) for u in pairs
    )
    crossed = np.mean([scan.values.max() > scan.threshold for scan in scans])
    return [estimator, *(f"{mean:.3f}" for mean in means), f"{crossed:.1%}"]


def main():
    coupled, uncoupled, drifting = run_all(
        {
            "coupled": [partial(coupled_row, name) for name in PROCESSES],
            "uncoupled": [partial(uncoupled_row, name) for name in UNCOUPLED],
            "drifting": [partial(drifting_row, name) for name in ("auto", "ksg")],
        }
    ).values()
    coupled.append(["Mean", *np.mean([row[1:] for row in coupled], axis=0)])
    print_table(
        ["Coupling", "Truth", "Error, default", "Error, KSG", "Right direction", "Right lag"],
        [
            [row[0], *(f"{u:.3f}" for u in row[1:4]), *(f"{u:.0%}" for u in row[4:])]
            for row in coupled
        ],
    )
    print_table(["False positives", "default", "KSG"], uncoupled)
    print_table(
        ["Unrelated AR(1)", "No window", "`serial=True`", "Scans over the threshold"], drifting
    )


if __name__ == "__main__":
    main()
