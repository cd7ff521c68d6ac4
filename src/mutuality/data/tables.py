"""Reads a whole table into a dataset. A column that cannot be used keeps the reason."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np

from mutuality.arrays import Flags, Integers
from mutuality.data.angles import unwrap_angles
from mutuality.data.annotated import annotation_names, annotations
from mutuality.data.containers import Columns, split_as_stored, split_columns, unpacked
from mutuality.data.copies import original_rows_of_table
from mutuality.data.dataset import Dataset
from mutuality.data.groups import groups_from
from mutuality.data.handling import Handling
from mutuality.data.markers import marker_note, missing_marker
from mutuality.data.ordering import are_steps, in_order, read_times_for, with_times
from mutuality.data.sparse import SparseDataset
from mutuality.data.values import holds_dates, is_missing
from mutuality.data.variables import Role, Variable, as_variables, named, read, require_usable
from mutuality.parallel import Workers
from mutuality.settings import listed, require_choice

Split: TypeAlias = Callable[[Any, str], tuple[Columns, Any]]


class Table(NamedTuple):
    """A dataset, and the part that each of its columns plays."""

    dataset: Dataset
    features: list[int]
    targets: list[int]
    given: list[int]
    names: list[Any]  # of each column, as the caller knows it
    library: str | None  # of the caller's table
    is_unordered: Flags  # for each column, whether it holds labels that have no up or down

    def joined_target(self) -> Any:
        """The name of all targets taken together, which must be usable."""
        if not self.targets:
            raise ValueError("a target is needed")
        for problem in filter(None, map(self.dataset.problems.get, self.targets)):
            raise ValueError(problem)
        names = [self.names[column] for column in self.targets]
        return names[0] if len(names) == 1 else ", ".join(map(str, names))


def read_table(
    table: Any,
    targets: Any,
    given: Any,
    handling: Handling,
    workers: Workers,
    groups: Any = None,
    time: Any = None,
) -> Table:
    """`targets`, `given` or `groups` may name columns of the table, which are then no features.

    So may `time`, whose column stays one. By default it is the index, or else evenly spaced dates.
    """
    notes = list[str]()
    others: dict[Role, Any] = {"y": targets, "given": given, "groups": groups}
    joined, time = with_times({"x": table, **others}, time, notes)
    others = {role: joined[role] for role in others}
    variables, problems, more = read_columns(joined["x"], others, handling, split_as_stored)
    notes += more
    codes = groups_from([one.values for one in variables if one.role == "groups"], notes)
    is_sparse = variables[0].n and any(variable.packed is not None for variable in variables)

    def prepared(own: list[Variable], groups: Integers | None) -> Dataset:
        facts: dict[str, Any] = {"problems": problems, "groups": groups}
        if is_sparse:
            # The analyses use only what both kinds have, and leave the rest to the engine's tasks.
            return cast(Dataset, SparseDataset.of(own, handling, notes=(), **facts))
        return Dataset.of(own, handling, workers, **facts)

    dataset, features = prepared(variables, codes), np.array([one.role == "x" for one in variables])
    times = read_times_for(dataset.n, _time_in(variables, time, codes))
    if (rows := original_rows_of_table(dataset, features, workers, notes)) is not None:
        kept = [variable.on_rows(rows) for variable in variables]
        dataset = prepared(kept, None if codes is None else codes[rows])
        times = None if times is None else times[rows]
    handling = handling._replace(duplicates="joined" if handling.duplicates == "auto" else "keep")
    dataset = replace(dataset, notes=tuple(notes), handling=handling)
    dataset = dataset if is_sparse else in_order(dataset, times)
    return with_roles(dataset, variables, library_of(table))


def _time_in(variables: list[Variable], time: Any, groups: Integers | None) -> Any:
    if time is None:
        dates = next((one.values for one in variables if one.is_dates), None)
        return dates if dates is not None and are_steps(dates, groups) else None
    if time is False or not isinstance(time, (str, int)):
        return time
    column = variables[named(variables, time, "time")[0]]
    if column.is_category:
        raise ValueError("time must be one column of numbers or dates")
    return column.values


def with_roles(dataset: Dataset, variables: list[Variable], library: str | None) -> Table:
    features, targets, given = (
        [column for column, variable in enumerate(variables) if variable.role == role]
        for role in ("x", "y", "given")
    )
    if not features:
        raise ValueError("the table has no other columns")
    names = [variable.role if variable.name is None else variable.name for variable in variables]
    is_unordered = np.array([one.is_category and not one.is_boolean for one in variables])
    return Table(dataset, features, targets, given, names, library, is_unordered)


def read_columns(
    table: Any, others: Mapping[Role, Any], handling: Handling, split: Split = split_columns
) -> tuple[list[Variable], dict[int, str], list[str]]:
    """The variables, the reason for each that cannot be used, and notes."""
    variables = _in_roles(table, others, handling, split)
    problems, notes = {}, list[str]()
    for index, variable in enumerate(variables):
        is_named = variable.name is not None and variable.role == "x"
        label = f"column {variable.name!r}" if is_named else variable.label
        variables[index], problem = _read(variable._replace(label=label), handling, notes)
        if problem:
            problems[index] = problem
    notes += [*problems.values(), *_notes_on_markers(variables)]
    variables = unwrap_angles(variables, handling.period, notes)
    categories = [one for one in variables if one.is_category and one.role != "groups"]
    if labels := [str(one.role if one.name is None else one.name) for one in categories]:
        notes.append(f"Read as categories: {listed(labels)}.")
    return variables, problems, notes


def library_of(data: Any) -> str | None:
    library = type(data).__module__.partition(".")[0]
    return library if library in ("pandas", "polars", "pyarrow") else None


def as_names(data: Any, known: list[Any], rows: int) -> list[Any]:
    if isinstance(data, (str, int, np.integer)) or (isinstance(data, tuple) and data in known):
        return [data]
    is_short = isinstance(data, (list, tuple)) and len(data) < min(rows, len(known))
    is_short = is_short and all(isinstance(name, Hashable) for name in data)  # unlike trials
    return list(data) if is_short else []


def _in_roles(
    table: Any, others: Mapping[Role, Any], handling: Handling, split: Split
) -> list[Variable]:
    """Each of the `others` is data, or names columns of the table or of its `obs`."""
    parts, index = split(table, "the table")
    known, rows = [name for name, _ in parts], len(parts[0][1]) if parts else 0
    choices = known + annotation_names(table)
    names = {role: as_names(data, choices, rows) for role, data in others.items()}
    beside = annotations(table, [name for own in names.values() for name in own], known)
    known += beside
    splits: dict[Role, Any] = {"x": (parts + split(beside, "obs")[0], index)}
    splits |= {r: split(u, r) for r, u in others.items() if u is not None and not names[r]}
    variables = as_variables(splits, handling.categorical)
    for role, own in names.items():
        for name in own:
            require_choice("a target" if role == "y" else role, name, choices)
            if known.count(name) > 1:
                raise ValueError(f"several columns are named {name!r}. Rename all but one")
            one = variables[known.index(name)]
            if role == "groups":
                cells = unpacked([(name, one.packed or one.values)], role)[0][1]
                one = one._replace(values=cells, is_category=True, packed=None)
            variables[known.index(name)] = one._replace(role=role)
    return variables


def _is_boolean(cells: Any) -> bool:
    if cells.dtype.kind != "O":
        return bool(cells.dtype.kind == "b")
    return all(isinstance(cell, bool | np.bool_) for cell in cells if not is_missing(cell))


def _notes_on_markers(variables: list[Variable]) -> list[str]:
    labels: dict[float, list[str]] = {}
    for variable in variables:
        if not variable.is_category and (marker := missing_marker(variable.values)) is not None:
            labels.setdefault(marker, []).append(variable.label)
    return [
        marker_note(marker, first + f" and {len(others):,} more" * bool(others))
        for marker, (first, *others) in labels.items()
    ]


def _read(variable: Variable, handling: Handling, notes: list[str]) -> tuple[Variable, str | None]:
    try:
        cells, variable = variable.values, read(variable, notes)
        require_usable(variable, "omit")
    except (TypeError, ValueError) as error:
        if variable.role in ("given", "groups"):
            raise
        empty = np.full(len(variable.values), np.nan)
        return variable._replace(values=empty, is_category=False), str(error)
    if handling.nan_policy == "raise":
        require_usable(variable, "raise")
    if not variable.is_category and holds_dates(cells):
        variable = variable._replace(is_dates=True)
    if variable.is_category and _is_boolean(cells):
        variable = variable._replace(is_boolean=True)
    return variable, None
