"""The default estimator. `steps` holds the method, and each other file one part of it."""

import math
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

from mutuality.data.sample import Sample
from mutuality.estimators.auto.entropies import joint_entropy
from mutuality.estimators.auto.features import build_table
from mutuality.estimators.auto.steps import information
from mutuality.estimators.base import Estimator
from mutuality.estimators.finding import Finding
from mutuality.parallel import serial_blas

_FEW_ROWS = 5000
_LOWEST = 1.5  # over the root of n: about as far below zero as chance reaches


@dataclass(frozen=True)
class Auto(Estimator):
    """Fits a model that captures the shape, then lets nearest neighbours measure what it missed."""

    takes_categories = counts_categories = True
    spread_factor = 1.0  # its findings state their own noise

    @property
    def min_rows(self) -> int:
        return 5

    def local_mutual_info(self, sample: Sample) -> Finding:
        table, rows = build_table(sample)
        is_too_small_for_blas_threads = len(table.features) == 2 and sample.n < _FEW_ROWS
        with nullcontext() if is_too_small_for_blas_threads else serial_blas:
            finding = information(table)
        local = np.empty(sample.n)
        # A balanced design is more even than chance, and would come out far below zero.
        local[rows] = finding.local + max(-_LOWEST / math.sqrt(sample.n) - finding.value, 0)
        return finding._replace(local=local, path=finding.path or "no linked columns")

    def local_entropy(self, sample: Sample) -> Finding:
        with serial_blas:
            return joint_entropy(sample)
