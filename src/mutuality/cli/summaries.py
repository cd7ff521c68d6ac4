"""Finds the rows that sum up others, by their numbers alone and so in any language."""

from contextlib import suppress
from typing import Any, cast

import numpy as np
import pyarrow as pa

from mutuality.arrays import Floats, Integers
from mutuality.cli.fit import Fit
from mutuality.cli.splitting import Grid
from mutuality.data.numerals import number

_MOST_COLUMNS = 8  # to add up
_MOST_STATISTICS = 10  # rows at one end
_NEARBY, _LONG = 256, 20_000  # rows
_GROUPS_TO_JUDGE, _NEIGHBOURS = 10, 5
_SURE, _DOUBTFUL = 1e-6, 1e-2  # chances that rows of data would add up so well


def summaries(grid: Grid, fit: Fit, rows: Integers, mark: str) -> tuple[Integers, Integers]:
    """Of these rows, the sure and the doubtful ones. `mark` is the decimal mark."""
    units = [(p, kind[6:]) for p, kind in fit.measured.items() if kind.startswith("number")]

    def read(some: Integers) -> Floats:
        last = units[-_MOST_COLUMNS:]  # the first may be keys, such as the year
        values = np.column_stack([_numbers(grid.columns[p].take(some), u, mark) for p, u in last])
        return np.where(np.abs(values) < 1e100, values, np.nan)  # or their squares would overflow

    if not (units and len(rows)):
        return rows[:0], rows[:0]
    if len(rows) > _LONG:  # worth adding up only if an outer row is far larger than is usual
        sizes = np.nan_to_num(np.abs(read(rows[np.r_[:_NEARBY, -_NEARBY:0]])))
        outer = sizes[np.r_[:_MOST_STATISTICS, -_MOST_STATISTICS:0]]
        if (outer > 8 * np.median(sizes, axis=0)).mean(axis=1).max() <= 0.5:
            return rows[:0], rows[:0]
    values, doubtful = read(rows), rows[:0]
    left = numbered = np.flatnonzero(~np.isnan(values).all(axis=1))
    for _ in ("below their rows", "above them"):
        chance, found = _closing(values[left])
        while chance < _SURE:
            left = np.delete(left, found)
            chance, found = _closing(values[left])
        doubtful, left = np.union1d(doubtful, left[found]), left[::-1]
    return rows[np.setdiff1d(numbered, left)], rows[doubtful]


def _numbers(cells: Any, unit: str, mark: str) -> Floats:
    if mark == ".":
        with suppress(pa.ArrowInvalid):
            return cast(Floats, cells.cast(pa.float64()).to_numpy())
    coded = cells.combine_chunks().dictionary_encode()
    texts = coded.dictionary.to_pylist()
    levels = np.array([number(text.strip().removesuffix(unit), mark) for text in texts], float)
    return cast(Floats, levels[coded.indices.to_numpy()])


def _closing(values: Floats) -> tuple[float, Integers]:
    """The rows that close groups, or the last rows if they are statistics, and their chance."""
    n, best = len(values), (_DOUBTFUL, np.arange(0))
    padded = np.insert(values, 0, np.nan, axis=0)
    sums, counts = np.nancumsum(padded, axis=0), np.cumsum(~np.isnan(padded), axis=0)
    for end in range(n, max(n - _MOST_STATISTICS - 1, n // 2, 2), -1):
        found = _subtotals(values[:end], sums, counts)
        if len(found[1]) <= n - end:  # each unexplained row below them gave chance another try
            found = _as_statistics(values[end:], values[:end]), np.arange(end, n)
        best = found if found[0] < best[0] else best
        if best[0] < _SURE:
            break
    return best


def _subtotals(values: Floats, sums: Floats, counts: Floats) -> tuple[float, Integers]:
    """The last row of each group, if all rows fall into groups that end in their sum or mean."""
    ends, errors, end, chance = list[int](), list[Floats](), len(values) - 1, 0.0
    while end >= 0 and chance < _DOUBTFUL and (group := _group(end, values[end], sums, counts)):
        start, error = group
        ends.append(end)
        errors.append(error)
        end = start - 1
        if len(ends) == _GROUPS_TO_JUDGE or (end < 0 and len(ends) < _GROUPS_TO_JUDGE):
            data = np.delete(values[start:], np.array(ends) - start, axis=0)
            # Each group but the table's first could have begun elsewhere, which helps chance.
            chance = np.prod(-np.diff(ends), dtype=float)
            for last, error in zip(ends, errors, strict=True):
                chance *= _chance(values[last], error, data, values[last - 1])
    return chance, np.array(ends if end < 0 and chance < _DOUBTFUL else [], np.int64)


def _group(end: int, row: Floats, sums: Floats, counts: Floats) -> tuple[int, Floats] | None:
    """Where the rows start whose sum or mean this row is, and how closely."""
    step = _rounding_steps(row)
    for first in dict.fromkeys((max(end - _NEARBY, 0), 0)):
        total, count = sums[end] - sums[first:end], counts[end] - counts[first:end]
        slack = step * np.sqrt(np.maximum(count - 1, 0))  # for the rounding of the parts
        # A group that holds subtotals of its own adds up to twice its total.
        guesses = (total, slack), (total / 2, slack / 2), (total / np.maximum(count, 1), 0)
        error = np.minimum.reduce([_error(row, step, *guess) for guess in guesses])
        if len(starts := np.flatnonzero(_most(error, row))):
            misfit = np.log(np.minimum(error[starts] / step, 1e6)).sum(1, where=~np.isnan(row))
            best = int(starts[misfit.argmin()])
            return first + best, error[best]
    return None


def _as_statistics(rows: Floats, data: Floats) -> float:
    """The chance that each of the rows would be a statistic of the data."""
    known, chance = np.full((10, data.shape[1]), np.nan), 1.0
    for place, cells in enumerate(data.T):
        if (n := len(column := cells[~np.isnan(cells)])) > 1:
            spread = column.std(ddof=1)
            own = column.sum(), column.mean(), n, spread, spread / np.sqrt(n)
            known[:, place] = *own, *np.quantile(column, np.linspace(0, 1, 5))
    slack = np.eye(len(known), 1) * np.sqrt(len(data))  # only the sum has any
    for row, step in zip(rows, _rounding_steps(rows), strict=True):
        error = _error(row, step, known, slack * step).min(axis=0)
        if not _most(error, row):
            return 1
        chance *= _chance(row, error, data, data[-1])
    return chance


def _error(row: Floats, step: Floats, guess: Floats, slack: Any) -> Any:
    """How closely each number is known to be the guess. Infinite if rounding cannot explain it."""
    error = np.abs(guess - row)
    return np.where(error <= 0.501 * step + slack, np.maximum(error, step / 2), np.inf)


def _most(error: Floats, row: Floats) -> Any:
    """Not all, since a row of totals may also hold a year or a ratio."""
    return 2 * np.isfinite(error).sum(axis=-1) > np.count_nonzero(~np.isnan(row))


def _chance(row: Floats, error: Floats, data: Floats, before: Floats) -> float:
    """That a row of data would come so close, from the density of each column there.

    A value is no evidence if the data holds it too, or if it is 1, 2 or 1/2 times the one before.
    Columns may move together, so only the values far outside the data each count by themselves.
    """
    near, far = 1.0, 1.0
    carries_on = np.abs(row - np.outer((1, 2, 0.5), before)).min(axis=0) <= 4 * error
    for place in np.flatnonzero(np.isfinite(error) & ~carries_on):
        column = data[~np.isnan(data[:, place]), place]
        nearest = np.sort(np.abs(column - row[place]))[:_NEIGHBOURS]
        if len(nearest) and nearest[0]:
            chance = min(1, error[place] / nearest[-1] * len(nearest) / len(column))
            reach = (np.ptp(column) + error[place]) / nearest[0]  # by which even heavy tails thin
            if reach < 1:
                far *= chance * reach
            else:
                near = min(near, chance)
    return near * far


def _rounding_steps(values: Floats) -> Floats:
    """The worth of each number's last decimal."""
    steps = np.maximum(np.abs(values), 1e-300) * 1e-9
    for decimals in range(12, -1, -1):
        is_round = values.round(decimals) == values
        steps[is_round] = np.maximum(steps[is_round], 10.0**-decimals)
    return steps
