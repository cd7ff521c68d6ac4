"""Reads AnnData, the container of single-cell data, without importing its package."""

from collections.abc import Collection, Iterable
from typing import Any


def is_annotated(data: Any) -> bool:
    """Its `raw` counts too. The class is asked, since a data frame may have columns so named."""
    return hasattr(type(data), "var_names") and hasattr(type(data), "X")


def measurements(data: Any, role: str) -> Any:
    """Its X, loaded if it is still on disk."""
    if (matrix := data.X) is None:
        raise ValueError(f"{role} has no X. Set it to the layer that is to be measured")
    return matrix.to_memory() if hasattr(matrix, "to_memory") else matrix


def annotation_names(data: Any) -> list[Any]:
    return list(getattr(data, "obs", ())) if is_annotated(data) else []


def annotations(data: Any, wanted: Iterable[Any], variables: Collection[Any]) -> dict[Any, Any]:
    """The wanted columns of its `obs`."""
    known = annotation_names(data)
    found = {name: data.obs[name] for name in wanted if name in known}
    for name in found:
        if name in variables:
            raise ValueError(f"{name!r} is both in obs and in var_names. Pass the column itself")
    return found
