"""A rough look at how much of a link each of many conditions leaves, to choose which to test.

It takes the columns of a condition to add up, so one matrix of products serves for all conditions.
"""

import numpy as np

from mutuality.arrays import Floats, Integers

FUNCTIONS, _OF_A_SIDE = 6, 4  # of each column
_RIDGE = 1e-3  # of a variance


def information_left(functions: Floats, queries: Integers) -> Floats:
    """In nats, as if the functions were normal. They are (column, function, row), of length 1 or 0.

    Each query has the places of x, of y and of its condition.
    """
    flat = functions.reshape(-1, functions.shape[2])
    products = flat @ flat.T + _RIDGE * np.eye(len(flat))
    places = queries[..., None] * FUNCTIONS + np.arange(FUNCTIONS)
    blocks = places[:, 2:].reshape(len(queries), -1), *places[:, :2, :_OF_A_SIDE].swapaxes(0, 1)
    order = np.concatenate(blocks, axis=1)
    factors = np.linalg.cholesky(products[order[:, :, None], order[:, None]])
    # The last rows factor what the condition leaves of y, and their last block what x leaves too.
    left = factors[:, -_OF_A_SIDE:, -2 * _OF_A_SIDE :]
    blocks_left = left, left[..., _OF_A_SIDE:]
    before, after = (np.linalg.slogdet(one @ one.swapaxes(1, 2))[1] for one in blocks_left)
    return np.asarray((before - after) / 2)
