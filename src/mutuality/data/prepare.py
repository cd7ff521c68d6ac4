"""From the caller's data to a `Sample`: read, drop gaps and copies, spread ties, rescale."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias, get_args

import numpy as np

from mutuality.arrays import Flags, Floats
from mutuality.data.canonical import column_order, row_order
from mutuality.data.copies import Duplicates, find_copies
from mutuality.data.gaps import NanPolicy, complete_rows
from mutuality.data.levels import Levels, find_levels, has_ties
from mutuality.data.sample import Sample
from mutuality.data.scale import Scale, require_range, rescale
from mutuality.data.ties import spread_categories, spread_numbers
from mutuality.data.variables import Categorical, Role, Variable, read_arguments
from mutuality.numerics.column import SORT_SECONDS_PER_ROW, Column, sort_column
from mutuality.parallel import Workers
from mutuality.settings import require_choice, require_integer

Rng: TypeAlias = int | np.random.Generator | None

_NAN_POLICIES, _DUPLICATES = get_args(NanPolicy), get_args(Duplicates)


class Needs(Protocol):
    """What an estimator asks of its data."""

    @property
    def name(self) -> str: ...
    @property
    def scale(self) -> Scale: ...
    @property
    def min_rows(self) -> int: ...


@dataclass(frozen=True)
class Prepared:
    sample: Sample  # constant columns are left out, so x or y may have none
    n: int
    used: Flags | None  # which of the input rows the sample holds; None for all
    log_units: list[Floats | float]  # terms that add up to log(caller's volume / prepared volume)
    categories: list[str]  # the labels of the columns that are categories
    notes: list[str]


class _Entry(NamedTuple):
    variable: Variable
    column: Column
    is_tied: bool


def prepare(
    arguments: Mapping[Role, Any],
    estimator: Needs,
    categorical: Categorical,
    nan_policy: NanPolicy,
    duplicates: Duplicates,
    rng: Rng,
    workers: Workers,
) -> Prepared:
    require_choice("nan_policy", nan_policy, _NAN_POLICIES)
    require_choice("duplicates", duplicates, _DUPLICATES)
    seed = _seed(rng)
    notes: list[str] = []
    log_units: list[Floats | float] = []

    variables = read_arguments(arguments, categorical)
    used = complete_rows(variables, nan_policy, notes)
    entries = _sort(variables, used, estimator, workers)
    n = len(entries[0].column.values)

    if any(entry.is_tied for entry in entries):
        levels = [find_levels(entry.column) for entry in entries]
        copies = find_copies(levels, duplicates, notes)
        if copies.any():
            used = np.ones(n, np.bool_) if used is None else used
            used[used] = ~copies
            entries = _sort(variables, used, estimator, workers)
            n = len(entries[0].column.values)
            levels = [find_levels(entry.column) for entry in entries]
        entries = _spread_ties(entries, levels, seed, log_units, notes, workers)

    def scaled(entry: _Entry) -> tuple[Column, Floats | float]:
        if entry.variable.is_category:
            return entry.column, 0.0
        return rescale(entry.column, estimator.scale, seed, entry.variable.label)

    spaces: dict[Role, list[Column]] = {"x": [], "y": [], "given": []}
    for entry, (column, log_unit) in zip(
        entries, workers.map(scaled, entries, n * 4e-9), strict=True
    ):
        spaces[entry.variable.role].append(column)
        log_units.append(log_unit)
    categories = [entry.variable.label for entry in entries if entry.variable.is_category]
    sample = Sample(spaces["x"], spaces["y"], spaces["given"], seed, workers)
    return Prepared(sample, n, used, log_units, categories, notes)


def _seed(rng: Rng) -> int:
    if rng is None or isinstance(rng, np.random.Generator):
        return int(np.random.default_rng(rng).integers(2**63))
    require_integer("rng, unless it is a NumPy Generator or None,", rng, at_least=0)
    return rng


def _sort(
    variables: list[Variable], used: Flags | None, estimator: Needs, workers: Workers
) -> list[_Entry]:
    total = len(variables[0].values)
    n = total if used is None else int(used.sum())
    if n < estimator.min_rows:
        roles = " and ".join(dict.fromkeys(variable.role for variable in variables))
        dropped = f" once {total - n:,} with a missing value or copied are left out" * (n < total)
        raise ValueError(
            f"too few rows in {roles}: {n:,}{dropped}, and {estimator.name} with these settings "
            f"needs at least {estimator.min_rows:,}"
        )

    def sort(variable: Variable) -> _Entry:
        column = sort_column(variable.values if used is None else variable.values[used])
        require_range(column, variable.label)
        return _Entry(variable, column, variable.is_category or has_ties(column))

    return workers.map(sort, variables, n * SORT_SECONDS_PER_ROW)


def _spread_ties(
    entries: list[_Entry],
    levels: list[Levels],
    seed: int,
    log_units: list[Floats | float],
    notes: list[str],
    workers: Workers,
) -> list[_Entry]:
    """The entries without ties, and without the constant ones."""
    rows, turns = row_order(levels), column_order(levels)

    def spread(index: int) -> tuple[_Entry, Floats | float]:
        entry = entries[index]
        if not entry.is_tied:
            return entry, 0.0
        draws = np.empty(len(rows))
        draws[rows] = np.random.default_rng([seed, turns.index(index)]).random(len(rows))
        method = spread_categories if entry.variable.is_category else spread_numbers
        values, log_unit = method(levels[index], draws)
        return entry._replace(column=sort_column(values)), log_unit

    notes.extend(_tie_note(*pair) for pair in zip(entries, levels, strict=True) if pair[0].is_tied)
    varying = [index for index, column in enumerate(levels) if len(column.values) > 1]
    results = workers.map(spread, varying, len(rows) * 2 * SORT_SECONDS_PER_ROW)
    log_units.extend(log_unit for _, log_unit in results)
    return [entry for entry, _ in results]


def _tie_note(entry: _Entry, levels: Levels) -> str:
    label, count = entry.variable.label, len(levels.values)
    if count == 1:
        return f"{label} is constant, so it carries no information."
    if entry.variable.is_category:
        return f"{label} was read as {count:,} categories."
    return f"{label} has {count:,} distinct values; ties were spread within their rounding step."
