"""Spreads equal values over a small interval each, so that no distance is zero.

The intervals do not overlap and the draws are independent of the data. The original value can
be read off the new one, so the mutual information is exactly what it was.
"""

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.levels import Levels
from mutuality.data.scale import NORMAL_IQR

# In robust standard deviations: a row's neighbours share its category whenever enough do.
_CATEGORY_WIDTH, _CATEGORY_SPACING = 0.125, 1024.0
_LEAST_RELATIVE_WIDTH = 1e-9  # so that a far-off sentinel's interval still holds many floats


def spread_categories(levels: Levels, draws: Floats) -> tuple[Floats, float]:
    return levels.of_row * _CATEGORY_SPACING + draws * _CATEGORY_WIDTH, 0.0


def spread_numbers(levels: Levels, draws: Floats) -> tuple[Floats, Floats]:
    """The new values, and each row's log of original length per new length.

    A tied value is spread over its rounding step, the gap to the nearest other value. An atom,
    such as the zeros in rainfall, has no such room, so the values beside it are moved away.
    """
    median, interquartile = _centre_and_spread(levels)
    centres = levels.values - levels.values[median]
    gaps = np.diff(levels.values)
    steps = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
    share = (levels.counts - 1) / len(draws)
    needed = np.maximum(share * interquartile / NORMAL_IQR, np.abs(centres) * _LEAST_RELATIVE_WIDTH)
    is_tied = levels.counts > 1
    widths = np.where(is_tied, np.maximum(np.minimum(steps, interquartile), needed), 0.0)
    overlaps = np.maximum((widths[1:] + widths[:-1]) / 2 - gaps, 0.0)
    centres[median + 1 :] += overlaps[median:].cumsum()
    centres[:median] -= overlaps[:median][::-1].cumsum()[::-1]
    log_units = np.log(steps) - np.log(np.where(is_tied, widths, steps))
    spread = centres[levels.of_row] + (draws - 0.5) * widths[levels.of_row]
    return spread, log_units[levels.of_row]


def _centre_and_spread(levels: Levels) -> tuple[int, float]:
    """The median level and the interquartile range, which no single atom can shrink to zero."""
    cumulative = np.minimum(levels.counts, np.partition(levels.counts, -2)[-2]).cumsum()
    lower, median, upper = cumulative.searchsorted(np.array([0.25, 0.5, 0.75]) * cumulative[-1])
    return int(median), float(levels.values[upper] - levels.values[lower])
