"""Reads the caller's arguments into named columns of floats with matching rows."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from mutuality.arrays import Floats
from mutuality.data.containers import split_columns
from mutuality.data.values import as_floats
from mutuality.settings import require_choice

Role: TypeAlias = Literal["x", "y", "given"]
Categorical: TypeAlias = str | int | Collection[str | int]


class Variable(NamedTuple):
    """One input column. A category holds the number of each label."""

    role: Role
    name: object  # the column's own name or number, or None
    label: str  # what messages call it
    values: Floats
    is_category: bool


def read_arguments(arguments: Mapping[Role, Any], categorical: Categorical) -> list[Variable]:
    """The columns of all arguments, checked to have the same rows."""
    declared = [categorical] if isinstance(categorical, (str, int)) else list(categorical)
    variables, indexes = [], {}
    for role, data in arguments.items():
        columns, indexes[role] = split_columns(data, role)
        if not columns:
            raise ValueError(f"{role} has no columns")
        for name, cells in columns:
            label = role if name is None else f"{role} (column {name!r})"
            values = as_floats(cells, label, role in declared or name in declared)
            variables.append(Variable(role, name, label, *values))
    for name in declared:
        names = [variable.name for variable in variables if variable.name is not None]
        require_choice("categorical", name, [*arguments, *names])
    _require_matching_rows(variables, indexes)
    return variables


def _require_matching_rows(variables: Sequence[Variable], indexes: Mapping[Role, Any]) -> None:
    first = variables[0]
    for other in variables[1:]:
        if len(other.values) != len(first.values):
            raise ValueError(
                f"{first.role} has {len(first.values):,} rows but {other.role} has "
                f"{len(other.values):,}. Each needs one row per observation"
            )
    indexed = [role for role, index in indexes.items() if index is not None]
    for role in indexed[1:]:
        if not indexes[role].equals(indexes[indexed[0]]):
            raise ValueError(
                f"{indexed[0]} and {role} have different pandas indexes, so their rows may not "
                "correspond. Align them, or pass .to_numpy() to pair rows by position"
            )
