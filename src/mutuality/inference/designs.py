"""Decides which rows of a map are compared with each other, and how its target may be permuted."""

import math
from dataclasses import replace

import numpy as np

from mutuality.arrays import Flags, Floats, Integers, Rows
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.epochs import Epochs
from mutuality.data.groups import groups_on, is_between_groups, is_constant_within
from mutuality.data.variables import Variable
from mutuality.inference import drift
from mutuality.inference.between import evened
from mutuality.inference.expansions import Expansion
from mutuality.inference.functions import Functions, Tier, flags_of
from mutuality.inference.nulls import Permutations
from mutuality.inference.panels import (
    Panel,
    functions_of_cells,
    left_on,
    normal_scores_of,
    shapes_of,
)
from mutuality.inference.partialling import Condition
from mutuality.inference.studentising import Drift, Noise
from mutuality.kernels.tallies import combine
from mutuality.models.cells import halve
from mutuality.models.components import gram_schmidt
from mutuality.parallel import Workers

_WAVES, _MOST_FLAGS = 4, 64  # of the target


class Design:
    """One panel for each subject, if the target varies within subjects. Or else one in all."""

    def __init__(self, epochs: Epochs) -> None:
        others, self._epochs = epochs.others, epochs
        self._target = target_functions(others, epochs.target)
        if not len(self._target.tiers):
            raise ValueError("the target does not vary")
        self._groups = np.zeros(others.n, np.int64)
        if others.groups is not None:
            self._groups = groups_on(others, None)
        has_groups, query = bool(self._groups.any()), Batch.of(epochs.target, epochs.target)
        self.is_between = bool(has_groups and is_between_groups(others, query))
        self.between_share = np.ones(epochs.size)  # of each cell's variance
        self.is_series = self._is_target_slow = False
        if self.is_between:
            self._target = self._target._replace(values=self._means(self._target.values))
            self._units = [(np.arange(self._groups.max() + 1), self._condition_of_groups())]
        else:
            by_group = self._groups.argsort(kind="stable")
            members = np.split(by_group, np.bincount(self._groups).cumsum()[:-1])
            self._units = [(rows, condition_on(others, epochs.given, rows)) for rows in members]
        self._units = [unit for unit in self._units if self._is_informative(*unit)]
        if not self._units:
            within = " within groups" * (has_groups and not self.is_between)
            raise ValueError(f"the target does not vary{within}{_beyond(epochs)}")
        if has_groups and not self.is_between and len(self._units) == 1:
            raise ValueError("the target varies within only one group, so groups cannot be cases")
        self._memory = 0.0
        if not self.is_between and others.handling.serial is not False:
            self._judge_order(others.handling.serial is True)

    @property
    def notes(self) -> list[str]:
        count, used, notes = self._groups.max() + 1, len(self._units), []
        if self.is_between:
            return [f"The target is constant within groups, so the {count:,} groups were compared."]
        if count > 1:
            notes.append(f"Rows were compared within their {used:,} groups, each one case.")
        if used < count:
            notes.append(f"Left out {count - used:,} group(s) in which the target does not vary.")
        if self.is_series and self._epochs.others.handling.serial == "auto":
            notes.append(
                "The rows were read as a series, since the target and some cells are much like "
                "they were a row before. If they are none, or if the classes were interleaved and "
                "then sorted, pass serial=False."
            )
        return notes

    def empty_panels(self, size: int) -> list[Panel]:
        panels = []
        for rows, condition in self._units:
            values = self._target.values[:, rows]
            if isinstance(condition, drift.WhitenedCondition):
                values = drift.whitened(values, self._memory)
            panels.append(Panel.empty(size, self._target._replace(values=values), condition))
        return panels

    def fill(self, panels: list[Panel], places: Integers, values: Floats) -> None:
        """With the functions of some cells, whose values are (cell, row)."""
        for panel, (rows, condition) in zip(panels, self._units, strict=True):
            if self.is_between:
                functions, present = self._of_groups(places, values, condition)
            else:
                functions, present = self._of_rows(values[:, rows], condition)
            panel.cells[:, places], panel.present[places] = gram_schmidt(functions), present

    def permutations(self) -> list[Permutations | drift.Stretches]:
        """For each panel: among rows that are alike in the condition."""
        found = list[Permutations | drift.Stretches]()
        for place, (_, condition) in enumerate(self._units):
            seed, cells = (self._epochs.others.handling.seed + place) % 2**63, condition.strata
            if isinstance(condition, drift.WhitenedCondition):
                found.append(drift.Stretches(condition.n, seed))
                continue
            if not condition.is_stratified:
                cells = halve(cells, condition.trends, max(round(math.cbrt(condition.n)), 3))
            found.append(Permutations(cells, seed))
        return found

    def noises(self, panels: list[Panel]) -> list[Noise | None]:
        """For each panel. A slow target could follow a drift that is too faint to be seen."""
        kind: Drift = "seen" if self.is_series else "possible" if self._is_target_slow else None
        return [Noise.of(u, kind if u.condition.n >= drift.LEAST_ROWS else None) for u in panels]

    def _is_informative(self, rows: Integers, condition: Condition) -> bool:
        if condition.freedom < 1:
            return False
        return bool(gram_schmidt(condition.left_of(self._target.values[:, rows])[:, None]).any())

    def _judge_order(self, is_declared: bool) -> None:
        """The rows are a series if the target and what it leaves of the cells both have memory."""
        sample = self._epochs.sample
        panels = self.empty_panels(len(sample))
        long = [panel for panel in panels if panel.condition.n >= drift.LEAST_ROWS]
        targets = [panel.target.values for panel in long]
        self._is_target_slow = bool(long) and (
            is_declared or drift.memory_of(targets, [y[:0] for y in targets]).is_seen
        )
        if not self._is_target_slow:
            return
        for places in self._epochs.parts(np.arange(len(sample))):
            self.fill(panels, places, self._epochs.values(sample[places]))
        left = [p.cells[0] - p.cells[0] @ y.T @ y for p, y in zip(long, targets, strict=True)]
        is_seen, self._memory = drift.memory_of(left, targets)
        self.is_series = is_declared or is_seen
        for place, (rows, condition) in enumerate(self._units):
            if self.is_series and len(rows) >= drift.LEAST_ROWS:
                self._units[place] = rows, drift.WhitenedCondition(condition, self._memory)

    def _of_rows(self, values: Floats, condition: Condition) -> tuple[Floats, Flags]:
        scores, present = normal_scores_of(values), ~np.isnan(values)
        if not isinstance(condition, drift.WhitenedCondition):
            return functions_of_cells(scores, present, condition), present
        functions = functions_of_cells(scores, present, condition.unfiltered)
        return left_on(present, condition, drift.whitened(functions, self._memory)), present

    def _means(self, functions: Floats, weights: Flags | None = None) -> Floats:
        """In each group, along the last axis."""
        by_group, sizes = self._groups.argsort(kind="stable"), np.bincount(self._groups)
        starts = sizes.cumsum() - sizes
        if weights is not None:
            sizes = np.add.reduceat(weights[..., by_group].astype(np.int64), starts, axis=-1)
        return np.asarray(np.add.reduceat(functions[..., by_group], starts, -1) / sizes.clip(1))

    def _of_groups(
        self, places: Integers, values: Floats, condition: Condition
    ) -> tuple[Floats, Flags]:
        has_row = ~np.isnan(values)
        functions = functions_of_cells(
            normal_scores_of(values), has_row, Condition([], len(has_row.T))
        )
        means, present = self._means(functions, has_row), self._means(has_row * 1.0) > 0
        explained = np.square(means[0][:, self._groups] * has_row).sum(axis=1)
        self.between_share[places] = explained / np.square(functions[0]).sum(axis=1).clip(1e-300)
        flat = [u.reshape(-1, u.shape[-1]) for u in (functions, means)]
        even = evened(flat[0], flat[1], self._groups).reshape(means.shape)
        return np.array([functions_of_cells(u, present, condition)[0] for u in even]), present

    def _condition_of_groups(self) -> Condition:
        """A condition that varies within groups counts by its means."""
        others, variables = self._epochs.others, []
        firsts = np.unique(self._groups, return_index=True)[1]
        for column in self._epochs.given:
            own = Variable("given", None, "", others.values(column, None)[firsts], False)
            if is_constant_within(others.codes[column], self._groups):
                variables.append(own._replace(is_category=bool(others.is_category[column])))
            else:
                means = self._means(Expansion.of(others, column).smoothest(1))
                variables += [own._replace(values=one.round(9)) for one in means]
        if not variables:
            return Condition([], len(firsts))
        dataset = Dataset.of(variables, others.handling, Workers(1))
        return condition_on(dataset, list(range(len(variables))), dataset.rows(None))


def condition_on(dataset: Dataset, columns: list[int], rows: Integers | Rows) -> Condition:
    """These columns on these rows, where they have no gaps."""
    if not columns:
        return Condition([], len(rows))
    own = replace(dataset, groups=None, clock=None).on_rows(columns, rows.astype(np.int64))
    varying = np.flatnonzero(own.level_counts > 1).tolist()
    return Condition([Expansion.of(own, column) for column in varying], len(rows))


def target_functions(dataset: Dataset, columns: list[int]) -> Functions:
    """Shapes of each number, and a flag for each combination of labels."""
    by_tier: dict[Tier, list[Floats]] = {Tier.TREND: [], Tier.BEND: [], Tier.WAVES: []}
    labels = [dataset.codes[u].astype(np.int64) for u in columns if dataset.is_category[u]]
    codes = combine(labels, dataset.n)
    if codes.any():
        by_tier[Tier.TREND] += [flag[codes] for flag in flags_of(np.bincount(codes), _MOST_FLAGS)]
    for column in (column for column in columns if not dataset.is_category[column]):
        shapes = shapes_of(normal_scores_of(dataset.values(column, None)), _WAVES)
        tiers = [Tier.TREND, Tier.BEND] + [Tier.WAVES] * _WAVES
        for tier, shape in zip(tiers[: dataset.level_counts[column] - 1], shapes, strict=False):
            by_tier[tier].append(shape)
    values = np.reshape([one for own in by_tier.values() for one in own], (-1, dataset.n))
    return Functions(values, np.repeat(list(by_tier), list(map(len, by_tier.values()))))


def _beyond(epochs: Epochs) -> str:
    return " beyond what the condition tells, or too few rows are left" * bool(epochs.given)
