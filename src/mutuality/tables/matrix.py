"""Every pair of columns, and every feature against one target."""

import math
from typing import Any

import numpy as np

from mutuality.data.angles import Period
from mutuality.data.copies import Duplicates
from mutuality.data.gaps import NanPolicy
from mutuality.data.handling import Handling, Rng
from mutuality.data.serial import Serial
from mutuality.data.variables import Categorical
from mutuality.estimators import Estimator, resolve
from mutuality.settings import require_number
from mutuality.tables.columns import Columns, joined, read_table
from mutuality.tables.grid import Grid, Means
from mutuality.tables.results import Matrix, Ranking
from mutuality.tables.tiles import Question, notes_on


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
    handling = Handling(categorical, period, nan_policy, duplicates, serial, rng).checked()
    columns = read_table(table, targets, given, handling)
    question = Question(resolve(estimator), handling, columns.given)
    return matrix_of(columns, question, Means(workers, client, progress), test, base)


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
    handling = Handling(categorical, period, nan_policy, duplicates, serial, rng).checked()
    columns = read_table(features, target, given, handling)
    columns = columns._replace(targets=[joined(columns.targets)])
    question = Question(resolve(estimator), handling, columns.given)
    return matrix_of(columns, question, Means(workers, client, progress), test, base).ranking()


def matrix_of(
    columns: Columns, question: Question, means: Means, test: bool, base: float
) -> Matrix:
    require_number("base", base, above=1)
    if not columns.targets and len(columns.features) < 2:
        raise ValueError("the table has only one column, so there is no pair")
    grid = Grid(columns.features, columns.targets, question, means)
    cells = grid.estimates()
    notes = [*columns.notes, *notes_on(cells, columns.notes)]
    pvalues, qvalues = grid.tested(cells) if test else (None, None)
    fields = [cells[name] for name in ("value", "stderr", "n", "lower_bound", "reason")]
    if question.is_symmetric and not columns.targets:
        fields = [np.where(grid.wanted, field, field.T) for field in fields]
        if pvalues is not None and qvalues is not None:
            pvalues, qvalues = np.fmin(pvalues, pvalues.T), np.fmin(qvalues, qvalues.T)
    values, stderr, n, lower_bound, reasons = map(np.array, fields)
    return Matrix(
        values=values / math.log(base),
        stderr=stderr / math.log(base),
        n=n,
        lower_bound=lower_bound,
        reasons=reasons,
        pvalues=pvalues,
        qvalues=qvalues,
        base=float(base),
        estimator=question.estimator.name,
        notes=tuple(notes),
        _library=columns.library,
        rows=[item.name for item in columns.features],
        columns=[item.name for item in columns.targets or columns.features],
        is_square=not columns.targets,
        is_directed=not question.is_symmetric,
    )
