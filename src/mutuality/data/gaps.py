"""Finds the rows on which every variable has a value."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from mutuality.arrays import Flags
from mutuality.data.variables import Variable
from mutuality.kernels.covariances import mean

NanPolicy: TypeAlias = Literal["omit", "raise"]


def complete_rows(
    variables: Sequence[Variable], nan_policy: NanPolicy, notes: list[str]
) -> Flags | None:
    """Which rows have no missing value, or None if all are complete."""
    complete = None
    for variable in variables:
        if math.isfinite(mean(variable.values)) or (finite := np.isfinite(variable.values)).all():
            continue
        if (infinite := np.isinf(variable.values)).any():
            raise ValueError(
                f"{variable.label} has an infinite value, first at position {infinite.argmax()}"
            )
        if nan_policy == "raise":
            raise ValueError(
                f"{variable.label} has a missing value, first at position {finite.argmin()}"
            )
        if not finite.any():
            raise ValueError(f"{variable.label} has only missing values")
        complete = finite if complete is None else complete & finite
    if complete is not None:
        notes.append(
            f"Left out {(~complete).sum():,} of {len(complete):,} rows for a missing value."
        )
    return complete
