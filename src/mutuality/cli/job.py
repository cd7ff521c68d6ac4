"""Turns a command's options into the data and keywords of a call."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np

from mutuality.cli.files import open_table
from mutuality.cli.naming import one_or_many
from mutuality.cli.options import Shared
from mutuality.cli.output import say
from mutuality.cli.table import locate
from mutuality.data.values import as_floats
from mutuality.settings import import_extra

_SECONDS_TO_CONNECT = 10


class Job:
    """Reads the columns that are `named` or given.

    Unless `excluded` is None it reads `features` too: `only` those, or all that remain.
    With `finds_time`, the first column of dates is read too.
    """

    def __init__(
        self,
        options: Shared,
        named: Sequence[str],
        only: Sequence[str] | None = None,
        excluded: Sequence[str] | None = None,
        finds_time: bool = False,
    ) -> None:
        self._options, self.notes = options, list[str]()
        asked = [*named, *(options.given or [])]
        table = open_table(options.file, asked, options.spelling, self.notes)
        self._names = table.names
        dated = [table.dated] if finds_time and table.dated is not None else []
        places = self._places(asked) + dated
        taken = {*places, *self._places(excluded)}
        chosen = self._places(only) or ([] if excluded is None else range(len(self._names)))
        features = [place for place in chosen if place not in taken]
        self._labels = self._places(options.categorical)
        self._columns = table.read(sorted({*places, *features}), self._labels)
        self.features = self._table([place for place in features if place in self._columns])
        self._dated = dated
        say(self.notes)

    def columns(self, names: Sequence[str]) -> dict[str, Any]:
        return self._table(self._places(names))

    def keywords(self, *tables: dict[str, Any]) -> dict[str, Any]:
        """The shared ones, for a call on these tables."""
        options = self._options
        given = self.columns(options.given or [])
        used = {name for table in (*tables, given) for name in table}
        periods = {self._names[locate(n, self._names)]: turn for n, turn in options.periods.items()}
        return ({} if options.serial is None else {"serial": options.serial}) | {
            "given": given or None,
            "estimator": options.method,
            "categorical": sorted(used & {self._names[place] for place in self._labels}),
            "period": {name: turn for name, turn in periods.items() if name in used} or None,
            "duplicates": options.duplicates,
            "rng": options.seed,
            "workers": options.workers,
        }

    def time(self) -> dict[str, Any] | None:
        """The first column of dates, unless it only gives the day of rows that are in order."""
        for name, cells in self._table(self._dated).items():
            seconds, is_category = as_floats(cells, name, False)
            steps = np.diff(seconds[np.isfinite(seconds)])
            if not (
                is_category
                or (steps.min(initial=0) >= 0 and 2 * np.count_nonzero(steps) < len(steps))
            ):
                say([f"Column {name!r} gives the time. To ignore it, use --no-time."])
                return {name: cells}
            say([f"Column {name!r} is too coarse, so each row was taken as one step."])
        return None

    def record(self, tables: dict[str, Any], result: Any) -> dict[str, Any]:
        """One estimate, with the columns in each of its roles."""
        names = {role: one_or_many(table) for role, table in tables.items() if table}
        return {**names, **result.to_dict(), "notes": [*self.notes, *result.notes]}

    def report(
        self,
        function: Callable[..., Any],
        tables: list[dict[str, Any]],
        scheduler: str | None,
        **own: Any,
    ) -> None:
        """Call a function on whole tables, and write out what it returns."""
        if not tables[0]:
            raise ValueError("no columns are left to measure")
        with _connect(scheduler) if scheduler else nullcontext() as client:
            keywords = self.keywords(*tables) | own
            result = function(*tables, base=self._options.base, client=client, **keywords)
        say(result.notes)
        if hasattr(result, "values") and np.isnan(result.values).all():
            raise ValueError("no pair of columns could be measured")
        self._options.destination.write_listing(result)

    def _places(self, typed: Sequence[str] | None) -> list[int]:
        """Commas separate names, unless a column has them in its own."""
        places = []
        for text in typed or []:
            is_whole = any(text.casefold() == name.casefold() for name in self._names)
            parts = [text] if is_whole else [part.strip() for part in text.split(",")]
            places += [locate(part, self._names) for part in parts]
        return list(dict.fromkeys(places))

    def _table(self, places: Sequence[int]) -> dict[str, Any]:
        table: dict[str, Any] = {}
        for place in places:
            name = self._names[place]
            if place not in self._columns:
                raise ValueError(f"{name} is empty")
            table[f"{name} (column {place + 1})" if name in table else name] = self._columns[place]
        return table


def _connect(scheduler: str) -> Any:
    return import_extra("distributed", "dask").Client(scheduler, timeout=_SECONDS_TO_CONNECT)
