"""The short way for two columns: neighbours and the Gaussian copula, where those settle it."""

import math
from collections.abc import Sequence

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.canonical import in_turn
from mutuality.data.levels import find_levels
from mutuality.data.scale import robust_spread
from mutuality.estimators.auto.neighbours import corrected, is_even, ksg, trust_in
from mutuality.estimators.auto.table import Table, standardised
from mutuality.estimators.finding import Finding, PairMeasure
from mutuality.numerics.column import Column
from mutuality.numerics.jit import kernel, summing_kernel
from mutuality.numerics.neighbours.pairs import pair_terms, stack
from mutuality.numerics.scores import normal_scores

NOT_WORTH_A_CURVE = 0.03  # nats of the neighbours' bias
_NEAR, _FAR = 4, 12
_TOLERATED_NOISE = 0.03  # nats that are not worth a model
# A pair is plain if it shows a weak trend at most, and this little beyond it.
_WEAK, _MOST_EXCESS, _MOST_BENDING = 0.15, 2.0, 13.0  # nats; standard errors; χ² on 3 degrees
_WIDE_GAP, _OUTLIERS = 2.0, 0.03  # robust standard deviations; the share of rows at each end


def look_at_pair(table: Table) -> tuple[Finding | None, float]:
    """For two columns: what neighbours see, and its bias, or infinity if they are too noisy."""
    if len(table.features) > 2 or table.n <= _FAR * (2 if table.theiler else 1):
        return None, math.inf
    near, far = ksg(table, [_NEAR, _FAR])
    copula = None if table.has_labels else Finding(np.empty(table.n), "Gaussian copula")
    if copula:
        x, y = (column.values for column in table.scores)
        _gaussian_copula(x, y, copula.local)
        if _is_plain(near, far, x, y, copula.local) and all(map(_is_one_heap, table.columns)):
            return copula, 0.0
    bias, noise = _steady(near, far)
    if copula and bias < math.inf:
        return corrected(copula, near, noise), bias
    return Finding(near, "neighbours", False, noise), bias


def for_pairs(columns: Sequence[Column]) -> PairMeasure | None:
    """The same for many pairs of columns without ties."""
    if len(columns[0].values) <= _FAR:
        return None
    ranks = np.array([find_levels(column).of_row for column in columns])
    # Each column has one view for when it is first in its pair, and one for when it is second.
    scores = [normal_scores(column, turn) for turn in (0, 1) for column in columns]
    raw = [standardised(column) if is_even(column) else None for column in columns]
    views = stack([own or scored for own, scored in zip(raw * 2, scores, strict=True)])
    score_values = np.array([column.values for column in scores])
    is_heap = np.array([_is_one_heap(column) for column in columns] * 2)

    def measure(pairs: Integers) -> tuple[Floats, Floats]:
        pairs = in_turn(ranks, pairs) + np.array([0, len(columns)])
        local, noises = np.empty((len(pairs), ranks.shape[1])), np.zeros(len(pairs))
        _settle(
            pair_terms(views, pairs, [_NEAR, _FAR]), score_values, is_heap, pairs, local, noises
        )
        return local, noises

    return measure


def _is_one_heap(column: Column) -> bool:
    """Ranks would hide what goes on inside a small, far-off cluster."""
    edge = int(_OUTLIERS * len(column.values))
    inner = column.ascending[edge : len(column.values) - edge]
    return bool((inner[1:] - inner[:-1]).max() < _WIDE_GAP * robust_spread(column))


@kernel
def _settle(
    terms: Floats, scores: Floats, is_heap: Flags, pairs: Integers, local: Floats, noises: Floats
) -> None:
    """A pair that needs more than this gets NaN for its noise."""
    for pair in range(len(pairs)):
        near, far, model = terms[pair, 0], terms[pair, 1], local[pair]
        x, y = scores[pairs[pair, 0]], scores[pairs[pair, 1]]
        are_heaps = is_heap[pairs[pair, 0]] and is_heap[pairs[pair, 1]]
        _gaussian_copula(x, y, model)
        if are_heaps and _is_plain(near, far, x, y, model):
            continue
        bias, noise = _steady(near, far)
        if bias < NOT_WORTH_A_CURVE:
            trust = trust_in(_mean(near) - _mean(model), noise, len(x) < 0)
            noises[pair] = noise * (trust > 0)
            for row in range(len(model)):
                model[row] += trust * (near[row] - model[row])
        else:
            noises[pair] = np.nan


@kernel
def _steady(near: Floats, far: Floats) -> tuple[float, float]:
    """The bias and noise of `near`, after mixing `far` into it if that is sound too."""
    noise = math.sqrt(1.5 / (_NEAR * len(near)))
    if noise > _TOLERATED_NOISE:
        return np.inf, noise
    # In the plane the bias grows in proportion to k (Zhu et al.), so two values of k measure it.
    bias = abs(_mean(far) - _mean(near)) * _NEAR / (_FAR - _NEAR)
    if bias < noise / 4:
        noise *= 0.75
        for row in range(len(near)):
            near[row] = (near[row] + far[row]) / 2
    return bias, noise


@summing_kernel
def _is_plain(near: Floats, far: Floats, x: Floats, y: Floats, copula: Floats) -> bool:
    """Whether a model would find nothing that the Gaussian copula has not."""
    n, value = len(x), _mean(copula)
    x_bends = y_bends = spreads = products = 0.0
    for row in range(n):
        x_bends += (x[row] ** 2 - 1) * y[row]
        y_bends += (y[row] ** 2 - 1) * x[row]
        spreads += (x[row] ** 2 - 1) * (y[row] ** 2 - 1)
        products += x[row] * y[row]
    spreads -= 2 * products**2 / n  # what the trend accounts for
    bending = (x_bends**2 / 2 + y_bends**2 / 2 + spreads**2 / 4) / n
    excess = max((_mean(near) - value) * _NEAR**0.5, (_mean(far) - value) * _FAR**0.5)
    return value < _WEAK and bending < _MOST_BENDING and excess < _MOST_EXCESS * math.sqrt(1.5 / n)


@summing_kernel
def _gaussian_copula(x: Floats, y: Floats, local: Floats) -> None:
    squares = products = 0.0
    for row in range(len(x)):
        squares += x[row] ** 2 + y[row] ** 2
        products += x[row] * y[row]
    variance, r = squares / (2 * len(x)), 2 * products / squares * (1 - 1e-12)
    constant, factor = -math.log1p(-r * r) / 2 - 0.5 / len(x), r / (2 * variance * (1 - r * r))
    for row in range(len(x)):
        local[row] = constant - (r * (x[row] ** 2 + y[row] ** 2) - 2 * x[row] * y[row]) * factor


@summing_kernel
def _mean(values: Floats) -> float:
    total = 0.0
    for row in range(len(values)):
        total += values[row]
    return total / len(values)
