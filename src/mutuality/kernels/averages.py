"""From pointwise values to an estimate and its standard error, for samples that lie end to end."""

import math

from mutuality.arrays import Flags, Floats, Integers
from mutuality.kernels.covariances import mean
from mutuality.kernels.jit import brief_sum
from mutuality.kernels.series import autocorrelation_time


@brief_sum
def average(
    local: Floats, bounds: Integers, noise: Floats, factor: float, are_series: Flags, out: Floats
) -> None:
    """Write each mean and its standard error, as (2, sample).

    The error is from the spread of the values, and the `noise` of a fit that they hide.
    """
    for sample in range(len(noise)):
        own = local[bounds[sample] : bounds[sample + 1]]
        centre, squares = mean(own), 0.0
        for row in range(len(own)):
            squares += (own[row] - centre) ** 2
        variance = squares / len(own) ** 2 + noise[sample] ** 2
        if are_series[sample]:
            variance *= autocorrelation_time(own)
        out[0, sample], out[1, sample] = centre, factor * math.sqrt(variance)
