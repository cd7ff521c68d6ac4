"""Gaussian closed forms, for more columns or labels than any mixture could describe.

If x or y is Gaussian on its own, it is a lower bound whatever the other is.
"""

import math
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, special

from mutuality.arrays import Floats
from mutuality.data.sample import Sample
from mutuality.estimators.auto.choice import Contest, Offer, best
from mutuality.estimators.auto.counting import information_of_labels
from mutuality.estimators.auto.reduction import fits_mixtures
from mutuality.estimators.finding import Finding, total
from mutuality.kernels.column import Column
from mutuality.kernels.scores import normal_scores
from mutuality.kernels.tallies import combine
from mutuality.models.cells import centred
from mutuality.models.components import orthonormal
from mutuality.models.views import design, gaps_closed, labels_in, numbers_in, scores_of, stacked

_NOT_NORMAL = 4.0  # standard errors of skewness or kurtosis
_VARIATES = 8  # the leading ones, in which a departure from normality would overcount most
_ROWS_PER_EFFECT, _MOST_VALUES = 4, 1_000_000  # the second of all flags, which bounds the time


def by_closed_form(sample: Sample, _: Contest) -> Offer | None:
    """On normal scores and on the values, as far as either is valid."""
    numbers, n = numbers_in(sample.joint), sample.n
    if fits_mixtures(sample) or n - combine(labels_in(sample.joint), n).max() - len(numbers) < 3:
        return None
    views = {"Gaussian copula": scores_of(numbers), "Gaussian": list(map(gaps_closed, numbers))}
    findings = []
    for path, seen in views.items():
        fresh = iter(seen)
        x, y, given = ([c if c.is_category else next(fresh) for c in side] for side in sample.sides)
        with suppress(np.linalg.LinAlgError):
            if _is_normal(x, y, given, n) or _is_normal(y, x, given, n):
                findings.append(_information(sample.holding(x, y, given), path))
    return Offer(total([best(findings), information_of_labels(sample)])) if findings else None


def by_additive_effects(sample: Sample, _: Contest) -> Offer | None:
    """The analysis of covariance, for labels that cross in too many ways to fit each apart."""
    sides = (sample.x, sample.y), (sample.y, sample.x)
    if len(labels_in(sample.joint)) < 2:
        return None
    effects = (_effects(*pair, sample) for pair in sides if any(map(np.any, labels_in(pair[1]))))
    findings = list(filter(None, effects))
    return Offer(total([best(findings), information_of_labels(sample)])) if findings else None


def _effects(side: list[Column], other: list[Column], sample: Sample) -> Finding | None:
    """Of the other side on this one's numbers, if they are the same in every stratum."""
    n, numbers = sample.n, numbers_in(side)
    known = sample.given + [column for column in side if column.is_category]
    freedom = n - combine(labels_in(known), n).max() - 1 - len(numbers_in(known))
    if not 0 < len(numbers) <= _VARIATES or freedom < _ROWS_PER_EFFECT * len(numbers):
        return None
    before = _residuals(stacked(scores_of(numbers)), known)
    most_flags = _MOST_VALUES // n // len(other) + 1
    flags = _residuals(design(other, normal_scores, most_flags), known)
    effects = orthonormal(flags)[-(freedom // _ROWS_PER_EFFECT) :]
    after = before - before @ effects.T @ effects
    if len(orthonormal(after)) < len(numbers):  # nothing is left to compare with
        return None
    (upper, of_upper), (lower, of_lower) = (
        _entropy(before, freedom),
        _entropy(after, freedom - len(effects)),
    )
    noise = math.sqrt(of_lower - of_upper)
    return Finding(upper - lower, "additive effects", not fits_mixtures(sample), noise)


def _entropy(residuals: Floats, freedom: int) -> tuple[Floats, float]:
    """Pointwise, but for a constant, and its variance. The determinant's bias is known."""
    halves, (size, n) = (freedom - np.arange(len(residuals))) / 2, residuals.shape
    factor = np.linalg.cholesky(residuals @ residuals.T)
    entropy = np.log(factor.diagonal()).sum() - special.digamma(halves).sum() / 2
    distances = n * np.square(_solved(factor, residuals)).sum(axis=0)
    return entropy + (distances - size) / 2, float(special.polygamma(1, halves).sum()) / 4


def _information(sample: Sample, path: str) -> Finding:
    """Strata of labels share one covariance."""
    local, variance = np.zeros(sample.n), 0.0
    for sign, axes in [(-1, list(range(len(sample.joint)))), *sample.margins]:
        columns = sample.space(axes)
        if numbers := numbers_in(columns):
            strata = combine(labels_in(columns), sample.n)
            own = _entropy(centred(stacked(numbers), strata), sample.n - strata.max() - 1)
            local, variance = local + sign * own[0], variance - sign * own[1]
    return Finding(local, path, True, math.sqrt(max(variance, 0.0)))


def _is_normal(side: list[Column], other: list[Column], given: list[Column], n: int) -> bool:
    """By Mardia's kurtosis, and by the shape of the directions that the other side explains."""
    if not (numbers := numbers_in(side)):
        return False
    points, size = _residuals(stacked(numbers), given), len(numbers)
    points = _solved(np.linalg.cholesky(points @ points.T / n), points)
    normal = size * (size + 2)
    excess = np.mean(np.square(points).sum(axis=0) ** 2) - normal * (n - 1) / (n + 1)
    if abs(excess) > _NOT_NORMAL * math.sqrt(8 * normal / n) * (1 - size / n):
        return False
    left = _residuals(points, other + given)
    directions = linalg.eigh(left @ left.T, subset_by_index=(0, min(_VARIATES, size) - 1))[1]
    variates = directions.T @ points
    skewness, kurtosis = (variates**3).mean(axis=1), (variates**4).mean(axis=1) - 3
    scores = np.append(skewness / math.sqrt(6 / n), kurtosis / math.sqrt(24 / n))
    return bool(np.abs(scores).max() < _NOT_NORMAL)


def _residuals(points: Floats, columns: list[Column]) -> Floats:
    """What a linear fit on the numbers, with a level for each stratum of the labels, leaves."""
    strata = combine(labels_in(columns), points.shape[1])
    points = centred(points, strata)
    if not (numbers := numbers_in(columns)):
        return points
    inputs = orthonormal(centred(stacked(numbers), strata))
    return points - points @ inputs.T @ inputs


def _solved(factor: NDArray[np.floating], points: Floats) -> Floats:
    return np.asarray(linalg.solve_triangular(factor, points, lower=True, check_finite=False))
