"""Runs the parts of a job on the caller's Dask cluster."""

import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import mutuality
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.engine.answers import Answers
from mutuality.parallel import Workers, serial_blas
from mutuality.progress import Tick, unwatched
from mutuality.settings import import_extra

_PARTS_AHEAD, _LEAST_AHEAD = 4, 16  # for each thread; in all, which lets an adaptive cluster grow


def stream_on_cluster(
    client: Any,
    task: Callable[[Dataset, Batch, Workers, Tick], Answers],
    jobs: Iterable[tuple[Batch, Dataset, Batch]],
    tick: Tick,
) -> Iterator[tuple[Batch, Answers]]:
    """A job is a part, the columns that it needs, and its queries on those.

    The columns travel with the job, so the scheduler itself sends them again if a worker dies.
    """
    distributed, dask = import_extra("distributed", "dask"), import_extra("dask", "dask")
    if not isinstance(client, distributed.Client):
        raise TypeError(f"client must be a dask.distributed.Client, not {client!r}")
    pending: deque[tuple[Batch, Any]] = deque()

    def oldest() -> tuple[Batch, Answers]:
        try:
            answers = pending[0][1].result()
        except distributed.KilledWorker:
            raise ConnectionError(
                "the cluster's workers keep dying on one part of the job"
            ) from None
        tick(len(answers))
        return pending.popleft()[0], answers

    try:
        for part, *own in jobs:
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
                sent = _Job(mutuality.__version__, task, *own)
                pending.append((part, client.submit(sent, key=f"mutuality-{uuid.uuid4().hex}")))
            while len(pending) > max(_PARTS_AHEAD * sum(client.nthreads().values()), _LEAST_AHEAD):
                yield oldest()
        while pending:
            yield oldest()
    finally:
        client.cancel([future for _, future in pending])


class _Job:
    """One object, so that Dask does not search the arguments for tasks of its own."""

    def __init__(self, version: str, task: Callable[..., Answers], *arguments: Any) -> None:
        self.version, self.task, self.arguments = version, task, arguments

    def __call__(self) -> Answers:
        if self.version != mutuality.__version__:
            raise ImportError(
                f"a worker has mutuality {mutuality.__version__}, but the caller has {self.version}"
            )
        with serial_blas:
            return self.task(*self.arguments, Workers(1), unwatched)
