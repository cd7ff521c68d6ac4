"""Checks on settings, worded the same way everywhere."""

import difflib
import importlib
import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

_MOST_LISTED = 30


def require_integer(name: str, value: object, *, at_least: int, at_most: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, (int, Integral)):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if int(value) < at_least:
        raise ValueError(f"{name} must be at least {at_least}, not {value}")
    if int(value) > at_most:
        raise ValueError(f"{name} is {int(value):,}, and the limit is {at_most:,}")


def require_auto_or_integer(name: str, value: object, *, at_least: int, at_most: int) -> None:
    if not (isinstance(value, str) and value == "auto"):
        require_integer(f'{name}, unless it is "auto",', value, at_least=at_least, at_most=at_most)


def require_number(name: str, value: object, *, above: float) -> None:
    if isinstance(value, bool) or not isinstance(value, (float, Real)):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not above < float(value) < math.inf:
        raise ValueError(f"{name} must be a finite number above {above:g}, not {value}")


def require_share(name: str, value: float) -> None:
    require_number(name, value, above=0)
    if value >= 1:
        raise ValueError(f"{name} must be between 0 and 1, not {value}")


def require_choice(name: str, value: object, choices: Collection[object]) -> None:
    if value not in tuple(choices):
        known = listed(list(map(repr, choices)))
        raise ValueError(
            f"{name} must be one of {known}, not {value!r}.{suggestion(value, choices)}"
        )


def listed(names: list[str]) -> str:
    """For a message, which the thousands of genes in a table must not swamp."""
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + f" and {more:,} more" * (more > 0)


def import_extra(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"this needs {module}. Install it with: pip install 'mutuality[{extra}]'"
        ) from error


def suggestion(typed: object, choices: Collection[object]) -> str:
    """A sentence naming the choices nearest to what was typed, or nothing."""
    by_lower_case = {str(choice).lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(typed).lower(), by_lower_case)
    either = " or ".join(repr(by_lower_case[match]) for match in nearest)
    return f" Did you mean {either}?" if nearest else ""
