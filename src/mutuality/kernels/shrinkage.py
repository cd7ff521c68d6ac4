"""Shrinks what neighbours measure towards a model, by as much of the gap as could be noise."""

import math

import numpy as np

from mutuality.arrays import Flags, Floats, Integers, Rows
from mutuality.kernels.covariances import mean
from mutuality.kernels.gaussian import add_entropy
from mutuality.kernels.jit import brief_kernel, inlined, kernel, summing_kernel
from mutuality.kernels.lanes import LANES
from mutuality.kernels.normality import is_near_gaussian
from mutuality.kernels.views import HAS_LABELS, MANY_TIES, ONLY_LABELS, UNIMODAL

NEAR, FAR = 4, 12  # two values of k, far enough apart for their difference to show the bias

# Disagreements under this many standard errors are ignored. A model that misses something
# usually comes out low, so it takes less to believe that there is more.
_DOUBT_OF_MORE, _DOUBT_OF_LESS = 1.4, 2.0
NEGLIGIBLE = 0.03  # nats of bias or noise that are not worth a model
_KSG_VARIANCE = 1.5  # over k n
_NOISE_OF_BOTH = 0.75  # of the near estimate's, once the far one is mixed in
_DISAGREEMENT = 1 / NEAR - 1 / FAR  # the variance between them where every row is in doubt
_BIAS_PER_DROP = 1 / (math.sqrt(FAR / NEAR) - 1)
_LEAST_UNSURE = 100.0  # rows: a label that is rarer than k hides its doubt
_SURELY = 4.0  # standard errors that are taken off a bound
_MOST_EXCESS = 2.0  # standard errors of the neighbours over the copula, in a near-Gaussian pair


@brief_kernel
def trust_in(gap: float, noise: float) -> float:
    """The share of the gap from a model to the neighbours that is believed."""
    doubt = _DOUBT_OF_LESS if gap < 0 else _DOUBT_OF_MORE
    return 1 - (doubt * noise / gap) ** 4 if abs(gap) > doubt * noise else 0.0


@brief_kernel
def blend(local: Floats, other: Floats, share: float) -> None:
    for row in range(len(local)):
        local[row] += share * (other[row] - local[row])


@kernel
def shrink_pairs(
    terms: Floats,
    x: Floats,
    y: Floats,
    of_x: Flags,
    of_y: Flags,
    bounds: Integers,
    local: Floats,
    outcomes: Floats,
) -> None:
    """Write each pair's Gaussian copula, moved towards KSG's `terms` at `NEAR` and `FAR`.

    x and y are normal scores, and `of_x` and `of_y` their traits. `outcomes` is (quantity, pair):
    whether it is final, its noise, its shortfall, the trust in neighbours, and the value before and
    after.
    """
    for pair in range(len(bounds) - 1):
        rows, n = slice(bounds[pair], bounds[pair + 1]), bounds[pair + 1] - bounds[pair]
        near, far, own = terms[0, rows], terms[1, rows], local[rows]
        has_labels = of_x[pair, HAS_LABELS] or of_y[pair, HAS_LABELS]
        if not has_labels:
            _gaussian_copula(x[rows], y[rows], own)
        copula = mean(own)
        of_near, of_far = mean(near) - copula, mean(far) - copula
        excess = max(of_near / _noise(NEAR, n), of_far / _noise(FAR, n))
        unsure = _unsure_share(near, far) if has_labels else 1.0
        # At an edge the bias grows as the root of k, so it is this much of what k changes.
        unseen = _BIAS_PER_DROP * max(
            of_near - of_far - math.sqrt(_KSG_VARIANCE * _DISAGREEMENT / n), 0.0
        )
        bias, noise = _steady(near, far)
        if of_x[pair, ONLY_LABELS] and of_y[pair, ONLY_LABELS]:
            bias = np.inf  # counting is exact
        gap, trust, correction = mean(near) - copula, 1.0, 0.0
        if not has_labels:
            are_unimodal = of_x[pair, UNIMODAL] and of_y[pair, UNIMODAL]
            may_be_strong = bias == np.inf and not (of_x[pair, MANY_TIES] or of_y[pair, MANY_TIES])
            if (
                are_unimodal
                and excess < _MOST_EXCESS
                and is_near_gaussian(x[rows], y[rows], copula, may_be_strong)
            ):
                unseen, bias, trust, correction = (
                    0.0,
                    0.0,
                    0.0,
                    min(max(of_far, 0.0), _noise(FAR, n)),
                )
            elif bias < np.inf:
                trust = trust_in(gap, noise)
                correction = min(abs(trust * gap), noise)
        blend(own, near, trust)
        found = (
            1.0
            * (bias < NEGLIGIBLE and unseen <= min(2 * NEGLIGIBLE, abs(copula + trust * gap) / 4)),
            noise * math.sqrt(unsure) * (trust > 0),
            max(2 * correction, unseen),
            trust,
            copula,
            copula + trust * gap,
        )
        for place in range(len(found)):
            outcomes[place, pair] = found[place]


@summing_kernel
def bound_along(order: Rows, scores: Floats, bounds: Integers, found: Floats) -> None:
    """Raise each pair's `found` to the nats that show in one column along the other's order.

    Next rows correlate by the share of variance that the other column explains, however finely
    (Chatterjee, 2021). Normal `scores` make that a lower bound on the information.
    """
    for pair in range(len(found)):
        rows, products = order[bounds[pair] : bounds[pair + 1]], 0.0
        for place in range(len(rows) - 1):
            products += scores[rows[place]] * scores[rows[place + 1]]
        explained = products / len(rows) - _SURELY / math.sqrt(len(rows))
        found[pair] = max(found[pair], -math.log1p(-max(explained, 0.0)) / 2)


@inlined
def _steady(near: Floats, far: Floats) -> tuple[float, float]:
    """The bias and noise of `near`, after mixing `far` into it if that is sound too."""
    noise = _noise(NEAR, len(near))
    if noise > NEGLIGIBLE:
        return np.inf, noise
    # In the plane the bias grows in proportion to k (Zhu et al.), so two values of k measure it.
    bias = abs(mean(far) - mean(near)) * NEAR / (FAR - NEAR)
    if bias < noise / 4:
        blend(near, far, 0.5)
        noise *= _NOISE_OF_BOTH
    return bias, noise


@inlined
def _unsure_share(near: Floats, far: Floats) -> float:
    """Neighbours add noise only on rows whose label is in doubt, where the two k disagree."""
    squares = 0.0
    for row in range(len(near)):
        squares += (near[row] - far[row]) ** 2
    return min(max(squares / _DISAGREEMENT, _LEAST_UNSURE) / len(near), 1.0)


@inlined
def _noise(k: int, n: int) -> float:
    return math.sqrt(_KSG_VARIANCE / (k * n))


@inlined
def _gaussian_copula(x: Floats, y: Floats, local: Floats) -> None:
    points = np.zeros((2, len(x) + -len(x) % LANES))
    for row in range(len(x)):
        points[0, row], points[1, row] = x[row], y[row]
    add_entropy(points[:1], 1.0, local)
    add_entropy(points[1:], 1.0, local)
    add_entropy(points, -1.0, local)
