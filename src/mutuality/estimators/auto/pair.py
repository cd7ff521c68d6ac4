"""The short way for two columns: neighbours and the Gaussian copula, where those settle it."""

import math
from collections.abc import Sequence

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.canonical import in_turn
from mutuality.data.levels import find_levels
from mutuality.data.scale import robust_spread
from mutuality.estimators.auto.neighbours import blend, is_even, ksg, path_after, trust_in
from mutuality.estimators.auto.plainness import is_plain
from mutuality.estimators.auto.table import Table, standardised
from mutuality.estimators.balls import pair_terms
from mutuality.estimators.finding import Finding, PairMeasure
from mutuality.kernels.column import Column
from mutuality.kernels.covariances import mean
from mutuality.kernels.gaussian import add_entropy
from mutuality.kernels.jit import brief_kernel, inlined, kernel
from mutuality.kernels.lanes import LANES
from mutuality.kernels.neighbours.pairs import stack
from mutuality.kernels.scores import normal_scores

NOT_WORTH_A_CURVE = 0.03  # nats of the neighbours' bias
_NEAR, _FAR = 4, 12  # two values of k, far enough apart for their difference to show the bias
_TOLERATED_NOISE = 0.03  # nats that are not worth a model
_KSG_VARIANCE = 1.5  # over k n
_NOISE_OF_BOTH = 0.75  # of the near estimate's, once the far one is mixed in
_MOST_EXCESS = 2.0  # standard errors of the neighbours over the copula, in a plain pair
_WIDE_GAP, _OUTLIERS = 2.0, 0.03  # robust standard deviations; the share of rows at each end


def look_at_pair(table: Table) -> tuple[Finding | None, float]:
    """For two columns: what neighbours see, and its bias, or infinity if they are too noisy."""
    if len(table.features) > 2 or table.n <= _FAR * (2 if table.theiler else 1):
        return None, math.inf
    near, far = ksg(table, [_NEAR, _FAR])
    if table.has_labels:
        bias, noise = _steady(near, far)
        return Finding(near, "neighbours", False, noise), bias
    (x, y), local = table.scores, np.empty(table.n)
    are_heaps = all(map(_is_one_heap, table.columns))
    settled = _settle(near, far, x.values, y.values, are_heaps, table.has_many_ties, local)
    bias, noise, leaning, trust, copula = settled
    path = path_after("Gaussian copula", trust, copula, mean(local))
    return Finding(local, path if bias < math.inf else "neighbours", False, noise, leaning), bias


def for_pairs(columns: Sequence[Column]) -> PairMeasure | None:
    """The same for many pairs of columns without ties."""
    if len(columns[0].values) <= _FAR:
        return None
    ranks = np.array([find_levels(column).of_row for column in columns])
    # Each column has one view for when it is first in its pair, and one for when it is second.
    scores = [normal_scores(column, turn) for turn in (0, 1) for column in columns]
    raw = [standardised(column) if is_even(column.ascending) else None for column in columns]
    views = stack([own or scored for own, scored in zip(raw * 2, scores, strict=True)])
    score_values = np.array([column.values for column in scores])
    is_heap = np.array([_is_one_heap(column) for column in columns] * 2)

    def measure(pairs: Integers) -> tuple[Floats, Floats]:
        pairs = in_turn(ranks, pairs) + np.array([0, len(columns)])
        terms = pair_terms(views, pairs, [_NEAR, _FAR])
        local, noises = np.empty((len(pairs), ranks.shape[1])), np.empty(len(pairs))
        _settle_each(terms, score_values, is_heap, pairs, local, noises)
        return local, noises

    return measure


def _is_one_heap(column: Column) -> bool:
    """Ranks would hide what goes on inside a small, far-off cluster."""
    return _widest_inner_gap(column.ascending) < _WIDE_GAP * robust_spread(column)


@brief_kernel
def _widest_inner_gap(ascending: Floats) -> float:
    edge, widest = int(_OUTLIERS * len(ascending)), 0.0
    for place in range(edge + 1, len(ascending) - edge):
        widest = max(widest, ascending[place] - ascending[place - 1])
    return widest


@kernel
def _settle_each(
    terms: Floats, scores: Floats, is_heap: Flags, pairs: Integers, local: Floats, noises: Floats
) -> None:
    """A pair that needs more than this gets NaN for its noise."""
    for pair in range(len(pairs)):
        x, y = pairs[pair, 0], pairs[pair, 1]
        near, far, are_heaps = terms[pair, 0], terms[pair, 1], is_heap[x] and is_heap[y]
        is_tied = pair < 0  # see `kernel`
        bias, noise = _settle(near, far, scores[x], scores[y], are_heaps, is_tied, local[pair])[:2]
        noises[pair] = noise if bias < NOT_WORTH_A_CURVE else np.nan


@kernel
def _settle(
    near: Floats, far: Floats, x: Floats, y: Floats, are_heaps: bool, is_tied: bool, local: Floats
) -> tuple[float, float, float, float, float]:
    """Write the copula of the scores x and y, moved towards the neighbours unless it is plain.

    Returns the bias, noise and leaning, the trust in the neighbours, and the copula's own value.
    """
    _gaussian_copula(x, y, local)
    n, copula = len(x), mean(local)
    of_near, of_far = mean(near) - copula, mean(far) - copula
    excess = max(of_near / _noise(_NEAR, n), of_far / _noise(_FAR, n))
    bias, noise = _steady(near, far)
    if (
        are_heaps
        and excess < _MOST_EXCESS
        and is_plain(x, y, copula, bias == np.inf and not is_tied)
    ):
        return 0.0, 0.0, min(max(of_far, 0.0), _noise(_FAR, n)), 0.0, copula
    gap = mean(near) - copula
    trust = trust_in(gap, noise, n < 0) if bias < np.inf else 1.0  # n < 0: see `kernel`
    blend(local, near, trust)
    return bias, noise * (trust > 0), min(abs(trust * gap), noise) * (bias < np.inf), trust, copula


@kernel
def _steady(near: Floats, far: Floats) -> tuple[float, float]:
    """The bias and noise of `near`, after mixing `far` into it if that is sound too."""
    noise = _noise(_NEAR, len(near))
    if noise > _TOLERATED_NOISE:
        return np.inf, noise
    # In the plane the bias grows in proportion to k (Zhu et al.), so two values of k measure it.
    bias = abs(mean(far) - mean(near)) * _NEAR / (_FAR - _NEAR)
    if bias < noise / 4:
        blend(near, far, 0.5)
        noise *= _NOISE_OF_BOTH
    return bias, noise


@inlined
def _noise(k: int, n: int) -> float:
    return math.sqrt(_KSG_VARIANCE / (k * n))


@inlined
def _gaussian_copula(x: Floats, y: Floats, local: Floats) -> None:
    points = np.zeros((2, len(x) + -len(x) % LANES))
    for row in range(len(x)):
        points[0, row], points[1, row], local[row] = x[row], y[row], 0.0
    add_entropy(points[:1], 1.0, local)
    add_entropy(points[1:], 1.0, local)
    add_entropy(points, -1.0, local)
