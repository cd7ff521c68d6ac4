"""Transfer entropy (Schreiber, 2000) and active information storage (Lizier et al., 2012)."""

import dataclasses
import math
from typing import Any

import numpy as np

from mutuality import limits
from mutuality.data.angles import Period
from mutuality.data.copies import Duplicates
from mutuality.data.gaps import NanPolicy
from mutuality.data.handling import Handling, Rng
from mutuality.data.prepare import Prepared
from mutuality.data.variables import Categorical
from mutuality.estimators import Estimator, resolve
from mutuality.measures.estimating import information_in
from mutuality.parallel import Workers
from mutuality.settings import (
    require_auto_or_integer,
    require_integer,
    require_number,
)
from mutuality.significance.resampling import require_resamples, resample
from mutuality.tables.grid import Means
from mutuality.tables.matrix import matrix_of
from mutuality.tables.results import Matrix
from mutuality.timeseries.embedding import Transfer, history_of, past
from mutuality.timeseries.recording import Recording, Steps, read_recording, read_timed_table
from mutuality.timeseries.results import Storage, TransferEntropy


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
    handling = Handling(categorical, period, nan_policy, duplicates, True, rng, theiler).checked()
    require_resamples(n_resamples)
    _require_embedding(lag, source_history, target_history, given_history)
    method = resolve(estimator)
    recording = read_recording(
        {"source": source, "target": target, "given": given}, time, groups, handling
    )
    settings = lag, source_history, target_history, given_history
    question = Transfer(method, handling, recording.of("given"), recording.clock, *settings)
    with Workers(workers) as threads:
        data, embedding = question.embed(recording.of("source"), recording.of("target"), threads)
        fields = _fields(data, recording, method, base)
        pvalue = (
            min(question.tries * resample(data, method, n_resamples).pvalue, 1.0) if test else None
        )
    return TransferEntropy(**fields, **embedding._asdict(), pvalue=pvalue)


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
    handling = Handling(categorical, period, nan_policy, duplicates, True, rng, theiler).checked()
    require_auto_or_integer("history", history, at_least=1, at_most=limits.DIMENSIONS)
    method, recording = resolve(estimator), read_recording({"x": x}, time, groups, handling)
    series, clock = recording.variables, recording.clock
    with Workers(workers) as threads:
        if history == "auto":
            history = history_of(series, 1, past(series, [0], "y"), clock, handling, threads)
        terms = past(series, range(1, history + 1), "x") + past(series, [0], "y")
        data = clock.prepare(terms, method, handling, threads)
        return Storage(**_fields(data, recording, method, base), history=int(history))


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
    handling = Handling(categorical, period, nan_policy, duplicates, True, rng, theiler).checked()
    _require_embedding(lag, source_history, target_history, given_history)
    columns, clock = read_timed_table(table, given, time, groups, handling)
    settings = lag, source_history, target_history, given_history
    question = Transfer(resolve(estimator), handling, columns.given, clock, *settings)
    return matrix_of(columns, question, Means(workers, client, progress), test, base)


def _require_embedding(
    lag: Steps, of_source: Steps, of_target: Steps, of_given: int | None
) -> None:
    require_auto_or_integer("lag", lag, at_least=1, at_most=limits.STEPS)
    require_auto_or_integer("source_history", of_source, at_least=1, at_most=limits.DIMENSIONS)
    require_auto_or_integer("target_history", of_target, at_least=1, at_most=limits.DIMENSIONS)
    if of_given is not None:
        require_integer("given_history", of_given, at_least=1, at_most=limits.DIMENSIONS)


def _fields(data: Prepared, recording: Recording, method: Estimator, base: float) -> dict[str, Any]:
    """Those of the estimate, with the pointwise values in the order of the input."""
    found = information_in(data, method, base)
    fields = {field.name: getattr(found, field.name) for field in dataclasses.fields(found)}
    local = np.empty(len(found.local))
    local[recording.clock.order] = found.local
    local.setflags(write=False)
    return fields | {"local": local, "notes": recording.notes_with(data), "theiler": data.window}
