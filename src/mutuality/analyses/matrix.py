"""Every pair of columns, and every feature against one target."""

import dataclasses
import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from mutuality.analyses.pairs import matrix_of, require_matrix, smallest_pvalue, tile_shape
from mutuality.arrays import Floats, Integers
from mutuality.data.angles import Period
from mutuality.data.batch import Batch
from mutuality.data.handling import Duplicates, Rng, Serial, handling_of
from mutuality.data.refine import require_room
from mutuality.data.tables import Table, read_table
from mutuality.data.variables import Categorical, NanPolicy
from mutuality.engine.answers import estimate
from mutuality.engine.descriptions import Descriptions, describe, without_unordered
from mutuality.engine.running import Execution, parts_of, stream
from mutuality.estimators import Estimator, resolve
from mutuality.inference.sequential import test_in_rounds
from mutuality.parallel import Workers
from mutuality.results.grid import Grid
from mutuality.results.store import Store
from mutuality.results.tables import Matrix, Ranking
from mutuality.settings import require_number


def pairwise(
    table: Any,
    targets: Any = None,
    *,
    given: Any = None,
    groups: Any = None,
    time: Any = None,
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
        table: An array, a dict of columns, a pandas, polars or pyarrow table, a SciPy sparse
            matrix, or AnnData, of which X is measured.
        targets: The same, or the name of a column of `table` or of its `obs`.
        given: Variables to condition every pair on, or such a name.
        groups: Each row's subject or trial, or such a name.
        time: Each row's time, or a column's name. By default it is a dated pandas index, or else
            the first column of dates, if those are evenly spaced.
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
        read = read_table(table, targets, given, handling, threads, groups, time)
        if not read.targets and len(read.features) < 2:
            raise ValueError("the table has only one column, so there is no pair")
        across = np.array(read.targets or read.features)[:, None]
        return _measure(read, across, method, Execution(threads, client, progress), test, base)


def rank_features(
    features: Any,
    target: Any,
    *,
    given: Any = None,
    groups: Any = None,
    time: Any = None,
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
        read = read_table(features, target, given, handling, threads, groups, time)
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
    dataset, grid = table.dataset, Grid(len(table.features), len(across), not table.targets)
    require_room(dataset.n, 1 + across.shape[1] + len(table.given))
    require_matrix(grid, test)
    down, threads = np.array(table.features)[:, None], execution.workers.requested
    pairs = _Pairs(table, grid, down, across, method, threads, execution.progress)
    store, task = Store(grid.size, base, pairs.describe), partial(estimate, method)
    parts = map(pairs.queries, pairs.tiles())
    found = stream(task, dataset, parts, execution, "Estimating", grid.size)
    for (_, answers), places in zip(found, pairs.tiles(), strict=True):
        store.put(places, answers)
    return matrix_of(table, grid, store, pairs.pvalues(store, execution) if test else None, method)


@dataclasses.dataclass
class _Pairs:
    """The queries behind the cells of a matrix, which keeps them to describe its cells later."""

    table: Table
    grid: Grid
    down: Integers  # the dataset's columns for each row of the matrix
    across: Integers
    method: Estimator
    threads: int | None
    progress: bool | None

    def tiles(self) -> Iterator[Integers]:
        are_pairs = self.across.shape[1] + len(self.table.given) == 1
        return self.grid.tiles(*tile_shape(self.grid, self.table.dataset.n, are_pairs))

    def queries(self, places: Integers) -> Batch:
        rows, columns = self.grid.cells(places)
        return Batch.of(self.down.take(rows, 0), self.across.take(columns, 0), self.table.given)

    def pvalues(self, store: Store, execution: Execution) -> Floats:
        tested = np.concatenate([places[store.read("n", places) > 0] for places in self.tiles()])
        batch, smallest = self.queries(tested), smallest_pvalue(len(tested))
        outcomes = test_in_rounds(self.table.dataset, batch, self.method, execution, smallest)
        failed = outcomes["n"] == 0
        store.withdraw(tested[failed], outcomes[failed])
        pvalues = np.full(self.grid.size, np.nan)
        pvalues[tested] = outcomes["pvalue"]
        return pvalues

    def describe(self, places: Integers, with_trend: bool) -> Descriptions:
        dataset, task = self.table.dataset, partial(describe, self.method, with_trend)
        rows, columns = self.grid.cells(places)
        height, width = tile_shape(self.grid, dataset.n)
        by_tile = np.lexsort((columns // width, rows // height))
        batch = self.queries(places[by_tile])
        with Workers(self.threads) as workers:
            execution, parts = Execution(workers, None, self.progress), parts_of(dataset, batch)
            answers = stream(task, dataset, parts, execution, "Describing", len(batch))
            found = np.concatenate([own for _, own in answers])
        found[by_tile] = without_unordered(found, batch, self.table.is_unordered).copy()
        return found
