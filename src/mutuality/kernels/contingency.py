"""Statistics of tables of counts in strata, each with the χ² distribution that chance gives it."""

import math

import numpy as np

from mutuality.arrays import Codes, Floats, Integers
from mutuality.kernels.jit import inlined, kernel

_AMPLE = 12.0  # expected rows, from which a cell's deviance has the moments of its limit
_NOTHING = 1e-12


@kernel
def measure_tables(
    codes: Codes, level_counts: Integers, queries: Integers, out: Floats, rows: Integers
) -> None:
    """A query names x, y and the columns of the strata. Rows with a gap are left out.

    `out` is (statistic or freedom, component, query). The components are the likelihood ratio
    within strata, the same for all strata pooled, and the covariance of ranks (Mantel, 1963).
    """
    n = codes.shape[1]
    cells, logs = np.empty(n, np.int32), np.zeros(n + 1)
    for count in range(1, n + 1):
        logs[count] = count * math.log(count)
    for query in range(len(queries)):
        size = 1
        for row in range(n):
            cells[row] = 0
        for column in queries[query]:
            own, step = codes[column], np.int32(size)
            for row in range(n):
                cells[row] = -1 if min(own[row], cells[row]) < 0 else cells[row] + step * own[row]
            size *= level_counts[column]
        counts = np.zeros(size + 1, np.int64)
        for row in range(n):
            counts[np.uint64(cells[row] + 1)] += 1
        rows[query] = n - counts[0]
        width, height = level_counts[queries[query, 0]], level_counts[queries[query, 1]]
        tables = counts[1:].reshape((size // (height * width), height, width))
        out[0, 0, query], out[1, 0, query] = _within_strata(tables, logs)
        out[0, 1, query], out[1, 1, query] = _pooled(tables)
        out[0, 2, query], out[1, 2, query] = _trend(tables)


@kernel
def _within_strata(tables: Integers, logs: Floats) -> tuple[float, float]:
    down, across = np.zeros(tables.shape[1], np.int64), np.zeros(tables.shape[2], np.int64)
    deviance = mean = variance = 0.0
    for table in tables:
        n = _margins(table, down, across)
        for i, a in enumerate(down):
            for j, b in enumerate(across):
                if 0 < a < n and 0 < b < n:
                    deviance += _deviance(table[i, j], a * b / n)
                    own_mean, width = _by_chance(int(a), int(b), n, logs)
                    mean, variance = mean + own_mean, variance + own_mean * width
    scale = max(variance / max(mean, _NOTHING), 1.0)
    return deviance / scale, mean / scale


@kernel
def _by_chance(a: int, b: int, n: int, logs: Floats) -> tuple[float, float]:
    """The mean of a cell's deviance, and how many times a χ²'s variance it brings.

    Its count is hypergeometric. A rare coincidence adds much, and moves the cells around it too,
    so the variance is that of the whole table of this cell against the rest.
    """
    expected = a * b / n
    if expected >= _AMPLE:
        return (n - a) * (n - b) / (n * (n - 1)), 1.0
    of_margins = logs[n] - logs[a] - logs[n - a] - logs[b] - logs[n - b]
    chance, total, own, first, second = 1.0, 0.0, 0.0, 0.0, 0.0
    for count in range(max(0, a + b - n), min(a, b) + 1):
        rest = n - a - b + count
        whole = 2 * (logs[count] + logs[a - count] + logs[b - count] + logs[rest] + of_margins)
        total, own = total + chance, own + chance * logs[count]
        first, second = first + chance * whole, second + chance * whole**2
        chance *= (a - count) * (b - count) / ((count + 1) * (rest + 1))
        if chance < 1e-9 * total:
            break
    mean = 2 * (own / total - expected * math.log(expected))
    return mean, (second - first**2 / total) / max(2 * first, _NOTHING)


@kernel
def _pooled(tables: Integers) -> tuple[float, float]:
    """Strata leave the counts less room. The scale is that of the cell which keeps the most."""
    _, height, width = tables.shape
    down, across = np.zeros(height, np.int64), np.zeros(width, np.int64)
    all_down, all_across, total = np.zeros(height), np.zeros(width), 0.0
    sums = np.zeros((height, width, 3))
    for table in tables:
        n = _margins(table, down, across)
        for i, a in enumerate(down):
            for j, b in enumerate(across):
                if 0 < a < n and 0 < b < n:
                    expected = a * b / n
                    sums[i, j, 0] += table[i, j] - expected
                    sums[i, j, 1] += expected
                    sums[i, j, 2] += expected * (n - a) * (n - b) / (n * (n - 1))
                    all_down[i] += expected
                    all_across[j] += expected
                    total += expected
    deviance, mean, scale = 0.0, 0.0, _NOTHING
    for i in range(height):
        for j in range(width):
            excess, expected, variance = sums[i, j, 0], sums[i, j, 1], sums[i, j, 2]
            if expected > 0:
                share = variance / expected
                # A count of little variance has a Poisson's long tail (Bennett, 1962).
                deviance += share * _deviance(variance + abs(excess), variance)
                mean += share
                most = (1 - all_down[i] / total) * (1 - all_across[j] / total)
                scale = max(scale, share / most)
    return deviance / scale, mean / scale


@kernel
def _trend(tables: Integers) -> tuple[float, float]:
    """Against the spread that its terms show, or that chance would give them if that is more."""
    down, across = np.zeros(tables.shape[1], np.int64), np.zeros(tables.shape[2], np.int64)
    down_ranks, across_ranks = np.zeros(len(down)), np.zeros(len(across))
    covariance = usual = shown = 0.0
    for table in tables:
        n = _margins(table, down, across)
        if n < 2:
            continue
        usual += _ranks(down, n, down_ranks) * _ranks(across, n, across_ranks) / (n - 1)
        for i, u in enumerate(down_ranks):
            for j, v in enumerate(across_ranks):
                covariance += table[i, j] * u * v
                shown += table[i, j] * (u * v) ** 2
    return covariance**2 / max(usual, shown, _NOTHING), 1.0 if usual > _NOTHING else 0.0


@inlined
def _margins(table: Integers, down: Integers, across: Integers) -> int:
    n = 0
    for j in range(len(across)):
        across[j] = 0
    for i in range(len(down)):
        down[i] = 0
        for j in range(len(across)):
            down[i] += table[i, j]
            across[j] += table[i, j]
        n += down[i]
    return n


@inlined
def _ranks(counts: Integers, n: int, ranks: Floats) -> float:
    """Fills each level's middle rank, around 0, and returns their sum of squares over the rows."""
    below, squares = 0, 0.0
    for level, count in enumerate(counts):
        ranks[level] = (below + count / 2) / n - 0.5
        below, squares = below + count, squares + count * ranks[level] ** 2
    return squares


@inlined
def _deviance(count: float, expected: float) -> float:
    return 2 * (count * math.log(max(count, _NOTHING) / expected) - count + expected)
