"""Runs a task on batches of queries, on threads or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mutuality.arrays import Flags
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset, most_columns
from mutuality.engine.answers import ANSWER, Answers, blank_answers
from mutuality.engine.cluster import stream_on_cluster
from mutuality.parallel import Workers, serial_blas
from mutuality.progress import Tick, progress_bar

Task: TypeAlias = Callable[[Dataset, Batch, Workers, Tick], Answers]

_LEAST_PARTS = 32  # so that the workers end together
_MOST_QUERIES = 200_000  # in one


class Execution(NamedTuple):
    """Where work runs, which never changes a result."""

    workers: Workers
    client: Any = None
    progress: bool | None = False


def run(
    task: Task, dataset: Dataset, batch: Batch, execution: Execution, title: str, least: int = 1
) -> Answers:
    """The answers to one batch, which is cut into parts of at `least` so many queries."""
    found = stream(task, dataset, parts_of(dataset, batch, least), execution, title, len(batch))
    return np.concatenate([blank_answers(0), *(answers for _, answers in found)], dtype=ANSWER)


def stream(
    task: Task,
    dataset: Dataset,
    parts: Iterable[Batch],
    execution: Execution,
    title: str,
    total: int,
) -> Iterator[tuple[Batch, Answers]]:
    """Each part with its answers, in order. Only a few parts are held at a time."""
    workers, client, progress = execution
    rest = iter(parts)
    first = list(islice(rest, 2))
    with progress_bar(progress, title, total) as tick, serial_blas:

        def answer(part: Batch) -> tuple[Batch, Answers]:
            own = workers if len(first) == 1 else workers.within()
            return part, task(*_cut_out(dataset, part), own, tick)

        if client is not None:
            jobs = ((part, *_cut_out(dataset, part)) for part in chain(first, rest))
            yield from stream_on_cluster(client, task, jobs, tick)
        elif len(first) == 1:
            yield answer(first[0])
        else:
            yield from workers.stream(answer, chain(first, rest))


def parts_of(dataset: Dataset, batch: Batch, least: int = 1) -> Iterator[Batch]:
    """In order. Queries that share their columns make long parts, which repay cutting those out."""
    size = max(min(-(-len(batch) // _LEAST_PARTS), _MOST_QUERIES), least)
    most = 2 * most_columns(dataset.n) + batch.dimensions

    def halved(part: Batch) -> Iterator[Batch]:
        if part.columns.size <= most or np.count_nonzero(_needed(dataset, part)) <= most:
            yield part
        else:
            yield from halved(part[: len(part) // 2])
            yield from halved(part[len(part) // 2 :])

    for start in range(0, len(batch), size):
        yield from halved(batch[start : start + size])


def _needed(dataset: Dataset, part: Batch) -> Flags:
    is_needed = np.zeros(len(dataset.names), np.bool_)
    is_needed[part.columns] = True
    return is_needed


def _cut_out(dataset: Dataset, part: Batch) -> tuple[Dataset, Batch]:
    """Only the columns that a part needs, and its queries in terms of those."""
    columns = np.flatnonzero(_needed(dataset, part))
    if len(columns) == len(dataset.names):
        return dataset.take(columns), part
    places = np.empty(len(dataset.names), np.int64)
    places[columns] = np.arange(len(columns))
    return dataset.take(columns), replace(part, columns=places.take(part.columns))
