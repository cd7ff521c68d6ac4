"""Measure how much variables tell about each other."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mutuality import datasets, estimators
    from mutuality.measures import entropy, mutual_info
    from mutuality.results import Estimate, IndependenceTest, MutualInfo
    from mutuality.significance import independence_test

__version__ = "0.1.0.dev0"
__all__ = [
    "Estimate",
    "IndependenceTest",
    "MutualInfo",
    "datasets",
    "entropy",
    "estimators",
    "independence_test",
    "mutual_info",
]

_HOMES = {
    "entropy": "measures",
    "mutual_info": "measures",
    "independence_test": "significance",
    "Estimate": "results",
    "IndependenceTest": "results",
    "MutualInfo": "results",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `mutuality --help` does not wait for Numba."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = import_module(f"{__name__}.{_HOMES.get(name, name)}")
    globals()[name] = getattr(module, name) if name in _HOMES else module
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
