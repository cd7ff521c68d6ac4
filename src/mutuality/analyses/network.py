"""The direct links among the columns of a table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from mutuality import limits
from mutuality.analyses.edges import EdgeEstimates, columns_named, usable_columns
from mutuality.analyses.pairs import tile_shape
from mutuality.analyses.skeleton import Pair, Query, Skeleton
from mutuality.arrays import Integers
from mutuality.data.angles import Period
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.handling import Duplicates, Rng, Serial, handling_of
from mutuality.data.tables import Table, read_table
from mutuality.data.variables import Categorical, NanPolicy
from mutuality.engine.answers import Answers, blank_answers
from mutuality.engine.running import Execution, parts_of, stream
from mutuality.estimators import Auto, Estimator, resolve
from mutuality.inference.components import Outcome
from mutuality.inference.conditional import (
    LEAST_ROWS,
    notes_on_rows,
    rank_conditions,
    test_in_closed_form,
)
from mutuality.inference.sequential import test_in_rounds
from mutuality.inference.tails import test_by_moments
from mutuality.parallel import Workers
from mutuality.progress import Tick, unwatched
from mutuality.results.grid import Grid
from mutuality.results.networks import Edge, Network
from mutuality.settings import listed, require_integer, require_number, require_share

_LEAST_PART, _LEAST_RANKED = 200, 2000  # queries, which repay preparing their columns
_MANY_PAIRS = 2000  # from which a look at their moments repays a second test of those that pass
_HEADROOM = 3  # resampling resolves p-values at least this much below the level


def network(
    table: Any,
    *,
    level: float = 0.01,
    sources: Any = None,
    max_given: int = 4,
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
) -> Network:
    """Find the pairs of columns whose dependence no small set of other columns explains.

    Args:
        table: As for `pairwise`.
        level: Bounds the chance that a given unlinked pair is kept. Among many pairs the bar
            rises, so that such pairs are also at most 5 × `level` of the edges, on average.
        sources: Names of the only columns that can act on others, such as transcription factors.
            Every edge has one at its first end, and only they can explain a pair.
        max_given: The most columns in a set that explains a pair, beside `given`.
        given: Variables to condition every test on, or their names.
        estimator: For the edges' values. It has no say in which edges there are.

    The other arguments are those of `pairwise`.

    Examples:
        >>> import numpy as np, mutuality as mu
        >>> a, *noise = np.random.default_rng(0).normal(size=(3, 500))
        >>> b = a**2 + noise[0]
        >>> net = mu.network({"a": a, "b": b, "c": np.tanh(b) + noise[1]})
        >>> sorted(net.edges), net.explained_by("a", "c")
        ([('a', 'b'), ('b', 'c')], ['b'])
    """
    handling = handling_of(categorical, period, nan_policy, duplicates, serial, rng)
    method = resolve(estimator)
    require_share("level", level)
    require_integer("max_given", max_given, at_least=0, at_most=limits.GIVEN)
    require_number("base", base, above=1)
    with Workers(workers) as threads:
        read = read_table(table, None, given, handling, threads, groups, time)
        read = _without_time(read)
        columns, acting = usable_columns(read), columns_named(read, sources)
        tests = _Tests(read, columns, acting, level, Execution(threads, client, progress))
        skeleton = Skeleton(tests, level, acting)
        skeleton.search(max_given)
    links = sorted(skeleton.links.items(), key=lambda item: item[1].rank)
    ends = [pair if pair[0] in acting else pair[::-1] for pair, _ in links]
    queries = [Batch.of([x], [y], [*read.given, *link.given]) for (x, y), link in links]
    tests_of_links = [link.weakest for _, link in links]
    estimates = EdgeEstimates(
        read, queries, tests_of_links, method, base, workers, progress, client
    )
    names = read.names
    return Network(
        base=float(base),
        estimator=method.name,
        notes=(
            *read.dataset.notes,
            *tests.notes(),
            *estimates.notes(),
            *_notes_on_rivals(skeleton, names),
        ),
        _library=read.library,
        columns=[names[column] for column in read.features],
        is_directed=False,
        _edges=[
            Edge(names[x], names[y], None, link.weakest.pvalue, [names[c] for c in link.given])
            for (x, y), (_, link) in zip(ends, links, strict=True)
        ],
        _estimates=estimates.first,
        _explained={
            frozenset(names[end] for end in pair): [names[column] for column in own]
            for pair, own in skeleton.explained.items()
        },
    )


def _without_time(table: Table) -> Table:
    """Any series with a memory would seem to be linked to the column that counts its steps."""
    dataset = table.dataset
    if not (isinstance(dataset, Dataset) and dataset.clock):
        return table
    is_within = np.diff(dataset.clock.trials) == 0
    times = [
        one
        for one in table.features
        if not dataset.is_smooth[one] and (np.diff(dataset.codes[one])[is_within] > 0).all()
    ]
    notes = [f"Left out {dataset.names[one]}, which gives the time." for one in times]
    return table._replace(
        dataset=replace(dataset, notes=(*dataset.notes, *notes)),
        features=[one for one in table.features if one not in times],
    )


@dataclass
class _Tests:
    """Runs the skeleton's tests on the engine."""

    table: Table
    columns: list[int]
    sources: set[int]
    level: float
    execution: Execution

    def __post_init__(self) -> None:
        self._acting = np.array([one for one in self.columns if one in self.sources], np.int64)
        self._others = np.array([one for one in self.columns if one not in self.sources], np.int64)
        self.count = math.comb(len(self.columns), 2) - math.comb(len(self._others), 2)
        if not self.count:
            raise ValueError("none of the sources can be used")
        limits.require_at_most(limits.CELLS, self.count, "pairs", "the network")
        self._series, self._untested = set[Pair](), 0

    def dependent_pairs(self) -> dict[Pair, Outcome]:
        dependent: dict[Pair, Outcome] = {}
        task = partial(_screened, self.level) if self.count > _MANY_PAIRS else test_in_closed_form
        parts = (Batch.of(x[:, None], y[:, None], self.table.given) for x, y in self._tiles())
        found = stream(task, self.table.dataset, parts, self.execution, "Pairs", self.count)
        traits: list[Pair] = []
        for part, answers in found:
            of_traits = answers["is_series"] & (answers["n"] == 0)
            traits += map(tuple, part.columns[of_traits, :2].tolist())
            self._untested += int(((answers["n"] < LEAST_ROWS) & ~of_traits).sum())
            kept = answers["pvalue"] <= self.level
            pairs = list(map(tuple, part.columns[kept, :2].tolist()))
            dependent |= zip(pairs, _outcomes(answers[kept]), strict=True)
            self._series.update(np.fromiter(pairs, object)[answers["is_series"][kept]])
            if len(dependent) > limits.DEPENDENT_PAIRS:
                raise ValueError(
                    f"over {limits.DEPENDENT_PAIRS:,} pairs are dependent, which is the limit. "
                    "Use fewer columns, name the sources, or give what drives them all"
                )
        if self._untested == self.count:
            raise ValueError(f"too few rows: a pair needs {LEAST_ROWS} that have both columns")
        between = zip(traits, self._resampled([(pair, ()) for pair in traits]), strict=True)
        return dependent | {pair: one for pair, one in between if one.pvalue <= self.level}

    def given_sets(self, queries: Sequence[Query]) -> list[Outcome]:
        dataset, batch = self.table.dataset, self._batch(queries)
        title = f"Given {len(queries[0][1])}"
        order = np.lexsort(batch.columns.T)  # so that those with one condition share its fit
        parts, answers = parts_of(dataset, batch[order], _LEAST_PART), blank_answers(len(batch))
        found = stream(test_in_closed_form, dataset, parts, self.execution, title, len(batch))
        answers[order] = np.concatenate([own for _, own in found])
        outcomes = _outcomes(answers)
        traits = np.flatnonzero(answers["is_series"] & (answers["n"] == 0)).tolist()
        for place, one in zip(traits, self._resampled([queries[u] for u in traits]), strict=True):
            outcomes[place] = one
        return outcomes

    def roughly(self, queries: Sequence[Query]) -> list[float]:
        dataset, batch = self.table.dataset, self._batch(queries)
        parts = parts_of(dataset, batch, _LEAST_RANKED)
        found = stream(rank_conditions, dataset, parts, self.execution, "Ranking", len(batch))
        return [left for _, own in found for left in np.nan_to_num(own["value"]).tolist()]

    def confirmed(self, queries: Sequence[Query]) -> dict[Pair, Outcome]:
        """For those of the pairs whose rows are a series."""
        series = [query for query in queries if query[0] in self._series]
        found = self._resampled(series, other_links=len(queries) - len(series))
        return dict(zip((pair for pair, _ in series), found, strict=True))

    def notes(self) -> Iterator[str]:
        yield from notes_on_rows(self.table.dataset)
        if self._untested:
            yield f"{self._untested:,} pair(s) share under {LEAST_ROWS} rows, and were not tested."
        if self._series:
            yield (
                f"The rows were read as a series in {len(self._series):,} pair(s), whose links "
                "had to pass resampling too. If they are none, pass serial=False."
            )

    def _tiles(self) -> Iterator[Integers]:
        """As (end, pair), ascending."""
        acting, others = self._acting, self._others
        for across, is_square in ((acting, True), (others, False)):
            if len(across):
                grid = Grid(len(acting), len(across), is_square)
                height, width = tile_shape(grid, self.table.dataset.n, are_cheap=True)
                least = math.isqrt(_LEAST_PART)
                for places in grid.tiles(max(height, least), max(width, least)):
                    rows, columns = grid.cells(places)
                    yield np.sort([acting[rows], across[columns]], axis=0)

    def _batch(self, queries: Sequence[Query]) -> Batch:
        return Batch(np.array([(*pair, *self.table.given, *own) for pair, own in queries]), 1, 1)

    def _resampled(self, queries: Sequence[Query], other_links: int = 0) -> list[Outcome]:
        """The more links there are, the lower is the bar, and the fewer resamples reach it."""
        answers = blank_answers(len(queries))
        sizes = np.array([len(own) for _, own in queries], np.int64)
        for size in np.unique(sizes):
            places = np.flatnonzero(sizes == size).tolist()
            answers[places] = test_in_rounds(
                self.table.dataset,
                self._batch([queries[place] for place in places]),
                Auto(),
                self.execution,
                lambda links: self.level * min((other_links + links) / self.count, 1 / _HEADROOM),
            )
        answers["value"] = -np.log(answers["pvalue"])
        return _outcomes(answers)


def _screened(
    level: float, dataset: Dataset, batch: Batch, workers: Workers, tick: Tick
) -> Answers:
    answers = blank_answers(len(batch))
    test_by_moments(Auto(), dataset, batch, answers, workers)
    suspects = np.flatnonzero(~(answers["pvalue"] > level))
    answers[suspects] = test_in_closed_form(dataset, batch[suspects], workers, unwatched)
    tick(len(batch))
    return answers


def _outcomes(answers: Answers) -> list[Outcome]:
    return list(map(Outcome, *(answers[name].tolist() for name in ("pvalue", "value", "n"))))


def _notes_on_rivals(skeleton: Skeleton, names: list[Any]) -> list[str]:
    cases = [
        f"{names[x]} and {names[y]} (or {listed([str(names[u]) for u in sorted(link.rivals)])})"
        for (x, y), link in skeleton.links.items()
        if link.rivals
    ]
    note = f"The data cannot tell which column has the link: {listed(cases)}."
    return [note] * bool(cases)
