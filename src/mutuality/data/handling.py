"""The keywords that every function shares, which say how to treat the data."""

from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from mutuality import limits
from mutuality.data.angles import Period
from mutuality.data.variables import Categorical, NanPolicy
from mutuality.settings import require_auto_or_integer, require_choice, require_integer

Duplicates: TypeAlias = Literal["auto", "keep", "drop"]
Serial: TypeAlias = Literal["auto"] | bool
Steps: TypeAlias = int | Literal["auto"]
Rng: TypeAlias = int | np.random.Generator | None

_NAN_POLICIES, _DUPLICATES = get_args(NanPolicy), get_args(Duplicates)


class Handling(NamedTuple):
    """`mutual_info` describes the keywords."""

    categorical: Categorical = None
    period: Period = None
    nan_policy: NanPolicy = "omit"
    duplicates: Duplicates | Literal["joined"] = "keep"  # or "auto", once whole rows are judged
    serial: Serial = False
    seed: int = 0
    theiler: Steps = 0  # these two are for rows that are declared a series
    may_thin: bool = False
    may_adjust: bool = False  # whether `refine` is still to allow for groups and series


def handling_of(
    categorical: Categorical,
    period: Period,
    nan_policy: NanPolicy,
    duplicates: Duplicates,
    serial: Serial,
    rng: Rng,
    theiler: Steps = "auto",
) -> Handling:
    """Check the keywords, and fix `rng` as one seed."""
    require_choice("nan_policy", nan_policy, _NAN_POLICIES)
    require_choice("duplicates", duplicates, _DUPLICATES)
    require_choice("serial", serial, ("auto", True, False))
    require_auto_or_integer("theiler", theiler, at_least=0, at_most=limits.STEPS)
    serial = "auto" if serial == "auto" else bool(serial)
    settings = categorical, period, nan_policy, duplicates, serial, _seed(rng), theiler
    return Handling(*settings, may_thin=theiler == "auto", may_adjust=True)


def _seed(rng: Rng) -> int:
    if rng is None or isinstance(rng, np.random.Generator):
        return int(np.random.default_rng(rng).integers(2**63))
    require_integer("rng, unless it is a NumPy Generator or None,", rng, at_least=0)
    return int(rng) % 2**63  # kernels hold it in 64 bits
