"""Orthonormal functions of a column's bins, in tiers from the straightest to the most wavy."""

import math
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.kernels.jit import inlined, summing_kernel
from mutuality.kernels.lanes import LANES
from mutuality.kernels.scores import normal_quantiles

MOST_FUNCTIONS = 2 * LANES  # a category with more levels than this has none
TIERS = 4
OF_NUMBERS = 8  # the normal score, a bend, and cosines of the ranks with 3 to 8 half periods
TIER_OF_NUMBER = np.array([0, 1, 2, 2, 3, 3, 3, 3])
_LEAST_NEW = 1e-6  # of a function's variance; less is only rounding


class Functions(NamedTuple):
    """For the same slots as `Binned`. Those of a category are all in the first tier."""

    number: Integers
    values: Floats  # (slot, bin, function)
    skewness: Floats  # (slot, function)
    kurtosis: Floats  # in excess of a normal's


def empty_functions(slots: int, bins: int) -> Functions:
    shape = slots, MOST_FUNCTIONS
    values = np.empty((slots, bins, MOST_FUNCTIONS))
    return Functions(np.zeros(slots, np.int64), values, np.empty(shape), np.empty(shape))


@summing_kernel
def make_functions(sizes: Integers, is_category: bool, functions: Functions, slot: int) -> None:
    bins, n = len(sizes), 0
    functions.number[slot] = 0
    if is_category and bins > MOST_FUNCTIONS:
        return
    shares, basis = np.empty(bins), np.empty((bins if is_category else OF_NUMBERS + 1, bins))
    for number in range(bins):
        n += sizes[number]
    for number in range(bins):
        shares[number], basis[0, number] = sizes[number] / n, 1.0
    if is_category:
        _flags(sizes, basis)
    else:
        _of_ranks(shares, basis)
    count = _orthonormalise(basis[: min(len(basis), bins)], shares)

    values = functions.values[slot]
    for number in range(bins):
        for function in range(LANES):
            values[number, function] = 0.0
    for function in range(count):
        own, third, fourth = basis[function + 1], 0.0, 0.0
        for number in range(bins):
            values[number, function] = own[number]
            third += shares[number] * own[number] ** 3
            fourth += shares[number] * own[number] ** 4
        functions.skewness[slot, function], functions.kurtosis[slot, function] = third, fourth - 3
    functions.number[slot] = count


@inlined
def _flags(sizes: Integers, basis: Floats) -> None:
    """One for each level but the commonest. The rarest come first, and so stay nearly flags."""
    for function in range(1, len(basis)):
        for number in range(len(sizes)):
            basis[function, number] = 0.0
    for number in range(len(sizes)):
        rarer = 0
        for other in range(len(sizes)):
            rarer += (sizes[other], other) < (sizes[number], number)
        if rarer + 1 < len(basis):
            basis[rarer + 1, number] = 1.0


@inlined
def _of_ranks(shares: Floats, basis: Floats) -> None:
    ranks, below = np.empty(len(shares)), 0.0
    for number in range(len(shares)):
        ranks[number], below = below + shares[number] / 2, below + shares[number]
    scores = normal_quantiles(ranks)
    for number in range(len(shares)):
        # A hyperbola bends like the square, whose heavy tail would cost most of the power.
        basis[1, number], basis[2, number] = scores[number], math.sqrt(1 + scores[number] ** 2)
        cosine = math.cos(math.pi * ranks[number])
        older, wave = cosine, 2 * cosine * cosine - 1
        for function in range(3, len(basis)):  # Chebyshev's recurrence
            older, wave = wave, 2 * cosine * wave - older
            basis[function, number] = wave


@inlined
def _orthonormalise(basis: Floats, shares: Floats) -> int:
    """By Gram and Schmidt, after the constant. It stops at a function that adds nothing."""
    for function in range(1, len(basis)):
        own, before, after = basis[function], 0.0, 0.0
        for number in range(len(own)):
            before += shares[number] * own[number] ** 2
        for earlier in range(function):
            along = 0.0
            for number in range(len(own)):
                along += shares[number] * own[number] * basis[earlier, number]
            for number in range(len(own)):
                own[number] -= along * basis[earlier, number]
        for number in range(len(own)):
            after += shares[number] * own[number] ** 2
        if not after > _LEAST_NEW * before:
            return function - 1
        scale = 1 / math.sqrt(after)
        for number in range(len(own)):
            own[number] *= scale
    return len(basis) - 1
