"""The rearrangements of y that would leave the data as likely, if x and y were independent."""

import numpy as np

from mutuality.arrays import Floats, Integers, Rows
from mutuality.data.clock import Clock
from mutuality.kernels.shuffles import permute, rotate, swap_trials
from mutuality.kernels.tallies import combine

_ENOUGH_TRIALS = 8  # which have 40,320 orders


class Permutations:
    """Shuffles rows within their cells."""

    def __init__(self, cells: Integers, seed: int) -> None:
        self._members = cells.argsort(kind="stable").astype(np.uint32)
        self._bounds = np.append(0, np.bincount(cells).cumsum())
        self._seed = seed

    def draw(self, resamples: range) -> Rows:
        """As (resample, row): the row whose y is put there."""
        out = np.empty((len(resamples), len(self._members)), np.uint32)
        permute(self._members, self._bounds, self._seed, resamples.start, out)
        return out


class Shifts:
    """Shifts the rows round in time, which keeps every series as smooth as it was.

    Each group shifts on its own. Its strata all shift by the same share of their rows, so that
    those which alternate, like the hours of a day, stay in step.
    """

    def __init__(self, groups: Integers, strata: Integers, times: Rows, seed: int) -> None:
        self._members = np.lexsort((times, strata)).astype(np.uint32)
        self._bounds = np.append(0, np.bincount(strata).cumsum())
        self._group_of = groups[self._members[self._bounds[:-1]]]
        self._seed, n = seed, int(np.diff(self._bounds).max())
        # Each of the n - 1 shifts of the longest stratum once, in random order.
        self._shares = (np.random.default_rng(seed).permutation(n - 1) + 1.5) / n
        self.trials = np.split(np.lexsort((times, groups)), np.bincount(groups).cumsum()[:-1])

    def draw(self, resamples: range) -> Rows:
        count, is_one = len(self.trials), len(self.trials) == 1
        if is_one and resamples.stop <= len(self._shares):
            return self.shifted(self._shares[resamples.start : resamples.stop, None])
        shares = np.array(
            [np.random.default_rng([self._seed, i]).random((count, 3)) for i in resamples]
        )
        if not is_one:
            return self.shifted(shares[:, :, 0])
        # One series has few shifts. Once each is used, its two halves shift on their own as well.
        unused = self._shares[resamples.start : resamples.stop]
        shares[: len(unused), 0, 0] = unused
        shares[: len(unused), 0, 1:] = 0
        halves = np.sort(np.append(self._bounds, (self._bounds[1:] + self._bounds[:-1]) // 2))
        within = self._rotated(halves, np.tile(shares[:, 0, 1:], len(self._group_of)))
        return np.take_along_axis(within, self.shifted(shares[:, :, 0]), axis=1)

    def shifted(self, shares: Floats) -> Rows:
        """By these shares of their rows, as (resample, group)."""
        return self._rotated(self._bounds, shares.take(self._group_of, axis=1))

    def _rotated(self, bounds: Integers, shares: Floats) -> Rows:
        out = np.empty((len(shares), len(self._members)), np.uint32)
        rotate(self._members, bounds, (shares * np.diff(bounds)).astype(np.int64), out)
        return out


class TrialShuffles:
    """Pairs each trial with another at the same steps, which keeps the response that they share.

    A few trials have too few orders, so those are also shifted, all by the same step.
    """

    def __init__(self, clock: Clock, strata: Integers, shifts: Shifts, seed: int) -> None:
        """`clock` is by the sample's row."""
        trials, steps = (combine([u], len(strata)) for u in (clock.trials, clock.positions))
        self._grid = np.full((trials.max() + 1, steps.max() + 1), -1)
        self._grid[trials, steps] = np.arange(len(strata))
        self._strata, self._shifts, self._seed, self.trials = strata, shifts, seed, shifts.trials

    def draw(self, resamples: range) -> Rows:
        size = len(self.trials) + 1
        return self.moved(
            np.array([np.random.default_rng([self._seed, i]).random(size) for i in resamples])
        )

    def moved(self, draws: Floats, backwards: bool = False) -> Rows:
        """From uniform numbers, as (resample, one more than there are trials)."""
        partners = draws[:, 1 : len(self.trials) + 1].argsort(axis=1)
        out = np.empty((len(draws), len(self._strata)), np.uint32)
        swap_trials(self._grid, self._strata, partners, out)
        if len(self.trials) < _ENOUGH_TRIALS:
            shifted = self._shifts.shifted(draws[:, :1].repeat(len(self.trials), axis=1))
            out = np.take_along_axis(shifted, out, axis=1)
        return inverses(out) if backwards else out


def inverses(orders: Rows) -> Rows:
    """For each resample, where each row's y is put."""
    out, rows = np.empty_like(orders), np.arange(orders.shape[1], dtype=np.uint32)
    for inverse, order in zip(out, orders, strict=True):
        inverse[order] = rows
    return out
