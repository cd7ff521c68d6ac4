"""Score tests of whether a model could find more in a pair than its Gaussian copula does."""

import math

from mutuality.arrays import Floats
from mutuality.kernels.jit import summing_kernel

_WEAK, _TIGHT = 0.15, 1.0  # nats; beyond the second, ranks blur the relation
_MOST_BENDING, _MOST_WARPING = 13.0, 18.5  # χ² on 3 and 7 degrees: chance passes 99 in 100


@summing_kernel
def is_near_gaussian(x: Floats, y: Floats, copula: float, may_be_strong: bool) -> bool:
    """For normal scores. A clear trend may pass if neighbours are too noisy and ties are few."""
    n, products = len(x), 0.0
    for row in range(n):
        products += x[row] * y[row]
    if copula < _WEAK:
        return _bending(x, y, products / n) < _MOST_BENDING
    return may_be_strong and copula < _TIGHT and _warping(x, y, products / n) < _MOST_WARPING


@summing_kernel
def _bending(x: Floats, y: Floats, covariance: float) -> float:
    """Whether each one's square follows the other, or its square."""
    x_bends = y_bends = spreads = 0.0
    for row in range(len(x)):
        x_bends += (x[row] ** 2 - 1) * y[row]
        y_bends += (y[row] ** 2 - 1) * x[row]
        spreads += (x[row] ** 2 - 1) * (y[row] ** 2 - 1)
    spreads -= 2 * covariance**2 * len(x)  # what the trend accounts for
    return (x_bends**2 / 2 + y_bends**2 / 2 + spreads**2 / 4) / len(x)


@summing_kernel
def _warping(x: Floats, y: Floats, covariance: float) -> float:
    """Hermite terms of order 3 and 4, along the trend and across it."""
    n, sign, variance = len(x), math.copysign(1.0, covariance), 0.0
    for row in range(n):
        variance += (x[row] ** 2 + y[row] ** 2) / (2 * n)
    per_along = 1 / math.sqrt(2 * (variance + abs(covariance)))
    per_across = 1 / math.sqrt(2 * (variance - abs(covariance)))
    bow = wedge = waist = skew = tails = swerve = twist = 0.0
    for row in range(n):
        along, across = (x[row] + sign * y[row]) * per_along, (x[row] - sign * y[row]) * per_across
        bow += (along**2 - 1) * across
        wedge += along * (across**2 - 1)
        waist += (along**2 - 1) * (across**2 - 1)
        skew += across * (across**2 - 3)
        tails += across**2 * (across**2 - 6) + 3
        swerve += along * (along**2 - 3) * across
        twist += along * across * (across**2 - 3)
    second = (bow**2 + wedge**2) / 2 + waist**2 / 4
    return (second + (skew**2 + swerve**2 + twist**2) / 6 + tails**2 / 24) / n
