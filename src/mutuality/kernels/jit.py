"""The decorators through which everything is compiled."""

import gc
import logging
import os
import signal
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.types.misc import unliteral

from mutuality.kernels.pipeline import Body, Entry, InlinedBody

Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS: list[Any] = []  # of the modules that are imported so far

_NEW_OBJECTS = 100_000  # between searches for cycles, while compiling
_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
_SOURCES_CHECKSUM = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))


def kernel(
    function: Function, *, nogil: bool = True, fastmath: set[str] | bool = False
) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    # Numba checks only a kernel's own file, so its cache would outlive a change to a helper.
    function.__qualname__ += f"_{_SOURCES_CHECKSUM:08x}"
    compiled = _Kernel(function, nogil, _Helper(function, Body, fastmath=fastmath))
    with suppress(RuntimeError):  # no writable folder for the cache
        compiled._cache = _Cache(function)
    KERNELS.append(compiled)
    return cast(Function, compiled)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be regrouped, so that they vectorise. Not for exact comparisons."""
    return kernel(function, fastmath={"reassoc"})


def brief_kernel(function: Function, **options: Any) -> Function:
    """One quick pass, which keeps the GIL: winning it back from another thread takes longer."""
    return kernel(function, nogil=False, **options)


def brief_sum(function: Function) -> Function:
    return brief_kernel(function, fastmath={"reassoc"})


def inlined(function: Function) -> Function:
    """Compile a helper that only kernels call, into each of its callers."""
    return cast(Function, _Helper(function, InlinedBody))


def cache_folder() -> str | None:
    """Where the first kernel is kept, or None if kernels cannot be written."""
    return None if _Cache.has_failed else cast(str | None, KERNELS[0].stats.cache_path)


class _Helper(CPUDispatcher):  # type: ignore[misc]
    """Has only bodies, which Python cannot call."""

    def __init__(self, function: Function, pipeline: type[Body], **options: Any) -> None:
        options |= {"nopython": True, "error_model": "numpy", "forceinline": False}
        options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        super().__init__(function, targetoptions=options, pipeline_class=pipeline)

    def get_call_template(self, kinds: Any, named: Any) -> Any:
        """Numba would compile once more for each literal integer or boolean that is passed."""
        return super().get_call_template(tuple(map(unliteral, kinds)), named)

    def add_overload(self, body: Any) -> None:
        self.overloads[body.signature.args] = body


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """Python calls its entry, and other kernels its body."""

    def __init__(self, function: Function, nogil: bool, body: Any) -> None:
        self.body = body
        options = {"nopython": True, "nogil": nogil}
        super().__init__(function, targetoptions=options, pipeline_class=partial(Entry, body))

    @property
    def _numba_type_(self) -> Any:
        return self.body._numba_type_

    def compile(self, signature: Any) -> Any:
        with _interrupted_only_after(), global_compiler_lock, _collecting_seldom():
            return super().compile(signature)


class _Cache(FunctionCache):  # type: ignore[misc]
    """The cache only saves time, so no fault in it may fail a job."""

    has_failed = False

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # noqa: BLE001 (a damaged pickle can raise anything)
            with suppress(OSError):
                self.flush()  # an empty index, to which the new kernel can be added
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception as error:  # noqa: BLE001 (saving reads the index, which may be damaged)
            if not _Cache.has_failed:
                logging.getLogger("mutuality").warning(
                    "mutuality could not keep its compiled code in %s (%s). "
                    "Name a writable folder in NUMBA_CACHE_DIR.",
                    self.cache_path,
                    error,
                )
            _Cache.has_failed = True


@contextmanager
def _interrupted_only_after() -> Iterator[None]:
    """Hold back Ctrl-C until a kernel is compiled, or until it is pressed again.

    LLVM calls back into Python, and a KeyboardInterrupt raised there is printed and lost.
    """
    usual = signal.default_int_handler
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not usual:
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: signal.signal(signal.SIGINT, usual))
    try:
        yield
    finally:
        if signal.signal(signal.SIGINT, usual) is usual:  # the handler above has run
            raise KeyboardInterrupt


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Numba makes millions of objects, which Python would search for cycles again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(_NEW_OBJECTS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class _Notice(event.Listener):  # type: ignore[misc]
    """Says once why the call waits. Kernels that load from the cache raise no event."""

    is_given = False

    def on_start(self, compiling: Any) -> None:
        if not self.is_given and compiling.data["dispatcher"] in KERNELS:
            self.is_given = True
            advice = (
                "It is kept for later runs, and `mutuality warmup` compiles all of it at once."
                if cache_folder()
                else "No folder is writable to keep it in; name one in NUMBA_CACHE_DIR."
            )
            logging.getLogger("mutuality").warning(
                "mutuality is compiling code for this machine, which takes some seconds. %s", advice
            )

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Notice())
if hasattr(os, "register_at_fork"):  # a child would wait for ever on another thread's compilation
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )
