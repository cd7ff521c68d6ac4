"""`make significance`, or `python -m benchmarks.significance coverage|level|power|tables`."""

import sys

from benchmarks.significance import coverage, level, power, tables

for name, part in {"level": level, "power": power, "tables": tables, "coverage": coverage}.items():
    if __name__ == "__main__" and name in (sys.argv[1:] or [name]):
        part.main()
