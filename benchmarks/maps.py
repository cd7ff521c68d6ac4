"""Maps over recordings, and synergy: false positives, power, values, speed and memory.

python -m benchmarks.maps [level] [power] [values] [synergy] [steps] [speed] [picture]
"""

import doctest
import logging
import sys
import time
import tracemalloc
import warnings
from functools import partial

import numpy as np
from scipy import ndimage, signal, sparse, stats
from threadpoolctl import threadpool_limits

import mutuality as mu
from benchmarks.report import (
    IMAGES,
    duration,
    print_machine,
    print_table,
    ratio,
    rng_for,
    run_all,
    save_figure,
)

NULL_MAPS, MAPS_WITH_EFFECT, RESAMPLES = 400, 100, 199
CORRECTIONS = ("cluster", "max", "fdr")
CHANNELS, TIMES, WINDOW = 4, 60, slice(25, 37)


def noise(rng, n, smoothness=3.0, shape=(CHANNELS, TIMES)):
    """Smooth over time, as filtered recordings are, with unit variance."""
    epochs = rng.normal(size=(n, *shape))
    if smoothness:
        epochs = ndimage.gaussian_filter1d(epochs, smoothness, mode="wrap")
    return epochs / epochs.std()


def each(values):
    """One value for each trial, to go with all its cells."""
    return np.asarray(values, float)[:, None, None]


def coin(rng, n, share=0.5):
    return rng.random(n) < share


def chain(channels):
    return sparse.eye_array(channels, k=1) + sparse.eye_array(channels, k=-1)


def gaps_by_label(rng):
    epochs, label = noise(rng, 200), coin(rng, 200, 0.2)
    epochs[(rng.random((200, CHANNELS)) < 0.6) & ~label[:, None]] = np.nan
    return epochs, label, {}


def confounded(rng, curve):
    z = rng.normal(size=200)
    epochs = noise(rng, 200) * each(np.exp(z / 3)) + each(curve(z))
    target = curve(z) + np.exp(z / 3) * rng.normal(size=200)
    return epochs, target, {"given": z}


def confounded_labels(rng):
    z = rng.integers(3, size=200)
    return noise(rng, 200) + each(z), coin(rng, 200, 0.2 + 0.3 * z), {"given": z.astype(str)}


def subjects(rng, count=12, trials=30):
    """Each has a level and a gain of its own."""
    subject = np.arange(count).repeat(trials)
    gains = np.exp(rng.normal(size=count) / 2)[subject]
    return noise(rng, len(subject)) * each(gains) + noise(rng, count)[subject], subject


def one_responder(rng):
    epochs, subject = subjects(rng)
    label = coin(rng, 360)
    epochs[label & (subject == 0), :, WINDOW] += 5
    return epochs, label, {"groups": subject}


def paired(rng):
    epochs, subject = subjects(rng, 20, 2)
    return epochs, np.arange(40) % 2 == 0, {"groups": subject}


def wandering(rng):
    return noise(rng, 200).cumsum(axis=0), np.arange(200) < 100, {}


def faintly_drifting(rng):
    slow = signal.lfilter([1], [1, -0.98], noise(rng, 400), axis=0)[200:]
    return noise(rng, 200) + 0.3 * slow / slow.std(), np.arange(200) < 100, {}


def filtered(rng):
    """The observations are the steps of a continuous recording."""
    both = noise(rng, 200), rng.normal(size=200)
    return *(ndimage.gaussian_filter1d(one, 4, axis=0) for one in both), {}


def filtered_and_confounded(rng):
    (epochs, target, _), z = filtered(rng), filtered(rng)[1]
    return epochs + each(z), target + z, {"given": z}


NULLS = {
    "White noise, two classes": lambda rng: (noise(rng, 100, 0), coin(rng, 100), {}),
    "Smooth noise, two classes": lambda rng: (noise(rng, 100), coin(rng, 100), {}),
    "Smooth noise, a numeric target": lambda rng: (noise(rng, 100), rng.normal(size=100), {}),
    "16 trials": lambda rng: (noise(rng, 16), np.arange(16) < 8, {}),
    "Spike counts, eight classes": lambda rng: (
        rng.poisson(0.3 * np.exp(noise(rng, 200))),
        rng.integers(8, size=200).astype(str),
        {},
    ),
    "Gaps in one class": gaps_by_label,
    "Given a label that drives both": confounded_labels,
    "Given a number that drives both": partial(confounded, curve=np.positive),
    "The same along a curve": partial(confounded, curve=lambda z: 2 * np.cos(2 * z)),
    "12 subjects, of whom one responds": one_responder,
    "20 subjects, two averages each": paired,
    "Trials that wander, in two blocks": wandering,
    "A faint drift, in two blocks": faintly_drifting,
    "Filtered signals and a smooth target": filtered,
    "The same, given a signal that drives both": filtered_and_confounded,
}


def shown_by_chance(name, seed):
    epochs, target, keywords = NULLS[name](rng_for("maps", name, seed))
    return [
        (our_map(epochs, target, correction=way, **keywords) <= 0.05).any() for way in CORRECTIONS
    ]


def our_map(epochs, target, **keywords):
    keywords |= {"test": True, "n_resamples": RESAMPLES, "exact": False, "workers": 1}
    return mu.information_map(epochs, target, **keywords).pvalues


def level():
    jobs = {u: [partial(shown_by_chance, u, seed) for seed in range(NULL_MAPS)] for u in NULLS}
    rows = [[u, *(f"{v:.1%}" for v in np.mean(own, axis=0))] for u, own in run_all(jobs).items()]
    print_table([f"Of {NULL_MAPS} maps with no effect", *CORRECTIONS], rows)


def with_effect(rng, kind, size):
    """In one channel, for 12 of its 60 times."""
    epochs, label, number = noise(rng, 200), coin(rng, 200), rng.normal(size=200)
    if "spread" in kind:
        epochs[label, 0, WINDOW] *= size
    else:
        response = {"A shift in the mean": label, "A line": number, "A U": number**2}[kind]
        epochs[:, 0, WINDOW] += size * response[:, None]
    return epochs, number if kind in ("A line", "A U") else label


EFFECTS = [
    ("A shift in the mean", 0.3),
    ("A shift in the mean", 0.45),
    ("A line", 0.2),
    ("A change of spread", 1.5),
    ("A U", 0.2),
]


def by_frites(epochs, target, resamples=RESAMPLES):
    """As (channel, time). It joins cells along time only."""
    from frites.dataset import DatasetEphy  # noqa: PLC0415
    from frites.workflow import WfMi  # noqa: PLC0415

    logging.getLogger("frites").disabled = True
    is_label = target.dtype.kind == "b"
    y = target.astype(int if is_label else float)
    names = np.array([f"c{place:03}" for place in range(epochs.shape[1])])
    with warnings.catch_warnings(action="ignore"):
        times = np.arange(epochs.shape[2]) / 250
        data = DatasetEphy([epochs], y=[y], roi=[names], times=times, verbose=False)
        flow = WfMi("cd" if is_label else "cc", "ffx", verbose=False)
        _, pvalues = flow.fit(data, mcp="cluster", n_perm=resamples, n_jobs=1, random_state=0)
    return pvalues.data.T


def by_mne(epochs, label, resamples, adjacency):
    from mne.stats import spatio_temporal_cluster_test  # noqa: PLC0415

    classes = [np.ascontiguousarray(epochs[own].transpose(0, 2, 1)) for own in (label, ~label)]
    threshold = stats.f.isf(0.05, 1, len(label) - 2)
    _, clusters, found, _ = spatio_temporal_cluster_test(
        classes,
        threshold,
        resamples,
        adjacency=sparse.coo_array(adjacency),
        n_jobs=1,
        verbose="error",
    )
    pvalues = np.ones(epochs.shape[1:])
    for (times, channels), pvalue in zip(clusters, found, strict=True):
        pvalues[channels, times] = pvalue
    return pvalues


def found_by_each(kind, size, seed):
    epochs, target = with_effect(rng_for("maps", kind, size, seed), kind, size)
    maps = our_map(epochs, target), by_frites(epochs, target)
    return [(pvalues[0, WINDOW] <= 0.05).any() for pvalues in maps]


def power():
    seeds = range(MAPS_WITH_EFFECT)
    jobs = {case: [partial(found_by_each, *case, seed) for seed in seeds] for case in EFFECTS}
    rows = [[*u, *(f"{v:.0%}" for v in np.mean(own, axis=0))] for u, own in run_all(jobs).items()]
    print_table([f"Found in {MAPS_WITH_EFFECT} maps", "Size", "mutuality", "frites"], rows)


def values():
    """One map holds every kind of effect, in too many cells for each to be estimated in full."""
    rng = rng_for("values of maps")
    number, other = rng.normal(size=(2, 200))
    responses = {
        "No effect": 0 * number,
        "A weak line": number / 2,
        "A strong line": 3 * number,
        "A weak U": number**2 / 2,
        "A strong U": 3 * number**2,
        "Five waves": 3 * np.sin(5 * number),
    }
    epochs = (
        noise(rng, 200, 0, (len(responses), 300)) + np.transpose([*responses.values()])[..., None]
    )
    columns = []
    for data, given in ((epochs, None), (epochs + each(other), other)):
        found = mu.information_map(data, number, given=given)
        exact = mu.information_map(data[..., :30], number, given=given, exact=True).values
        columns.append([f"{one:z.3f}" for one in exact.mean(axis=1)])
        means = found.values[:, :30].mean(axis=1), found.stderr[:, :30].mean(axis=1)
        columns.append([f"{u:z.3f} ± {v:.3f}" for u, v in zip(*means, strict=True)])
    header = ["`exact=True`", "Default", "With a condition, `exact=True`", "Default"]
    print_table(["Mean of 30 cells in 1,800", *header], list(zip(responses, *columns, strict=True)))


def gaussian_o_information(covariance):
    def entropy(places):
        return np.linalg.slogdet(covariance[np.ix_(places, places)])[1] / 2

    every = list(range(len(covariance)))
    parts = (entropy([one]) - entropy(every[:one] + every[one + 1 :]) for one in every)
    return (len(every) - 2) * entropy(every) + sum(parts)


def synergy():
    def summed(count):
        mixing = np.eye(count)
        mixing[-1] = 1
        return mixing @ mixing.T

    cases = {
        "Three independent": np.eye(3),
        "Three with a common cause": 0.7 + 0.3 * np.eye(3),
        "Two and their noisy sum": summed(3),
        "Five with a common cause": 0.5 + 0.5 * np.eye(5),
        "Four and their noisy sum": summed(5),
    }
    maps, rows = [np.exp, lambda u: u**3, np.tanh, np.negative, np.sinh], []
    for name, covariance in cases.items():
        truth, found, best = gaussian_o_information(covariance), [], []
        for seed in range(10):
            normal = rng_for(name, seed).multivariate_normal(0 * covariance[0], covariance, 4000)
            columns = [bend(column) for bend, column in zip(maps, normal.T, strict=False)]
            found.append(mu.o_information(np.transpose(columns)))
            best.append(gaussian_o_information(np.cov(normal.T)))
        errors = np.array([one.value - truth for one in found])
        figures = (
            truth,
            errors.mean(),
            errors.std(),
            np.std(best),
            np.mean([u.stderr for u in found]),
        )
        rows.append([name, *(f"{one:z.3f}" for one in figures)])
    header = ["Truth", "Bias", "Spread", "Least spread", "`stderr`"]
    print_table(["O-information, 4,000 rows", *header], rows)


def coupled(rng, kind, strength):
    """100 trials of 40 steps with a shared response. The link holds from step 20 to 27."""
    bump, (source, shocks) = (
        3 * np.exp(-((np.arange(40) - 15) ** 2) / 18),
        rng.normal(size=(2, 100, 40)),
    )
    source = signal.lfilter([1], [1, -0.6], source)
    driven = np.roll(source**2 if kind == "A U" else source, 1, axis=1)
    shocks[:, 20:28] += strength * driven[:, 20:28]
    target = signal.lfilter([1], [1, -0.6], shocks)
    if kind == "A line, read backwards":
        source, target = target, source
    gains = np.exp(rng.normal(size=(100, 1)) / 3 * (kind == "Trials with their own gain"))
    return list(gains * source + bump), list(gains * target + bump)


def transfer_is_shown(kind, strength, seed):
    sides = coupled(rng_for("steps", kind, seed), kind, strength)
    keywords = {"estimator": "gaussian", "n_resamples": RESAMPLES, "workers": 1}  # for its speed
    return (mu.transfer_entropy(*sides, by_time=True, test=True, **keywords).pvalues <= 0.05).any()


def steps():
    cases = [("No link", 0), ("Trials with their own gain", 0), ("A line, read backwards", 0.6)]
    cases += [("A line", 0.2), ("A U", 0.2)]
    jobs = {u: [partial(transfer_is_shown, *u, seed) for seed in range(100)] for u in cases}
    rows = [[*case, f"{np.mean(own):.0%}"] for case, own in run_all(jobs).items()]
    print_table(["Transfer entropy by time", "Strength", "Shown in 100 runs"], rows)


def seconds(job):
    start = time.process_time()
    job()
    return time.process_time() - start


def speed():
    """A peer's time is that of its permutations, which no effect changes, so it is taken once."""
    rng, adjacency = rng_for("speed of maps"), chain(64) + sparse.eye_array(64, k=8)
    adjacency, label = adjacency + adjacency.T, coin(rng, 200)
    keywords = {"test": True, "adjacency": adjacency, "workers": 1, "progress": False}
    ours = partial(mu.information_map, target=label, **keywords)
    maps = {
        "No effect": noise(rng, 200, shape=(64, 500)),
        "A shift of 0.5 in 3% of the cells": (weak := noise(rng, 200, shape=(64, 500))),
        "A shift of 2 in all": noise(rng, 200, shape=(64, 500)) + 2 * each(label),
    }
    weak[label, :10, 100:200] += 0.5
    peers = []
    for peer in (by_frites, partial(by_mne, adjacency=adjacency)):
        peer(weak[:, :, :20], label, 9)
        with threadpool_limits(1):
            peers.append(seconds(partial(peer, weak, label, 999)))
    rows = []
    for name, epochs in maps.items():
        ours(epochs[:, :, :2])
        tracemalloc.start()
        ours(epochs)
        peak = tracemalloc.get_traced_memory()[1] / epochs.nbytes
        tracemalloc.stop()
        own = seconds(partial(ours, epochs))
        rows.append(
            [name, *map(duration, (own, *peers)), ratio(min(peers) / own, 1), f"{peak:.1f}×"]
        )
    header = ["mutuality", "frites", "MNE", "Over the faster (target)", "Memory over the input"]
    print_table(["200 by 64 by 500, 999 permutations", *header], rows)


def picture():
    """By running the how-to."""
    from matplotlib import pyplot  # noqa: PLC0415

    names = {}
    for example in doctest.DocTestParser().get_examples(
        (IMAGES.parent / "maps.md").read_text("utf-8")
    ):
        exec(example.source, names)
    for number, name in zip(pyplot.get_fignums(), ("map.png", "course.png"), strict=False):
        save_figure(pyplot.figure(number), name)


if __name__ == "__main__":
    print_machine("frites", "mne")
    for part in (level, power, values, synergy, steps, speed, picture):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
