"""The rearrangements of y that would leave the data as likely, if x and y were independent."""

import numpy as np

from mutuality.arrays import Floats, Integers, Rows
from mutuality.kernels.shuffles import permute, rotate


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
        self._seed, n = seed, len(groups)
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
        known = len(self._shares[resamples.start : resamples.stop])
        shares[:known, 0, 0], shares[:known, 0, 1:] = (
            self._shares[resamples.start : resamples.stop],
            0,
        )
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


def inverses(orders: Rows) -> Rows:
    """For each resample, where each row's y is put."""
    out, rows = np.empty_like(orders), np.arange(orders.shape[1], dtype=np.uint32)
    for inverse, order in zip(out, orders, strict=True):
        inverse[order] = rows
    return out
