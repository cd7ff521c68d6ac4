"""Divergence from a mixture for each sample, corrected by neighbours whose bias is known."""

from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.sample import Sample
from mutuality.estimators.auto.neighbours import corrected
from mutuality.estimators.divergences import by_neighbours, in_balls, in_both, rows_of_p
from mutuality.estimators.finding import Finding
from mutuality.kernels.scores import normal_scores
from mutuality.models.bootstrap import Replicate, parametric_bootstrap
from mutuality.models.mixture import Mixture, fit_mixture
from mutuality.models.views import gaps_closed, stacked

_K, _REPLICATES = 4, 4  # the first as KSG's default


class _Mixtures(NamedTuple):
    p: Mixture
    q: Mixture

    def log_ratios(self, points: Floats) -> Floats:
        axes = list(range(len(points)))
        return self.p.log_density(points, axes) - self.q.log_density(points, axes)


def divergence(sample: Sample) -> Finding:
    seen = by_neighbours(sample, _K)
    if seen.lower_bound or any(column.is_category for column in sample.x):
        return seen
    is_p, rng, n = rows_of_p(sample), sample.rng, len(seen.local)
    rows = sample.canonical_rows()
    sides = rows[is_p[rows]], rows[~is_p[rows]]

    def fitted(points: Floats) -> tuple[float, Floats, _Mixtures]:
        """With how well it tells the samples apart, which every view measures alike."""
        model = _Mixtures(*(fit_mixture(points[:, side], rng) for side in sides))
        odds = model.log_ratios(points) + np.log(n / (sample.n - n))
        return -np.logaddexp(0, np.where(is_p, -odds, odds)).sum(), points, model

    views = (stacked(map(view, sample.x)) for view in (gaps_closed, normal_scores))
    _, points, model = max(map(fitted, views), key=lambda fit: fit[0])

    def replicate() -> Replicate:
        of_p, of_q = model.p.sample(n, rng), model.q.sample(sample.n - n, rng)
        again = _Mixtures(model.p.refit(of_p), model.q.refit(of_q))
        both, in_p = np.hstack([of_p, of_q]), np.arange(sample.n) < n
        found = in_balls(both, in_p, np.zeros(n, np.int64), _K, sample.workers)
        return Replicate(model.log_ratios(of_p), again.log_ratios(of_p), found.local)

    known = parametric_bootstrap(replicate, _REPLICATES)
    measured = in_balls(points, is_p, in_both(sample), _K, sample.workers).local
    return corrected(
        Finding(model.log_ratios(points[:, is_p]) - known.optimism, "mixture"),
        measured - known.bias,
        known.noise * (1 + n / (sample.n - n)) ** 0.5,
    )
