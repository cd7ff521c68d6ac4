"""The `mutuality` command, and `python -m mutuality`."""

import gc
import os
import signal
import sys

_ALLOCATIONS_PER_SWEEP = 1_000_000
_INTERRUPTED = 130


def main() -> None:
    # Ctrl-C ends the process there and then. An exception could be lost inside the compiler, or
    # wait for threads, and output files are only ever replaced whole.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: os._exit(_INTERRUPTED))
    # No command needs pandas, but PyArrow imports it if it can, which takes a third of a second.
    sys.modules.setdefault("pandas", None)  # type: ignore[arg-type]
    # Imports and text cells make millions of objects and no garbage. Sweeping them, then and at
    # exit, took a third of a job's time.
    gc.set_threshold(_ALLOCATIONS_PER_SWEEP)
    from mutuality.cli.app import app  # noqa: PLC0415 (so that the above holds for imports too)

    try:
        app(prog_name="mutuality")
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
