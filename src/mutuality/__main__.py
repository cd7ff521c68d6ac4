"""The `mutuality` command, and `python -m mutuality`."""

import gc
import os
import signal
import sys

_ALLOCATIONS_PER_SWEEP = 1_000_000
_INTERRUPTED = 130


class _WithoutPandas:
    """Only AnnData needs it, but PyArrow imports it if it can, which takes a third of a second."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("the command line runs without pandas", name=name)


def main() -> None:
    # Ctrl-C ends the process there and then. An exception could be lost inside the compiler, or
    # wait for threads, and output files are only ever replaced whole.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: os._exit(_INTERRUPTED))
    if not any(word.lower().endswith(".h5ad") for word in sys.argv):
        sys.meta_path.insert(0, _WithoutPandas())
    # Imports and text cells make millions of objects and no garbage. Sweeping them, then and at
    # exit, took a third of a job's time.
    gc.set_threshold(_ALLOCATIONS_PER_SWEEP)
    from mutuality.cli.app import app  # noqa: PLC0415 (so that the above holds for imports too)

    try:
        app(prog_name="mutuality")
    except SystemExit as end:
        # Typer exits with 1 if the reader of its help has left, as after `| head`.
        if not isinstance(end.__context__, BrokenPipeError):
            raise
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
