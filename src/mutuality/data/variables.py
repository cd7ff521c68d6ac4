"""Reads the caller's arguments into named columns of floats with matching rows."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.containers import require_size, split_columns
from mutuality.data.values import as_floats
from mutuality.kernels.covariances import mean
from mutuality.settings import require_choice

Role: TypeAlias = Literal["x", "y", "given", "groups", "source", "target", "time", "mask"]
NanPolicy: TypeAlias = Literal["omit", "raise"]
Categorical: TypeAlias = str | int | Collection[str | int] | None


class Variable(NamedTuple):
    """One input column. A category holds the number of each label."""

    role: Role
    name: object  # the column's own name or number, or None
    label: str  # what messages call it
    values: Floats
    is_category: bool


def by_role(x: Any, y: Any, given: Any = None, groups: Any = None) -> dict[Role, Any]:
    arguments: dict[Role, Any] = {"x": x, "y": y}
    if given is not None:
        arguments["given"] = given
    if groups is not None:
        arguments["groups"] = groups
    return arguments


def read_arguments(arguments: Mapping[Role, Any], categorical: Categorical) -> list[Variable]:
    """The columns of all arguments, checked to have the same rows."""
    return [read(variable) for variable in split_arguments(arguments, categorical)]


def split_arguments(arguments: Mapping[Role, Any], categorical: Categorical) -> list[Variable]:
    """The same, with the cells as they came, and only declared categories marked."""
    variables, indexes = [], {}
    for role, data in arguments.items():
        columns, indexes[role] = split_columns(data, role)
        if not columns:
            raise ValueError(f"{role} has no columns")
        require_size(len(columns[0][1]), len(columns), role)
        for name, column in columns:
            label = role if name is None else f"{role} (column {name!r})"
            variables.append(Variable(role, name, label, column, role == "groups"))
    for name in [categorical] if isinstance(categorical, (str, int)) else categorical or ():
        for index in named(variables, name, "categorical"):
            variables[index] = variables[index]._replace(is_category=True)
    _require_matching_rows(variables, indexes)
    return variables


def read(variable: Variable) -> Variable:
    role, name, label, cells, is_declared = variable
    return Variable(role, name, label, *as_floats(cells, label, is_declared))


def require_usable(variable: Variable, nan_policy: NanPolicy) -> None:
    values, label = variable.values, variable.label
    if math.isfinite(mean(values)) or (finite := np.isfinite(values)).all():
        return
    if (infinite := np.isinf(values)).any():
        raise ValueError(f"{label} has an infinite value, first at position {infinite.argmax()}")
    if nan_policy == "raise":
        raise ValueError(f"{label} has a missing value, first at position {finite.argmin()}")
    if not finite.any():
        raise ValueError(f"{label} has only missing values")


def named(variables: Sequence[Variable], name: object, setting: str) -> list[int]:
    """The columns with this name or, if there are none, those of the argument with it."""
    columns = [variable.name for variable in variables if variable.name is not None]
    require_choice(setting, name, dict.fromkeys([*(v.role for v in variables), *columns]))
    return [i for i, v in enumerate(variables) if name == (v.name if name in columns else v.role)]


def _require_matching_rows(variables: Sequence[Variable], indexes: Mapping[Role, Any]) -> None:
    first = variables[0]
    for other in variables[1:]:
        if len(other.values) != len(first.values):
            raise ValueError(
                f"{first.role} has {len(first.values):,} rows but {other.role} has "
                f"{len(other.values):,}. Each needs one row per observation, "
                "so join several columns with np.column_stack"
            )
    indexed = [role for role, index in indexes.items() if index is not None]
    for role in indexed[1:]:
        if not indexes[role].equals(indexes[indexed[0]]):
            raise ValueError(
                f"{indexed[0]} and {role} have different pandas indexes, so their rows may not "
                "correspond. Align them, or pass .to_numpy() to pair rows by position"
            )
