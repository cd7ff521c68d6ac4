"""Transfer entropy (Schreiber, 2000) and active information storage (Lizier et al., 2012)."""

import math
from functools import partial
from typing import Any, Literal, overload

import numpy as np

from mutuality import limits
from mutuality.analyses.embedding import (
    Embedding,
    Histories,
    Lagged,
    Settings,
    Transfer,
    ask,
    batch_of,
    history_of,
    past,
    steadied,
)
from mutuality.analyses.pairs import matrix_of, require_matrix, smallest_pvalue
from mutuality.analyses.resolved import by_step
from mutuality.analyses.single import estimate_fields
from mutuality.arrays import Integers
from mutuality.data.angles import Period
from mutuality.data.batch import Batch
from mutuality.data.cycles import with_cycles_noted
from mutuality.data.dataset import Dataset
from mutuality.data.handling import Duplicates, Rng, Serial, Steps, handling_of
from mutuality.data.recording import read_recording, read_timed_table
from mutuality.data.refine import refine
from mutuality.data.tables import Table
from mutuality.data.variables import Categorical, NanPolicy, Role
from mutuality.engine.answers import information
from mutuality.engine.descriptions import Descriptions, describe, without_unordered
from mutuality.engine.running import Execution
from mutuality.estimators import Estimator, resolve
from mutuality.inference.resampling import Resampling, pvalue_of, require_resamples
from mutuality.inference.sequential import test_in_rounds
from mutuality.parallel import Workers
from mutuality.progress import unwatched
from mutuality.results.grid import Grid
from mutuality.results.maps import InformationMap
from mutuality.results.series import Storage, TransferEntropy, TransferMatrix
from mutuality.results.store import Store
from mutuality.settings import require_auto_or_integer, require_integer, require_number


@overload
def transfer_entropy(
    source: Any, target: Any, *, by_time: Literal[False] = ..., **keywords: Any
) -> TransferEntropy: ...
@overload
def transfer_entropy(
    source: Any, target: Any, *, by_time: Literal[True], **keywords: Any
) -> InformationMap: ...
def transfer_entropy(  # type: ignore[misc]  # the overloads do not repeat every keyword
    source: Any,
    target: Any,
    *,
    lag: Steps = 1,
    source_history: Steps | None = None,
    target_history: Steps = "auto",
    delay: int | tuple[int, int] = 1,
    given: Any = None,
    given_history: int | None = None,
    theiler: Steps = "auto",
    detrend: Serial = "auto",
    test: bool = False,
    n_resamples: int = 999,
    by_time: bool = False,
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
) -> TransferEntropy | InformationMap:
    """Estimate what the past of `source` tells about the next `target`, beyond its own past.

    Args:
        source: One row per time step, in one or more columns, or a list of such trials. An array
            of trials by steps goes in as `list(array)`.
        target: The same, with the same rows.
        lag: The steps from the newest source value to the target. "auto" tries 1 to 10.
        source_history: How many source values to use. By default up to 8, as long as they add to
            the one at `lag`. "auto" takes older ones even if that one tells nothing.
        target_history: The same for the target's own past. Too few credits the source with it.
        delay: The steps between the values of a history, or the source's and the target's.
        given: Other series, such as a common driver, whose past is conditioned on too.
        given_history: How many of their values, from one step before the target. By default they
            reach one step further back than the source's.
        theiler: Rows up to this many steps apart are no neighbours. "auto" is the memory that
            source and target both have.
        detrend: Whether to take out trends, groups' levels and the response that trials share.
            "auto" does, unless both `estimator` and `theiler` are set, as to match another tool.
        test: Whether to add a p-value, by shifts or by shuffling trials. It allows for what "auto"
            tried.
        by_time: Whether to give a map with a value for each step, from the trials at that step.
            Its p-values are corrected by clusters.
        time: Each row's time, by default from a pandas index. Rows are sorted by it, and steps
            that it skips count as missing. With False, each row is one step.
        groups: Each row's trial, in place of a list of trials.

    The other arguments are those of `mutual_info`.

    Examples:
        >>> import numpy as np, mutuality as mu
        >>> x, noise = np.random.default_rng(0).normal(size=(2, 2000))
        >>> found = mu.transfer_entropy(x, np.roll(x, 3) + noise, lag="auto")
        >>> found.lag, round(found.value, 1)  # the truth is log(2) / 2 = 0.347
        (3, 0.3)
    """
    require_number("base", base, above=1)
    handling = handling_of(categorical, period, nan_policy, duplicates, True, rng, theiler)
    require_resamples(n_resamples)
    settings = _settings(lag, source_history, target_history, given_history, delay)
    method = resolve(estimator)
    arguments: dict[Role, Any] = {"source": source, "target": target, "given": given}
    with Workers(workers) as threads:
        recording = read_recording(arguments, time, groups, handling, threads)
        sides = recording.of("source"), recording.of("target"), recording.of("given")
        dataset, (roles,) = steadied(recording.dataset, [sides], detrend, method)
        transfer = Transfer(
            with_cycles_noted(dataset, [roles]), method, Execution(threads), settings
        )
        (embedding,) = transfer.embeddings([roles])
        if by_time:
            return by_step(transfer, roles, embedding, base, n_resamples if test else 0)
        refined = _refined(transfer.dataset, transfer.query(roles, embedding), method, threads)
        fields = estimate_fields(information, *refined, method, threads, base, recording.dataset.n)
        pvalue = None
        if test:
            scores = Resampling(*refined, method, threads).scores(n_resamples)
            pvalue = min(transfer.tries * pvalue_of(scores), 1.0)
    window = int(refined[0].handling.theiler)
    return TransferEntropy(**fields, **embedding._asdict(), theiler=window, pvalue=pvalue)


def active_information_storage(
    x: Any,
    *,
    history: Steps = "auto",
    delay: int = 1,
    theiler: Steps = "auto",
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
) -> Storage:
    """Estimate what the last `history` values of `x` tell about its next.

    Trends and groups' levels are taken out first. Wandering is memory, and stays in.
    The arguments are those of `transfer_entropy`.
    """
    require_number("base", base, above=1)
    handling = handling_of(categorical, period, nan_policy, duplicates, True, rng, theiler)
    require_auto_or_integer("history", history, at_least=1, at_most=limits.DIMENSIONS)
    require_integer("delay", delay, at_least=1, at_most=limits.STEPS)
    method = resolve(estimator)
    with Workers(workers) as threads:
        recording = read_recording({"x": x}, time, groups, handling, threads)
        sides = recording.of("x"), recording.of("x"), ()
        dataset, (roles,) = steadied(recording.dataset, [sides], detrend, method)
        series, known = roles.x, past(roles.context, [0])
        length = Histories(dataset, Execution(threads)).own(series, history, delay, known)
        query = Lagged(history_of(series, 1, length, delay), past(series, [0]), known)
        refined = _refined(dataset, query, method, threads)
        fields = estimate_fields(information, *refined, method, threads, base, dataset.n)
    return Storage(**fields, history=int(length), theiler=int(refined[0].handling.theiler))


def pairwise_transfer_entropy(
    table: Any,
    *,
    lag: Steps = 1,
    source_history: Steps | None = None,
    target_history: Steps = "auto",
    delay: int | tuple[int, int] = 1,
    given: Any = None,
    given_history: int | None = None,
    theiler: Steps = "auto",
    detrend: Serial = "auto",
    test: bool = False,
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
) -> TransferMatrix:
    """Transfer entropy from each column of `table` (the rows of the result) to each other.

    `table` may be a list of trials. `given`, `time` and `groups` may name columns of it, and
    `time` is by default its first column of dates.
    The arguments are those of `transfer_entropy` and `pairwise`.
    """
    require_number("base", base, above=1)
    handling = handling_of(categorical, period, nan_policy, duplicates, True, rng, theiler)
    settings = _settings(lag, source_history, target_history, given_history, delay)
    method = resolve(estimator)
    with Workers(workers) as threads:
        read = read_timed_table(table, given, time, groups, handling, threads)
        if (count := len(read.features)) < 2:
            raise ValueError("the table has only one column, so there is no pair")
        grid = Grid(count, count, is_square=True, is_directed=True)
        require_matrix(grid, test)
        execution = Execution(threads, client, progress)
        places, given_columns = np.arange(grid.size), tuple(read.given)
        cells = zip(*grid.cells(places), strict=True)
        sides = [((read.features[x],), (read.features[y],), given_columns) for x, y in cells]
        dataset, pairs = steadied(read.dataset, sides, detrend, method)
        transfer = Transfer(dataset, method, execution, settings)
        embeddings = transfer.embeddings(pairs)
        queries = list(map(transfer.query, pairs, embeddings))
        is_unordered = np.pad(read.is_unordered, (0, len(dataset.names) - len(read.names)))
        read = read._replace(dataset=with_cycles_noted(dataset, pairs), is_unordered=is_unordered)
        answers, pvalues = transfer.estimates(queries, "Estimating"), None
        if test:
            smallest = smallest_pvalue(int(np.count_nonzero(answers["n"])) or 1, transfer.tries)
            tests = ask(
                lambda u: test_in_rounds(read.dataset, u, method, execution, smallest), queries
            )
            pvalues = np.minimum(tests["pvalue"] * transfer.tries, 1)
    store = Store(grid.size, base, partial(_describe, read, queries, method))
    store.put(places, answers)
    matrix = matrix_of(read, grid, store, pvalues, method)
    chosen = dict(zip(Embedding._fields, np.transpose(embeddings), strict=True))
    return TransferMatrix(**vars(matrix), _chosen=chosen)


def _describe(
    table: Table, queries: list[Lagged], method: Estimator, places: Integers, with_trend: bool
) -> Descriptions:
    def one(query: Batch) -> Descriptions:
        found = describe(method, with_trend, table.dataset, query, Workers(1), unwatched)
        return without_unordered(found, query, table.is_unordered)

    return np.concatenate([one(batch_of([queries[place]])) for place in places])


def _settings(
    lag: Steps, of_source: Steps | None, of_target: Steps, of_given: int | None, delay: Any
) -> Settings:
    require_auto_or_integer("lag", lag, at_least=1, at_most=limits.STEPS)
    if of_source is not None:
        require_auto_or_integer("source_history", of_source, at_least=1, at_most=limits.DIMENSIONS)
    require_auto_or_integer("target_history", of_target, at_least=1, at_most=limits.DIMENSIONS)
    if of_given is not None:
        require_integer("given_history", of_given, at_least=1, at_most=limits.DIMENSIONS)
    delays = delay if isinstance(delay, (tuple, list)) and len(delay) == 2 else (delay, delay)
    for one in delays:
        require_integer("delay", one, at_least=1, at_most=limits.STEPS)
    return Settings(lag, of_source, of_target, of_given, *map(int, delays))


def _refined(
    dataset: Dataset, query: Lagged, method: Estimator, workers: Workers
) -> tuple[Dataset, Batch]:
    return refine(dataset, batch_of([query]), method.needs, method.name, workers)
