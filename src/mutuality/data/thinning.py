"""Thins a series whose condition changes more slowly than x and y, as a season does.

Rows that are alike in such a condition come from a few short spells, each with its own x and y,
and a model takes the spells for dependence. Rows that are a memory apart hold no spells.
"""

from collections.abc import Sequence

import numpy as np

from mutuality.arrays import Floats
from mutuality.kernels.column import Column, reordered

_STEPS = (5, 11, 17, 23, 31, 43, 61, 89, 127, 179)  # primes, so that no daily cycle keeps in step
_FADED, _SLOW = 0.5, 0.85  # autocorrelations at the step: of x or y, and of the condition
_LEAST_ROWS, _ROWS_TO_JUDGE = 300, 30_000  # that must remain; that are enough to see the memory
_WAVES = 4  # of the condition's ranks, which follow a season well enough
_FEW_LEVELS = 12  # each then holds many spells


def thinning_step(x: Sequence[Column], y: Sequence[Column], given: Sequence[Column]) -> int:
    """Every how many rows to keep, which are in order of time."""
    given = [one for one in given if np.count_nonzero(np.diff(one.ascending)) >= _FEW_LEVELS]
    if not (x and y and given) or len(x[0].values) < _LEAST_ROWS * _STEPS[0]:
        return 1
    condition = _ranks(given)
    waves = np.vstack([condition, *(np.cos(np.pi * w * condition) for w in range(_WAVES + 1))])
    sides = [u - np.linalg.lstsq(waves.T, u.T)[0].T @ waves for u in (_ranks(x), _ranks(y))]
    chosen = 1
    for step in _STEPS:
        if len(x[0].values) < _LEAST_ROWS * step or _memory(condition, step) < _SLOW:
            break
        if min(_memory(side, max(chosen, _STEPS[0])) for side in sides) < _FADED:
            break
        chosen = step
    return chosen


def _ranks(columns: Sequence[Column]) -> Floats:
    """From 0 to 1, as (column, row). Ties share theirs."""
    places = (
        reordered(c.ascending.searchsorted(c.ascending) / len(c.order), c.order) for c in columns
    )
    return np.array([column.values[:_ROWS_TO_JUDGE] for column in places])


def _memory(series: Floats, lag: int) -> float:
    """The highest autocorrelation of any."""
    centred = series - series.mean(axis=1, keepdims=True)
    products = (centred[:, lag:] * centred[:, :-lag]).sum(axis=1)
    return float((products / np.square(centred).sum(axis=1).clip(1e-300)).max())
