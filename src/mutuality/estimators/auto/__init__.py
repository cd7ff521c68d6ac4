"""The default estimator. `steps` holds the method, and each other file one part of it."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data.sample import Sample
from mutuality.estimators.auto.entropies import joint_entropy
from mutuality.estimators.auto.features import build_table
from mutuality.estimators.auto.pair import for_pairs
from mutuality.estimators.auto.parts import in_parts
from mutuality.estimators.auto.steps import information
from mutuality.estimators.base import Estimator
from mutuality.estimators.finding import Finding, PairMeasure
from mutuality.kernels.column import Column
from mutuality.kernels.covariances import mean
from mutuality.kernels.jit import brief_kernel
from mutuality.parallel import serial_blas

_FEW_ROWS = 5000  # below, BLAS starts no threads, and holding them back only costs time
_LOWEST = 1.5  # over the root of n: about as far below zero as chance reaches


@dataclass(frozen=True)
class Auto(Estimator):
    """Fits a model that captures the shape, then lets nearest neighbours measure what it missed."""

    takes_categories = counts_categories = looks_at_ties = thins_series = True
    spread_factor = 1.0  # its findings state their own noise

    @property
    def min_rows(self) -> int:
        return 5

    def local_mutual_info(self, sample: Sample) -> Finding:
        is_too_small_for_blas_threads = len(sample.origins) == 2 and sample.n < _FEW_ROWS
        with nullcontext() if is_too_small_for_blas_threads else serial_blas:
            found = in_parts(_information, sample)
        _raise_to_floor(found.local[None])
        return found if found.path else found._replace(path="no linked columns")

    def for_pairs(self, columns: Sequence[Column]) -> PairMeasure | None:
        if not (settle := for_pairs(columns)):
            return None

        def measure(pairs: Integers) -> tuple[Floats, Floats]:
            local, noises = settle(pairs)
            _raise_to_floor(local)
            return local, noises

        return measure

    def local_entropy(self, sample: Sample) -> Finding:
        with serial_blas:
            return in_parts(joint_entropy, sample)


def _information(sample: Sample) -> Finding:
    table, rows = build_table(sample)
    found, local = information(table), np.empty(sample.n)
    local[rows] = found.local
    return found._replace(local=local)


@brief_kernel
def _raise_to_floor(local: Floats) -> None:
    """Of (pair, row). A balanced design is more even than chance, and would be far below zero."""
    n = local.shape[1]
    for pair in range(len(local)):
        shortfall = max(-_LOWEST / math.sqrt(n) - mean(local[pair]), 0.0)
        for row in range(n):
            local[pair, row] += shortfall
