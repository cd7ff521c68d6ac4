"""The decorators through which everything is compiled."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCES = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
_SOURCES_CHECKSUM = zlib.crc32(
    b"".join(s for s in _SOURCES if b"numerics.jit" in s or b"simd" in s)
)


def kernel(function: Function, **options: Any) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    # Numba checks only a kernel's own file, so its cache would outlive a change to a helper.
    function.__qualname__ += f"_{_SOURCES_CHECKSUM:08x}"
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Function, njit(cache=True, **options)(function))
    except RuntimeError:  # no writable folder for the cache
        return cast(Function, njit(**options)(function))


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be regrouped, so that they vectorise. Not for exact comparisons."""
    return kernel(function, fastmath={"reassoc"})


def inlined(function: Function) -> Function:
    """Compile a helper that only kernels call, into each of its callers."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, njit(forceinline=True, error_model="numpy", **options)(function))
