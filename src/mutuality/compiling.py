"""Small jobs that between them reach every kernel, so that no later job has to compile."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import sparse

import mutuality as mu
from mutuality.estimators import BY_NAME, KSG
from mutuality.progress import progress_bar


def warmup(*, progress: bool | None = None) -> None:
    """Compile everything now and keep it on disk, as when building a container image."""
    jobs = list(_jobs())
    with progress_bar(progress, "Compiling", len(jobs)) as tick:
        for job in jobs:
            job()
            tick(1)


def _jobs() -> Iterator[Callable[[], object]]:
    x, noise, z = np.random.default_rng(0).normal(size=(3, 350))
    y = np.sin(3 * x) + noise / 10
    for estimator in (*BY_NAME.values(), KSG(variant=2)):
        yield partial(mu.mutual_info, x, y, estimator=estimator)
        yield partial(mu.mutual_info, x, y.round(1), given=z, estimator=estimator)
    yield partial(mu.mutual_info, np.cos(9 * x) + noise / 100, np.sin(9 * x) + z / 100)
    yield partial(mu.mutual_info, x > 0, y > 0)
    yield partial(mu.mutual_info, x > 0, y > 0, given=z)
    classes = np.repeat([0, 6, 1, 5, 2, 4, 3], 50)
    yield partial(mu.mutual_info, classes + x / 99, classes + z / 99)
    yield partial(mu.entropy, x.round(1))
    yield partial(mu.mutual_info, *np.indices((3, 3)).reshape(2, -1))
    yield partial(mu.mutual_info, x.repeat(2), y.repeat(2))
    yield partial(mu.pairwise, np.c_[x, y, z.round(1)], test=True, progress=False)
    yield lambda: mu.pairwise(sparse.csc_array(np.c_[x, y].clip(0)), progress=False).to_dict()
    yield lambda: mu.mutual_info(x > 0, y > 0).strength
    yield partial(mu.network, {"x": x > 0, "y": y > 0}, progress=False)
    yield partial(mu.independence_test, x, y, n_resamples=9)
    yield partial(mu.transfer_entropy, x, y, theiler=2, test=True, n_resamples=9)
    yield partial(mu.transfer_entropy, x, y, groups=np.arange(350) // 50, test=True, n_resamples=9)
    yield partial(mu.lagged_mutual_info, x, y, lags=1, theiler=2, progress=False)
