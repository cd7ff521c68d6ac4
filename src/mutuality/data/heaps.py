"""Tells heaps from copies. Copies hit rows whatever their values, but prices pile up when round."""

import math

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.dataset import Dataset

_ALIKE = 0.01  # gaps between scattered values are this alike once in 200
_DIGITS = 6  # to which multiples of a step are whole
_CLEARLY = 3  # standard deviations


def are_heaps(dataset: Dataset, numbers: list[int], repeated: Integers) -> bool:
    """Whether the `repeated` rows are on a coarser grid than all, wherever they vary."""
    verdicts = []
    for column in numbers:
        values, _, codes = dataset.levels(column)
        own = np.unique(codes[repeated])
        if len(own := own[own >= 0]) > 2:
            with np.errstate(all="ignore"):  # a range past the largest float is refused later
                is_round = _on_commonest_step(values, values[own])
                of_logs = _are_even(values[own]), _are_even(values)
            verdicts.append(_is_commoner(is_round[own], is_round) or _is_commoner(*of_logs))
    return bool(verdicts) and all(verdicts)


def _on_commonest_step(values: Floats, some: Floats) -> Flags:
    """Which `values` are on the grid that the commonest gap between `some` of them spans."""
    gaps = np.diff(some)
    _, firsts, counts = np.unique(np.log(gaps).round(_DIGITS), True, return_counts=True)
    first = firsts[counts.argmax()]
    steps = ((values - some[first]) / gaps[first]).round(_DIGITS)
    return np.asarray((steps % 1 == 0) & (counts.max() > 1))


def _are_even(ascending: Floats) -> Flags:
    """Whether each gap is like the one before it, which holds for the logs of a grid too."""
    gaps = np.diff(ascending)
    return np.asarray(np.abs(np.diff(gaps)) < _ALIKE * gaps[1:])


def _is_commoner(in_some: Flags, in_all: Flags) -> bool:
    share = in_all.mean()
    expected = len(in_some) * share
    return bool(in_some.sum() - 0.5 > expected + _CLEARLY * math.sqrt(expected * (1 - share)))
