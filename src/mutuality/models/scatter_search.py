"""Random-start searches for the tightest half of the rows (Rousseeuw's MCD and MVE)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.kernels.covariances import pad_rows
from mutuality.kernels.ellipsoids import concentrate, measure_volumes
from mutuality.parallel import Workers

_MCD_STARTS = 500  # as Rousseeuw and Van Driessen advise
_MVE_STARTS_PER_VERTEX, _MOST_MVE_STARTS = 500, 3000  # a clean start gets rarer with each dimension
# Large samples are searched in rounds, after Rousseeuw and Van Driessen (1999).
_GROUPS, _ROWS_PER_GROUP, _SURVIVORS = 5, 300, 10
_LEAST_ROWS_PER_DIMENSION = 20  # a group must still hold many more rows than dimensions
_TYPICAL_STEPS = 10  # only to size the chunks


class _Fits(NamedTuple):
    centres: Floats
    covariances: Floats
    scores: Floats  # log volume, up to a constant; infinite for a singular start

    def best(self, count: int) -> "_Fits":
        """The best few. Equal scores mean that starts have met, so only one is kept."""
        distinct = np.unique(self.scores, return_index=True)[1][:count]
        return _Fits(*(field[distinct] for field in self))


def search_mcd(points: Floats, rng: np.random.Generator, workers: Workers) -> tuple[Floats, Floats]:
    """The centre and covariance of the half with the least determinant found."""
    dimensions, n = points.shape
    group_size = max(_ROWS_PER_GROUP, _LEAST_ROWS_PER_DIMENSION * dimensions)
    if n < 2 * group_size:
        fits = _starts(points, _MCD_STARTS, rng)
    else:
        pool = points[:, : _GROUPS * group_size]
        groups = np.array_split(pool, pool.shape[1] // group_size, axis=1)
        starts = [_starts(group, _MCD_STARTS // len(groups), rng) for group in groups]
        winners = [
            _score(concentrate, group, fits, _TYPICAL_STEPS, workers).best(_SURVIVORS)
            for group, fits in zip(groups, starts, strict=True)
        ]
        fits = _Fits(*map(np.concatenate, zip(*winners, strict=True)))
        fits = _score(concentrate, pool, fits, _TYPICAL_STEPS, workers).best(_SURVIVORS)
    best = _score(concentrate, points, fits, _TYPICAL_STEPS, workers).best(1)
    return best.centres[0], best.covariances[0]


def search_mve(points: Floats, rng: np.random.Generator, workers: Workers) -> tuple[Floats, Floats]:
    """The centre and shape of the smallest ellipsoid found that covers half of the rows."""
    count = min(_MVE_STARTS_PER_VERTEX * (len(points) + 1), _MOST_MVE_STARTS)
    best = _score(measure_volumes, points, _starts(points, count, rng), 1, workers).best(1)
    return best.centres[0], best.covariances[0]


def _starts(points: Floats, count: int, rng: np.random.Generator) -> _Fits:
    """Fits to random sets of d + 1 rows."""
    dimensions, n = points.shape
    vertices = points.T[_distinct_rows(n, dimensions + 1, count, rng)]
    centres = vertices.mean(axis=1)
    centred = vertices - centres[:, None]
    covariances = np.einsum("svi,svj->sij", centred, centred, order="C") / dimensions
    return _Fits(np.ascontiguousarray(centres), covariances, np.empty(count))


def _distinct_rows(n: int, size: int, count: int, rng: np.random.Generator) -> Integers:
    """`count` draws of `size` rows without replacement, by Floyd's method."""
    chosen = np.empty((count, size), np.int64)
    for slot, highest in enumerate(range(n - size, n)):
        row = rng.integers(highest + 1, size=count)
        chosen[:, slot] = np.where((chosen[:, :slot] == row[:, None]).any(axis=1), highest, row)
    return chosen


def _score(
    scorer: Callable[..., None], points: Floats, fits: _Fits, steps: int, workers: Workers
) -> _Fits:
    dimensions, n = points.shape
    seconds = len(fits.scores) * steps * n * (3 + dimensions**2 / 4) * 1e-9
    workers.run(scorer, pad_rows(points), n, *fits, size=len(fits.scores), seconds=seconds)
    return fits
