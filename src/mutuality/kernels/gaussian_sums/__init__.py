"""Sums of Gaussian kernels over all pairs of rows, in memory linear in n."""

from mutuality.arrays import Floats
from mutuality.kernels.gaussian_sums import direct, gridded
from mutuality.parallel import Workers

_FEW_ROWS = 300  # up to which a grid takes longer to set up than the pairs to sum


def gaussian_sums(points: Floats, workers: Workers) -> Floats:
    """For each point u of `points` (axis, row), the sum of exp(-|u - v|²/2) over all points v."""
    sums = gridded.sums if len(points) <= 2 and points.shape[1] > _FEW_ROWS else direct.sums
    return sums(points, workers)
