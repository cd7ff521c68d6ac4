"""From the caller's data to a `Sample`: read, drop gaps and copies, spread ties, rescale."""

from collections.abc import Mapping
from typing import Any, NamedTuple, NoReturn, Protocol

import numpy as np

from mutuality import limits
from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.angles import unwrap_angles
from mutuality.data.entries import Entry, find_ties, sort_entries, spread_ties
from mutuality.data.gaps import complete_rows
from mutuality.data.handling import Handling
from mutuality.data.redundancy import find_twins
from mutuality.data.sample import Origin, Sample
from mutuality.data.scale import Scale, rescale, robust_spread
from mutuality.data.serial import looks_serial, require_time_order, theiler_window
from mutuality.data.thinning import thinning_step
from mutuality.data.variables import Role, Variable, read, split_arguments
from mutuality.kernels.column import Column, sort_column
from mutuality.kernels.neighbours import Theiler
from mutuality.kernels.tallies import combine
from mutuality.parallel import Workers

_LEAST_BYTES_PER_VALUE = 34  # that any estimate takes
_RESCALE_SECONDS_PER_ROW = 3e-9
_SIDES = ("x", "y", "given")


class Needs(Protocol):
    """What an estimator asks of its data."""

    @property
    def name(self) -> str: ...
    @property
    def scale(self) -> Scale: ...
    @property
    def min_rows(self) -> int: ...
    @property
    def heeds_window(self) -> bool: ...
    @property
    def takes_categories(self) -> bool: ...
    @property
    def thins_series(self) -> bool: ...


class Prepared(NamedTuple):
    sample: Sample  # constant columns are left out, so x or y may have none
    n: int
    used: Flags | None  # which of the input rows the sample holds; None for all
    log_units: list[Floats | float]  # terms that add up to log(caller's volume / prepared volume)
    categories: list[str]  # the labels of the columns that are categories
    groups: Integers | None
    is_series: bool
    had_copies: bool
    notes: list[str]

    @property
    def window(self) -> int:
        return int(self.sample.timing.window) if self.sample.timing else 0

    @property
    def n_dropped(self) -> int:
        return 0 if self.used is None else len(self.used) - self.n


def prepare(
    arguments: Mapping[Role, Any], estimator: Needs, handling: Handling, workers: Workers
) -> Prepared:
    notes: list[str] = []
    columns = split_arguments(arguments, handling.categorical)
    require_room(len(columns[0].values), len(columns))
    variables = unwrap_angles([read(column) for column in columns], handling.period, notes)
    if handling.serial is True:
        require_time_order(arguments.values())
    return prepare_variables(variables, estimator, handling.checked(), workers, notes)


def require_room(rows: int, dimensions: int) -> None:
    """For one estimate."""
    limits.require_at_most(limits.DIMENSIONS, dimensions, "columns", "one estimate")
    needed = _LEAST_BYTES_PER_VALUE * rows * dimensions
    limits.require_memory(needed, "one estimate")


def prepare_variables(
    variables: list[Variable],
    estimator: Needs,
    handling: Handling,
    workers: Workers,
    notes: list[str],
    times: Integers | None = None,
    scale: Scale | None = None,
) -> Prepared:
    """For columns that are read already. `handling` must be checked.

    `scale` takes the place of the estimator's.
    """
    seed, serial = handling.rng, handling.serial
    assert isinstance(seed, int)
    has_y = "y" in [variable.role for variable in variables]
    used = complete_rows(variables, handling.nan_policy, notes)
    _require_rows(variables, used, estimator)
    entries = sort_entries(variables, used, workers)
    if has_y and len(entries) > 2:
        entries = _without_twins(entries, notes)
    is_series = _is_series(entries, has_y, notes) if serial == "auto" else bool(serial)
    variables = [entry.variable for entry in entries]
    if serial is True and estimator.thins_series and handling.theiler == "auto":
        sides = ([e.column for e in entries if e.variable.role == role] for role in _SIDES)
        if (step := thinning_step(*sides)) > 1:
            notes.append(f"One row in {step} was used, since the condition is slower than that.")
            used = _keeping(used, np.arange(len(entries[0].column.values)) % step == 0)
            entries = sort_entries(variables, used, workers)

    ties = find_ties(entries, handling.duplicates, workers)
    originals = ties.originals if ties else None
    if originals is not None:
        kept = f"{originals.sum():,} of {len(originals):,} rows"
        notes.append(f"Copies were counted once, leaving {kept}.")
        used = _keeping(used, originals)
        _require_rows(variables, used, estimator)
        entries = sort_entries(variables, used, workers)
        ties = find_ties(entries, "keep", workers)

    n, timing, groups = len(entries[0].column.values), None, None
    if is_series and serial != "auto":
        timing = _timing(entries, times, used, handling, estimator, notes)
    if ties:
        of_groups = [
            levels.of_row
            for levels, entry in zip(ties.levels, entries, strict=True)
            if entry.variable.role == "groups"
        ]
        groups = combine(of_groups, n) if of_groups else None
        entries = spread_ties(entries, ties, seed, not has_y, workers, notes)
        entries = [entry for entry in entries if entry.variable.role != "groups"]

    sample = Sample([], [], [], [], seed, workers, timing)
    log_units = _fill(sample, entries, scale or estimator.scale, n)
    categories = [entry.variable.label for entry in entries if entry.variable.is_category]
    if categories and not estimator.takes_categories:
        refuse_categories(estimator.name, categories[0])
    had_copies = originals is not None
    return Prepared(sample, n, used, log_units, categories, groups, is_series, had_copies, notes)


def refuse_categories(what: str, label: str) -> NoReturn:
    raise ValueError(
        f"{what} needs numbers, but {label} holds categories. The default estimator takes them"
    )


def _require_rows(variables: list[Variable], used: Flags | None, estimator: Needs) -> None:
    total = len(variables[0].values)
    n = total if used is None else int(np.count_nonzero(used))
    if n < estimator.min_rows:
        roles = ", ".join(dict.fromkeys(variable.role for variable in variables))
        dropped = f" once {total - n:,} with a missing value or copied are left out" * (n < total)
        raise ValueError(
            f"too few rows in {roles}: {n:,}{dropped}, and {estimator.name} with these settings "
            f"needs at least {estimator.min_rows:,}"
        )


def _without_twins(entries: list[Entry], notes: list[str]) -> list[Entry]:
    variables = [entry.variable for entry in entries]
    twins = find_twins(variables, [entry.column for entry in entries])
    notes += [f"{variables[i].label} only repeats {variables[j].label}." for i, j in twins.items()]
    return [entry for index, entry in enumerate(entries) if index not in twins]


def _keeping(used: Flags | None, kept: Flags) -> Flags:
    """The input rows that remain, when only those `kept` of the used ones do."""
    used = np.ones(len(kept), np.bool_) if used is None else used
    used[used] = kept
    return used


def _is_series(entries: list[Entry], has_y: bool, notes: list[str]) -> bool:
    """Judged group by group, if there are groups, as their rows may take turns."""
    sides: dict[Role, list[tuple[Column, bool]]] = {"x": [], "y": [], "given": [], "groups": []}
    for entry in entries:
        sides[entry.variable.role].append((entry.column, entry.variable.is_category))
    judged = [sides["x"], sides["y"]] if has_y else [sides["x"]]
    if sides["groups"]:
        rows = np.lexsort([column.values for column, _ in sides["groups"]])
        judged = [[(sort_column(c.values[rows]), kind) for c, kind in side] for side in judged]
    if is_series := all(judged) and looks_serial(judged):
        notes.append("The rows were read as a series, since each is much like the last.")
    return is_series


def _timing(
    entries: list[Entry],
    times: Integers | None,
    used: Flags | None,
    handling: Handling,
    estimator: Needs,
    notes: list[str],
) -> Theiler:
    if times is None:
        times = np.arange(len(entries[0].variable.values))
    kept = (times if used is None else times[used]).astype(np.float64)
    sides = [[one.column for one in entries if one.variable.role == role] for role in ("x", "y")]
    window = handling.theiler
    if window == "auto":
        window = theiler_window(list(filter(None, sides)), kept)
    if window and not estimator.heeds_window:
        notes.append(f"{estimator.name} has no Theiler window, so rows close in time still count.")
        window = 0
    return Theiler(kept, float(window))


def _fill(sample: Sample, entries: list[Entry], scale: Scale, n: int) -> list[Floats | float]:
    """Put the rescaled columns into the sample, and return their `log_units`."""
    # If the numbers keep their units, categories are spaced in those.
    numbers = [one.column for one in entries if scale == "none" and not one.variable.is_category]

    def rescaled(entry: Entry) -> tuple[Column, Floats | float]:
        if not entry.variable.is_category:
            return rescale(entry.column, scale, sample.seed, entry.variable.label)
        if not numbers:
            return entry.column, 0.0
        return sort_column(entry.column.values * max(map(robust_spread, numbers))), 0.0

    log_units = []
    columns = sample.workers.map(rescaled, entries, n * _RESCALE_SECONDS_PER_ROW)
    for entry, (column, log_scale) in zip(entries, columns, strict=True):
        getattr(sample, entry.variable.role).append(column)
        log_cells = entry.log_cells - log_scale
        sample.origins.append(Origin(entry.levels, entry.variable.is_category, log_cells))
        log_units.append(entry.log_steps - log_cells)
    return log_units
