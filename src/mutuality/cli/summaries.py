"""Finds the rows that sum up others, by their numbers alone and so in any language."""

from contextlib import suppress
from typing import Any, cast

import numpy as np
import pyarrow as pa

from mutuality.arrays import Floats, Integers
from mutuality.cli.fit import Fit
from mutuality.cli.splitting import Grid
from mutuality.data.numerals import number

_MOST_ROWS, _MOST_COLUMNS = 20_000, 8  # to add up
_MOST_STATISTICS = 10  # rows at one end
_NEARBY = 256  # rows among which a group's start is sought first
_GROUPS_TO_JUDGE, _NEIGHBOURS, _MOST_CHANCE = 10, 5, 1e-3


def summaries(grid: Grid, fit: Fit, rows: Integers, mark: str) -> Integers:
    """Among these rows. `mark` is the decimal mark."""
    units = {p: kind[6:] for p, kind in fit.measured.items() if kind.startswith("number")}
    if not (units and 0 < len(rows) <= _MOST_ROWS):
        return rows[:0]
    places = list(units)[-_MOST_COLUMNS:]  # the first may be keys, such as the year
    values = np.column_stack([_numbers(grid.columns[p].take(rows), units[p], mark) for p in places])
    values[~(np.abs(values) < 1e100)] = np.nan  # whose squares would overflow
    left = numbered = np.flatnonzero(~np.isnan(values).all(axis=1))
    steps = _rounding_steps(values)
    for _ in ("below their rows", "above them"):
        while len(found := _closing(values[left], steps[left])):
            left = np.delete(left, found)
        left = left[::-1]
    return rows[np.setdiff1d(numbered, left)]


def _numbers(cells: Any, unit: str, mark: str) -> Floats:
    if mark == ".":
        with suppress(pa.ArrowInvalid):
            return cast(Floats, cells.cast(pa.float64()).to_numpy())
    coded = cells.combine_chunks().dictionary_encode()
    texts = coded.dictionary.to_pylist()
    levels = np.array([number(text.strip().removesuffix(unit), mark) for text in texts], float)
    return cast(Floats, levels[coded.indices.to_numpy()])


def _closing(values: Floats, steps: Floats) -> Integers:
    """The rows that close groups, or else the fewest last rows that are statistics of the rest."""
    n, known = len(values), ~np.isnan(values)
    sums, counts = (
        np.vstack([np.zeros(values.shape[1]), one.cumsum(axis=0)])
        for one in (np.where(known, values, 0), known)
    )
    for end in range(n, max(n - _MOST_STATISTICS - 1, n // 2, 2), -1):
        subtotals = _subtotals(values[:end], steps, sums, counts)
        data = np.delete(values[:end], subtotals, axis=0)
        chance = _as_statistics(values[end:], steps[end:], data) if end < n else 1
        if chance is not None and (len(subtotals) or chance < _MOST_CHANCE):
            return np.append(subtotals, np.arange(end, n))
        if len(subtotals) > n - end:  # each unexplained row below them gave chance another try
            return subtotals
    return np.arange(0)


def _subtotals(values: Floats, steps: Floats, sums: Floats, counts: Floats) -> Integers:
    """The last row of each group, if all rows fall into groups that end in their sum or mean."""
    ends, errors, end = list[int](), list[Floats](), len(values) - 1
    while end >= 0:
        if not (group := _group(end, values[end], steps[end], sums, counts)):
            return np.arange(0)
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
            if chance >= _MOST_CHANCE:
                return np.arange(0)
    return np.array(ends, np.int64)


def _group(
    end: int, row: Floats, step: Floats, sums: Floats, counts: Floats
) -> tuple[int, Floats] | None:
    """Where the rows start whose sum or mean this row is, and how closely."""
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


def _as_statistics(rows: Floats, steps: Floats, data: Floats) -> float | None:
    """The least chance of a sum or mean among the rows, if all are statistics of the data."""
    known = np.full((10, data.shape[1]), np.nan)
    for place, cells in enumerate(data.T):
        if (n := len(column := cells[~np.isnan(cells)])) > 1:
            spread = column.std(ddof=1)
            own = column.sum(), column.mean(), n, spread, spread / np.sqrt(n)
            known[:, place] = *own, *np.quantile(column, np.linspace(0, 1, 5))
    slack = np.eye(len(known), 1) * np.sqrt(len(data))  # only the sum has any
    errors = [_error(row, step, known, slack * step) for row, step in zip(rows, steps, strict=True)]
    pairs = list(zip(rows, errors, strict=True))
    if not all(_most(error.min(axis=0), row) for row, error in pairs):
        return None
    return min(_chance(row, error[:2].min(axis=0), data, data[-1]) for row, error in pairs)


def _error(row: Floats, step: Floats, guess: Floats, slack: Any) -> Any:
    """How closely each number is known to be the guess. Infinite if rounding cannot explain it."""
    error = np.abs(guess - row)
    return np.where(error <= 0.501 * step + slack, np.maximum(error, step / 2), np.inf)


def _most(error: Floats, row: Floats) -> Any:
    """Not all, since a row of totals may also hold a year or a ratio."""
    return 2 * np.isfinite(error).sum(axis=-1) > np.count_nonzero(~np.isnan(row))


def _chance(row: Floats, error: Floats, data: Floats, before: Floats) -> float:
    """That a row of data would come so close, from the density of each column there.

    A value is no evidence if the data holds it too, or if it just carries on from the row before.
    """
    chance = 1.0
    for place in np.flatnonzero(np.isfinite(error) & ~(np.abs(row - before) <= 4 * error)):
        distances = np.abs(data[:, place] - row[place])
        nearest = np.sort(distances[~np.isnan(distances)])
        if len(nearest) and nearest[0]:
            count = min(_NEIGHBOURS, len(nearest))
            chance *= min(1, error[place] / nearest[count - 1] * count / len(nearest))
    return chance


def _rounding_steps(values: Floats) -> Floats:
    """The worth of each number's last decimal."""
    steps = np.maximum(np.abs(values), 1e-300) * 1e-9
    for decimals in range(12, -1, -1):
        is_round = values.round(decimals) == values
        steps[is_round] = np.maximum(steps[is_round], 10.0**-decimals)
    return steps
