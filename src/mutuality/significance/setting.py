"""Sets a test up: takes the condition out of x and y, and chooses how to resample."""

from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data.prepare import Prepared
from mutuality.data.sample import Origin, Sample
from mutuality.estimators.auto.features import build_table
from mutuality.estimators.auto.straightening import without_condition
from mutuality.estimators.auto.table import GIVEN, Table, X, Y
from mutuality.kernels.column import Column
from mutuality.kernels.scores import normal_scores
from mutuality.kernels.tallies import combine
from mutuality.models.cells import halve
from mutuality.significance.nulls import Permutations, Shifts


class Setting(NamedTuple):
    sample: Sample  # its rows, and x and y, are in an order that only the data decides
    strata: Integers  # rows with the same group, and the same labels in the condition
    cells: Integers  # rows of a stratum that are alike in the condition's numbers
    condition: Floats | None  # as (input, row), if it has numbers
    is_curved: bool  # whether both x and y followed it along a curve
    null: Permutations | Shifts
    name: str
    is_swapped: bool  # whether the sample's y is the caller's x

    @property
    def courses(self) -> list[Integers]:
        """Each group's rows in order of time, if they are a series."""
        return self.null.courses if isinstance(self.null, Shifts) else []


def set_up(data: Prepared, cell_size: int, keeps_values: bool) -> Setting:
    """A cell holds from `cell_size` rows to twice as many."""
    table, rows = build_table(data.sample)
    is_swapped = table.features[0].source not in data.sample.axes[0]
    table = table if keeps_values else without_condition(table)
    sample = _as_sample(table, data.sample.take(rows))
    groups = np.zeros(data.n, np.int64) if data.groups is None else data.groups.take(rows)
    cells = strata = combine([groups, *table.labels[GIVEN]], data.n)
    condition = table.design(table.of(GIVEN), normal_scores) if table.axes[GIVEN] else None
    seed = int(table.rng.integers(2**63))
    is_curved = all(any(f.was_curved for f in table.of(side)) for side in (X, Y))
    null: Permutations | Shifts
    if data.is_series:
        null, name = Shifts(groups, strata, rows, seed), "circular shift"
    elif condition is not None:
        cells = halve(strata, condition, cell_size)
        null, name = Permutations(cells, seed), "local permutation"
    else:
        null, name = Permutations(cells, seed), "stratified " * bool(sample.given) + "permutation"
    name += " within groups" * (data.groups is not None)
    return Setting(sample, strata, cells, condition, is_curved, null, name, is_swapped)


def _as_sample(table: Table, original: Sample) -> Sample:
    """The table's residuals, and the original columns where it has none."""
    sides: tuple[list[Column], list[Column], list[Column]] = [], [], []
    origins = []
    for feature in table.features:
        if feature.source is not None:
            sides[feature.role].append(original.joint[feature.source])
            origins.append(original.origins[feature.source])
        elif feature.numbers:
            sides[feature.role].append(feature.numbers)
            origins.append(Origin(None, False, 0.0))
    return Sample(*sides, origins, original.seed, original.workers.within(), original.timing)
