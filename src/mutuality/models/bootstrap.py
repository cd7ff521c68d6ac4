"""The parametric bootstrap: how estimates fare on samples from a model, whose truth is known."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats

_CORRELATED_ROWS = 1.2  # neighbours share their errors, so rows vary more than they seem to


class Replicate(NamedTuple):
    """Pointwise values on one sample from the model."""

    truth: Floats
    refitted: Floats  # by the model, fitted again to this sample
    by_neighbours: Floats  # perhaps only of the first rows


class Bootstrap(NamedTuple):
    truths: Floats  # (replicate, row)
    optimism: float  # of the model: what fitting adds
    bias: float  # of the neighbours
    noise: float  # the standard error of the neighbours about the truth


def parametric_bootstrap(replicate: Callable[[], Replicate], count: int) -> Bootstrap:
    truths, refitted, seen = map(np.array, zip(*(replicate() for _ in range(count)), strict=True))
    errors = seen - truths[:, : seen.shape[1]]
    noise = _CORRELATED_ROWS * float(errors[0].std()) / math.sqrt(errors.shape[1])
    return Bootstrap(truths, float(np.mean(refitted - truths)), float(errors.mean()), noise)
