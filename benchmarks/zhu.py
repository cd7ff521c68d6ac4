"""Zhu et al.'s Figure 1 and the claims made about it."""

import numpy as np
from matplotlib.figure import Figure

import mutuality as mu
from benchmarks.report import print_table, read_reference, save_figure
from mutuality.datasets import ZhuModel
from mutuality.estimators import KSG, ZhuBasic, ZhuEnsemble, ZhuMixed

TRIALS = 200
PAPERS_FIVE = {
    "basic E": ("basic_E", "log"),
    "basic M": ("basic_M", "log"),
    "mixed E": ("mixed_E", "log"),
    "mixed M": ("mixed_M", "log"),
    "KSG": ("ksg1", "digamma"),
}
WIDE_BASICS = [("basic20_E", "log"), ("basic20_M", "log")]
PANELS = {  # the setting that varies, and the panel's title
    "1a": (2, "β", "(a) d = 3, n = 512"),
    "1b": (1, "n", "(b) β = 0.4, d = 3"),
    "1c": (0, "d", "(c) β = 0.5, n = 512"),
}


def estimator_for(name, form):
    if name.startswith("ksg"):
        return KSG(k=6, variant=int(name[-1]), scale="none")
    settings = {"norm": "max" if name[-1] == "M" else "euclidean", "form": form, "scale": "none"}
    return {
        "basic": ZhuBasic(**settings),
        "basic20": ZhuBasic(k=20, **settings),
        "mixed": ZhuMixed(**settings),
        "mixed_pooled": ZhuMixed(weights="pooled", **settings),
        "ensemble": ZhuEnsemble(**settings),
    }[name[:-2]]


def setting_of(row):
    return int(row["d"]), int(row["n"]), float(row["beta"])


def truth(setting):
    return ZhuModel(setting[0], setting[2]).mutual_info


def simulate(reference):
    """The estimates of every trial, by setting and then by estimator."""
    rng = np.random.default_rng(2014)
    keys = [*dict.fromkeys((row["estimator"], row["form"]) for row in reference), *WIDE_BASICS]
    results = {}
    for d, n, beta in dict.fromkeys(map(setting_of, reference)):
        draws = [ZhuModel(d, beta).sample(n, rng) for _ in range(TRIALS)]
        results[d, n, beta] = {
            key: np.array([mu.mutual_info(*draw, estimator=method).value for draw in draws])
            for key, method in ((key, estimator_for(*key)) for key in keys)
        }
    return results


def print_agreement(reference, results):
    scores = []
    for row in reference:
        ours = results[setting_of(row)][row["estimator"], row["form"]]
        error = np.sqrt(ours.var(ddof=1) / TRIALS + float(row["sd"]) ** 2 / int(row["trials"]))
        scores.append(abs(ours.mean() - float(row["mean"])) / error)
    scores = np.array(scores)
    print(
        f"\nGaps to the {len(scores)} reference means, in standard errors: root mean square "
        f"{np.sqrt(np.mean(scores**2)):.2f}, {np.mean(scores < 2):.1%} under 2, "
        f"largest {scores.max():.2f}."
    )


def print_means(reference, results):
    expected = {(setting_of(r), r["estimator"], r["form"]): float(r["mean"]) for r in reference}
    rows = [
        [*setting, f"{truth(setting):.2f}"]
        + [
            f"{ours[key].mean():z.2f} ({expected[setting, *key]:z.2f})"
            for key in PAPERS_FIVE.values()
        ]
        for setting, ours in results.items()
    ]
    print_table(["d", "n", "β", "truth", *PAPERS_FIVE], rows)


def print_claims(results):
    dependent = {setting: ours for setting, ours in results.items() if truth(setting) > 0}

    def error(setting, *keys):
        return min(abs(results[setting][key].mean() - truth(setting)) for key in keys)

    def wins(better, worse):
        count = sum(error(setting, *better) < error(setting, *worse) for setting in dependent)
        return f"{count} of {len(dependent)} settings"

    def spreads(keys):
        values = [ours[key].std(ddof=1) for ours in dependent.values() for key in keys]
        return f"{min(values):.3f} to {max(values):.3f}"

    basic_e, basic_m, mixed_e, mixed_m, ksg = PAPERS_FIVE.values()
    gains = [error((3, n, 0.4), basic_m) - error((3, n, 0.4), mixed_m) for n in (512, 2048)]
    weak = [results[3, 512, 0.8][key].mean() for key in PAPERS_FIVE.values()]
    rows = [
        ["the better mixed beats the better basic", wins([mixed_e, mixed_m], [basic_e, basic_m])],
        ["the same with basic at k = 20", wins([mixed_e, mixed_m], WIDE_BASICS)],
        ["gain at n = 512 and 2,048", "{:.2f} and {:.2f}".format(*gains)],
        [
            "d = 1: KSG, mixed",
            f"{error((1, 512, 0.5), ksg):.3f}, {error((1, 512, 0.5), mixed_e):.3f}",
        ],
        ["mixed E beats mixed M", wins([mixed_e], [mixed_m])],
        ["estimates at β = 0.8", f"{min(weak):.2f} to {max(weak):.2f}"],
        ["sd of basic", spreads([basic_e, basic_m, ksg])],
        ["sd of mixed", spreads([mixed_e, mixed_m])],
    ]
    print_table(["Claim", "Measured"], rows)


def draw(reference, results):
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    for axes, (panel, (varied, label, title)) in zip(
        figure.subplots(1, 3), PANELS.items(), strict=True
    ):
        settings = list(dict.fromkeys(setting_of(r) for r in reference if r["figure"] == panel))
        places = [setting[varied] for setting in settings]
        truths = np.array([truth(setting) for setting in settings])
        baseline = truths * (panel == "1c")
        axes.plot(places, truths - baseline, "k--", label="truth")
        for (name, key), marker in zip(PAPERS_FIVE.items(), "osD^x", strict=True):
            means = [results[setting][key].mean() for setting in settings]
            axes.plot(places, means - baseline, marker=marker, markersize=4, label=name)
        axes.set(title=title, xlabel=label, ylabel="error (nats)" if panel == "1c" else "nats")
    figure.axes[0].legend()
    save_figure(figure, "zhu-figure-1.png")


def main():
    print("# Zhu et al.")
    reference = read_reference("zhu-simulation.csv")
    results = simulate(reference)
    print_agreement(reference, results)
    print_means(reference, results)
    print_claims(results)
    draw(reference, results)
