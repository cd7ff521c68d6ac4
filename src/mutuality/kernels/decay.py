"""An exponential made of multiplications, because `exp` itself does not vectorise."""

from mutuality.kernels.jit import inlined
from mutuality.kernels.lanes import Lanes, smaller

_SQUARINGS = 7  # brings the exponent under 1/2, where the series is accurate
_LARGEST_EXPONENT = 64.0  # the result is 0 to within the error from here on


@inlined
def exp_minus(exponent: Lanes) -> Lanes:
    """exp(-exponent) for exponents from 0 to infinity, to an absolute error under 1e-11."""
    small: Lanes = smaller(exponent, _LARGEST_EXPONENT) * (-1.0 / 2**_SQUARINGS)
    power: Lanes = small * (1 / 120) + 1 / 24
    power = (((power * small + 1 / 6) * small + 0.5) * small + 1.0) * small + 1.0
    for _ in range(_SQUARINGS):
        power = power * power
    return power
