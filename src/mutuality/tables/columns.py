"""Reads each column of a table once. One that cannot be used keeps the reason."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from mutuality.data.angles import unwrap_angles
from mutuality.data.containers import split_columns
from mutuality.data.gaps import complete_rows
from mutuality.data.handling import Handling
from mutuality.data.markers import marker_note, missing_marker
from mutuality.data.variables import Role, Variable, read, split_arguments
from mutuality.settings import require_choice


class Item(NamedTuple):
    """What one row or column of a matrix stands for."""

    name: Any
    variables: list[Variable]
    problem: str | None = None


class Columns(NamedTuple):
    features: list[Item]
    targets: list[Item]
    given: list[Variable]
    library: str | None  # of the caller's table
    notes: list[str]


def read_table(table: Any, targets: Any, given: Any, handling: Handling) -> Columns:
    """`targets` or `given` may name columns of the table, which are then no features."""
    parts = split_columns(table, "the table")[0]
    known, rows = [name for name, _ in parts], len(parts[0][1]) if parts else 0
    others: dict[Role, Any] = {"y": targets, "given": given}
    names = {role: as_names(data, known, rows) for role, data in others.items()}
    arguments: dict[Role, Any] = {"x": table}
    arguments |= {role: u for role, u in others.items() if u is not None and not names[role]}
    variables = split_arguments(arguments, handling.categorical)
    for role, own in names.items():
        for name in own:
            require_choice("a target" if role == "y" else role, name, known)
            if known.count(name) > 1:
                raise ValueError(f"several columns are named {name!r}. Rename all but one")
            variables[known.index(name)] = variables[known.index(name)]._replace(role=role)
    problems: list[str | None] = []
    for index, variable in enumerate(variables):
        if variable.name is not None and variable.role == "x":
            variable = variable._replace(label=f"column {variable.name!r}")  # noqa: PLW2901
        variables[index], problem = _read(variable, handling)
        problems.append(problem)
    notes = [problem for problem in problems if problem]
    notes += _notes_on_markers(variables)
    variables = unwrap_angles(variables, handling.period, notes)
    if labels := [str(v.role if v.name is None else v.name) for v in variables if v.is_category]:
        notes.append(f"Read as categories: {', '.join(labels)}.")
    items = [
        Item(v.role if v.name is None else v.name, [v], problem)
        for v, problem in zip(variables, problems, strict=True)
    ]
    features, of_y = ([i for i in items if i.variables[0].role == role] for role in ("x", "y"))
    if not features:
        raise ValueError("the table has no other columns")
    return Columns(
        features,
        of_y,
        [v for v in variables if v.role == "given"],
        library_of(table),
        notes,
    )


def library_of(data: Any) -> str | None:
    library = type(data).__module__.partition(".")[0]
    return library if library in ("pandas", "polars", "pyarrow") else None


def joined(items: list[Item]) -> Item:
    """Several columns as one target, which must be usable."""
    if not items:
        raise ValueError("a target is needed")
    for item in items:
        if item.problem:
            raise ValueError(item.problem)
    name = items[0].name if len(items) == 1 else ", ".join(str(item.name) for item in items)
    return Item(name, [variable for item in items for variable in item.variables])


def as_names(data: Any, known: list[Any], rows: int) -> list[Any]:
    if isinstance(data, (str, int, np.integer)) or (isinstance(data, tuple) and data in known):
        return [data]
    is_short = isinstance(data, (list, tuple)) and len(data) < min(rows, len(known))
    is_short = is_short and all(isinstance(name, Hashable) for name in data)  # unlike trials
    return list(data) if is_short else []


def _notes_on_markers(variables: list[Variable]) -> list[str]:
    labels: dict[float, list[str]] = {}
    for variable in variables:
        if not variable.is_category and (marker := missing_marker(variable.values)) is not None:
            labels.setdefault(marker, []).append(variable.label)
    return [
        marker_note(marker, first + f" and {len(others):,} more" * bool(others))
        for marker, (first, *others) in labels.items()
    ]


def _read(variable: Variable, handling: Handling) -> tuple[Variable, str | None]:
    try:
        variable = read(variable)
        complete_rows([variable], "omit", [])
    except (TypeError, ValueError) as error:
        if variable.role == "given":
            raise
        empty = np.full(len(variable.values), np.nan)
        return variable._replace(values=empty, is_category=False), str(error)
    complete_rows([variable], handling.nan_policy, [])
    return variable, None
