"""Kullback-Leibler divergence from neighbours, after Wang, Kulkarni and Verdú (2009).

The sample's x holds the rows of both p and q, and its y is 0 for those of p. The pointwise values
are for the rows of p.
"""

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.arguments import dataset_of
from mutuality.data.copies import original_rows
from mutuality.data.handling import Handling
from mutuality.data.sample import Sample
from mutuality.estimators.finding import Finding
from mutuality.kernels.column import sort_column
from mutuality.kernels.digamma import add_digamma, digamma
from mutuality.kernels.neighbours import count_within, kth_distances
from mutuality.kernels.tallies import combine
from mutuality.kernels.views import FEW_LEVELS
from mutuality.models.views import stacked
from mutuality.parallel import Workers

_ROWS_PER_STEP = 500  # searched between two chances to stop
_UNSEEN = 0.05  # the share of p's rows, far from any of q's, at which the value is only a bound
_BY_CHANCE = 0.01  # that samples from one population would leave any label to p alone
_FAR_SHARE, _FAR_RATIO = 0.1, 10  # such a row's ball holds this much of p, and this many times q


def rows_of_p(sample: Sample) -> Flags:
    return np.asarray(sample.codes(len(sample.x)) == 0)


def by_neighbours(sample: Sample, k: int) -> Finding:
    is_p = rows_of_p(sample)
    is_bound = _has_label_of_its_own(sample, is_p)
    if not all(column.is_category for column in sample.x):
        found = in_balls(stacked(sample.x), is_p, in_both(sample), k, sample.workers)
        return found._replace(lower_bound=found.lower_bound or is_bound)
    codes = _codes(sample)
    of_p, of_q = (
        np.bincount(codes[rows], minlength=sample.n)[codes[is_p]] for rows in (is_p, ~is_p)
    )
    local = _log_ratios(of_p, of_q + 1, sample.n)
    return Finding(local, "counts", is_bound or bool(np.mean(of_q == 0) > _UNSEEN))


def _has_label_of_its_own(sample: Sample, is_p: Flags) -> bool:
    """Whether q lacks a label, or a combination of them, that p has too often for chance."""
    discrete = [
        column.levels.of_row
        for column in sample.x
        if column.levels and (column.is_category or len(column.levels.counts) <= FEW_LEVELS)
    ]
    for codes in (*discrete, combine(discrete, sample.n)):
        of_p, of_all = (np.bincount(own, minlength=codes.max() + 1) for own in (codes[is_p], codes))
        if is_p.mean() ** of_p[of_p == of_all].max(initial=0) * len(of_all) < _BY_CHANCE:
            return True
    return False


def _codes(sample: Sample) -> Integers:
    return combine([sample.codes(axis) for axis in range(len(sample.x))], sample.n)


def in_both(sample: Sample) -> Integers:
    """1 for each row of p that q holds a copy of, as when p is a part of q."""
    is_p = rows_of_p(sample)
    if all(column.levels for column in sample.x):
        pool = dataset_of(sample.x, Handling(duplicates="auto"))
        originals = original_rows(pool, range(len(sample.x)), None, sample.workers, [])
        if originals is not None:
            codes = _codes(sample)
            in_q = np.intersect1d(codes[~originals], codes[~is_p])
            return np.isin(codes[is_p], in_q).astype(np.int64)
    return np.zeros(np.count_nonzero(is_p), np.int64)


def in_balls(points: Floats, is_p: Flags, copied: Integers, k: int, workers: Workers) -> Finding:
    """Each ball just holds k other rows of both samples."""
    from scipy.spatial import KDTree  # noqa: PLC0415 (slow to import)

    p, q = points[:, is_p], points[:, ~is_p]
    own, pooled = ([sort_column(np.ascontiguousarray(u)) for u in part] for part in (p, points))
    tree, parts = KDTree(q.T), np.array_split(p.T, -(-p.shape[1] // _ROWS_PER_STEP))
    to_q = np.vstack(
        workers.map(lambda part: tree.query(part, [k, k + 1], p=np.inf)[0], parts, 1e-3)
    )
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
