"""From the caller's data to a `Sample`: read, drop gaps and copies, spread ties, rescale."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.angles import unwrap_angles
from mutuality.data.canonical import CanonicalOrder, canonical_order
from mutuality.data.copies import find_originals
from mutuality.data.gaps import complete_rows
from mutuality.data.handling import Handling
from mutuality.data.levels import Levels, find_levels
from mutuality.data.redundancy import find_twins
from mutuality.data.sample import Origin, Sample
from mutuality.data.scale import Scale, require_range, rescale, robust_spread
from mutuality.data.serial import looks_serial, require_time_order, theiler_window
from mutuality.data.ties import spread_categories, spread_numbers
from mutuality.data.variables import Role, Variable, read_arguments
from mutuality.numerics.column import SORT_SECONDS_PER_ROW, Column, has_ties, sort_column
from mutuality.numerics.neighbours import Theiler
from mutuality.numerics.tallies import combine
from mutuality.parallel import Workers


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


class _Entry(NamedTuple):
    variable: Variable
    column: Column
    is_tied: bool
    levels: Levels | None = None
    log_steps: Floats | float = 0.0
    log_cells: Floats | float = 0.0


def prepare(
    arguments: Mapping[Role, Any], estimator: Needs, handling: Handling, workers: Workers
) -> Prepared:
    notes: list[str] = []
    variables = read_arguments(arguments, handling.categorical)
    variables = unwrap_angles(variables, handling.period, notes)
    if handling.serial is True:
        require_time_order(arguments.values())
    return prepare_variables(variables, estimator, handling.checked(), workers, notes)


def prepare_variables(
    variables: list[Variable],
    estimator: Needs,
    handling: Handling,
    workers: Workers,
    notes: list[str],
    times: Integers | None = None,
) -> Prepared:
    """For columns that are read already. `handling` must be checked."""
    _, _, nan_policy, duplicates, serial, seed, _ = handling
    assert isinstance(seed, int)
    used = complete_rows(variables, nan_policy, notes)
    has_y = any(variable.role == "y" for variable in variables)
    entries = _sort(variables, used, estimator, workers)
    n = len(entries[0].column.values)
    if len(entries) > 2 and n > 2 and has_y:
        entries = _without_twins(entries, notes)
        variables = [entry.variable for entry in entries]
    is_series = _is_series(entries, has_y, notes) if serial == "auto" else bool(serial)
    groups = originals = None
    unspread = entries
    if any(entry.is_tied for entry in entries):
        levels, order = _find_ties(entries, workers)
        numbers = [one for one, v in zip(levels, variables, strict=True) if not v.is_category]
        if (originals := find_originals(numbers, order.rows, duplicates, workers)) is not None:
            notes.append(f"Copies were counted once, leaving {originals.sum():,} of {n:,} rows.")
            used = np.ones(n, np.bool_) if used is None else used
            used[used] = originals
            entries, n = _sort(variables, used, estimator, workers), int(originals.sum())
            (levels, order), unspread = _find_ties(entries, workers), entries
        notes.extend(filter(None, map(_note_on_ties, variables, levels)))
        entries = _spread_ties(entries, levels, order, seed, workers)
        if any(variable.role == "groups" for variable in variables):
            pairs = zip(levels, variables, strict=True)
            groups = combine([one.of_row for one, v in pairs if v.role == "groups"], n)
            entries = [entry for entry in entries if entry.variable.role != "groups"]

    timing = _timing(unspread, times, used, handling) if is_series and serial != "auto" else None
    if timing and timing.window and not estimator.heeds_window:
        notes.append(f"{estimator.name} has no Theiler window, so rows close in time still count.")
        timing = Theiler(timing.times, 0.0)
    sample = Sample([], [], [], [], seed, workers, timing)
    log_units = []
    scaled = workers.map(
        lambda one: _rescale(one, entries, estimator.scale, seed), entries, n * 3e-9
    )
    for entry, (column, log_scale) in zip(entries, scaled, strict=True):
        getattr(sample, entry.variable.role).append(column)
        log_cells = entry.log_cells - log_scale
        sample.origins.append(Origin(entry.levels, entry.variable.is_category, log_cells))
        log_units.append(entry.log_steps - log_cells)
    categories = [entry.variable.label for entry in entries if entry.variable.is_category]
    return Prepared(
        sample, n, used, log_units, categories, groups, is_series, originals is not None, notes
    )


def _is_series(entries: list[_Entry], has_y: bool, notes: list[str]) -> bool:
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
    entries: list[_Entry], times: Integers | None, used: Flags | None, handling: Handling
) -> Theiler:
    if times is None:
        times = np.arange(len(entries[0].variable.values))
    kept = (times if used is None else times[used]).astype(np.float64)
    sides = [[one.column for one in entries if one.variable.role == role] for role in ("x", "y")]
    window = handling.theiler
    if window == "auto":
        window = theiler_window(list(filter(None, sides)), kept)
    return Theiler(kept, float(window))


def _rescale(
    entry: _Entry, entries: list[_Entry], scale: Scale, seed: int
) -> tuple[Column, Floats | float]:
    if not entry.variable.is_category:
        return rescale(entry.column, scale, seed, entry.variable.label)
    if scale != "none":
        return entry.column, 0.0
    # The numbers keep their units, so categories are spaced in those.
    spreads = (robust_spread(other.column) for other in entries if not other.variable.is_category)
    return sort_column(entry.column.values * max(spreads, default=1)), 0.0


def _sort(
    variables: list[Variable], used: Flags | None, estimator: Needs, workers: Workers
) -> list[_Entry]:
    total = len(variables[0].values)
    n = total if used is None else int(used.sum())
    if n < estimator.min_rows:
        roles = ", ".join(dict.fromkeys(variable.role for variable in variables))
        dropped = f" once {total - n:,} with a missing value or copied are left out" * (n < total)
        raise ValueError(
            f"too few rows in {roles}: {n:,}{dropped}, and {estimator.name} with these settings "
            f"needs at least {estimator.min_rows:,}"
        )

    def sort(variable: Variable) -> _Entry:
        column = sort_column(variable.values if used is None else variable.values[used])
        require_range(column, variable.label)
        return _Entry(variable, column, variable.is_category or has_ties(column.ascending))

    return workers.map(sort, variables, n * SORT_SECONDS_PER_ROW)


def _without_twins(entries: list[_Entry], notes: list[str]) -> list[_Entry]:
    variables = [entry.variable for entry in entries]
    twins = find_twins(variables, [entry.column.values for entry in entries])
    notes += [f"{variables[i].label} only repeats {variables[j].label}." for i, j in twins.items()]
    return [entry for index, entry in enumerate(entries) if index not in twins]


def _find_ties(entries: list[_Entry], workers: Workers) -> tuple[list[Levels], CanonicalOrder]:
    columns = [entry.column for entry in entries]
    levels = workers.map(find_levels, columns, len(columns[0].values) * 5e-9)
    return levels, canonical_order(levels)


def _spread_ties(
    entries: list[_Entry], levels: list[Levels], order: CanonicalOrder, seed: int, workers: Workers
) -> list[_Entry]:
    """The entries without ties, and without the constant ones."""
    rows = order.rows.order
    # Each table gets its own draws, so that their noise averages out over many tables.
    draws_by_turn = np.random.default_rng(seed ^ order.fingerprint).random(
        (len(entries), len(rows))
    )

    def spread(index: int) -> _Entry:
        variable = entries[index].variable
        if not entries[index].is_tied:
            return entries[index]
        draws = np.empty(len(rows))
        draws[rows] = draws_by_turn[order.turns[index]]
        method = spread_categories if variable.is_category else spread_numbers
        values, log_steps, log_cells = method(levels[index], draws)
        return _Entry(variable, sort_column(values), False, levels[index], log_steps, log_cells)

    varying = [index for index, column in enumerate(levels) if len(column.values) > 1]
    return workers.map(spread, varying, len(rows) * 2 * SORT_SECONDS_PER_ROW)


def _note_on_ties(variable: Variable, levels: Levels) -> str | None:
    label, count = variable.label, len(levels.values)
    if count == 1:
        return f"{label} is constant, so it carries no information."
    if variable.is_category:
        hint = " Labels that hardly recur can show no dependence." * (
            2 * count > len(levels.of_row)
        )
        return f"{label} was read as {count:,} categories.{hint}"
    if count < len(levels.of_row):
        return f"{label} has {count:,} distinct values; ties were spread over their rounding step."
    return None
