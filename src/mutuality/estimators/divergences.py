"""Kullback-Leibler divergence from neighbours, after Wang, Kulkarni and Verdú (2009).

The sample's x holds the rows of both p and q, and its y is 0 for those of p. The pointwise values
are for the rows of p.
"""

from typing import NamedTuple

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.canonical import canonical_order
from mutuality.data.copies import find_originals
from mutuality.data.sample import Sample
from mutuality.estimators.auto.neighbours import corrected, noise_of
from mutuality.estimators.auto.table import gaps_closed, stacked
from mutuality.estimators.finding import Finding
from mutuality.kernels.column import sort_column
from mutuality.kernels.digamma import add_digamma, digamma
from mutuality.kernels.neighbours import count_within, kth_distances
from mutuality.kernels.scores import normal_scores
from mutuality.kernels.tallies import combine
from mutuality.models.mixture import Mixture, fit_mixture
from mutuality.parallel import Workers

_K, _REHEARSALS = 4, 4  # as KSG's default; samples from the model
_UNSEEN = 0.05  # the share of p's rows, far from any of q's, at which the value is only a bound
_FAR_SHARE, _FAR_RATIO = 0.1, 10  # such a row's ball holds this much of p, and this many times q


class _Mixtures(NamedTuple):
    p: Mixture
    q: Mixture

    def log_ratios(self, points: Floats) -> Floats:
        axes = list(range(len(points)))
        return self.p.log_density(points, axes) - self.q.log_density(points, axes)


def rows_of_p(sample: Sample) -> Flags:
    return np.asarray(sample.codes(len(sample.x)) == 0)


def by_neighbours(sample: Sample, k: int) -> Finding:
    is_p = rows_of_p(sample)
    if not all(origin.is_category for origin in sample.origins):
        return _in_balls(stacked(sample.x), is_p, _in_both(sample), k, sample.workers)
    codes = _codes(sample)
    of_p, of_q = (
        np.bincount(codes[rows], minlength=sample.n)[codes[is_p]] for rows in (is_p, ~is_p)
    )
    local = _log_ratios(of_p, of_q + 1, sample.n)
    return Finding(local, "counts", bool(np.mean(of_q == 0) > _UNSEEN))


def by_default(sample: Sample) -> Finding:
    """A mixture for each sample, corrected by neighbours whose bias on the mixtures is known."""
    seen = by_neighbours(sample, _K)
    if seen.lower_bound or any(origin.is_category for origin in sample.origins[:-1]):
        return seen
    is_p, rng, n = rows_of_p(sample), np.random.default_rng(sample.seed), len(seen.local)
    rows = sample.canonical_rows()
    sides = rows[is_p[rows]], rows[~is_p[rows]]

    def fitted(points: Floats) -> tuple[float, Floats, _Mixtures]:
        """With how well it tells the samples apart, which every view measures alike."""
        model = _Mixtures(*(fit_mixture(points[:, side], rng) for side in sides))
        odds = model.log_ratios(points) + np.log(n / (sample.n - n))
        return -np.logaddexp(0, np.where(is_p, -odds, odds)).sum(), points, model

    views = (stacked(map(view, sample.x)) for view in (gaps_closed, normal_scores))
    _, points, model = max(map(fitted, views), key=lambda fit: fit[0])
    errors, optimisms = [], []
    for _ in range(_REHEARSALS):
        of_p, of_q = model.p.sample(n, rng), model.q.sample(sample.n - n, rng)
        truth, again = model.log_ratios(of_p), _Mixtures(model.p.refit(of_p), model.q.refit(of_q))
        both, in_p = np.hstack([of_p, of_q]), np.arange(sample.n) < n
        errors.append(
            _in_balls(both, in_p, np.zeros(n, np.int64), _K, sample.workers).local - truth
        )
        optimisms.append(np.mean(again.log_ratios(of_p) - truth))
    measured = _in_balls(points, is_p, _in_both(sample), _K, sample.workers).local
    return corrected(
        Finding(model.log_ratios(points[:, is_p]) - np.mean(optimisms), "mixture"),
        measured - np.mean(errors),
        noise_of(errors[0]) * (1 + n / (sample.n - n)) ** 0.5,
    )


def _codes(sample: Sample) -> Integers:
    return combine([sample.codes(axis) for axis in range(len(sample.x))], sample.n)


def _in_both(sample: Sample) -> Integers:
    """1 for each row of p that q holds a copy of, as when p is a part of q."""
    is_p, levels = rows_of_p(sample), [origin.levels for origin in sample.origins[:-1]]
    if all(levels):
        tied = [one for one in levels if one]
        if (
            originals := find_originals(tied, canonical_order(tied).rows, "auto", sample.workers)
        ) is not None:
            codes = _codes(sample)
            in_q = np.intersect1d(codes[~originals], codes[~is_p])
            return np.isin(codes[is_p], in_q).astype(np.int64)
    return np.zeros(np.count_nonzero(is_p), np.int64)


def _in_balls(points: Floats, is_p: Flags, copied: Integers, k: int, workers: Workers) -> Finding:
    """Each ball just holds k other rows of both samples."""
    from scipy.spatial import KDTree  # noqa: PLC0415 (slow to import)

    p, q = points[:, is_p], points[:, ~is_p]
    own, pooled = ([sort_column(np.ascontiguousarray(u)) for u in part] for part in (p, points))
    to_q = np.asarray(KDTree(q.T).query(p.T, [k, k + 1], p=np.inf, workers=workers.count)[0])
    radii = np.zeros((1, len(is_p)))
    radii[0, is_p] = np.maximum(
        kth_distances(own, [k], "max", workers)[0], np.where(copied, to_q[:, 1], to_q[:, 0])
    )
    of_p = count_within(own, np.ascontiguousarray(radii[:, is_p]), "max", workers)[0]
    of_q = count_within(pooled, radii, "max", workers)[0, is_p] - of_p
    is_far = of_p > len(of_p) * max(_FAR_SHARE, _FAR_RATIO * k / q.shape[1])
    local = _log_ratios(of_p, of_q + 1 - copied, len(is_p))
    return Finding(local, "neighbours", bool(is_far.mean() > _UNSEEN))


def _log_ratios(of_p: Integers, of_q: Integers, total: int) -> Floats:
    n = len(of_p)
    local = np.full((1, n), digamma(total - n + 1) - digamma(n))
    add_digamma(local, 1, of_p[None])
    add_digamma(local, -1, of_q[None])
    return local.ravel()
