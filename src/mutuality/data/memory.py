"""How long a series stays like itself, and so which rows are too close in time to count."""

from collections.abc import Sequence

import numpy as np

from mutuality.arrays import Codes, Floats, Integers
from mutuality.data.trends import is_steady
from mutuality.kernels.bases import cosines
from mutuality.kernels.column import Levels
from mutuality.kernels.series import autocorrelation

_ROWS_TO_JUDGE = 30_000  # enough to see the memory
_WIDEST_WINDOW = 200  # rows; the window's cost grows with its width
# An autocorrelation. A wider window leaves so few passes nearby that the estimate falls too low.
_ALIKE = 0.85

_STEPS = (5, 11, 17, 23, 31, 43, 61, 89, 127, 179)  # primes, so that no daily cycle keeps in step
_FADED = 0.5  # the step grows until the autocorrelation of x or y is under this
_LEAST_ROWS = 300  # that must remain
_WAVES = 4  # of the condition's ranks, which follow a season well enough
_FEW_LEVELS = 12  # each then recurs at many separate times


def theiler_window(sides: Sequence[Sequence[Levels]], times: Integers) -> int:
    """The steps over which some column of each side stays much like itself."""
    longest = min(len(times) // 10, _WIDEST_WINDOW)

    def memory(ranks: Floats) -> int:
        lags = range(1, longest + 1)
        return next((lag - 1 for lag in lags if autocorrelation(ranks, lag) <= _ALIKE), longest)

    rows = min(max(map(memory, _ranks(side))) for side in sides if side)
    return rows and rows * int(np.median(np.diff(times[:_ROWS_TO_JUDGE])))


def is_brief(codes: Codes) -> bool:
    """Whether a column neither drifts nor stays like itself for long enough to need a window."""
    ranks = codes[codes >= 0].astype(np.float64)
    return len(ranks) > 1 and autocorrelation(ranks, 1) <= _ALIKE and is_steady(ranks)


def thinning_step(x: Sequence[Levels], y: Sequence[Levels], given: Sequence[Levels]) -> int:
    """Every how many rows to keep, if the condition changes more slowly than x and y.

    Rows that are alike in such a condition, as in a season, come from a few short stretches of
    time. Each has its own x and y, which a model takes for dependence.
    """
    given = [one for one in given if len(one.counts) > _FEW_LEVELS]
    if not (x and y and given) or (n := len(x[0].of_row)) < _LEAST_ROWS * _STEPS[0]:
        return 1
    condition = _ranks(given)
    waves = np.vstack([condition, *cosines(condition, range(_WAVES + 1))])
    sides = [u - np.linalg.lstsq(waves.T, u.T)[0].T @ waves for u in (_ranks(x), _ranks(y))]
    chosen = 1
    for step in _STEPS:
        if n < _LEAST_ROWS * step or _highest(condition, step) < _ALIKE:
            break
        if min(_highest(side, max(chosen, _STEPS[0])) for side in sides) < _FADED:
            break
        chosen = step
    return chosen


def _ranks(columns: Sequence[Levels]) -> Floats:
    """From 0 to 1, as (column, row)."""
    return np.array([one.midranks().take(one.of_row[:_ROWS_TO_JUDGE]) for one in columns])


def _highest(series: Floats, lag: int) -> float:
    return max(autocorrelation(one, lag) for one in series)
