"""Replaces many columns by a few learned functions of them, which can only lose information."""

import math
from collections.abc import Iterator

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.sample import Sample
from mutuality.estimators.auto.choice import Contest, Offer
from mutuality.estimators.auto.reduction import fits_mixtures
from mutuality.estimators.finding import Finding
from mutuality.kernels.column import Column
from mutuality.kernels.scores import normal_scores
from mutuality.models.canonical import (
    canonical_variates,
    correlations_of,
    fresh_variates,
    information_in,
)
from mutuality.models.components import (
    MOST_AXES,
    MOST_COMPONENTS,
    Components,
    bumps,
    polar,
    principal_components,
)
from mutuality.models.regression import untied
from mutuality.models.views import design, numbers_in

_LEAST_ROWS, _MOST_ROWS = 40, 50_000  # fewer cannot confirm a variate, and more only cost time
_REACH = 10.0  # robust standard deviations; a row beyond would set the width of every bump


def by_summaries(sample: Sample, contest: Contest) -> Offer | None:
    """Midway between what the variates share on the rows that chose them, and on new rows."""
    learned = [side for side in range(2) if len(numbers_in(sample.sides[side])) > 1]
    if sample.n < _LEAST_ROWS or not learned:
        return None
    rows = sample if sample.n <= _MOST_ROWS else sample.take(np.arange(_MOST_ROWS, dtype=np.uint32))
    trials = [canonical_variates(*bases) for bases in _bases(rows, learned)]
    fresh = [
        [fresh_variates(variates, side, len(rows.sides[side])) for side in learned]
        for variates in trials
    ]

    def shared(trial: int, variates: Floats) -> float:
        """If the fresh variates were Gaussian."""
        return information_in(correlations_of(variates)[np.all(fresh[trial], axis=0)])

    chosen = max(range(len(trials)), key=lambda trial: shared(trial, trials[trial].held_out))
    fitted, held_out = (shared(chosen, variates) for variates in trials[chosen])
    if not held_out:
        return None
    sides: list[list[Column]] = [rows.x, rows.y]
    for side, is_fresh in zip(learned, fresh[chosen], strict=True):
        sides[side] = [untied(u, rows) for u in trials[chosen].fitted[side, is_fresh]]
    found = contest.by_others(rows.holding(sides[0], sides[1], rows.given))
    optimism = max(found.value * (1 - held_out / fitted) / 2, 0.0)
    local = np.full(sample.n, found.value - optimism)
    local[: rows.n] = found.local - optimism
    # A bound on the variates says nothing against a rival that found more in all columns.
    leads = all(found.value - optimism > rival.value for rival in contest.rivals)
    is_bound = (found.lower_bound and leads) or not fits_mixtures(sample)
    errors = math.hypot(found.noise, optimism), found.shortfall + optimism
    return Offer(Finding(local, f"summaries, then {found.path}", is_bound, *errors))


def _bases(sample: Sample, learned: list[int]) -> Iterator[list[Components]]:
    """For x and y: linear in the values, linear in their normal scores, and two curved kinds."""
    sides = sample.x, sample.y
    given = [
        np.ones(sample.n),
        *(design(sample.given).clip(-_REACH, _REACH) if sample.given else ()),
    ]
    condition = np.linalg.qr(np.transpose(given))[0]

    def components(features: Floats) -> Components:
        """Less the condition, so that no variate is spent on it."""
        return principal_components(features - features @ condition @ condition.T, MOST_COMPONENTS)

    linear = [components(design(side).clip(-_REACH, _REACH)) for side in sides]
    axes = [one.leading(MOST_AXES) for one in linear]
    curved = [
        components(bumps(own)) if numbers_in(side) else flags
        for side, own, flags in zip(sides, axes, linear, strict=True)
    ]
    yield curved
    for own in (
        {side: linear[side] for side in learned},
        {side: components(design(sides[side], normal_scores)) for side in learned},
        {side: components(polar(axes[side])) for side in learned},
    ):
        yield [own.get(side, curved[side]) for side in range(2)]
