"""The products of two columns' residuals within strata, which show a trend and where it changes."""

import math

import numpy as np

from mutuality.arrays import Floats
from mutuality.kernels.jit import kernel, summing_kernel
from mutuality.kernels.moments.shells import deviance
from mutuality.kernels.moments.strata import (
    CUBES,
    FOURTH,
    GROUPS,
    SLOPE,
    SQUARES,
    Profiles,
    Strata,
    places_of,
)

PRODUCT, VARIANCE = range(2)  # of a stratum


@summing_kernel
def pooled_trend(
    strata: Strata, profiles: Profiles, x: int, y: int, products: Floats
) -> tuple[float, float, float]:
    """Mantel's (1963) χ², and the sum of products and its variance that it is from.

    It writes those two for each stratum too, as (stratum, quantity).
    """
    of_x, of_y, sums = profiles.residuals[x], profiles.residuals[y], profiles.sums
    total = variance = third = fourth = 0.0
    for stratum in range(strata.layers[GROUPS]):
        own, inverse = 0.0, 1 / max(strata.size[stratum] - 1, 1)
        for place in places_of(strata, stratum):
            own += np.float64(of_x[place]) * of_y[place]
        spread = sums[x, stratum, SQUARES] * sums[y, stratum, SQUARES] * inverse
        products[stratum, PRODUCT], products[stratum, VARIANCE] = own, spread
        total, variance = total + own, variance + spread
        third += sums[x, stratum, CUBES] * sums[y, stratum, CUBES] * inverse
        fourth += sums[x, stratum, FOURTH] * sums[y, stratum, FOURTH] * inverse
    if not variance:
        return 0.0, 0.0, 0.0
    root = math.sqrt(variance)
    return deviance(total / root, third / root**3, fourth / variance**2), total, variance


@kernel
def across_strata(
    strata: Strata, profiles: Profiles, x: int, y: int, products: Floats, slope: float
) -> tuple[float, float]:
    """Two χ² statistics: of strata that stray from the pooled trend, and of the leak.

    The leak is what both columns' slopes within strata would pass off as dependence.
    """
    stray = leak = pooled = variance = 0.0
    for stratum in range(strata.layers[GROUPS]):
        spread = products[stratum, VARIANCE]
        if spread:
            shared = profiles.sums[x, stratum, SLOPE] * profiles.sums[y, stratum, SLOPE]
            stray += (products[stratum, PRODUCT] - slope * spread) ** 2 / spread
            leak, pooled, variance = leak + shared**2 / spread, pooled + shared, variance + spread
    return stray, max(leak, pooled**2 / variance)


@kernel
def within_runs(
    strata: Strata, profiles: Profiles, x: int, y: int, products: Floats, slope: float
) -> float:
    """A standard score for a trend that changes along the condition: whether next products are alike.

    It is scaled by the products themselves, so that a few large ones cannot raise it.
    """
    of_x, of_y, starts = profiles.residuals[x], profiles.residuals[y], strata.run_starts
    alike = variance = 0.0
    for stratum in range(strata.layers[GROUPS]):
        first, last = strata.first_run[stratum], strata.first_run[stratum + 1]
        mean = slope * products[stratum, VARIANCE] / strata.size[stratum]
        for run in range(np.uint64(first), np.uint64(last if last > first + 1 else first)):
            total = squares = 0.0
            for place in range(np.uint64(starts[run]), np.uint64(starts[run + np.uint64(1)])):
                product = np.float64(of_x[place]) * of_y[place] - mean
                alike, variance = alike + product * total, variance + product**2 * squares
                total, squares = total + product, squares + product**2
    return alike / math.sqrt(variance) if variance > 1e-9 else 0.0
