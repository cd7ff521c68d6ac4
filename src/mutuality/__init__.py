"""Measure how much variables tell about each other."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mutuality import parallel  # noqa: F401 (it reads the environment as it is now)

if TYPE_CHECKING:
    from mutuality import datasets, estimators
    from mutuality.compiling import warmup
    from mutuality.measures.divergence import divergence
    from mutuality.measures.entropy import entropy
    from mutuality.measures.information import mutual_info, total_correlation
    from mutuality.results import Divergence, Estimate, IndependenceTest, MutualInfo
    from mutuality.significance import independence_test
    from mutuality.tables.matrix import pairwise, rank_features
    from mutuality.tables.results import Matrix, Ranking, Selection
    from mutuality.tables.selection import select_features
    from mutuality.timeseries.lags import lagged_mutual_info
    from mutuality.timeseries.results import LagScan, Storage, TransferEntropy
    from mutuality.timeseries.transfer import (
        active_information_storage,
        pairwise_transfer_entropy,
        transfer_entropy,
    )

__version__ = "0.1.0"
__all__ = [
    "Divergence",
    "Estimate",
    "IndependenceTest",
    "LagScan",
    "Matrix",
    "MutualInfo",
    "Ranking",
    "Selection",
    "Storage",
    "TransferEntropy",
    "active_information_storage",
    "datasets",
    "divergence",
    "entropy",
    "estimators",
    "independence_test",
    "lagged_mutual_info",
    "mutual_info",
    "pairwise",
    "pairwise_transfer_entropy",
    "rank_features",
    "select_features",
    "total_correlation",
    "transfer_entropy",
    "warmup",
]

_MEMBERS = {
    "compiling": ("warmup",),
    "measures.divergence": ("divergence",),
    "measures.entropy": ("entropy",),
    "measures.information": ("mutual_info", "total_correlation"),
    "results": ("Divergence", "Estimate", "IndependenceTest", "MutualInfo"),
    "significance": ("independence_test",),
    "tables.matrix": ("pairwise", "rank_features"),
    "tables.results": ("Matrix", "Ranking", "Selection"),
    "tables.selection": ("select_features",),
    "timeseries.lags": ("lagged_mutual_info",),
    "timeseries.results": ("LagScan", "Storage", "TransferEntropy"),
    "timeseries.transfer": (
        "active_information_storage",
        "pairwise_transfer_entropy",
        "transfer_entropy",
    ),
}
_HOMES = {name: module for module, names in _MEMBERS.items() for name in names}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `mutuality --help` does not wait for Numba."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = import_module(f"{__name__}.{_HOMES.get(name, name)}")
    globals()[name] = getattr(module, name) if name in _HOMES else module
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
