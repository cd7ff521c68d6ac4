"""Every pair of columns, and every feature against one target."""

import dataclasses
import math
from functools import partial
from typing import Any

import numpy as np

from mutuality.analyses.pairs import matrix_of, require_matrix, smallest_pvalue, tiles
from mutuality.arrays import Integers
from mutuality.data.angles import Period
from mutuality.data.batch import Batch
from mutuality.data.handling import Duplicates, Rng, Serial, handling_of
from mutuality.data.refine import require_room
from mutuality.data.tables import Table, read_table
from mutuality.data.variables import Categorical, NanPolicy
from mutuality.engine.answers import estimate
from mutuality.engine.running import Execution, stream
from mutuality.estimators import Estimator, resolve
from mutuality.inference.sequential import test_in_rounds
from mutuality.parallel import Workers
from mutuality.results.tables import Matrix, Ranking
from mutuality.settings import require_number


def pairwise(
    table: Any,
    targets: Any = None,
    *,
    given: Any = None,
    test: bool = False,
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
) -> Matrix:
    """The mutual information of every two columns of `table`, or of each with each of `targets`.

    Each cell is what `mutual_info` gives for that pair, on the rows that have both. The diagonal
    is NaN, and so are the cells of a column that cannot be used; `reasons` says why.

    Args:
        table: An array, a dict of columns, or a pandas, polars or pyarrow table.
        targets: The same, or the name of a column of `table`.
        given: Variables to condition every pair on, or the name of a column of `table`.
        test: Whether to add p-values, and q-values that control the false discovery rate.
        client: A `dask.distributed.Client` to run on. It never changes the result.
        progress: Whether long work shows a bar. By default it does in terminals and notebooks.

    The other arguments are those of `mutual_info`.

    Examples:
        >>> import numpy as np, mutuality as mu
        >>> a, b, noise = np.random.default_rng(0).normal(size=(3, 1000))
        >>> matrix = mu.pairwise({"a": a, "b": b, "c": a**2 + noise}, test=True)
        >>> matrix.values[0].round(1), matrix.qvalues[0] < 0.05
        (array([nan, 0. , 0.4]), array([False, False,  True]))
    """
    handling = handling_of(categorical, period, nan_policy, duplicates, serial, rng)
    method = resolve(estimator)
    require_number("base", base, above=1)
    with Workers(workers) as threads:
        read = read_table(table, targets, given, handling, threads)
        if not read.targets and len(read.features) < 2:
            raise ValueError("the table has only one column, so there is no pair")
        across = np.array(read.targets or read.features)[:, None]
        return _measure(read, across, method, Execution(threads, client, progress), test, base)


def rank_features(
    features: Any,
    target: Any,
    *,
    given: Any = None,
    test: bool = False,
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
) -> Ranking:
    """Order the columns of `features` by how much each one alone tells about `target`.

    `target` is one or more columns, taken together, or the name of a column of `features`.
    The keywords are those of `pairwise`.

    Examples:
        >>> import numpy as np, mutuality as mu
        >>> a, b, noise = np.random.default_rng(0).normal(size=(3, 1000))
        >>> mu.rank_features({"a": a, "b": b}, b**2 + noise).features
        ['b', 'a']
    """
    handling = handling_of(categorical, period, nan_policy, duplicates, serial, rng)
    method = resolve(estimator)
    require_number("base", base, above=1)
    with Workers(workers) as threads:
        read = read_table(features, target, given, handling, threads)
        name, across = read.joined_target(), np.array([read.targets])
        execution = Execution(threads, client, progress)
        matrix = _measure(
            read._replace(targets=read.targets[:1]), across, method, execution, test, base
        )
    return dataclasses.replace(matrix, columns=[name]).ranking()


def _measure(
    table: Table, across: Integers, method: Estimator, execution: Execution, test: bool, base: float
) -> Matrix:
    """`across` has the dataset's columns for each column of the matrix."""
    dataset, down = table.dataset, np.array(table.features)[:, None]
    require_room(dataset.n, 1 + across.shape[1] + len(table.given))
    require_matrix(len(down), len(across))

    def queries(cells: Integers) -> Batch:
        return Batch.of(down[cells[:, 0]], across[cells[:, 1]], table.given)

    blocks = list(tiles(dataset, len(down), len(across) if table.targets else None))
    cells, task = np.concatenate(blocks), partial(estimate, method)
    found = stream(task, dataset, map(queries, blocks), execution, "Estimating", len(cells))
    answers, pvalues = np.concatenate([answers for _, answers in found]), None
    if test:
        pvalues, tested = np.full(len(cells), np.nan), np.flatnonzero(answers["n"])
        smallest = smallest_pvalue(len(tested))
        outcomes = test_in_rounds(dataset, queries(cells[tested]), method, execution, smallest)
        pvalues[tested] = outcomes["pvalue"]
    return matrix_of(table, cells, answers, pvalues, method, base)
