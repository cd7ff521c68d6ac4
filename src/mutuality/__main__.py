"""The `mutuality` command, and `python -m mutuality`."""

import gc

from mutuality.cli.app import app

_ALLOCATIONS_PER_SWEEP = 1_000_000


def main() -> None:
    # Imports and text cells make millions of objects and no garbage. Sweeping them, then and at
    # exit, took a third of a job's time.
    gc.set_threshold(_ALLOCATIONS_PER_SWEEP)
    try:
        app(prog_name="mutuality")
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
