"""Reads the caller's arguments into named columns of floats with matching rows."""

import math
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from mutuality.arrays import Flags, Floats
from mutuality.data.containers import Columns, require_size, split_columns
from mutuality.data.packed import Packed
from mutuality.data.values import as_floats
from mutuality.kernels.covariances import mean
from mutuality.settings import require_choice

Role: TypeAlias = Literal["x", "y", "z", "given", "groups", "source", "target", "time", "mask"]
NanPolicy: TypeAlias = Literal["omit", "raise"]
Categorical: TypeAlias = str | int | Collection[str | int] | None


class Variable(NamedTuple):
    """One input column. A category holds the number of each label."""

    role: Role
    name: object  # the column's own name or number, or None
    label: str  # what messages call it
    values: Floats
    is_category: bool
    packed: Packed | None = None  # a sparse column, whose `cells` the values then stand for
    is_boolean: bool = False  # in a table: categories that have an order
    is_dates: bool = False  # in a table

    @property
    def n(self) -> int:
        return len(self.values) if self.packed is None else self.packed.n

    def on_rows(self, rows: Flags) -> "Variable":
        if self.packed is None:
            return self._replace(values=self.values[rows])
        packed = Packed(self.values, self.packed.rows, self.packed.n).on_rows(rows)
        return self._replace(values=packed.cells, packed=packed)

    def row_of(self, place: Any) -> int:
        return int(place if self.packed is None else self.packed.rows[place])


def by_role(x: Any, y: Any, given: Any = None, groups: Any = None) -> dict[Role, Any]:
    arguments: dict[Role, Any] = {"x": x, "y": y}
    if given is not None:
        arguments["given"] = given
    if groups is not None:
        arguments["groups"] = groups
    return arguments


def read_arguments(
    arguments: Mapping[Role, Any], categorical: Categorical, notes: list[str]
) -> list[Variable]:
    """The columns of all arguments, checked to have the same rows."""
    return [read(variable, notes) for variable in split_arguments(arguments, categorical)]


def split_arguments(arguments: Mapping[Role, Any], categorical: Categorical) -> list[Variable]:
    """The same, with the cells as they came, and only declared categories marked."""
    splits = {role: split_columns(data, role) for role, data in arguments.items()}
    return as_variables(splits, categorical)


def as_variables(
    splits: Mapping[Role, tuple[Columns, Any]], categorical: Categorical
) -> list[Variable]:
    """From the columns and the pandas index of each argument."""
    variables = []
    for role, (columns, _) in splits.items():
        if not columns:
            raise ValueError(f"{role} has no columns")
        dense = 0
        for name, column in columns:
            label = role if name is None else f"{role} (column {name!r})"
            if isinstance(column, Packed):
                variables.append(Variable(role, name, label, column.cells, False, column))
            else:
                variables.append(Variable(role, name, label, column, role == "groups"))
                dense += 1
        require_size(len(columns[0][1]), dense, role)
    names = [categorical] if isinstance(categorical, (str, int)) else categorical or ()
    for index in all_named(variables, names, "categorical") if names else ():
        variables[index] = variables[index]._replace(is_category=True)
    _require_matching_rows(variables, {role: index for role, (_, index) in splits.items()})
    return variables


def read(variable: Variable, notes: list[str]) -> Variable:
    role, name, label, cells, is_declared, packed, *kinds = variable
    values, is_category = as_floats(cells, label, is_declared, notes)
    return Variable(role, name, label, values, is_category, packed, *kinds)


def require_usable(variable: Variable, nan_policy: NanPolicy) -> None:
    values, label = variable.values, variable.label
    if math.isfinite(mean(values)) or (finite := np.isfinite(values)).all():
        return
    if (infinite := np.isinf(values)).any():
        row = variable.row_of(infinite.argmax())
        raise ValueError(f"{label} has an infinite value, first at position {row}")
    if nan_policy == "raise":
        row = variable.row_of(finite.argmin())
        raise ValueError(f"{label} has a missing value, first at position {row}")
    if not finite.any():
        raise ValueError(f"{label} has only missing values")


def named(variables: Sequence[Variable], name: object, setting: str) -> list[int]:
    """The columns with this name or, if there are none, those of the argument with it."""
    return all_named(variables, [name], setting)


def all_named(variables: Sequence[Variable], names: Iterable[object], setting: str) -> list[int]:
    of_role, of_name = dict[object, list[int]](), dict[object, list[int]]()
    for index, variable in enumerate(variables):
        of_role.setdefault(variable.role, []).append(index)
        if variable.name is not None:
            of_name.setdefault(variable.name, []).append(index)
    places, found = of_role | of_name, []
    for name in names:
        if not (isinstance(name, Hashable) and name in places):
            require_choice(setting, name, places)
        found += places[name]
    return found


def _require_matching_rows(variables: Sequence[Variable], indexes: Mapping[Role, Any]) -> None:
    first = variables[0]
    for other in variables[1:]:
        if other.n != first.n:
            raise ValueError(
                f"{first.role} has {first.n:,} rows but {other.role} has "
                f"{other.n:,}. Each needs one row per observation, "
                "so join several columns with np.column_stack"
            )
    indexed = [role for role, index in indexes.items() if index is not None]
    for role in indexed[1:]:
        if not indexes[role].equals(indexes[indexed[0]]):
            raise ValueError(
                f"{indexed[0]} and {role} have different pandas indexes, so their rows may not "
                "correspond. Align them, or pass .to_numpy() to pair rows by position"
            )
