"""Statistics for structure that is finer than any of the functions. Each is a standard score."""

import math

import numpy as np

from mutuality.arrays import Codes, Floats, Integers
from mutuality.kernels.jit import inlined, summing_kernel
from mutuality.kernels.moments.bins import Binned
from mutuality.kernels.moments.shells import deviance

_STEPS = 254  # to which ranks are rounded, so that two sums fit in one integer
_LEAST_FREEDOM = 0.79  # of the table's: what is left if each cell expects four rows
_REACH = 16  # ranks: about how far a line through a tenth of the rows runs between them
_LOW_HALF = 2**32 - 1


@summing_kernel
def along_order(
    binned: Binned, x: int, y: int, waves: Integers, totals: Integers
) -> tuple[float, float, float]:
    """Whether y is alike within short runs of x, as in Chatterjee's (2021) correlation.

    It is an analysis of variance of y's rank, and of its distance from the middle rank. Runs hold
    whole levels, so the order within ties does not matter. It returns the excess over chance as a
    χ², its standard deviation, and the skewness of that. `waves` and `totals` are scratch.
    """
    n, runs, listed = binned.n[x], binned.runs[x], binned.listed[x]
    if runs <= binned.bins[x]:
        return 0.0, 1.0, 0.0
    mean_u, mean_v, uu, uv, vv, fourth = _make_waves(binned.sizes[y, : binned.bins[y]], n, waves)
    order, bin_of, total = binned.order[x], binned.bin_of[y], 0
    for place in range(listed):
        total += waves[bin_of[order[place]]]
        totals[place] = total

    of_uu = of_uv = of_vv = rest_u = rest_v = inverses = couples = 0.0
    ends, before, last = binned.run_ends[x], 0, 0
    for run in range(runs):
        end = ends[run]
        packed, size = totals[np.uint64(end - 1)] - before, float(end - last)
        u, v = (packed & _LOW_HALF) - size * mean_u, (packed >> 32) - size * mean_v
        inverse = 1 / size
        of_uu, of_uv, of_vv = (
            of_uu + u * u * inverse,
            of_uv + u * v * inverse,
            of_vv + v * v * inverse,
        )
        rest_u, rest_v, inverses, couples = (
            rest_u + u,
            rest_v + v,
            inverses + inverse,
            couples + size * (size - 1) / 2,
        )
        before, last = before + packed, end
    if listed < n:  # the background is one more run
        inverse, runs = 1 / (n - listed), runs + 1
        of_uu, of_uv = of_uu + rest_u**2 * inverse, of_uv + rest_u * rest_v * inverse
        of_vv += rest_v**2 * inverse

    statistic, functions, slope = of_uu / uu, 1, uv / uu
    if vv - slope * uv > 1e-6 * vv + 1e-9:
        statistic += (of_vv - 2 * slope * of_uv + slope**2 * of_uu) / (vv - slope * uv)
        functions = 2
    freedom = functions * (runs - 1.0)
    variance = 2 * freedom * (1 - runs / n) + functions**2 * max(fourth - 3, 0.0) * (
        inverses - runs**2 / n
    )
    skewness = math.sqrt(8 / freedom) + functions * fourth / math.sqrt(couples)
    return statistic * (n - 1) / n - freedom, math.sqrt(max(variance, 1.0)), skewness


@inlined
def _make_waves(
    sizes: Integers, n: int, waves: Integers
) -> tuple[float, float, float, float, float, float]:
    """Pack both functions of each bin. Returns their means, covariances and the rank's kurtosis."""
    below, of_u, of_v = 0, 0.0, 0.0
    for number in range(len(sizes)):
        u = np.int64((2 * below + sizes[number]) * (_STEPS / (2 * n)) + 0.5)
        v = abs(2 * u - _STEPS)
        waves[number], below = u + (v << 32), below + sizes[number]
        of_u, of_v = of_u + u * sizes[number] / n, of_v + v * sizes[number] / n
    uu = uv = vv = fourth = 0.0
    for number in range(len(sizes)):
        du, dv, share = (
            (waves[number] & _LOW_HALF) - of_u,
            (waves[number] >> 32) - of_v,
            sizes[number] / n,
        )
        uu, uv, vv, fourth = (
            uu + share * du * du,
            uv + share * du * dv,
            vv + share * dv * dv,
            fourth + share * du**4,
        )
    return of_u, of_v, uu, uv, vv, fourth / uu**2


@summing_kernel
def within_cells(
    table: Codes, of_x: Integers, of_y: Integers, n: int, weights: Floats
) -> tuple[float, float, float]:
    """The same from how many rows share a cell: Zelterman's (1987) χ² for sparse tables."""
    total = rare_x = rare_y = 0.0
    for column in range(len(of_y)):
        weights[column] = 1 / of_y[column]
        rare_y += weights[column] * (1 - weights[column])
    for row in range(len(of_x)):
        within, counts = 0.0, table[row]
        for column in range(len(of_y)):
            within += np.float64(counts[column]) * (counts[column] - 1.0) * weights[column]
        total, rare_x = total + within / of_x[row], rare_x + (of_x[row] - 1) / of_x[row] ** 2
    freedom = (len(of_x) - 1.0) * (len(of_y) - 1.0)
    excess = total * n - (n - len(of_x)) * (n - len(of_y)) / (n - 1)
    return (
        excess,
        math.sqrt(2 * freedom),
        (8 * freedom + 4 * n * rare_x * rare_y) / (2 * freedom) ** 1.5,
    )


@summing_kernel
def close_in_both(binned: Binned, x: int, y: int, ranks: Codes) -> tuple[float, float, float]:
    """The same from pairs of rows that are close in both ranks, as in Knox's (1964) test.

    It sees a thin line through a few of the rows, which the edges of cells would cut up.
    Rows that tie with many others are left to the cells. `ranks` is scratch, as (3, row).
    """
    n, of_y, x_ranks, y_ranks = binned.n[x], ranks[0], ranks[1], ranks[2]
    for place in range(binned.listed[x]):
        of_y[binned.order[x, place]] = -1
    _rank_by_runs(binned, y, x_ranks)
    for place in range(binned.listed[y]):
        of_y[binned.order[y, place]] = x_ranks[place]
    _rank_by_runs(binned, x, x_ranks)
    kept = 0
    for place in range(binned.listed[x]):
        x_ranks[kept], y_ranks[kept] = x_ranks[place], of_y[binned.order[x, place]]
        kept += min(x_ranks[kept], y_ranks[kept]) >= 0
    both = in_x = in_y = slope = 0
    for offset in range(1, min(2 * _REACH, kept)):
        found = _count_close(x_ranks[:kept], y_ranks[:kept], offset)
        in_x, both, slope = in_x + found[0], both + found[1], slope + found[2]
        if not found[0]:
            break
    for rank in range(n):
        of_y[rank] = 0
    for place in range(kept):
        of_y[y_ranks[place]] += 1
    window = 0
    for rank in range(n):
        in_y += of_y[rank] * (2 * window + of_y[rank] - 1)
        window += of_y[rank] - (of_y[rank - _REACH] if rank >= _REACH else 0)
    expected = max(float(in_x) * in_y / max(kept * (kept - 1.0), 1.0), 1.0)
    spread = math.sqrt(2 * expected)  # close rows on a line also agree on its direction
    return both - expected + abs(slope), spread, 2 * (1 + 4 * expected / max(kept, 1)) / spread


@inlined
def _count_close(x: Codes, y: Codes, offset: int) -> tuple[int, int, int]:
    """Of rows so many places apart: those close in x, those close in both, and rises less falls."""
    next_x, next_y = x[offset:], y[offset:]
    in_x = both = slope = np.int32(0)  # narrow integers fill twice as many lanes
    for place in range(len(next_x)):
        across, up = np.int32(next_x[place] - x[place]), np.int32(next_y[place] - y[place])
        is_close = (across <= _REACH) & (up <= _REACH) & (up >= -_REACH)
        in_x, both = np.int32(in_x + (across <= _REACH)), np.int32(both + is_close)
        is_apart = is_close & (across > 0)
        slope = np.int32(slope + np.int32(is_apart & (up > 0)) - np.int32(is_apart & (up < 0)))
    return int(in_x), int(both), int(slope)


@inlined
def _rank_by_runs(binned: Binned, slot: int, ranks: Codes) -> None:
    """For each listed place, the middle of its run, or -1 if that run is long."""
    first = 0
    for run in range(binned.runs[slot]):
        end = binned.run_ends[slot, run]
        for place in range(first, end):
            ranks[place] = (first + end) // 2 if end - first <= _REACH else -1
        first = end


@inlined
def as_chi_squared(excess: float, spread: float, skewness: float) -> tuple[float, float]:
    """`within_cells` as the χ² of the same skewness, and its freedom: 0 if rare cells decide it."""
    freedom = 8 / skewness**2
    if freedom < _LEAST_FREEDOM * spread**2 / 2:
        return 0.0, 0.0
    return max(freedom + excess / spread * math.sqrt(2 * freedom), 0.0), freedom


@inlined
def standard_score(excess: float, spread: float, skewness: float) -> float:
    """With a normal upper tail."""
    return math.sqrt(deviance(excess / spread, skewness, 0.0)) if excess > 0 else excess / spread


@inlined
def fine_bar(n: float) -> float:
    """The score to pass. A false alarm costs more with more rows, so it rises as Schwarz's does."""
    return math.sqrt(2 * math.log(n))
