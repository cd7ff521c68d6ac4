"""Transfer entropy (Schreiber, 2000) and active information storage (Lizier et al., 2012)."""

import math
from functools import partial
from typing import Any

import numpy as np

from mutuality import limits
from mutuality.analyses.embedding import Lagged, Transfer, ask, batch_of, own_histories, past
from mutuality.analyses.pairs import matrix_of, require_matrix, smallest_pvalue
from mutuality.analyses.single import estimate_fields
from mutuality.arrays import Integers
from mutuality.data.angles import Period
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.handling import Duplicates, Rng, Steps, handling_of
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
from mutuality.results.series import Storage, TransferEntropy
from mutuality.results.store import Store
from mutuality.results.tables import Matrix
from mutuality.settings import require_auto_or_integer, require_integer, require_number


def transfer_entropy(
    source: Any,
    target: Any,
    *,
    lag: Steps = 1,
    source_history: Steps = 1,
    target_history: Steps = 1,
    given: Any = None,
    given_history: int | None = None,
    theiler: Steps = "auto",
    test: bool = False,
    n_resamples: int = 999,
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
) -> TransferEntropy:
    """Estimate what the past of `source` tells about the next `target`, beyond its own past.

    Args:
        source: One row per time step, in one or more columns, or a list of such trials.
        target: The same, with the same rows.
        lag: The steps from the newest source value to the target. "auto" tries 1 to 10.
        source_history: How many source values to use. "auto" takes up to 8, as long as they matter.
        target_history: The same for the target's own past. Too few credits the source with it.
        given: Other series, such as a common driver, whose past is conditioned on too.
        given_history: How many of their values, from one step before the target. By default they
            reach one step further back than the source's.
        theiler: Rows up to this many steps apart are no neighbours. "auto" is the memory that
            source and target both have.
        test: Whether to add a p-value, from circular shifts. It allows for what "auto" tried.
        time: Each row's time, by default from a pandas index. Rows are sorted by it, and steps
            that it skips count as missing.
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
    _require_embedding(lag, source_history, target_history, given_history)
    method = resolve(estimator)
    arguments: dict[Role, Any] = {"source": source, "target": target, "given": given}
    with Workers(workers) as threads:
        recording = read_recording(arguments, time, groups, handling, threads)
        settings = recording.of("given"), lag, source_history, target_history, given_history
        transfer = Transfer(recording.dataset, method, Execution(threads), *settings)
        pair = recording.of("source"), recording.of("target")
        (embedding,) = transfer.embeddings([pair])
        refined = _refined(recording.dataset, transfer.query(*pair, embedding), method, threads)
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
    history: Steps = 1,
    theiler: Steps = "auto",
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

    The arguments are those of `transfer_entropy`.
    """
    require_number("base", base, above=1)
    handling = handling_of(categorical, period, nan_policy, duplicates, True, rng, theiler)
    require_auto_or_integer("history", history, at_least=1, at_most=limits.DIMENSIONS)
    method = resolve(estimator)
    with Workers(workers) as threads:
        recording = read_recording({"x": x}, time, groups, handling, threads)
        dataset, series = recording.dataset, recording.of("x")
        (length,) = own_histories(dataset, [series], history, Execution(threads))
        query = Lagged(past(series, range(1, length + 1)), past(series, [0]), [])
        refined = _refined(dataset, query, method, threads)
        fields = estimate_fields(information, *refined, method, threads, base, dataset.n)
    return Storage(**fields, history=int(length), theiler=int(refined[0].handling.theiler))


def pairwise_transfer_entropy(
    table: Any,
    *,
    lag: Steps = 1,
    source_history: Steps = 1,
    target_history: Steps = 1,
    given: Any = None,
    given_history: int | None = None,
    theiler: Steps = "auto",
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
) -> Matrix:
    """Transfer entropy from each column of `table` (the rows of the result) to each other.

    `table` may be a list of trials. `given`, `time` and `groups` may name columns of it, and
    `time` is by default its first column of dates.
    The arguments are those of `transfer_entropy` and `pairwise`.
    """
    require_number("base", base, above=1)
    handling = handling_of(categorical, period, nan_policy, duplicates, True, rng, theiler)
    _require_embedding(lag, source_history, target_history, given_history)
    method = resolve(estimator)
    with Workers(workers) as threads:
        read = read_timed_table(table, given, time, groups, handling, threads)
        if (count := len(read.features)) < 2:
            raise ValueError("the table has only one column, so there is no pair")
        grid = Grid(count, count, is_square=True, is_directed=True)
        require_matrix(grid, test)
        execution = Execution(threads, client, progress)
        settings = tuple(read.given), lag, source_history, target_history, given_history
        transfer = Transfer(read.dataset, method, execution, *settings)
        places = np.arange(grid.size)
        cells = zip(*grid.cells(places), strict=True)
        pairs = [((read.features[source],), (read.features[target],)) for source, target in cells]
        embeddings = zip(pairs, transfer.embeddings(pairs), strict=True)
        queries = [transfer.query(*pair, embedding) for pair, embedding in embeddings]
        answers, pvalues = transfer.estimates(queries, "Estimating"), None
        if test:
            smallest = smallest_pvalue(int(np.count_nonzero(answers["n"])) or 1, transfer.tries)
            tests = ask(
                lambda u: test_in_rounds(read.dataset, u, method, execution, smallest), queries
            )
            pvalues = np.minimum(tests["pvalue"] * transfer.tries, 1)
    store = Store(grid.size, base, partial(_describe, read, queries, method))
    store.put(places, answers)
    return matrix_of(read, grid, store, pvalues, method)


def _describe(
    table: Table, queries: list[Lagged], method: Estimator, places: Integers, with_trend: bool
) -> Descriptions:
    def one(query: Batch) -> Descriptions:
        found = describe(method, with_trend, table.dataset, query, Workers(1), unwatched)
        return without_unordered(found, query, table.is_unordered)

    return np.concatenate([one(batch_of([queries[place]])) for place in places])


def _require_embedding(
    lag: Steps, of_source: Steps, of_target: Steps, of_given: int | None
) -> None:
    require_auto_or_integer("lag", lag, at_least=1, at_most=limits.STEPS)
    require_auto_or_integer("source_history", of_source, at_least=1, at_most=limits.DIMENSIONS)
    require_auto_or_integer("target_history", of_target, at_least=1, at_most=limits.DIMENSIONS)
    if of_given is not None:
        require_integer("given_history", of_given, at_least=1, at_most=limits.DIMENSIONS)


def _refined(
    dataset: Dataset, query: Lagged, method: Estimator, workers: Workers
) -> tuple[Dataset, Batch]:
    return refine(dataset, batch_of([query]), method.needs, method.name, workers)
