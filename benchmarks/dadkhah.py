"""Dadkhah et al.'s Tables 1-4 and their plots of estimates and errors."""

import numpy as np
from matplotlib.figure import Figure

import mutuality as mu
from benchmarks.report import print_table, read_reference, save_figure
from mutuality.datasets import DadkhahMixture

TRIALS = 200
SCATTERS = {"classical": "classical", "mcd": "MCD", "mve": "MVE"}


def simulate(mixtures):
    """Estimates as an array of (mixture, trial, scatter)."""
    rng = np.random.default_rng(200)

    def trial(mixture):
        x, y = mixture.sample(200, rng)
        return [mu.mutual_info(x, y, estimator=f"kde-{s}", rng=rng).value for s in SCATTERS]

    return np.array([[trial(mixture) for _ in range(TRIALS)] for mixture in mixtures])


def print_summary(estimates, printed, truths):
    gaps = np.abs(estimates.mean(axis=1) - printed)
    within = (gaps <= 3 * estimates.std(axis=1, ddof=1)).sum(axis=0)
    errors = np.abs(estimates - truths[:, None, None]).mean(axis=(0, 1))
    printed_errors = np.abs(printed - truths[:, None]).mean(axis=0)
    rows = [
        [
            name,
            f"{gaps[:, i].mean():.3f}",
            f"{within[i]} of {len(gaps)}",
            f"{errors[i]:.3f} ({printed_errors[i]:.3f})",
        ]
        for i, name in enumerate(SCATTERS.values())
    ]
    header = [
        "Scatter",
        "Mean gap to the printed cell",
        "Cells within 3 sd",
        "Mean error of one draw",
    ]
    print_table(header, rows)


def print_cells(mixtures, ours, printed):
    rows = [
        [mixture.model, f"{mixture.alpha:g}"]
        + [f"{mine:z.3f} ({theirs:z.3f})" for mine, theirs in zip(*pair, strict=True)]
        for mixture, *pair in zip(mixtures, ours, printed, strict=True)
    ]
    print_table(["Model", "α", *SCATTERS.values(), "truth"], rows)


def draw(mixtures, estimates, printed, truths):
    figure = Figure(figsize=(12, 6), layout="constrained")
    alphas = np.array([mixture.alpha for mixture in mixtures])
    for model, (above, below) in enumerate(figure.subplots(2, 4, sharex=True, sharey="row").T, 1):
        own = np.array([mixture.model == model for mixture in mixtures])
        above.plot(alphas[own], truths[own], "k--", label="truth")
        for i, (name, marker) in enumerate(zip(SCATTERS.values(), "o+x", strict=True)):
            ours, theirs, colour = estimates[own, :, i], printed[own, i], f"C{i}"
            above.plot(alphas[own], ours.mean(axis=1), colour, label=name)
            above.plot(alphas[own], theirs, colour + marker, label=f"{name}, printed")
            below.plot(alphas[own], np.abs(ours - truths[own, None]).mean(axis=1), colour)
            below.plot(alphas[own], np.abs(theirs - truths[own]), colour + marker)
        above.set(title=f"Model {model}", ylabel="nats" * (model == 1))
        below.set(xlabel="α", ylabel="absolute error (nats)" * (model == 1))
    figure.axes[0].legend(fontsize="small")
    save_figure(figure, "dadkhah-errors.png")


def main():
    print("\n# Dadkhah et al.")
    reference = read_reference("dadkhah-tables.csv")
    mixtures = [DadkhahMixture(int(row["model"]), float(row["alpha"])) for row in reference]
    printed = np.array(
        [[float(row[key]) for key in (*SCATTERS, "monte_carlo")] for row in reference]
    )
    truths = np.array([mixture.mutual_info for mixture in mixtures])
    estimates = simulate(mixtures)
    print_summary(estimates, printed[:, :3], truths)
    print_cells(mixtures, np.column_stack([estimates.mean(axis=1), truths]), printed)
    draw(mixtures, estimates, printed[:, :3], truths)
