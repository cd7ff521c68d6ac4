"""How much each row of a column is like the rows before it."""

import numpy as np

from mutuality.arrays import Codes, Flags, Floats, Integers
from mutuality.kernels.covariances import mean
from mutuality.kernels.jit import brief_sum, inlined, kernel, summing_kernel

# An AR(1) series from 0.8 up scores under 0.3, and measurements sorted by class over 0.6.
_SMOOTH, _FAR_LAG = 0.55, 5
_BENDS_MORE, _LEAST_SPANS = 2.0, 10  # in square, than between next rows; lags in a column
_EVEN = 0.72  # normal steps have 0.8, and a few jumps among noise far less
_LEAST_ROWS = 30  # fewer often look smooth by chance
_MOST_BLOCKS = 512  # enough to see the memory, and quick to correlate


@brief_sum
def autocorrelation(values: Floats, lag: int) -> float:
    """It is 0 for a constant."""
    centre = mean(values)
    variance = _autocovariance(values, centre, 0)
    return _autocovariance(values, centre, lag) / variance if variance else 0.0


@brief_sum
def autocorrelation_time(values: Floats) -> float:
    """The rows that count as one: Geyer's (1992) sum of autocorrelations, until they die out."""
    size = -(-len(values) // _MOST_BLOCKS)  # sums of blocks have the same total, and are quicker
    centre, sums = mean(values), np.zeros(len(values) // size)
    variance = _autocovariance(values, centre, 0)
    for block in range(len(sums)):
        for row in range(block * size, (block + 1) * size):
            sums[block] += values[np.uint64(row)] - centre
    total, pair = -_autocovariance(sums, 0.0, 0), np.inf
    for lag in range(0, len(sums) - 1, 2):
        pair = min(pair, _autocovariance(sums, 0.0, lag) + _autocovariance(sums, 0.0, lag + 1))
        if pair <= 0:
            break
        total += 2 * pair
    return max(total / variance, 1.0) if variance else 1.0


@inlined
def _autocovariance(values: Floats, centre: float, lag: int) -> float:
    later, total = values[lag:], 0.0
    for row in range(len(later)):
        total += (later[row] - centre) * (values[row] - centre)
    return total


@summing_kernel
def is_smooth(codes: Codes, levels: int, is_category: bool) -> bool:
    """Whether ranks drift, or step far less between next rows than others, unless sorted."""
    ranks = codes if levels == len(codes) else _doubled_midranks(codes, levels)
    if len(ranks) < _LEAST_ROWS:
        return False
    longest = 1.0 if is_category else np.inf  # all categories are equally far apart
    near = far = 0.0
    for row in range(len(ranks) - _FAR_LAG):
        near += min(abs(np.float64(ranks[row + 1] - ranks[row])), longest) ** 2
        far += min(abs(np.float64(ranks[row + _FAR_LAG] - ranks[row])), longest) ** 2
    if near >= _SMOOTH * far and (is_category or not _drifts(ranks)):
        return False
    rises = falls = 0
    for row in range(len(ranks) - 1):
        rises += ranks[row + 1] > ranks[row]
        falls += ranks[row + 1] < ranks[row]
    is_sorted = rises + falls < levels if is_category else rises == 0 or falls == 0
    return not is_sorted


@summing_kernel
def drifts_under_noise(codes: Codes, levels: int) -> bool:
    return _drifts(codes if levels == len(codes) else _doubled_midranks(codes, levels))


@inlined
def _drifts(ranks: Codes) -> bool:
    """Whether it bends more over longer lags, and does so everywhere.

    A table that is sorted by another column has a smooth curve under its noise, or a few steps.
    """
    n, lag = len(ranks), 2
    total = squares = noise = 0.0
    for row in range(n - 2):
        total += ranks[row]
        squares += np.float64(ranks[row]) ** 2
        noise += _bend(ranks, row, 1) ** 2
    if _BENDS_MORE * noise >= 6 * (squares - total**2 / n):  # the most that any lag could reach
        return False
    while lag * _LEAST_SPANS <= n:
        bends = 0.0
        for row in range(n - 2 * lag):
            bends += _bend(ranks, row, lag) ** 2
        if bends * n > _BENDS_MORE * noise * (n - 2 * lag):
            return _evenness(ranks, lag) > _EVEN
        lag += (lag + 1) // 2
    return False


@inlined
def _evenness(ranks: Codes, size: int) -> float:
    """The mean size of the steps between next blocks' means, over their root mean square."""
    step = sizes = squares = 0.0
    for row in range(size):
        step += ranks[row + size] - ranks[row]
    for row in range(len(ranks) - 2 * size):
        step += _bend(ranks, row, size)
        sizes, squares = sizes + abs(step), squares + step**2
    return float(sizes / np.sqrt(squares * (len(ranks) - 2 * size) + 1))


@inlined
def _bend(ranks: Codes, row: int, lag: int) -> float:
    return float(ranks[row] - 2.0 * ranks[row + lag] + ranks[row + 2 * lag])


@inlined
def _doubled_midranks(codes: Codes, levels: int) -> Codes:
    """Of the rows that are no gaps."""
    by_level, ranks = np.zeros(levels + 1, np.int32), np.empty(len(codes), np.int32)
    for row in range(len(codes)):
        by_level[np.uint64(codes[row] + 1)] += 1
    below = 0
    for level in range(1, levels + 1):
        count = by_level[level]
        by_level[level], below = 2 * below + count, below + count
    kept = 0
    for row in range(len(codes)):
        ranks[np.uint64(kept)] = by_level[np.uint64(codes[row] + 1)]
        kept += codes[row] >= 0
    return ranks[:kept]


@kernel
def find_series(
    codes: Codes, smooth: Flags, columns: Integers, x_size: int, y_size: int, series: Flags
) -> None:
    """Flag the queries that have a smooth column on each side, and are not merely sorted."""
    for query in range(len(columns)):
        in_x, in_y = False, y_size == 0
        for axis in range(x_size + y_size):
            in_x |= axis < x_size and smooth[columns[query, axis]]
            in_y |= axis >= x_size and smooth[columns[query, axis]]
        own = columns[query, : x_size + y_size]
        series[query] = in_x and in_y and not _is_sorted_in_blocks(codes, own)


@inlined
def _is_sorted_in_blocks(codes: Codes, columns: Integers) -> bool:
    """As by some other key and then these: long runs of equal rows, which mostly step one way."""
    if len(columns) < 2:
        return False
    changes = by_first = by_last = 0
    for row in range(1, codes.shape[1]):
        first = last = 0
        for column in columns:
            here, before = codes[column, row], codes[column, row - 1]
            if here != before and min(here, before) >= 0:
                last = 1 if here > before else -1
                first = first or last
        changes, by_first, by_last = changes + abs(first), by_first + first, by_last + last
        if 4 * changes >= codes.shape[1]:
            return False
    return 2 * max(abs(by_first), abs(by_last)) >= changes
