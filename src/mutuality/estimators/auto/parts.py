"""Measures a very long sample in random parts, which keeps time linear and memory small."""

import math
import statistics
from collections.abc import Callable

import numpy as np

from mutuality.data.sample import Sample
from mutuality.estimators.finding import Finding, Findings, total

_ROWS_PER_PART = 1_000_000  # at least; more would remove little bias
_ROWS_PER_LEVEL = 50  # that a part must keep of a column's categories, on average


def in_parts(measure: Callable[[Sample], Findings], sample: Sample) -> Findings:
    if sample.n < 2 * _ROWS_PER_PART or len(sample.bounds) > 2:  # a batch has only short samples
        return measure(sample)
    levels = [len(one.levels.counts) for one in sample.joint if one.levels and one.is_category]
    count = sample.n // max(_ROWS_PER_PART, _ROWS_PER_LEVEL * math.prod(levels))
    if count < 2:
        return measure(sample)
    # A row's part follows from its ranks, so that the order of rows and columns does not matter.
    by_rank = np.random.default_rng(sample.seed).integers(2**32, size=sample.n, dtype=np.uint32)
    part_of, by_row = np.zeros(sample.n, np.uint32), np.empty(sample.n, np.uint32)
    for column in sample.joint:
        by_row[column.order] = by_rank
        part_of += by_row
    del by_rank, by_row
    part_of = (part_of // (2**32 // count + 1)).astype(np.min_scalar_type(count))
    local, findings = np.empty(sample.n), []
    for part in range(count):
        rows = np.flatnonzero(part_of == part).astype(np.uint32)
        found = measure(sample.take(rows)).only()
        local[rows] = found.local
        findings.append(found._replace(local=local[:0]))
    whole, path = total(findings), statistics.mode(found.path for found in findings)
    errors = whole.noise / count, whole.shortfall / count
    return Findings.of([Finding(local, path, whole.lower_bound, *errors)])
