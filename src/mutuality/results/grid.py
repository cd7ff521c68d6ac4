"""Which cells of a matrix are pairs, and the place of each in a flat list of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mutuality import limits
from mutuality.arrays import Integers
from mutuality.lazy import cached_property

NO_PAIR = -1  # the place of a cell on the diagonal
_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class Grid:
    """Pairs are listed row by row. If they have no direction, only those above the diagonal are."""

    height: int
    width: int
    is_square: bool  # whether the rows and the columns are the same variables
    is_directed: bool = False

    @property
    def is_mirrored(self) -> bool:
        return self.is_square and not self.is_directed

    @property
    def size(self) -> int:
        return self.height * (self.width - self.is_square) // (1 + self.is_mirrored)

    @cached_property
    def _starts(self) -> Integers:
        """The place of each row's first pair."""
        rows = np.arange(self.height)
        lengths = self.width - self.is_square - self.is_mirrored * rows
        return np.asarray(lengths.cumsum() - lengths)

    def places(self, down: Integers, across: Integers) -> Integers:
        """Of these cells, which may be given as a column and a row to broadcast."""
        if not self.is_square:
            return self._starts[down] + across
        if self.is_directed:
            places = self._starts[down] + across - (across > down)
        else:
            places = self._starts[np.minimum(down, across)] + np.abs(across - down) - 1
        return np.where(down == across, NO_PAIR, places)

    def cells(self, places: Integers) -> tuple[Integers, Integers]:
        down = self._starts.searchsorted(places, "right") - 1
        across = places - self._starts[down]
        if self.is_mirrored:
            return down, across + down + 1
        return down, across + (self.is_square & (across >= down))

    def tiles(self, height: int, width: int) -> Iterator[Integers]:
        """The places of all pairs, block by block."""
        for top in range(0, self.height, height):
            down = np.arange(top, min(top + height, self.height))[:, None]
            for left in range(top * self.is_mirrored, self.width, width):
                across = np.arange(left, min(left + width, self.width))
                places = self.places(down, across)
                if self.is_square and left < top + height:
                    places = places[down < across if self.is_mirrored else down != across]
                if places.size:
                    yield places.ravel()

    def spread(self, at: Callable[[Integers], NDArray[Any]]) -> NDArray[Any]:
        """An array of rows by columns, from a function that gives what is at some places."""
        dtype, shape = at(np.arange(0)).dtype, (self.height, self.width)
        job = f"an array of {self.height:,} by {self.width:,}"
        limits.require_memory(dtype.itemsize * self.height * self.width, job)
        array, step = np.empty(shape, dtype), max(_CELLS_AT_ONCE // self.width, 1)
        for top in range(0, self.height, step):
            down, left = np.arange(top, min(top + step, self.height)), top * self.is_mirrored
            block = at(self.places(down[:, None], np.arange(left, self.width)))
            array[top : top + step, left:] = block
            if self.is_mirrored:
                array[left:, top : top + step] = block.T
        return array
