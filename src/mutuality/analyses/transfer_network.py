"""The direct links among many series, with their lags."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mutuality import limits
from mutuality.analyses.edges import EdgeEstimates, columns_named, usable_columns
from mutuality.analyses.embedding import LONGEST_HISTORY, SHARE_OF_TRIAL, Lagged, batch_of
from mutuality.analyses.parents import ParentSearch, Value
from mutuality.data.angles import Period
from mutuality.data.batch import Batch
from mutuality.data.cycles import shared_periods, with_cycles_noted
from mutuality.data.dataset import Dataset
from mutuality.data.deriving import derived
from mutuality.data.detrending import Detrender, Roles, Series
from mutuality.data.handling import Duplicates, Rng, Serial, handling_of
from mutuality.data.recording import read_timed_table
from mutuality.data.tables import Table
from mutuality.data.variables import Categorical, NanPolicy, Variable
from mutuality.engine.running import Execution, stream
from mutuality.estimators import Estimator, resolve
from mutuality.inference.components import Outcome
from mutuality.inference.conditional import LEAST_ROWS, MOST_ROWS
from mutuality.inference.expansions import most_functions
from mutuality.parallel import Workers, serial_blas
from mutuality.results.networks import Edge, Network
from mutuality.settings import (
    listed,
    require_choice,
    require_integer,
    require_number,
    require_share,
)

_EDGES_PER_LEVEL = 10
_PARTS, _LEAST_TARGETS = 8, 10  # each part prepares all series again


def transfer_network(
    series: Any,
    *,
    max_lag: int = 5,
    level: float = 0.05,
    sources: Any = None,
    given: Any = None,
    detrend: Serial = "auto",
    time: Any = None,
    groups: Any = None,
    estimator: str | Estimator = "auto",
    base: float = math.e,
    nan_policy: NanPolicy = "omit",
    categorical: Categorical = None,
    period: Period = None,
    duplicates: Duplicates = "auto",
    rng: Rng = 0,
    workers: int | None = None,
    client: Any = None,
    progress: bool | None = None,
) -> Network:
    """Find each series' parents: past values of others that add to its own past and to each other.

    Args:
        series: A table with one row for each step, or a list of such trials.
        max_lag: The most steps by which a parent may lead.
        level: Bounds the chance that a given target has any false parent. The whole network
            is also held to about `level` false edges, or that many for every ten edges.
        sources: Names of the only series that can be parents.
        given: Other series whose past is allowed for, but which get no edges, or their names.
        detrend: Unless False, trends and what trials share are taken out, and a note says how.
        estimator: For the edges' values. It has no say in which edges there are.

    The other arguments are those of `pairwise_transfer_entropy`.

    Examples:
        >>> import numpy as np, mutuality as mu
        >>> a, b, c = np.random.default_rng(0).normal(size=(3, 1000))
        >>> b += np.roll(a, 2) ** 2
        >>> c += np.roll(b, 1)
        >>> sorted(mu.transfer_network({"a": a, "b": b, "c": c}).edges)
        [('a', 'b', 2), ('b', 'c', 1)]
    """
    handling = handling_of(categorical, period, nan_policy, duplicates, True, rng)
    method = resolve(estimator)
    require_integer("max_lag", max_lag, at_least=1, at_most=limits.PARENT_LAG)
    require_share("level", level)
    require_choice("detrend", detrend, ("auto", True, False))
    require_number("base", base, above=1)
    with Workers(workers) as threads:
        read = read_timed_table(series, given, time, groups, handling, threads)
        forms = _Forms.of(read, columns_named(read, sources), bool(detrend))
        found, notes = _search(forms, max_lag, level, Execution(threads, client, progress))
    links, table = _links(forms, found, max_lag, level), forms.table
    of_context = [(column, 0) for column in forms.context]
    queries = [batch_of([one._replace(given=one.given + of_context)]) for one, _ in links]
    pairs = [Roles(one.x[0][:1], one.y[0][:1], forms.given + forms.context) for one, _ in links]
    tests = [test for _, test in links]
    estimates = EdgeEstimates(table, queries, tests, method, base, workers, progress, client)
    return Network(
        base=float(base),
        estimator=method.name,
        notes=(*with_cycles_noted(table.dataset, pairs).notes, *notes, *estimates.notes()),
        _library=table.library,
        columns=[read.names[column] for column in read.features],
        is_directed=True,
        _edges=[forms.edge(*link) for link in links],
        _estimates=estimates.first,
        _explained={},
    )


class _Forms(NamedTuple):
    """The columns that stand for the series. All forms of one series have its name."""

    table: Table
    targets: Series
    sources: Series
    given: Series
    context: Series  # the time, the trial or the phase of a cycle, which every test is given
    changes: set[int]  # the second forms, of series that wander

    @classmethod
    def of(cls, table: Table, sources: set[int], detrends: bool) -> "_Forms":
        usable, detrender = usable_columns(table), Detrender(table.dataset, is_eager=True)
        old, context = (*usable, *table.given), tuple[int, ...]()
        new: list[Series] = [(column,) for column in old]
        if detrends:
            with serial_blas:
                new, context = detrender.all_alike(old)
        dataset, forms = detrender.dataset(), dict(zip(old, new, strict=True))
        if detrends:
            known, dataset = len(dataset.names), _with_cycles(dataset, [own[-1] for own in new])
            context += tuple(range(known, len(dataset.names)))
        origins = np.zeros(len(dataset.names), np.int64)
        for column, own in forms.items():
            origins[list(own)] = column
        names, is_unordered = [table.names[one] for one in origins], table.is_unordered[origins]
        return cls(
            table._replace(dataset=dataset, names=names, is_unordered=is_unordered),
            tuple(forms[column][0] for column in usable),
            tuple(form for column in usable if column in sources for form in forms[column]),
            tuple(form for column in table.given for form in forms[column]),
            context,
            {form for own in new for form in own[1:]},
        )

    def edge(self, query: Lagged, test: Outcome) -> Edge:
        (source, lag), (target, _), names = query.x[0], query.y[0], self.table.names
        given = [f"{'Δ' * (c in self.changes)}{names[c]}[-{steps}]" for c, steps in query.given]
        return Edge(names[source], names[target], lag, test.pvalue, given)


def _with_cycles(dataset: Dataset, columns: list[int]) -> Dataset:
    """With a sine and a cosine for each shared cycle, which would link all series that have it."""
    assert dataset.clock
    # Trials may each start at another phase.
    periods = shared_periods(dataset, columns) if dataset.clock.trial_count == 1 else []
    waves = [
        Variable("x", None, "the cycle", wave(math.tau * (dataset.times % period) / period), False)
        for period in periods
        for wave in (np.sin, np.cos)
    ]
    if not waves:
        return dataset
    lengths = listed([f"{period:g}" for period in periods])
    return derived(dataset, waves, [f"Shared cycles of {lengths} steps were allowed for."])


def _search(
    forms: _Forms, max_lag: int, level: float, execution: Execution
) -> tuple[dict[int, dict[Value, Outcome]], list[str]]:
    """Each target's chosen values, its own among them, and notes."""
    dataset = forms.table.dataset
    assert dataset.clock
    history = max(max_lag, min(LONGEST_HISTORY, dataset.clock.trial_length // SHARE_OF_TRIAL))
    used = min(dataset.n, MOST_ROWS)  # each series has its functions, and each lag its rows
    needed = 2 * len(forms.sources) * used * most_functions(used) + 8 * history * dataset.n
    limits.require_memory(needed, "the network")
    rows = len(dataset.clock.line_up(set(range(history + 1)), None)[0])
    if rows < LEAST_ROWS:
        raise ValueError(
            f"too few rows have {history} unbroken steps before them: {rows}, and a test needs "
            f"{LEAST_ROWS}. Use longer series or a smaller max_lag"
        )
    batch = Batch.of(np.c_[forms.targets,], forms.sources, [*forms.given, *forms.context])
    step = max(-(-len(batch) // _PARTS), _LEAST_TARGETS)
    parts = (batch[start : start + step] for start in range(0, len(batch), step))
    task = ParentSearch(max_lag, history, len(forms.context), level)
    answers = np.concatenate(
        [own for _, own in stream(task, dataset, parts, execution, "Targets", len(batch))]
    )
    found = {
        query[0]: {(query[place], lag): test for (place, lag), test in parents.items()}
        for query, parents in zip(batch.columns.tolist(), answers["parents"], strict=True)
    }
    untested = [dataset.names[one] for one in batch.columns[answers["rows"] == 0, 0]]
    return found, list(_notes(rows, untested))


def _links(
    forms: _Forms, found: dict[int, dict[Value, Outcome]], max_lag: int, level: float
) -> list[tuple[Lagged, Outcome]]:
    """The clearest first, and only one for both forms of a source."""
    every = [
        (Lagged([value], [(target, 0)], sorted(set(parents) - {value})), test)
        for target, parents in found.items()
        for value, test in parents.items()
        if value[0] not in (target, *forms.given)
    ]
    links: dict[tuple[Any, ...], tuple[Lagged, Outcome]] = {}
    for link in sorted(every, key=lambda link: -link[1].evidence):
        links.setdefault(forms.edge(*link)[:3], link)
    # Many targets would add up to many false edges, so the whole network has an allowance too.
    allowance = level * max(len(links) / _EDGES_PER_LEVEL, 1)
    candidates = max_lag * len(forms.sources) * (len(found) - 1)
    return [link for link in links.values() if link[1].pvalue * candidates <= allowance]


def _notes(rows: int, untested: list[str]) -> Iterator[str]:
    if rows > MOST_ROWS:
        yield f"The tests used about {MOST_ROWS:,} of the {rows:,} steps, from all over the series."
    if untested:
        yield f"Too few values to look for parents: {listed(untested)}."
