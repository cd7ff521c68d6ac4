"""The rearrangements of y that would leave the data as likely, if x and y were independent."""

import numpy as np

from mutuality.arrays import Integers, Rows
from mutuality.numerics.shuffles import permute, rotate


class Permutations:
    """Shuffles rows within their cells."""

    most: float = np.inf  # resamples that can be drawn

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
    """Turns each group round in time, which keeps every series as smooth as it was."""

    def __init__(self, groups: Integers, times: Rows, seed: int) -> None:
        self._members = np.lexsort((times, groups)).astype(np.uint32)
        self._sizes = np.bincount(groups)
        self._bounds = np.append(0, self._sizes.cumsum())
        self._seed = seed
        self.courses = np.split(self._members, self._bounds[1:-1])
        # One series has few shifts, and to repeat any would overstate the resolution.
        self._turns = np.random.default_rng(seed).permutation(len(groups) - 1) + 1
        self.most: float = len(self._turns) if len(self._sizes) == 1 else np.inf

    def draw(self, resamples: range) -> Rows:
        if len(self._sizes) == 1:
            shifts = self._turns[resamples.start : resamples.stop, None]
        else:
            shifts = np.array(
                [np.random.default_rng([self._seed, i]).integers(self._sizes) for i in resamples]
            )
        out = np.empty((len(resamples), len(self._members)), np.uint32)
        rotate(self._members, self._bounds, shifts, out)
        return out


def inverses(orders: Rows) -> Rows:
    """For each resample, where each row's y is put."""
    out, rows = np.empty_like(orders), np.arange(orders.shape[1], dtype=np.uint32)
    for inverse, order in zip(out, orders, strict=True):
        inverse[order] = rows
    return out
