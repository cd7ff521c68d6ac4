"""Uses regression to take a curve out of the data, which changes no information.

For any function f, I(x; y) = h(y) - h(y - f(x)) + I(x; y - f(x)).
"""

from mutuality.arrays import Floats
from mutuality.data.sample import Sample
from mutuality.kernels.column import Column
from mutuality.kernels.regression.pieces import Curve, fit_pieces
from mutuality.kernels.regression.unrolling import unroll
from mutuality.models.balls import line_entropy
from mutuality.models.residuals import TIGHT, Residual, regress, untied
from mutuality.models.views import gaps_closed, stacked

_FAR_SHORT = 6.0  # standard errors below the neighbours, at which a fit has the wrong shape
_PRECISE = 0.055  # nats of a fit's noise at which a mixture would add nothing


def best_regression(sample: Sample, seen: float) -> Residual | None:
    """Of x or y, if it is one column of numbers, on all else; None if that is no help.

    `seen` is what neighbours find in a pair. A fit far short of it has the wrong shape.
    """
    sides = (sample.x, sample.y + sample.given), (sample.y, sample.x + sample.given)
    tasks = [(side[0], rest) for side, rest in sides if len(side) == 1 and not side[0].is_category]
    if len(tasks) == len(sample.joint):
        fits = _of_pair(sample, seen)
    else:
        fits = [regress(target, inputs, sample) for target, inputs in tasks]
    best = max(fits, key=lambda fit: fit.value, default=None)
    if best is None or best.value < seen - _FAR_SHORT * best.noise:
        return None
    return best if best.is_curved or best.value > TIGHT else None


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
    fit = Residual(target, [along], column, explained, not curve.is_straight, curve.is_exact)
    return fit._replace(is_precise=fit.noise < _PRECISE)
