"""Picks features one at a time, each for what it adds to those already picked."""

import math
from typing import Any, get_args

import numpy as np

from mutuality.analyses.search import Criterion, Search
from mutuality.data.angles import Period
from mutuality.data.handling import Duplicates, Rng, Serial, handling_of
from mutuality.data.refine import require_room
from mutuality.data.tables import read_table
from mutuality.data.variables import Categorical, NanPolicy
from mutuality.engine.running import Execution
from mutuality.estimators import Estimator, resolve
from mutuality.parallel import Workers, serial_blas
from mutuality.results.tables import Selection
from mutuality.settings import require_choice, require_integer, require_number, require_share


def select_features(
    features: Any,
    target: Any,
    n_features: int | None = None,
    *,
    criterion: Criterion = "cmi",
    level: float = 0.05,
    given: Any = None,
    groups: Any = None,
    time: Any = None,
    estimator: str | Estimator = "auto",
    base: float = math.e,
    nan_policy: NanPolicy = "omit",
    categorical: Categorical = None,
    period: Period = None,
    duplicates: Duplicates = "auto",
    serial: Serial = "auto",
    rng: Rng = 0,
    workers: int | None = None,
    client: Any = None,
    progress: bool | None = None,
) -> Selection:
    """Pick the columns of `features` that together tell most about `target`, without repeats.

    Args:
        features: As for `rank_features`, and so is `target`.
        n_features: How many to pick. None picks only those that depend on the target given the
            ones before them, and stops when there is none.
        criterion: The gain of a feature f, for target y and picked features s. "cmi" is
            I(f; y | all s), "jmi" the mean of I(f; y | s), and "mrmr" I(f; y) - mean of I(f; s).
        level: The chance, at each step, of picking a feature when none adds anything.

    The other arguments are those of `pairwise`.

    Examples:
        >>> import numpy as np, mutuality as mu
        >>> a, b, c, noise = np.random.default_rng(0).normal(size=(4, 500))
        >>> table = {"a": a, "twice a": 2 * a, "b": b, "c": c}
        >>> mu.select_features(table, 2 * a + b + noise).features
        ['a', 'b']
    """
    handling = handling_of(categorical, period, nan_policy, duplicates, serial, rng)
    method = resolve(estimator)
    require_choice("criterion", criterion, get_args(Criterion))
    require_share("level", level)
    require_number("base", base, above=1)
    if n_features is not None:
        require_integer("n_features", n_features, at_least=1)
    with Workers(workers) as threads, serial_blas:
        table = read_table(features, target, given, handling, threads, groups, time)
        table.joined_target()
        require_room(table.dataset.n, 1 + len(table.targets) + len(table.given))
        search = Search(table, method, Execution(threads, client, progress))
        gains, rows, pvalues = np.reshape(search.run(n_features, criterion, level), (-1, 3)).T
    return Selection(
        features=[table.names[column] for column in search.picked],
        indices=[table.features.index(column) for column in search.picked],
        gains=gains / math.log(base),
        n=rows.astype(np.int64),
        pvalues=None if n_features else pvalues,
        base=float(base),
        estimator=method.name,
        notes=tuple(dict.fromkeys([*table.dataset.notes, *search.notes])),
        _library=table.library,
    )
