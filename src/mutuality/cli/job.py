"""Turns a command's options into the data and keywords of a call."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import pyarrow as pa

from mutuality import limits
from mutuality.cli.cells import Column, notes_on
from mutuality.cli.files import Request, open_table
from mutuality.cli.options import Shared
from mutuality.cli.output import one_or_many, say
from mutuality.cli.timing import find_time, is_too_coarse
from mutuality.data.containers import require_size, unpacked
from mutuality.data.ordering import are_steps
from mutuality.data.text import Hints
from mutuality.data.values import as_floats
from mutuality.parallel import Workers
from mutuality.results.tables import Estimates
from mutuality.settings import import_extra

_SECONDS_TO_CONNECT = 10
_SECONDS_PER_CELL = 3e-8
_LEAST_BYTES_PER_LINE = 500  # of a listing, on its way out


class Job:
    """Reads the columns that are `named` or given.

    Unless `excluded` is None it reads `features` too: `only` those, or all that remain.
    """

    def __init__(
        self,
        options: Shared,
        named: Sequence[str],
        only: Sequence[str] | None = None,
        excluded: Sequence[str] | None = None,
    ) -> None:
        self._options, self.notes = options, list[str]()
        asked = [*named, *(options.given or [])]
        pa.set_cpu_count(Workers(options.workers).count)
        self._file = file = open_table(Request(options.file, asked, options.spelling, self.notes))
        self._labels, self._numeric = file.places(options.categorical), file.places(options.numeric)
        self._named, self._values = file.places(asked), dict[int, Any]()
        taken = {*self._named, *file.places(excluded)}
        every = [place for place in range(len(file.names)) if place not in file.annotations]
        chosen = file.places(only) or ([] if excluded is None else every)
        features = [place for place in chosen if place not in taken]
        row_names = [] if only else [place for place in features if place in file.row_names]
        say(self.notes)
        self._read([*self._named, *(place for place in features if place not in row_names)])
        self._features = [p for p in features if p in self._values]
        for place in row_names:
            name = file.names[place]
            self._note(f"Left out {name!r}, which only names the rows. To use it, see --columns.")

    @property
    def features(self) -> dict[str, Any]:
        return self._table(self._features)

    def columns(self, names: Sequence[str]) -> dict[str, Any]:
        return self._table(self._file.places(names))

    def names(self, typed: Sequence[str] | None) -> list[str]:
        """As the file spells them."""
        return [self._file.names[place] for place in self._file.places(typed)]

    def keywords(self, *tables: dict[str, Any]) -> dict[str, Any]:
        """The shared ones, for a call on these tables."""
        options, names = self._options, self._file.names
        given = self.columns(options.given or [])
        used = {name for table in (*tables, given) for name in table}
        periods = {names[self._file.locate(name)]: turn for name, turn in options.periods.items()}
        return ({} if options.serial is None else {"serial": options.serial}) | {
            "given": given or None,
            "estimator": options.method,
            "categorical": sorted(used & {names[place] for place in self._labels}),
            "period": {name: turn for name, turn in periods.items() if name in used} or None,
            "duplicates": options.duplicates,
            "rng": options.seed,
            "workers": options.workers,
        }

    def time(self, named: str | None, finds: bool, groups: Sequence[str]) -> dict[str, Any] | None:
        """The column that is named or found. Rows without a time are left out of the job."""
        dense = unpacked(list(self._values.items()), "the file")
        self._values = dict(zip(self._values, (cells for _, cells in dense), strict=True))
        places, times = self._file.places([named] if named else []), None
        if places:
            times = self._values[places[0]]
        elif finds:
            places, times = find_time(self._file, self._column, self._named)
        # The library would take any other dates for the time.
        self._features = [
            p for p in self._features if p not in places and self._values[p].dtype.kind != "M"
        ]
        if times is None:
            return None
        if named and len(places) > 1:
            raise ValueError("--time must name one column")
        name = " and ".join(self._file.names[place] for place in places)
        if not named:
            if is_too_coarse(times[self._first_group(groups)]):
                self._note(f"Column {name!r} is too coarse, so each row was taken as one step.")
                return None
            self._note(f"Column {name!r} gives the time. To ignore it, use --no-time.")
        is_timed = ~np.isnan(as_floats(times, name, False)[0])
        if not is_timed.all():
            count, line = np.count_nonzero(~is_timed), self._file.lines[is_timed.argmin()]
            self._note(f"Left out {count:,} row(s) with no time, the first on line {line}.")
            self._values = {place: cells[is_timed] for place, cells in self._values.items()}
        return {name: times[is_timed]}

    def dates(self, named: str | None, groups: dict[str, Any] | None) -> Any:
        """The column that is named, or dates at even steps, which may make a table a series."""
        if named:
            return self.columns([named])
        if self._file.is_sparse or self._options.serial is False:
            return False
        times = find_time(self._file, self._column, self._named)[1]
        return times if times is not None and are_steps(times, groups) else False

    def record(self, tables: dict[str, Any], result: Any) -> dict[str, Any]:
        """One estimate, with the columns in each of its roles."""
        names = {role: one_or_many(table) for role, table in tables.items() if table}
        return {**names, **result.to_dict(), "notes": [*self.notes, *result.notes]}

    def report(
        self,
        function: Callable[..., Any],
        tables: list[dict[str, Any]],
        scheduler: str | None,
        top: int | None = None,
        **own: Any,
    ) -> None:
        """Call a function on whole tables, and write out what it returns."""
        if not tables[0]:
            raise ValueError("no columns are left to measure")
        with _connect(scheduler) if scheduler else nullcontext() as client:
            keywords = self.keywords(*tables) | own
            result = function(*tables, base=self._options.base, client=client, **keywords)
        say(result.notes)
        if isinstance(result, Estimates) and not result.n_measured:
            raise ValueError("no pair of columns could be measured")
        self._options.destination.write_listing(result, top=top)

    def require_room_for_pairs(self, top: int | None) -> None:
        """Before the work, which a list that is too long to write would waste."""
        lines = min(math.comb(len(self._features), 2), top or math.inf)
        job = f"writing {lines:,} pairs, which --top can make fewer,"
        limits.require_memory(lines * _LEAST_BYTES_PER_LINE, job)

    def _read(self, places: Iterable[int]) -> None:
        file, spelling = self._file, self._options.spelling
        columns = {
            place: Column(
                file.names[place],
                file.lines,
                Hints(spelling.decimal, file.decimal, spelling.dates, place in self._numeric),
                spelling.missing,
                place in self._labels,
            )
            for place in places
            if place not in self._values
        }
        require_size(len(file.lines), 0 if file.is_sparse else len(columns), "the file")
        with Workers(self._options.workers) as workers:
            seconds = 0 if file.is_sparse else _SECONDS_PER_CELL * len(file.lines)
            values = workers.map(lambda p: columns[p].read(file.load(p)), list(columns), seconds)
        self._values |= zip(columns, values, strict=True)
        self._note(*notes_on(columns.values()))

    def _column(self, place: int) -> Any:
        self._read([place])
        return self._values[place]

    def _first_group(self, groups: Sequence[str]) -> Any:
        is_in = np.ones(len(self._file.lines), np.bool_)
        for cells in self.columns(groups).values():
            is_in &= np.asarray(cells == cells[0])
        return is_in

    def _note(self, *notes: str) -> None:
        self.notes += notes
        say(notes)

    def _table(self, places: Sequence[int]) -> dict[str, Any]:
        table: dict[str, Any] = {}
        for place in places:
            name = self._file.names[place]
            table[f"{name} (column {place + 1})" if name in table else name] = self._values[place]
        return table


def _connect(scheduler: str) -> Any:
    return import_extra("distributed", "dask").Client(scheduler, timeout=_SECONDS_TO_CONNECT)
