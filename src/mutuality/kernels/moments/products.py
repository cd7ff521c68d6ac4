"""The products of two columns' residuals within strata, which show a trend and where it changes."""

import math

import numpy as np

from mutuality.arrays import Floats
from mutuality.kernels.jit import inlined, kernel, summing_kernel
from mutuality.kernels.moments.fine import standard_score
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

_FADE = 0.65  # of a run's weight, with each run between
_WIDE_SKEWNESS = 5.0  # of a sum of products so weighted, times the root of the number of runs


@summing_kernel
def pooled_trend(
    strata: Strata, profiles: Profiles, x: int, y: int, products: Floats
) -> tuple[float, float, float]:
    """Mantel's (1963) χ², and the sum of products and its variance that it is from.

    The χ² leaves out what slopes within strata explain. It writes the other two for each
    stratum too, as (stratum, quantity).
    """
    of_x, of_y, sums = profiles.residuals[x], profiles.residuals[y], profiles.sums
    total = leaked = variance = third = fourth = 0.0
    for stratum in range(strata.layers[GROUPS]):
        own, inverse = 0.0, 1 / max(strata.size[stratum] - 1, 1)
        for place in places_of(strata, stratum):
            own += np.float64(of_x[place]) * of_y[place]
        spread = sums[x, stratum, SQUARES] * sums[y, stratum, SQUARES] * inverse
        products[stratum, PRODUCT], products[stratum, VARIANCE] = own, spread
        total, variance = total + own, variance + spread
        leaked += sums[x, stratum, SLOPE] * sums[y, stratum, SLOPE]
        third += sums[x, stratum, CUBES] * sums[y, stratum, CUBES] * inverse
        fourth += sums[x, stratum, FOURTH] * sums[y, stratum, FOURTH] * inverse
    if not variance:
        return 0.0, 0.0, 0.0
    return _as_square(total - leaked, variance, third, fourth), total, variance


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
def along_strata(strata: Strata, profiles: Profiles, x: int, y: int, products: Floats) -> float:
    """A χ² with one degree, for a trend that grows or fades along the condition."""
    count, sums = strata.layers[GROUPS], profiles.sums
    centre = weight = total = variance = third = fourth = 0.0
    for stratum in range(count):
        spread = products[stratum, VARIANCE]
        centre, weight = centre + stratum * spread, weight + spread
    for stratum in range(count):
        step, inverse = stratum - centre / weight, 1 / strata.size[stratum]
        total += step * products[stratum, PRODUCT]
        variance += step**2 * products[stratum, VARIANCE]
        third += step**3 * sums[x, stratum, CUBES] * sums[y, stratum, CUBES] * inverse
        fourth += step**4 * sums[x, stratum, FOURTH] * sums[y, stratum, FOURTH] * inverse
    return _as_square(total, variance, third, fourth) if variance > 1e-9 * weight else 0.0


@inlined
def _as_square(total: float, variance: float, third: float, fourth: float) -> float:
    """From a sum and its cumulants under independence."""
    return deviance(total / math.sqrt(variance), third / variance**1.5, fourth / variance**2)


@kernel
def within_runs(
    strata: Strata, profiles: Profiles, x: int, y: int, products: Floats, slope: float
) -> tuple[float, float]:
    """Standard scores for whether next products are alike, as where a trend comes and goes.

    One looks within runs, and one across nearby runs too. They are scaled by the products
    themselves, so that a few large ones cannot raise them.
    """
    of_x, of_y, starts = profiles.residuals[x], profiles.residuals[y], strata.run_starts
    alike = variance = wide = wide_variance = earlier = earlier_squares = 0.0
    for stratum in range(strata.layers[GROUPS]):
        first, last = strata.first_run[stratum], strata.first_run[stratum + 1]
        mean = slope * products[stratum, VARIANCE] / strata.size[stratum]
        for run in range(np.uint64(first), np.uint64(last if last > first + 1 else first)):
            total = squares = 0.0
            for place in range(np.uint64(starts[run]), np.uint64(starts[run + np.uint64(1)])):
                product = np.float64(of_x[place]) * of_y[place] - mean
                alike, variance = alike + product * total, variance + product**2 * squares
                total, squares = total + product, squares + product**2
            wide, wide_variance = wide + total * earlier, wide_variance + squares * earlier_squares
            earlier = _FADE * (earlier + total)
            earlier_squares = _FADE**2 * (earlier_squares + squares)
    if variance < 1e-9:
        return 0.0, 0.0
    skewness = _WIDE_SKEWNESS / math.sqrt(strata.first_run[strata.layers[GROUPS]])
    spread = math.sqrt(variance + wide_variance)
    return alike / math.sqrt(variance), standard_score(alike + wide, spread, skewness)
