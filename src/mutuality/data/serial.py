"""Tells a series from a table of independent rows, and measures its memory."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from mutuality.arrays import Floats, Rows
from mutuality.data.containers import split_columns
from mutuality.kernels.column import Column, reordered
from mutuality.kernels.jit import summing_kernel

Serial: TypeAlias = Literal["auto"] | bool

# An AR(1) series from 0.8 up scores under 0.3, and measurements sorted by class over 0.6.
_SMOOTH, _FAR_LAG = 0.55, 5
_ROWS_FOR_WINDOW, _WIDEST_WINDOW = 30_000, 200  # rows; the window's cost grows with its width
# An autocorrelation. A wider window leaves so few passes nearby that the estimate falls too low.
_ALIKE = 0.85
_LEAST_ROWS = 30  # fewer often look smooth by chance


def looks_serial(sides: Sequence[Sequence[tuple[Column, bool]]]) -> bool:
    """Whether each side has a smooth column. A column comes with whether it holds categories."""
    if len(sides[0][0][0].order) < _LEAST_ROWS:
        return False
    for side in sides:
        if not any(_is_smooth(one.order, one.ascending, is_category) for one, is_category in side):
            return False
    return not _is_sorted_in_blocks([column.values for side in sides for column, _ in side])


def _is_sorted_in_blocks(columns: list[Floats]) -> bool:
    """As by some other key and then these: long runs of equal rows, which mostly step one way."""
    steps = np.sign(np.diff(columns))
    changes = steps[:, steps.any(axis=0)]
    if len(columns) < 2 or 4 * changes.shape[1] > steps.shape[1]:
        return False
    leads = (
        keys[(keys != 0).argmax(axis=0), range(keys.shape[1])] for keys in (changes, changes[::-1])
    )
    return any(abs(lead.mean()) >= 0.5 for lead in leads)


@summing_kernel
def _is_smooth(order: Rows, ascending: Floats, is_category: bool) -> bool:
    """Whether ranks step far less between next rows than distant ones, unless sorted."""
    n = len(order)
    ranks, levels, start = np.empty(n, np.int32), 0, 0
    for place in range(n):
        ranks[order[place]] = 2 * place
        levels += place == 0 or ascending[place] != ascending[np.uint64(place - 1)]
    for stop in range(1, n + 1 if levels < n else 0):  # ties share their middle rank
        if stop == n or ascending[stop] != ascending[start]:
            for place in range(start, stop):
                ranks[order[place]] = start + stop - 1
            start = stop
    longest = 1.0 if is_category else np.inf  # all categories are equally far apart
    near = far = 0.0
    for row in range(n - _FAR_LAG):
        near += min(abs(np.float64(ranks[row + 1] - ranks[row])), longest) ** 2
        far += min(abs(np.float64(ranks[row + _FAR_LAG] - ranks[row])), longest) ** 2
    if near >= _SMOOTH * far:
        return False
    rises = falls = 0
    for row in range(n - 1):
        rises += ranks[row + 1] > ranks[row]
        falls += ranks[row + 1] < ranks[row]
    is_sorted = rises + falls < levels if is_category else rises == 0 or falls == 0
    return not is_sorted


def require_time_order(arguments: Iterable[Any]) -> None:
    for index in (split_columns(data, "")[1] for data in arguments):
        is_dated = index is not None and index.dtype.kind in "mM"
        if is_dated and not (index.is_monotonic_increasing or index.is_monotonic_decreasing):
            raise ValueError("the rows are declared a series, but their time index is unsorted")


def theiler_window(sides: Sequence[Sequence[Column]], times: Floats) -> int:
    """The steps over which some column of each side stays much like itself."""
    n = min(len(times), _ROWS_FOR_WINDOW)
    longest = min(n // 10, _WIDEST_WINDOW)

    def memory(column: Column) -> int:
        places = column.ascending.searchsorted(column.ascending).astype(np.float64)
        ranks = reordered(places, column.order).values
        centred = ranks[:n] - ranks[:n].mean()
        least = _ALIKE * np.einsum("i,i", centred, centred)
        lags = range(1, longest + 1)
        return next(
            (lag - 1 for lag in lags if np.einsum("i,i", centred[lag:], centred[:-lag]) <= least),
            longest,
        )

    rows = min(max(map(memory, side), default=0) for side in sides)
    return rows and rows * int(np.median(np.diff(times[:n])))
