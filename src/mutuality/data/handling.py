"""The keywords that every function shares, which say how to treat the data."""

from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from mutuality import limits
from mutuality.data.angles import Period
from mutuality.data.copies import Duplicates
from mutuality.data.gaps import NanPolicy
from mutuality.data.serial import Serial
from mutuality.data.variables import Categorical
from mutuality.settings import require_auto_or_integer, require_choice, require_integer

Rng: TypeAlias = int | np.random.Generator | None

_NAN_POLICIES, _DUPLICATES = get_args(NanPolicy), get_args(Duplicates)


class Handling(NamedTuple):
    """`mutual_info` describes the fields."""

    categorical: Categorical = None
    period: Period = None
    nan_policy: NanPolicy = "omit"
    duplicates: Duplicates = "auto"
    serial: Serial = "auto"
    rng: Rng = 0
    theiler: int | Literal["auto"] = "auto"  # for rows that are declared a series

    def checked(self) -> "Handling":
        """With `rng` settled as one seed."""
        require_choice("nan_policy", self.nan_policy, _NAN_POLICIES)
        require_choice("duplicates", self.duplicates, _DUPLICATES)
        require_choice("serial", self.serial, ("auto", True, False))
        require_auto_or_integer("theiler", self.theiler, at_least=0, at_most=limits.STEPS)
        return Handling(*self[:-2], _seed(self.rng), self.theiler)


def _seed(rng: Rng) -> int:
    if rng is None or isinstance(rng, np.random.Generator):
        return int(np.random.default_rng(rng).integers(2**63))
    require_integer("rng, unless it is a NumPy Generator or None,", rng, at_least=0)
    return int(rng)
