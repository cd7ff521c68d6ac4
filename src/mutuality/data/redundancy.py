"""Finds columns that others determine: totals, shares, mixed factors, and log x beside x."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from mutuality.arrays import Codes, Flags, Floats, Integers
from mutuality.data.dataset import Dataset
from mutuality.parallel import serial_blas

BEYOND_CHANCE = math.log(1e6)  # the surprise, in nats, at which a pattern is no accident

_ROUNDINGS = 16  # that the arithmetic behind a column may have added up
_FINEST, _COARSEST = 1e-11, 3e-3  # of a column's spread: the range of its rounding error
_MOST_DECIMALS = 12  # that are looked for in a column's values
_FAR = 100  # spreads: a row further out is scaled down, lest it hide all the others


def linear_combinations(
    dataset: Dataset, columns: list[int], known: list[int], rows: Flags | None
) -> list[int]:
    """The `columns` to leave out, so that none is a linear combination of the rest and the `known`.

    Each is the one that weighs most in a relation, as a total does beside its parts. That leaves
    the best conditioned columns. Columns of many levels go before those of few.
    """
    columns, known = ([c for c in one if _is_linear(dataset, c)] for one in (columns, known))
    every = columns + known
    if not columns or len(every) < 2:
        return []
    with serial_blas, np.errstate(all="ignore"):  # a range past the largest float is refused later
        relations = _relations(dataset, every, rows)[:, : len(columns)]
        if not len(relations):
            return []
        from scipy.linalg import qr  # noqa: PLC0415 (slow to import)

        later_first = 1 + 1e-9 * np.arange(len(columns))
        weights = np.sqrt(dataset.level_counts[columns]) * later_first
        pivots = qr(relations * weights, mode="r", pivoting=True)[1]
    return [columns[place] for place in sorted(pivots[: len(relations)])]


def _is_linear(dataset: Dataset, column: int) -> bool:
    """Two labels are numbers too, whichever way they are coded."""
    return not dataset.is_category.item(column) or dataset.level_counts.item(column) == 2


def _relations(dataset: Dataset, columns: list[int], rows: Flags | None) -> Floats:
    """An orthonormal basis of the sums of standardised columns that are zero but for rounding."""
    points, deviations = _standardised(dataset, columns, rows)
    (count, n), none = points.shape, np.empty((0, len(columns)))
    products = points @ points.T
    if not np.isfinite(products).all() or _are_all_above(products, _COARSEST**2):
        return none
    each = map(partial(_rounding_error, dataset), columns, deviations)
    errors = (np.fromiter(each, float) / deviations).clip(_FINEST, _COARSEST)
    if _are_all_above(products, errors**2 + _FINEST):
        return none
    # Products square the rounding error, so from here on the columns themselves are factored.
    _, lengths, directions = np.linalg.svd(np.linalg.qr(points.T, mode="r") / errors)
    rank = np.count_nonzero(lengths > 1)
    if count >= n - 1 and 2 * rank >= n:  # any n - 1 columns would give all the others
        return none
    return np.asarray(np.linalg.qr((directions[rank:] / errors).T)[0].T)


def _are_all_above(products: Floats, least: Floats | float) -> bool:
    """Whether the eigenvalues are, which is far quicker to see than what they are."""
    try:
        np.linalg.cholesky(products - least * np.eye(len(products)))
    except np.linalg.LinAlgError:
        return False
    return True


def _standardised(
    dataset: Dataset, columns: list[int], rows: Flags | None
) -> tuple[Floats, Floats]:
    """The columns, centred and of unit length, and their standard deviations."""
    points, spreads = np.empty((len(columns), dataset.count(rows))), np.empty(len(columns))
    for place, column in enumerate(columns):
        ascending, last = dataset.ascending[column], dataset.present.item(column) - 1
        low, median, high = (ascending[last * quarter // 4] for quarter in (1, 2, 3))
        spread = high - low or ascending[last] - ascending[0]
        points[place] = (dataset.values(column, rows) - median) / spread
        spreads[place] = spread
    weights = _FAR / np.maximum(np.maximum(points.max(axis=0), -points.min(axis=0)), _FAR)
    points *= weights
    total = weights @ weights
    for place, mean in enumerate(points @ weights / total):
        points[place] -= mean * weights
    lengths = np.sqrt(np.einsum("ij,ij->i", points, points))
    points /= lengths[:, None]
    return points, spreads * lengths / np.sqrt(total)


def _rounding_error(dataset: Dataset, column: int, deviation: float) -> float:
    """That of float64, float32 or a file's decimals, by some of its values. Integers are exact."""
    ascending = dataset.ascending[column, : dataset.present[column]]
    some = ascending[np.linspace(0, len(ascending) - 1, 16).astype(np.int64)]
    size = _ROUNDINGS * (abs(ascending[len(ascending) // 2]) + deviation)
    if not (some % 1).any():
        return float(size * np.finfo(np.float64).eps)
    single = some.astype(np.float32)
    is_single = (single == some).all() or (single.astype(str).astype(np.float64) == some).all()
    scales = 10.0 ** np.arange(1, _MOST_DECIMALS + 1)[:, None]
    fitting = scales[(np.rint(some * scales) / scales == some).all(axis=1)]
    of_decimals = 0.5 / fitting.min(initial=np.inf)
    return float(size * np.finfo(np.float32 if is_single else np.float64).eps.item() + of_decimals)


def recodings(
    dataset: Dataset, columns: list[int], known: list[int], rows: Flags | None
) -> list[int]:
    """The `columns` that have the ranks of another or of a `known` one, or its labels renamed.

    Of those that are alike, the one with the lightest tails stays.
    """
    repeats, pairs = [], len(columns) * (len(columns) + len(known))
    for alike, pattern in _alike(dataset, columns + known, rows):
        if _surprise(pattern, dataset.is_category[alike[0]]) < BEYOND_CHANCE + math.log(pairs):
            continue
        values = {column: dataset.values(column, rows) for column in alike}
        stays = min(alike, key=lambda column: (column not in known, _tails(values[column])))
        are_labels = dataset.is_category[stays]
        repeats += [
            column
            for column in alike
            if column != stays and column not in known
            if are_labels or not _only_grow_together(values[stays], values[column])
        ]
    return sorted(repeats)


def _alike(
    dataset: Dataset, columns: list[int], rows: Flags | None
) -> Iterator[tuple[list[int], Codes | Integers]]:
    """Each group of several columns with one pattern, and that pattern."""
    groups: dict[tuple[bool, int], list[int]] = {}
    for column in columns:
        key = dataset.is_category.item(column), hash(_pattern(dataset, column, rows).tobytes())
        groups.setdefault(key, []).append(column)
    return ((one, _pattern(dataset, one[0], rows)) for one in groups.values() if len(one) > 1)


def _pattern(dataset: Dataset, column: int, rows: Flags | None) -> Codes | Integers:
    """Ranks, turned so that they begin by rising, or each row's first row with the same label."""
    codes = dataset.codes[column] if rows is None else dataset.codes[column, rows]
    if dataset.is_category.item(column):
        firsts = np.empty(dataset.level_counts[column], np.int64)
        firsts[codes[::-1]] = np.arange(len(codes))[::-1]
        return firsts.take(codes)
    if rows is not None:
        codes = (np.cumsum(np.bincount(codes) > 0) - 1).take(codes)
    return np.asarray(
        codes if codes[(codes != codes[0]).argmax()] > codes[0] else codes.max() - codes
    )


def _surprise(pattern: Codes | Integers, are_labels: bool) -> float:
    """Minus the log of the chance that shuffled rows have the same pattern."""
    of_size = np.bincount(np.bincount(pattern))
    surprise = math.lgamma(len(pattern) + 1)
    for size in np.flatnonzero(of_size[1:]) + 1:
        swaps = math.lgamma(of_size[size] + 1) if are_labels else 0.0
        surprise -= of_size[size] * math.lgamma(size + 1) + swaps
    return surprise


def _tails(values: Floats) -> float:
    with np.errstate(all="ignore"):
        squares = np.square((values - values.mean()) / np.ptp(values))
        return round(float(np.square(squares).mean() / squares.mean() ** 2), 6)


def _only_grow_together(first: Floats, second: Floats) -> bool:
    """Running totals share their ranks too, but the slope between them jumps about.

    In noise two thirds of the slopes are turning points, and along a curve hardly any.
    """
    with np.errstate(all="ignore"):
        steps = np.diff(first)
        if steps.min() < 0 < steps.max():
            return False
        bends = np.diff(np.diff(second)[steps != 0] / steps[steps != 0])
        return bool(3 * np.count_nonzero(bends[1:] * bends[:-1] < 0) > len(bends))
