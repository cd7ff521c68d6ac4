"""Sets a test up: takes the condition out of x and y, and chooses how to resample."""

from typing import NamedTuple, TypeAlias

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data.batch import Batch
from mutuality.data.clock import Clock
from mutuality.data.dataset import Dataset
from mutuality.data.groups import is_constant_within
from mutuality.data.needs import Needs
from mutuality.data.prepare import prepare
from mutuality.data.sample import Sample
from mutuality.inference.nulls import Permutations, Shifts, TrialShuffles
from mutuality.kernels.scores import normal_scores
from mutuality.kernels.tallies import combine, tally
from mutuality.models.cells import UNEVEN, halve, unevenness
from mutuality.models.labels import choose_labels, separated
from mutuality.models.residuals import without_condition
from mutuality.models.views import design, labels_in, numbers_in
from mutuality.parallel import Workers

Null: TypeAlias = Permutations | Shifts | TrialShuffles

SMALLEST_CELL = 3  # rows, so that they can move
_LEAST_PARTNERS = 1.9  # rows to a step and stratum, on average


class Setting(NamedTuple):
    sample: Sample  # canonical, with residuals for the columns that the condition explains
    strata: Integers  # rows with the same group, and the same labels in the condition
    cells: Integers  # rows of a stratum that are alike in the condition's numbers
    condition: Floats | None  # as (input, row), if it has numbers
    is_curved: bool  # whether both x and y followed it along a curve
    null: Null
    name: str
    is_swapped: bool  # whether the sample's y is the caller's x

    @property
    def trials(self) -> list[Integers]:
        """Each group's rows in order of time, if they are a series."""
        return [] if isinstance(self.null, Permutations) else self.null.trials


def set_up(
    dataset: Dataset, query: Batch, needs: Needs, cell_size: int, workers: Workers
) -> Setting:
    """For a refined query. A cell holds from `cell_size` rows to twice as many."""
    original = prepare(dataset, query, needs, workers)
    sample = original.canonical()[0]
    is_swapped = not any(sample.x[0].ascending is column.ascending for column in original.x)
    labels, free = choose_labels(sample), len(sample.x) + len(sample.y)
    pairs = zip(sample.given, labels[free:], strict=True)
    given = [part for column, own in pairs for part in separated(column, own, sample.rng)]
    is_curved = False
    if needs.reads != "labels":
        columns, are_curved, _ = without_condition(sample, labels)
        is_curved = all(any(are_curved[axis] for axis in axes) for axes in sample.axes[:2])
        x, y = ([one for axis in axes if (one := columns[axis])] for axes in sample.axes[:2])
        sample = sample.holding(x, y, sample.given)

    groups = combine([] if dataset.groups is None else [dataset.groups[sample.rows]], sample.n)
    cells = strata = combine([groups, *labels_in(given)], sample.n)
    condition = design(given, normal_scores) if numbers_in(given) else None
    seed = int(sample.rng.integers(2**63))
    null: Null
    if dataset.are_series(query)[0]:
        null, name = Shifts(groups, strata, sample.rows, seed), "circular shift"
        kinds = combine(labels_in(given), sample.n)
        if clock := _clock_of_trials(dataset, query, sample, kinds):
            null = TrialShuffles(clock, kinds, null, seed)
            return Setting(
                sample, kinds, kinds, condition, is_curved, null, "trial shuffle", is_swapped
            )
    elif condition is not None:
        cells = _even_cells(sample, strata, condition, cell_size)
        null, name = Permutations(cells, seed), "local permutation"
    else:
        null, name = Permutations(cells, seed), "stratified " * bool(sample.given) + "permutation"
    name += " within groups" * (dataset.groups is not None)
    return Setting(sample, strata, cells, condition, is_curved, null, name, is_swapped)


def _even_cells(sample: Sample, strata: Integers, condition: Floats, size: int) -> Integers:
    """The smallest, if both sides still follow the condition within those of this size."""
    cells = halve(strata, condition, size)
    if size <= SMALLEST_CELL or not (sample.x and sample.y):
        return cells
    sides = [design(side, normal_scores) for side in (sample.x, sample.y)]
    parts = halve(cells, condition, SMALLEST_CELL)
    of_x, of_y = (max(unevenness(side, cells, parts).max(), 0) for side in sides)
    return halve(parts, condition, 2) if of_x * of_y > UNEVEN else cells


def _clock_of_trials(
    dataset: Dataset, query: Batch, sample: Sample, strata: Integers
) -> Clock | None:
    """By the sample's row, if its trials can take each other's place."""
    if not (dataset.clock and dataset.clock.has_parallel_trials):
        return None
    rows = sample.rows.astype(np.int64)
    clock = dataset.clock.take(rows)
    steps = clock.positions - clock.positions.min()
    # A stimulus that is the same in every trial would meet the same values again.
    is_designed = any(
        all(is_constant_within(dataset.codes[column, rows], steps) for column in side)
        for side in query.by_role(query.columns[0].tolist())[:2]
    )
    has_partners = tally(combine([steps, strata], sample.n)).mean() >= _LEAST_PARTNERS
    return clock if has_partners and not is_designed else None
