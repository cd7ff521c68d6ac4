"""Random rearrangements of rows within groups. Each depends only on its seed and its number."""

import numpy as np

from mutuality.arrays import Integers, Rows
from mutuality.kernels.jit import inlined, kernel

_HALF = np.uint64(32)


@kernel
def permute(members: Rows, bounds: Integers, seed: int, first: int, out: Rows) -> None:
    """Fill `out` (resample, row). Group g is `members[bounds[g] : bounds[g + 1]]`."""
    dealt = np.empty(len(members), np.uint32)
    for resample in range(len(out)):
        stream = scramble(scramble(np.uint64(seed)) + np.uint64(first + resample))
        for group in range(len(bounds) - 1):
            start = bounds[group]
            for place in range(start, bounds[group + 1]):  # Fisher and Yates, inside out
                draw = scramble(stream + np.uint64(place))
                other = np.uint64(start + scale_down(draw, place - start + 1))
                dealt[np.uint64(place)] = dealt[other]
                dealt[other] = members[np.uint64(place)]
        for place in range(len(members)):
            out[resample, members[place]] = dealt[place]


@kernel
def rotate(members: Rows, bounds: Integers, shifts: Integers, out: Rows) -> None:
    """The same, shifting each group by its entry in `shifts` (resample, group)."""
    for resample in range(len(out)):
        for group in range(len(bounds) - 1):
            start, stop = bounds[group], bounds[group + 1]
            for place in range(start, stop):
                other = place + shifts[resample, group]
                out[resample, members[place]] = members[other - (other >= stop) * (stop - start)]


@kernel
def swap_trials(grid: Integers, strata: Integers, partners: Integers, out: Rows) -> None:
    """The same, from each trial's entry in `partners` (resample, trial), at the same step.

    `grid` has the rows by (trial, step), or -1. A partner with no row of that stratum there passes
    on to its own partner, so that every row is still used once.
    """
    for resample in range(len(out)):
        for trial in range(len(grid)):
            for step in range(grid.shape[1]):
                row, other = grid[trial, step], partners[resample, trial]
                if row < 0:
                    continue
                while grid[other, step] < 0 or strata[grid[other, step]] != strata[row]:
                    other = partners[resample, other]
                out[resample, row] = grid[other, step]


@inlined
def scale_down(draw: np.uint64, limit: int) -> int:
    """A whole number below `limit`, from the upper half of a random one."""
    return int(np.int64((draw >> _HALF) * np.uint64(limit) >> _HALF))


@inlined
def scramble(number: np.uint64) -> np.uint64:
    """The SplitMix64 mixer, which is one to one."""
    number += np.uint64(0x9E3779B97F4A7C15)
    number = (number ^ number >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    number = (number ^ number >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return number ^ number >> np.uint64(31)
