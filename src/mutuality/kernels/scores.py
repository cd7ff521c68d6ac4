"""Normal scores: each value replaced by the normal quantile of its rank."""

import functools

import numpy as np
from scipy import special

from mutuality.arrays import Floats
from mutuality.kernels.column import Column, reordered

_JITTER = 0.5  # of a rank
_MOST_CACHED_ROWS = 200_000  # keeps the cache under 26 MB


def normal_scores(column: Column, stream: int | None = None) -> Column:
    """Evenly spaced ranks tie in distance. A `stream` number moves each a little, its own way."""
    n = len(column.values)
    ascending = (_cached_quantiles if n <= _MOST_CACHED_ROWS else _quantiles)(n, stream)
    return reordered(ascending, column.order)


def _quantiles(n: int, stream: int | None) -> Floats:
    ranks = np.arange(n) + 0.5
    if stream is not None:
        ranks += (np.random.default_rng(stream).random(n) - 0.5) * _JITTER
    return np.asarray(special.ndtri(ranks / n))


_cached_quantiles = functools.lru_cache(maxsize=16)(_quantiles)
