import numpy as np
import pytest

from mutuality.kernels.moments.bins import cut, empty_binned
from mutuality.kernels.moments.fine import close_in_both


def test_close_pairs_equal_their_twin(rng):
    n, binned = 400, empty_binned(2, 400)
    x, noise = rng.normal(size=(2, n))
    for slot, values in enumerate([x, x + 2 * noise]):
        order, no_gaps = values.argsort().astype(np.uint32), np.zeros(n, np.int32)
        cut(order, values[order], no_gaps, np.bool_(False), binned, slot, np.empty(n, np.int64))
    ranks = [u.argsort().argsort() // 4 * 4 for u in (x, x + 2 * noise)]  # in runs of four
    across, up = (np.subtract.outer(u, u)[np.triu_indices(n, 1)] for u in ranks)
    in_x, in_y = np.abs(across) <= 16, np.abs(up) <= 16
    expected = in_x.sum() * in_y.mean()
    slope = np.sign(across * up)[in_x & in_y].sum()
    excess, spread, _ = close_in_both(binned, 0, 1, np.empty((3, n), np.int32))
    assert excess == pytest.approx((in_x & in_y).sum() - expected + abs(slope))
    assert spread == pytest.approx(np.sqrt(2 * expected))
