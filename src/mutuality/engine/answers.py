"""Estimates each query of a batch. A single call, threads and Dask all run these functions."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mutuality.arrays import Flags, Floats, Integers, Rows
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.groups import is_between_groups
from mutuality.data.prepare import prepare
from mutuality.data.refine import narrowed_to, need_refining, refine
from mutuality.data.sample import Sample
from mutuality.data.subjects import one_row_of_each, within_groups
from mutuality.engine.bounds import bounded, least_stderr
from mutuality.estimators import Estimator
from mutuality.estimators.finding import Finding, Findings, as_finding
from mutuality.kernels.averages import average
from mutuality.models.moments import Moments
from mutuality.parallel import Workers
from mutuality.progress import Tick, unwatched

# One record for each query. It is unanswered while it has neither rows nor a reason.
Answers: TypeAlias = NDArray[np.void]
ANSWER = np.dtype(
    [
        *((name, np.float64) for name in ("value", "stderr", "pvalue")),
        *((name, np.int32) for name in ("n", "resamples")),
        *((name, np.bool_) for name in ("lower_bound", "is_series", "had_copies")),
        ("reason", object),
    ]
)
_BLANK = np.array((np.nan, np.nan, np.nan, 0, 0, False, False, False, None), ANSWER)
_LEAST_SHARE = 0.5  # of that variance, as both are only roughly known
_ROWS_AT_ONCE = 40_000  # of all queries that are prepared together, so that they stay in the cache


class Pointwise(NamedTuple):
    """What was found for some queries, on which rows of the dataset, parted by `bounds`."""

    findings: Findings
    rows: Rows | Integers
    bounds: Integers
    stderr: float | None = None  # if a shortcut gave it, or there is none

    @classmethod
    def of(cls, finding: Finding, rows: Rows | Integers) -> "Pointwise":
        """For one query."""
        return cls(Findings.of([finding]), rows, np.array([0, len(rows)]))

    def averaged(self, are_series: Flags, estimator: Estimator, groups: Integers | None) -> Floats:
        """The values and their standard errors, as (2, query). With `groups` there is one query."""
        found, out = self.findings, np.empty((2, len(are_series)))
        average(
            found.local, self.bounds, found.noise, estimator.needs.stderr_factor, are_series, out
        )
        if self.stderr is not None:
            out[1] = self.stderr
        elif estimator.needs.is_bounded:
            np.maximum(out[1], least_stderr(self.bounds[1:] - self.bounds[:-1]), out=out[1])
        if groups is not None and (count := np.count_nonzero(np.bincount(groups[self.rows]))) > 1:
            sums = np.bincount(groups[self.rows], found.local - out[0, 0]) / len(self.rows)
            variance = (sums @ sums) * count / (count - 1) + found.noise[0] ** 2
            out[1] = max(out[1, 0], math.sqrt(variance))
        return out


def information(
    dataset: Dataset, batch: Batch, estimator: Estimator, workers: Workers
) -> Pointwise:
    """Of queries that need no more refining."""
    if not (batch.x_size and batch.y_size):
        return _nothing(dataset, batch, estimator)
    if dataset.groups is not None and dataset.handling.serial is not True:
        return _in_groups(dataset, batch, estimator, workers)
    found = _by_shortcut(dataset, batch, estimator, workers) if len(batch) == 1 else None
    if not found:
        sample = _sample_for(dataset, batch, estimator, workers)
        found = Pointwise(estimator.find(sample), sample.rows, sample.bounds)
    if estimator.needs.is_bounded:
        values, stderr = found.averaged(np.zeros(len(batch), np.bool_), estimator, None)
        sizes = found.bounds[1:] - found.bounds[:-1]
        if (shifts := bounded(dataset, batch, values, stderr, sizes) - values).any():
            found.findings.local[:] += shifts.repeat(sizes)
    return found


def _in_groups(dataset: Dataset, query: Batch, estimator: Estimator, workers: Workers) -> Pointwise:
    rows, needs = dataset.rows(query.rows), estimator.needs
    if not is_between_groups(dataset, query):
        own, asked, stand_ins = within_groups(dataset, query, takes_labels=needs.reads != "numbers")
        found = information(*narrowed_to(own, asked, needs, estimator.name), estimator, workers)
        if stand_ins is None:
            return found._replace(rows=rows[found.rows])
        finding = found.findings.only()
        whole = Pointwise.of(finding._replace(local=finding.local[stand_ins]), rows)
        return whole._replace(stderr=found.stderr)
    drawn, draws = one_row_of_each(dataset, query)
    if drawn.n < needs.min_rows:
        raise ValueError(
            f"too few groups: {drawn.n}, and {estimator.name} needs at least {needs.min_rows} "
            "when one side is constant within them"
        )
    answers = estimate(estimator, drawn, draws, workers, unwatched)
    for reason in filter(None, answers["reason"]):
        raise ValueError(reason)
    # Averaging takes away the part of a draw's error that comes from the choice of its rows.
    of_one = np.square(answers["stderr"]).mean()
    stderr = math.sqrt(max(of_one - answers["value"].var(), _LEAST_SHARE * of_one))
    local, is_bound = (
        np.full(len(rows), answers["value"].mean()),
        answers["lower_bound"].mean() > 0.5,
    )
    found = Pointwise.of(Finding(local, "one row of each group", bool(is_bound)), rows)
    return found._replace(stderr=stderr)


def _sample_for(dataset: Dataset, batch: Batch, estimator: Estimator, workers: Workers) -> Sample:
    needs = estimator.needs
    sample = prepare(dataset, batch, needs, workers)
    if needs.reads == "numbers":
        sample.require_numbers(estimator.name)
    return sample


def _by_shortcut(
    dataset: Dataset, query: Batch, estimator: Estimator, workers: Workers
) -> Pointwise | None:
    if type(estimator).shortcut is Estimator.shortcut or _have_memory(dataset, query)[0]:
        return None
    rows = dataset.rows(query.rows)
    if query.rows is not None:
        dataset = dataset.on_rows(query.columns[0], rows)
        query = Batch(np.arange(query.dimensions)[None], query.x_size, query.y_size)
    found = estimator.shortcut(dataset, query, workers)
    if not (found and found.n[0]):
        return None
    return Pointwise.of(Finding(found.local, *found.details()), rows)._replace(
        stderr=found.stderr[0]
    )


def stand(found: Moments, dataset: Dataset, batch: Batch, estimator: Estimator) -> Flags:
    """Which answers of a shortcut hold, though their queries were not refined."""
    return np.asarray((found.n >= estimator.needs.min_rows) & ~_have_memory(dataset, batch))


def _have_memory(dataset: Dataset, batch: Batch) -> Flags:
    """A shortcut takes rows to be independent, which rows that are declared a series may be too."""
    if dataset.handling.serial is not True:
        return dataset.are_series(batch)
    is_smooth = dataset.is_smooth[batch.columns[:, : batch.x_size + batch.y_size]].all(axis=1)
    return np.asarray(is_smooth | bool(dataset.handling.theiler))


def entropy(dataset: Dataset, query: Batch, estimator: Estimator, workers: Workers) -> Pointwise:
    """Of the x of one refined query, in the caller's units."""
    if not query.x_size:
        return _nothing(dataset, query, estimator)
    sample = _sample_for(dataset, query, estimator, workers)
    found = as_finding(estimator.local_entropy(sample), estimator.name)
    local = found.local + sum(column.log_unit for column in sample.x)
    return Pointwise.of(found._replace(local=local), sample.rows)


def _nothing(dataset: Dataset, query: Batch, estimator: Estimator) -> Pointwise:
    """A constant tells exactly nothing."""
    rows = dataset.rows(query.rows)
    return Pointwise.of(Finding(np.zeros(len(rows)), estimator.name), rows)._replace(stderr=0.0)


def blank_answers(count: int) -> Answers:
    return np.full(count, _BLANK)


def estimate(
    estimator: Estimator, dataset: Dataset, batch: Batch, workers: Workers, tick: Tick
) -> Answers:
    """A query that cannot be answered gets the reason."""

    def fields(own: Dataset, queries: Batch) -> dict[str, Any]:
        found, are_series = information(own, queries, estimator, workers), own.are_series(queries)
        value, stderr = found.averaged(are_series, estimator, own.groups)
        facts = {"n": np.diff(found.bounds), "lower_bound": found.findings.lower_bound}
        return {"value": value, "stderr": stderr, "is_series": are_series} | facts

    ready = np.flatnonzero(~need_refining(dataset, batch))
    answers = blank_answers(len(batch))
    if len(ready) < 2:
        return one_by_one(fields, estimator, dataset, batch, answers, workers, tick)
    _take_shortcut(estimator, dataset, batch, ready, answers, workers)
    is_open = answers["n"][ready] == 0
    tick(len(ready) - int(is_open.sum()))
    ready = ready[is_open & (batch.dimensions <= 2)]  # a condition may have a twin to remove
    for queries in _alike(dataset, batch, ready):
        workers.require_running()
        with suppress(ValueError):  # it is met again below, by the one query that it belongs to
            _record(answers, queries, fields(dataset, batch[queries]))
            tick(len(queries))
    return one_by_one(fields, estimator, dataset, batch, answers, workers, tick)


def by_shortcut(estimator: Estimator, dataset: Dataset, batch: Batch, workers: Workers) -> Answers:
    """Only the answers that need no sample. The others stay blank."""
    answers = blank_answers(len(batch))
    if len(ready := np.flatnonzero(~need_refining(dataset, batch))):
        _take_shortcut(estimator, dataset, batch, ready, answers, workers)
    return answers


def _take_shortcut(
    estimator: Estimator,
    dataset: Dataset,
    batch: Batch,
    ready: Integers,
    answers: Answers,
    workers: Workers,
) -> None:
    if found := estimator.shortcut(dataset, batch[ready], workers):
        holds = stand(found, dataset, batch[ready], estimator)
        done = ready[holds]
        for name in ("value", "stderr", "n", "lower_bound"):
            answers[name][done] = getattr(found, name)[holds]
        if estimator.needs.is_bounded:
            facts = (answers[name][done] for name in ("value", "stderr", "n"))
            answers["value"][done] = bounded(dataset, batch[done], *facts)


def one_by_one(
    fields: Callable[[Dataset, Batch], dict[str, Any]],
    estimator: Estimator,
    dataset: Dataset,
    batch: Batch,
    answers: Answers,
    workers: Workers,
    tick: Tick,
) -> Answers:
    """Refine each query that is still unanswered, and record its fields."""
    for query in np.flatnonzero(answers["n"] == 0).tolist():
        workers.require_running()
        place = slice(query, query + 1)
        try:
            own, refined = refine(dataset, batch[place], estimator.needs, estimator.name, workers)
            _record(answers, place, fields(own, refined) | {"had_copies": own.copies > 0})
            if dataset.handling.duplicates == "joined":  # they are real rows, like those of a group
                answers["n"][query] += own.copies
        except ValueError as error:
            answers["reason"][query] = str(error)
        tick(1)
    return answers


def _record(answers: Answers, queries: Integers | slice, fields: dict[str, Any]) -> None:
    for name, values in fields.items():
        answers[name][queries] = values


def _alike(dataset: Dataset, batch: Batch, ready: Integers) -> Iterator[Integers]:
    """Those of the pairs that can be prepared together, with categories on the same sides."""
    if dataset.handling.serial is True:  # each has a Theiler window of its own
        yield from ready[:, None]
        return
    if len(ready) < 2 or (most := _ROWS_AT_ONCE // max(dataset.n, 1)) < 2:
        return
    kinds = dataset.is_category[batch.columns[ready]] @ [1, 2]
    for kind in range(4):
        if len(queries := ready[kinds == kind]) > 1:
            yield from np.array_split(queries, min(-(-len(queries) // most), len(queries) // 2))
