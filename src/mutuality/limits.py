"""The largest jobs that are accepted. docs/limits.md lists them for users."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

ROWS = 500_000_000  # kernels keep twice a rank in 32 bits
COLUMNS = 1_000_000  # of a table
CELLS = 2_500_000_000  # of a matrix
MAP_CELLS = 50_000_000
MAP_TARGETS = 20  # columns, each of whose functions every cell meets in every resample
SYNERGY_COLUMNS = 100  # each takes three estimates among all the others
DIMENSIONS = 5_000  # of x, y and the condition together
NEIGHBOURS = 1_000  # the time grows with its square from about here
RESAMPLES = 10_000_000
LAGS = 100_000  # in one scan
DEPENDENT_PAIRS = 1_000_000  # that a network must explain or keep
GIVEN = 10  # columns in a set that may explain a pair
PARENT_LAG = 1_000
STEPS = 10**12  # of a lag or a window
COMPARISONS = 10**15  # of coordinates, in one search: about a day on one core
FILE_BYTES = 10**10  # once unpacked

_BYTES_NOT_WORTH_ASKING = 5e7
_OWN_CGROUPS, _ALL_CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


class OutOfMemoryError(MemoryError, ValueError):
    """A job was refused, since it cannot fit."""


def require_at_most(limit: int, count: int, unit: str, owner: str) -> None:
    if count > limit:
        raise ValueError(f"{owner} has {count:,} {unit}, and the limit is {limit:,}")


def require_memory(needed: float, job: str) -> None:
    """`needed` is the least that the job takes, in bytes, so that none is refused that fits."""
    if needed > _BYTES_NOT_WORTH_ASKING and needed > (free := _free_memory()):
        raise OutOfMemoryError(
            f"{job} needs at least {needed / 1e9:,.2f} GB of memory, and only "
            f"{max(free, 0) / 1e9:,.2f} GB is free. Use fewer rows or columns"
        )


def _free_memory() -> int:
    """Within the machine, the container or batch job, and any cap on this process."""
    import psutil  # noqa: PLC0415 (small jobs never ask)

    used = psutil.Process().memory_info()
    rooms = [psutil.virtual_memory().available + psutil.swap_memory().free]
    for path in _cgroup_limit_files():
        with suppress(OSError, ValueError):  # absent, or "max"
            rooms.append(int(path.read_text("ascii")) - used.rss)
    if os.name == "posix":
        import resource  # noqa: PLC0415 (Windows has none)

        for kind, taken in ((resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, used.rss)):
            if (cap := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                rooms.append(cap - taken)
    return int(min(rooms))


def _cgroup_limit_files() -> Iterator[Path]:
    """Of this process's control group and all above it: Slurm limits the job, not its task."""
    try:
        memberships = os.fsdecode(_OWN_CGROUPS.read_bytes()).splitlines()
    except OSError:  # not Linux
        return
    for membership in memberships:
        _, controllers, path = membership.split(":", 2)
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            if not controllers:  # version 2
                yield _ALL_CGROUPS / group / "memory.max"
            elif "memory" in controllers.split(","):
                yield _ALL_CGROUPS / "memory" / group / "memory.limit_in_bytes"
