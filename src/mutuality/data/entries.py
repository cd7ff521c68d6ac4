"""The columns of one estimate on their way to a sample: sorted, then freed of ties."""

from typing import NamedTuple

import numpy as np

from mutuality.arrays import Flags, Floats, Rows
from mutuality.data.canonical import canonical_order
from mutuality.data.copies import Duplicates, find_originals
from mutuality.data.levels import Levels, find_levels
from mutuality.data.markers import marker_note, missing_marker
from mutuality.data.scale import require_range
from mutuality.data.ties import log_intervals, spread_categories, spread_numbers
from mutuality.data.variables import Variable
from mutuality.kernels.column import SORT_SECONDS_PER_ROW, Column, has_ties, sort_column
from mutuality.parallel import Workers


class Entry(NamedTuple):
    variable: Variable
    column: Column
    is_tied: bool
    levels: Levels | None = None  # once its ties are spread
    log_steps: Floats | float = 0.0  # these two as in `log_intervals`
    log_cells: Floats | float = 0.0


class Ties(NamedTuple):
    levels: list[Levels]  # of every entry
    turns: list[int]  # these three are the canonical order
    rows: Rows
    fingerprint: int
    originals: Flags | None  # the rows that are no copies, if any are


def sort_entries(variables: list[Variable], used: Flags | None, workers: Workers) -> list[Entry]:
    def sort(variable: Variable) -> Entry:
        column = sort_column(variable.values if used is None else variable.values[used])
        require_range(column, variable.label)
        return Entry(variable, column, variable.is_category or has_ties(column.ascending))

    return workers.map(sort, variables, len(variables[0].values) * SORT_SECONDS_PER_ROW)


def find_ties(entries: list[Entry], duplicates: Duplicates, workers: Workers) -> Ties | None:
    if not any(entry.is_tied for entry in entries):
        return None
    columns = [entry.column for entry in entries]
    levels = workers.map(find_levels, columns, len(columns[0].values) * SORT_SECONDS_PER_ROW / 4)
    turns, keys, fingerprint = canonical_order(levels)
    numbers = [one for one, e in zip(levels, entries, strict=True) if not e.variable.is_category]
    originals = find_originals(numbers, keys, duplicates, workers)
    return Ties(levels, turns, keys.order, fingerprint, originals)


def spread_ties(
    entries: list[Entry],
    ties: Ties,
    seed: int,
    keeps_widths: bool,
    workers: Workers,
    notes: list[str],
) -> list[Entry]:
    """The entries without ties, and without the constant ones. It overwrites those it is given.

    Only an entropy needs the widths of the intervals.
    """
    notes.extend(filter(None, map(_note, (entry.variable for entry in entries), ties.levels)))
    n = len(ties.rows)
    # Each table gets its own draws, so that their noise averages out over many tables.
    draws_by_turn = np.random.default_rng(seed ^ ties.fingerprint).random((len(entries), n))

    def spread(index: int) -> Entry:
        (variable, column, is_tied, *_), levels = entries[index], ties.levels[index]
        if not is_tied:
            return entries[index]
        values = column.ascending  # spent, and ten million rows must fit in memory
        values[ties.rows] = draws_by_turn[ties.turns[index]]
        (spread_categories if variable.is_category else spread_numbers)(levels, values)
        logs = log_intervals(levels) if keeps_widths and not variable.is_category else ()
        return Entry(variable, sort_column(values), False, levels, *logs)

    varying = [index for index, levels in enumerate(ties.levels) if len(levels.values) > 1]
    return workers.map(spread, varying, 2 * n * SORT_SECONDS_PER_ROW)


def _note(variable: Variable, levels: Levels) -> str | None:
    label, count, n = variable.label, len(levels.values), len(levels.of_row)
    if count == 1:
        return f"{label} is constant, so it carries no information."
    if variable.is_category:
        hint = " Labels that hardly recur can show no dependence." * (2 * count > n)
        return f"{label} was read as {count:,} categories.{hint}"
    if (marker := missing_marker(levels.values)) is not None:
        return marker_note(marker, label)
    if count < n:
        return f"{label} has {count:,} distinct values; ties were spread over their rounding step."
    return None
