"""The one place that starts threads.

Kernels are serial, release the GIL, and write each result from its own inputs alone, so the
number of workers never changes a bit of the answer.
"""

import math
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import cached_property
from typing import Any, Self, TypeVar

from threadpoolctl import ThreadpoolController

from mutuality.settings import require_integer

Item = TypeVar("Item")
Result = TypeVar("Result")

_SECONDS_WORTH_THREADS = 0.7e-3  # what starting and waking a pool costs
_SECONDS_PER_CHUNK = 0.05  # short enough that Ctrl-C is answered at once
_CHUNKS_PER_WORKER = 4  # evens out chunks of unequal cost


class Workers:
    """The threads of one call, started only when a step is long enough to repay them."""

    def __init__(self, count: int | None = None) -> None:
        if count == -1:
            count = None
        if count is not None:
            require_integer("workers", count, at_least=1)
        self._requested = count
        self._pool: ThreadPoolExecutor | None = None
        self._stopped: list[bool] = []  # shared with those that `within` makes

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        if error:  # such as Ctrl-C: running threads give up at their next step
            self._stopped.append(True)
        if self._pool:
            self._pool.shutdown(wait=not error, cancel_futures=True)
        self._pool = None

    def within(self) -> "Workers":
        """For one item of a `map`: no more threads, and it stops when this does."""
        inner = Workers(1)
        inner._stopped = self._stopped
        return inner

    def afresh(self) -> "Workers":
        return Workers(self._requested)

    def require_running(self) -> None:
        if self._stopped:
            raise CancelledError

    @property
    def count(self) -> int:
        return self._requested or _usable_cores()

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], seconds_each: float
    ) -> list[Result]:
        """Apply `function` to every item. `seconds_each` need only be a rough guess."""
        if len(items) * seconds_each < _SECONDS_WORTH_THREADS or min(len(items), self.count) < 2:
            results = []
            for item in items:
                self.require_running()
                results.append(function(item))
            return results
        self._pool = self._pool or ThreadPoolExecutor(self.count, "mutuality")
        return list(self._pool.map(function, items))

    def run(
        self, kernel: Callable[..., None], *arguments: object, size: int, seconds: float
    ) -> None:
        """Call `kernel(*arguments, start, stop)` on chunks that together cover `range(size)`."""
        if seconds < _SECONDS_WORTH_THREADS:
            self.require_running()
            kernel(*arguments, 0, size)
            return
        wanted = max(seconds / _SECONDS_PER_CHUNK, _CHUNKS_PER_WORKER * self.count)
        step = math.ceil(size / wanted)
        starts = range(0, size, step)
        self.map(
            lambda start: kernel(*arguments, start, min(start + step, size)),
            starts,
            seconds / len(starts),
        )


class _SerialBlas:
    """Holds BLAS to one thread while any call needs that.

    On our small matrices its threads gain nothing, and on a busy machine they cost tenfold.
    """

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    @cached_property
    def _libraries(self) -> list[Any]:
        return list(ThreadpoolController().select(user_api="blas").lib_controllers)

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._before = [library.num_threads for library in self._libraries]
                for library in self._libraries:
                    library.set_num_threads(1)

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                for library, count in zip(self._libraries, self._before, strict=True):
                    library.set_num_threads(count)


serial_blas = _SerialBlas()


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
