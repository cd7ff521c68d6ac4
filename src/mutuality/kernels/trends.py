"""For pairs of columns, the entropy that caps their information, and whether they rise together."""

import math

import numpy as np

from mutuality.arrays import Codes, Flags, Floats, Integers
from mutuality.kernels.digamma import digamma
from mutuality.kernels.jit import kernel, summing_kernel
from mutuality.kernels.scores import normal_quantiles

_NOTHING_LEFT = 1e-14  # a row, of the squared scores, once the condition is taken out


@kernel
def pair_entropies(
    codes: Codes,
    is_category: Flags,
    pairs: Integers,
    allowed: Flags,
    is_plug_in: bool,
    lone_share: float,
    smaller: Floats,
) -> None:
    """The smaller `entropy_of` each pair's columns, on the allowed rows that have both."""
    whole, has_gaps = np.empty(len(codes)), _have_gaps(codes, allowed)
    for column in range(len(codes)):
        if not has_gaps[column]:
            counts = _count_levels(codes[column], allowed)
            whole[column] = entropy_of(counts, is_category[column], is_plug_in, lone_share)
    for pair in range(len(pairs)):
        x, y = pairs[pair, 0], pairs[pair, 1]
        if has_gaps[x] or has_gaps[y]:
            kept = _shared_rows(codes[x], codes[y], allowed)
            of_x = entropy_of(_count_levels(codes[x], kept), is_category[x], is_plug_in, lone_share)
            of_y = entropy_of(_count_levels(codes[y], kept), is_category[y], is_plug_in, lone_share)
            smaller[pair] = min(of_x, of_y)
        else:
            smaller[pair] = min(whole[x], whole[y])


@kernel
def entropy_of(counts: Integers, is_category: bool, is_plug_in: bool, lone_share: float) -> float:
    """As `Counts` has it, with or without its correction, and at most that of equal chances.

    Numbers have no limit, once this share of their rows is alone in its level.
    """
    n, levels, lone, twos, total = 0, 0, 0, 0, 0.0
    for count in counts:
        if count:
            n, levels, lone, twos = n + count, levels + 1, lone + (count == 1), twos + (count == 2)
            total += count * (math.log(count) if is_plug_in else digamma(count))
    if levels < 2:
        return 0.0
    if lone >= lone_share * n and not is_category:
        return math.inf
    unseen = lone * (lone - 1) / (2 * (twos + 1))  # levels, by Chao's (1984) estimate
    return min((math.log(n) if is_plug_in else digamma(n)) - total / n, math.log(levels + unseen))


@kernel
def pair_trends(
    codes: Codes, pairs: Integers, allowed: Flags, strata: Integers, given: Integers, trends: Floats
) -> None:
    """The correlation of normal scores, on the allowed rows that have both columns.

    The means of the `strata` are taken out first, and a line in the scores of the `given` columns.
    """
    whole, has_gaps = np.empty(codes.shape), _have_gaps(codes, allowed)
    basis, own = _basis(codes, given, allowed, strata), np.empty((2, codes.shape[1]))
    varies = np.empty(len(codes), np.bool_)
    for column in range(len(codes)):
        if not has_gaps[column]:
            varies[column] = _residual(codes[column], allowed, strata, basis, whole[column])
    for pair in range(len(pairs)):
        x, y = pairs[pair, 0], pairs[pair, 1]
        if has_gaps[x] or has_gaps[y]:
            kept = _shared_rows(codes[x], codes[y], allowed)
            own_basis = _basis(codes, given, kept, strata)
            both_vary = _residual(codes[x], kept, strata, own_basis, own[0])
            both_vary &= _residual(codes[y], kept, strata, own_basis, own[1])
            trend = _dot(own[0], own[1])
        else:
            both_vary, trend = varies[x] and varies[y], _dot(whole[x], whole[y])
        trends[pair] = min(max(trend, -1.0), 1.0) if both_vary else math.nan


@kernel
def _have_gaps(codes: Codes, allowed: Flags) -> Flags:
    has_gaps = np.empty(len(codes), np.bool_)
    for column in range(len(codes)):
        own, gaps = codes[column], 0
        for row in range(len(own)):
            gaps += allowed[row] & (own[row] < 0)
        has_gaps[column] = gaps > 0
    return has_gaps


@kernel
def _shared_rows(x: Codes, y: Codes, allowed: Flags) -> Flags:
    kept = np.empty(len(allowed), np.bool_)
    for row in range(len(kept)):
        kept[row] = allowed[row] & (x[row] >= 0) & (y[row] >= 0)
    return kept


@kernel
def _count_levels(codes: Codes, kept: Flags) -> Integers:
    highest = 0
    for row in range(len(codes)):
        highest = max(highest, codes[row])
    counts = np.zeros(highest + 1, np.int64)
    for row in range(len(codes)):
        counts[np.uint64(max(codes[row], 0))] += kept[row]
    return counts


@kernel
def _basis(codes: Codes, given: Integers, kept: Flags, strata: Integers) -> Floats:
    """Orthonormal, by Gram and Schmidt, with zeros for a column that adds nothing."""
    basis = np.empty((len(given), len(kept)))
    for axis in range(len(given)):
        _residual(codes[given[axis]], kept, strata, basis[:axis], basis[axis])
    return basis


@kernel
def _residual(codes: Codes, kept: Flags, strata: Integers, basis: Floats, out: Floats) -> bool:
    """Write what the condition leaves of the scores, at length 1, and return whether it left any.

    Equal values share the score of their middle rank. Rows that are not kept get 0.
    """
    counts, n = _count_levels(codes, kept), 0
    shares = np.empty(len(counts))
    for level in range(len(counts)):
        shares[level], n = n + counts[level] / 2, n + counts[level]
    for level in range(len(counts)):
        shares[level] = min(max(shares[level], 0.5), n - 0.5) / n  # a level may have no rows
    scores = normal_quantiles(shares)
    for row in range(len(out)):
        out[row] = scores[np.uint64(max(codes[row], 0))] * kept[row]
    _centre(out, kept, strata)
    for axis in range(len(basis)):
        direction = basis[axis]
        along = _dot(out, direction)
        for row in range(len(out)):
            out[row] -= along * direction[row]
    squares = _dot(out, out)
    scale = 1 / math.sqrt(squares) if squares > _NOTHING_LEFT * n else 0.0
    for row in range(len(out)):
        out[row] *= scale
    return scale > 0


@summing_kernel
def _centre(scores: Floats, kept: Flags, strata: Integers) -> None:
    """Within each stratum. Without any, all rows are one."""
    if not len(strata):
        total, n = 0.0, 0
        for row in range(len(scores)):
            total, n = total + scores[row], n + kept[row]
        mean = total / n
        for row in range(len(scores)):
            scores[row] -= mean * kept[row]
        return
    totals, sizes = np.zeros(len(scores)), np.zeros(len(scores))
    for row in range(len(scores)):
        totals[strata[row]] += scores[row]
        sizes[strata[row]] += kept[row]
    for row in range(len(scores)):
        scores[row] -= kept[row] * totals[strata[row]] / max(sizes[strata[row]], 1.0)


@summing_kernel
def _dot(x: Floats, y: Floats) -> float:
    total = 0.0
    for row in range(len(x)):
        total += x[row] * y[row]
    return total
