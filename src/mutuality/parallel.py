"""The one place that starts threads.

Kernels are serial, release the GIL, and write each result from its own inputs alone, so the
number of workers never changes a bit of the answer.
"""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self, TypeVar

from threadpoolctl import ThreadpoolController

from mutuality.lazy import cached_property
from mutuality.settings import require_integer

Item = TypeVar("Item")
Result = TypeVar("Result")

_SECONDS_WORTH_THREADS = 0.7e-3  # what starting and waking a pool costs
_SECONDS_PER_CHUNK = 0.05  # short enough that Ctrl-C is answered at once
_CHUNKS_PER_WORKER = 4  # evens out chunks of unequal cost
_ROWS_WORTH_THREADS = 2000  # an estimate on fewer is mostly Python, and threads fight for the GIL
_ITEMS_AHEAD = 16  # for each thread, so that one slow item keeps no thread waiting
_MOST_THREADS = 256  # whatever is asked for, as each holds a stack
# joblib, Dask and batch schedulers tell their workers their share here. It is read once, since
# starting a local Dask cluster sets it in the caller's process too.
_ALLOWED = os.environ.get("OMP_NUM_THREADS", "")

_open_calls: set["Workers"] = set()  # in all of the caller's threads, which share the cores


class Workers:
    """The threads of one call, started only when a step is long enough to repay them."""

    def __init__(self, count: int | None = None) -> None:
        if count == -1:
            count = None
        if count is not None:
            require_integer("workers", count, at_least=1)
        self.requested = count
        self._pool: ThreadPoolExecutor | None = None
        self._stopped: list[bool] = []  # shared with those that `within` makes, like the lock
        self._lock: AbstractContextManager[object] = nullcontext()

    def __enter__(self) -> Self:
        _open_calls.add(self)
        return self

    def __exit__(self, error: object, *details: object) -> None:
        _open_calls.discard(self)
        if error:  # such as Ctrl-C: running threads give up at their next step
            self._stopped.append(True)
        if self._pool:
            self._pool.shutdown(wait=not error, cancel_futures=True)
        self._pool, self._lock = None, nullcontext()

    def within(self) -> "Workers":
        """For one item of a `map`: no more threads, and it stops when this does."""
        inner = Workers(1)
        inner._stopped, inner._lock = self._stopped, self._lock
        return inner

    def one_at_a_time(self, rows: int) -> AbstractContextManager[object]:
        """Within it, the items of a `map` that are estimates on so few rows run one at a time."""
        return self._lock if rows < _ROWS_WORTH_THREADS else nullcontext()

    def require_running(self) -> None:
        if self._stopped:
            raise CancelledError

    @property
    def count(self) -> int:
        return min(self.requested or _share_of_cores(), _MOST_THREADS)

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
        return list(self._started().map(function, items))

    def stream(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """The same for long items, of which only a few are under way or held at a time."""
        if self.count < 2:
            yield from map(function, items)
            return
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(self._started().submit(function, item))
            if len(pending) > _ITEMS_AHEAD * self.count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def _started(self) -> ThreadPoolExecutor:
        if not self._pool:
            self._pool, self._lock = ThreadPoolExecutor(self.count, "mutuality"), threading.RLock()
        return self._pool

    def map_long(
        self, function: Callable[[Item], Result], items: Sequence[Item], seconds_each: float
    ) -> list[Result]:
        """The same for work that needs the GIL now and then, which only long items repay."""
        return self.map(function, items, seconds_each * (seconds_each > _SECONDS_WORTH_THREADS / 4))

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
        self.reset()

    def reset(self) -> None:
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


def _share_of_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = min(cores or 1, int(_ALLOWED) if _ALLOWED.isdecimal() else _MOST_THREADS)
    return max(cores // max(len(_open_calls), 1), 1)


def _forget_other_threads() -> None:
    _open_calls.clear()
    serial_blas.reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
