"""Uses regression to take a curve out of the data, which changes no information.

For any function f, I(x; y) = h(y) - h(y - f(x)) + I(x; y - f(x)).
"""

import math

from mutuality.arrays import Floats
from mutuality.data.sample import Sample
from mutuality.estimators.auto.choice import CLEARLY, Contest, Offer, assured
from mutuality.estimators.auto.pair import by_neighbours
from mutuality.estimators.auto.reduction import fits_mixtures
from mutuality.estimators.finding import Finding
from mutuality.estimators.gaussian import gaussian_information
from mutuality.kernels.column import Column
from mutuality.kernels.regression.pieces import Curve, fit_pieces
from mutuality.kernels.regression.unrolling import unroll
from mutuality.models.balls import line_entropy
from mutuality.models.regression import TIGHT, Residual, best_network, untied
from mutuality.models.views import gaps_closed, numbers_in, stacked

_FAR_SHORT = 6.0  # standard errors below the neighbours, at which a fit has the wrong shape
_COST_OF_BREAK = 8.0  # nats in all, that a piece may lose where it meets the next
_LOOSE = 0.15  # nats that a rival finds of any relation which is tight enough for a regression
_PRECISE = 0.055  # nats of a fit's noise at which a mixture would add nothing


def by_curve(sample: Sample, contest: Contest) -> Offer | None:
    """For two columns of numbers. A fit far short of the neighbours has the wrong shape."""
    if not _is_pair(sample):
        return None
    seen = max((rival.value for rival in contest.rivals), default=-math.inf)
    fit = max(_of_pair(sample, seen), key=lambda fit: fit.value)
    return _through(fit, sample, contest) if fit.value >= seen - _FAR_SHORT * fit.noise else None


def by_network(sample: Sample, contest: Contest) -> Offer | None:
    """Of x or y, if it is one column of numbers, on all else. It must beat every rival."""
    if _is_pair(sample) or not fits_mixtures(sample):
        return None
    seen = max((rival.value for rival in contest.rivals), default=math.inf)
    if sample.given and seen < _LOOSE:  # the condition has had a regression already
        return None
    sides = (sample.x, sample.y + sample.given), (sample.y, sample.x + sample.given)
    fits = [
        best_network(side[0], rest, sample).residual
        for side, rest in sides
        if len(side) == len(numbers_in(side)) == 1 and numbers_in(sample.x) and numbers_in(sample.y)
    ]
    fit = max(fits, key=lambda fit: fit.value, default=None)
    bar = max(map(assured, contest.rivals), default=-math.inf)
    return _through(fit, sample, contest) if fit and fit.value - CLEARLY * fit.noise > bar else None


def _is_pair(sample: Sample) -> bool:
    return len(numbers_in(sample.joint)) == len(sample.joint) == 2


def _through(fit: Residual, sample: Sample, contest: Contest) -> Offer | None:
    """What a regression explains, plus what its residual still shares with the inputs."""
    if not (fit.is_curved or fit.value > TIGHT):
        return None
    rest = sample.holding(fit.inputs, [fit.column], [])
    quick = by_neighbours(rest, contest) if fit.is_precise else None
    leftover = quick.finding if quick else contest.by_others(rest)
    local, noise = fit.explained + leftover.local, fit.noise
    if sample.given:
        local = local - contest.by_all(sample.holding(sample.given, [fit.target], [])).local
        noise *= math.sqrt(2)
    # Only in the plane do neighbours see nearly all that the regression missed.
    missed = max(leftover.value, 0) * (len(rest.joint) > 2)
    shortfall = fit.shortfall + leftover.shortfall + missed
    curve = Finding(local, "regression", fit.is_exact or leftover.lower_bound, noise, shortfall)
    is_line = not (fit.is_curved or fit.is_exact)
    if is_line and _is_pair(sample):
        points = stacked(map(gaps_closed, sample.joint))
        line = gaussian_information(points, sample.margins, "Gaussian")
        if abs(curve.value - line.value) < CLEARLY * noise:
            curve = line
    return Offer(curve, fit.is_exact or (fit.is_precise and leftover.value < CLEARLY * fit.noise))


def _of_pair(sample: Sample, seen: float) -> list[Residual]:
    """Each as a function of the other, and the two unrolled if neither will do."""
    x, y = sample.joint
    of_x, of_y = (line_entropy(column, sample.workers) for column in (x, y))
    fits = [
        _on_curve(y, fit_pieces(x, y.values), of_y, sample),
        _on_curve(x, fit_pieces(y, x.values), of_x, sample),
    ]
    if all(fit.value < seen - _FAR_SHORT / 2 * fit.noise for fit in fits):
        raw = [gaps_closed(x), gaps_closed(y)]
        curve = unroll(stacked(raw))
        of_x, of_y, along = (line_entropy(one, sample.workers) for one in (*raw, curve.along))
        fit = _on_curve(y, curve, of_x + of_y - along, sample)
        # Its seams cost a little, which matters unless the neighbours are far behind.
        fits.append(fit._replace(is_precise=fit.is_precise and fit.value > seen + 2 * fit.noise))
    return fits


def _on_curve(target: Column, curve: Curve, entropy: Floats, sample: Sample) -> Residual:
    column = untied(curve.residuals, sample)
    explained = entropy - curve.log_spreads - line_entropy(column, sample.workers)
    along = curve.along._replace(levels=None)
    shortfall = _COST_OF_BREAK * (curve.pieces - 1) / sample.n
    is_curved = not curve.is_straight
    fit = Residual(target, [along], column, explained, is_curved, shortfall, curve.is_exact)
    return fit._replace(is_precise=fit.noise < _PRECISE)
