"""Many tests of conditional independence on one table."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from mutuality.data.angles import Period
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.handling import Duplicates, Rng, Serial, handling_of
from mutuality.data.tables import read_table
from mutuality.data.variables import Categorical, NanPolicy
from mutuality.estimators import Auto
from mutuality.inference.conditional import LEAST_ROWS, TableTester, notes_on_rows
from mutuality.inference.sequential import ENOUGH, test
from mutuality.parallel import Workers, serial_blas
from mutuality.progress import unwatched
from mutuality.settings import require_choice

_RESAMPLES = 999


class IndependenceTester:
    """Prepares a table once, and then tests its columns in about a millisecond each.

    The p-values come in closed form, for any mix of numbers and labels. Each test uses the rows
    that have all of its columns. Series, and traits of whole groups, are resampled as in
    `independence_test`, which is slower and gives no p-value under 0.001.

    The arguments are those of `pairwise`.

    Attributes:
        columns: The names of the columns.
        notes: What was done to the data.

    Examples:
        >>> import numpy as np, mutuality as mu
        >>> cause, *noise = np.random.default_rng(0).normal(size=(3, 500))
        >>> table = {"cause": cause, "a": cause**2 + noise[0], "b": abs(cause) + noise[1]}
        >>> tester = mu.IndependenceTester(table)
        >>> tester.pvalue("a", "b") < 0.01, tester.pvalue("a", "b", given="cause") < 0.01
        (True, False)
    """

    def __init__(
        self,
        table: Any,
        *,
        groups: Any = None,
        time: Any = None,
        nan_policy: NanPolicy = "omit",
        categorical: Categorical = None,
        period: Period = None,
        duplicates: Duplicates = "auto",
        serial: Serial = "auto",
        rng: Rng = 0,
        workers: int | None = None,
    ) -> None:
        handling = handling_of(categorical, period, nan_policy, duplicates, serial, rng)
        with Workers(workers) as threads:
            self._table = read = read_table(table, None, None, handling, threads, groups, time)
        self.columns: list[Any] = [read.names[column] for column in read.features]
        self.notes: tuple[str, ...] = (*read.dataset.notes, *notes_on_rows(read.dataset))
        self._tester = TableTester(read.dataset) if isinstance(read.dataset, Dataset) else None

    def pvalue(self, x: Any, y: Any, given: Any = ()) -> float:
        """The chance of this much dependence, if `given` explained all that `x` and `y` share.

        Each is a column's name or else its position, and `given` may be several. A column that
        is constant, or a function of `given`, gets 1.
        """
        is_one = isinstance(given, str) or not isinstance(given, Iterable)
        is_one = is_one or (isinstance(given, tuple) and given in self.columns)
        others = () if given is None else [given] if is_one else given
        sides = sorted([self._column("x", x), self._column("y", y)])
        known = sorted({self._column("given", one) for one in others})
        if len({*sides, *known}) < 2 + len(known):
            raise ValueError("x, y and given must be different columns")
        query = Batch(np.array([sides + known]), 1, 1)
        dataset, tester = self._table.dataset, self._tester
        if tester is None:  # a sparse table unpacks only these columns
            dataset = dataset.take(query.columns[0])
            query, tester = Batch(np.arange(query.dimensions)[None], 1, 1), TableTester(dataset)
        with serial_blas:
            (found,) = tester(query, Workers(1), unwatched)
            if found["is_series"]:
                (found,) = test(Auto(), _RESAMPLES, ENOUGH, dataset, query, Workers(1), unwatched)
        if found["reason"]:
            raise ValueError(found["reason"])
        if found["n"] < LEAST_ROWS:
            names = ", ".join(dataset.names[column] for column in query.columns[0])
            raise ValueError(
                f"too few rows have all of {names}: {found['n']}, and a test needs {LEAST_ROWS}"
            )
        return float(np.fmin(found["pvalue"], 1))

    def __repr__(self) -> str:
        return (
            f"IndependenceTester of {len(self.columns):,} columns, {self._table.dataset.n:,} rows"
        )

    def _column(self, role: str, key: Any) -> int:
        if (count := self.columns.count(key)) > 1:
            raise ValueError(f"several columns are named {key!r}. Give its position")
        if not (count or (isinstance(key, Integral) and 0 <= int(key) < len(self.columns))):
            require_choice(role, key, self.columns)
        column = self._table.features[self.columns.index(key) if count else int(key)]
        if problem := self._table.dataset.problems.get(column):
            raise ValueError(problem)
        return column
