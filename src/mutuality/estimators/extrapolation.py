"""Zhu et al.'s bias removal: estimates at two radii, extrapolated to radius zero (Eq. 29)."""

from typing import Literal, TypeAlias

import numpy as np

from mutuality import limits
from mutuality.arrays import Floats
from mutuality.settings import require_integer

Weights: TypeAlias = Literal["local", "pooled"]

STDERR_FACTOR = 1.15  # the weights' own noise hides part of the error that neighbours share

# An isolated point's two radii nearly agree, and its weight would swamp all the others.
_LARGEST_WEIGHT_OVER_MEDIAN = 20
_LARGEST_MEDIAN_WEIGHT = 1e6  # beyond this the radii differ only by rounding


def require_two_ks(k1: int, k2: int) -> None:
    require_integer("k1", k1, at_least=1)
    require_integer("k2, which must exceed k1,", k2, at_least=k1 + 1, at_most=limits.NEIGHBOURS)


def extrapolate(terms: Floats, radii: Floats, weights: Weights = "local") -> Floats:
    """Combine the terms of two radii so that a bias proportional to radius² cancels."""
    log_ratio = 2 * np.log(radii[1] / radii[0])
    if weights == "pooled":
        log_ratio = log_ratio.mean(keepdims=True)
    with np.errstate(divide="ignore"):
        size = 1 / np.expm1(log_ratio)  # the weight is minus this
    median = np.median(size)
    if median > _LARGEST_MEDIAN_WEIGHT:
        raise ValueError(
            "most rows have equal distances to neighbours k1 and k2; choose a larger k2"
        )
    size[size > _LARGEST_WEIGHT_OVER_MEDIAN * median] = median
    return np.asarray(terms[0] + size * (terms[0] - terms[1]))
