"""Adds columns to a dataset that are computed from its own."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.dataset import Dataset
from mutuality.data.variables import Variable
from mutuality.kernels.scale import standard_deviation
from mutuality.parallel import Workers

_COARSE = 0.2  # of the rows, at one value


def values_of(dataset: Dataset, column: int) -> Floats:
    """With NaN at the gaps."""
    values = dataset.values(column, None)
    if dataset.present[column] < dataset.n:
        values[dataset.codes[column] < 0] = np.nan
    return values


def derived(dataset: Dataset, added: Sequence[Variable], notes: Sequence[str] = ()) -> Dataset:
    new = Dataset.of(added, dataset.handling, Workers(1))
    found = replace(dataset.beside(new), notes=(*dataset.notes, *notes))
    return found if dataset.deviations is None else with_deviations(found)


def with_deviations(dataset: Dataset) -> Dataset:
    deviations = np.ones(len(dataset.names))
    for column in np.flatnonzero((dataset.level_counts > 1) & ~dataset.is_category):
        deviations[column] = standard_deviation(
            dataset.ascending[column, : dataset.present[column]]
        )
    return replace(dataset, deviations=deviations)


def is_coarse(values: Floats) -> bool:
    """Whether so many are equal that, less a mean, they would show which mean it was."""
    ascending, run = np.sort(values), max(int(_COARSE * len(values)), 1)
    return bool((ascending[run:] == ascending[:-run]).any())


def dithered(values: Floats, seed: int) -> Floats:
    """Tied values spread over their rounding step, whose grid would also show that mean."""
    levels = np.unique(values)
    if 2 * len(levels) > len(values):
        return values
    # Each column needs draws of its own, whatever role it has.
    rng = np.random.default_rng([seed, zlib.crc32(values.tobytes())])
    steps = np.gradient(levels)[levels.searchsorted(values)]
    return np.asarray(values + steps * rng.uniform(-0.5, 0.5, len(values)))
