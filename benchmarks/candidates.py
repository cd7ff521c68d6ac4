"""Draws the picture in docs/default-estimator.md: `python -m benchmarks.candidates`."""

import matplotlib.pyplot as plt
import numpy as np

import mutuality as mu
from benchmarks.report import save_figure
from benchmarks.sets import designed_on, hard
from benchmarks.sets import families as f
from mutuality.estimators.auto import steps
from mutuality.estimators.auto.choice import Contest, assured

ROWS = 300
SHAPES = {
    "A tight curve": f.located(f.uniform(), lambda x: np.sin(6 * x), f.noise(0.01)),
    "A cross": designed_on.PLAIN["cross"][0],
    "A chessboard": hard.board(4),
}
SHOWN = {
    "neighbours": steps.by_neighbours,
    "regression": steps.by_curve,
    "density": steps.by_density,
}


def offers_on(x, y):
    """Each candidate's own answer, as if no other had been asked."""
    offers = {}

    class Spy(mu.estimators.Auto):
        def local_mutual_info(self, sample):
            sample, measure = sample.canonical()[0], mu.estimators.Auto().local_mutual_info
            for name, candidate in SHOWN.items():
                if offer := candidate(sample, Contest([], measure, measure)):
                    offers[name] = offer.finding
            return np.zeros(sample.n)

    mu.mutual_info(x, y, estimator=Spy())
    return offers


def main():
    figure, axes = plt.subplots(2, 3, figsize=(10, 5), height_ratios=(2, 1), layout="constrained")
    for (above, below), (title, family) in zip(axes.T, SHAPES.items(), strict=True):
        x, y = map(np.ravel, family.draw(np.random.default_rng(0), ROWS))
        above.scatter(x, y, s=6, color="0.3")
        above.set(title=title, xticks=[], yticks=[])
        offers = offers_on(x, y)
        winner = max(offers, key=lambda name: assured(offers[name]))
        for place, name in enumerate(SHOWN):
            if found := offers.get(name):
                colour = "tab:blue" if name == winner else "0.6"
                below.plot([assured(found), found.value], [place, place], color=colour)
                below.plot(found.value, place, "o", color=colour)
        below.axvline(family.truth(), color="black", linestyle=":")
        below.set(yticks=range(len(SHOWN)), yticklabels=SHOWN, ylim=(2.5, -0.5))
        below.set_xlabel("nats (dotted: the truth)")
    save_figure(figure, "candidates.png")


if __name__ == "__main__":
    main()
