"""Spots numbers such as -999 that may stand for a missing value."""

import numpy as np

from mutuality.arrays import Floats

_SIZES = 99, 1e10


def missing_marker(values: Floats) -> float | None:
    """A large whole number at one end: the only negative one, or far beyond all the rest."""
    for end in (np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)):
        if _SIZES[0] <= abs(end) <= _SIZES[1] and end.is_integer() and (end < 0 or end % 100 == 99):
            rest = values[np.isfinite(values) & (values != end)]
            low, high = rest.min(initial=np.inf), rest.max(initial=-np.inf)
            if high > low and (end < 0 <= low or max(low - end, end - high) > high - low):
                return float(end)
    return None


def marker_note(marker: float, where: str) -> str:
    return f"{marker:.0f} is in {where}. If it marks a missing value, make it NaN or use --missing."
