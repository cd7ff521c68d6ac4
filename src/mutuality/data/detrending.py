"""Takes out of two series what would link them only because both change with time or trial."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from mutuality.arrays import Floats
from mutuality.data import trends
from mutuality.data.clock import Clock
from mutuality.data.dataset import Dataset
from mutuality.data.deriving import derived, dithered, is_coarse, values_of
from mutuality.data.trends import LEVELS, RESPONSE, TREND, Blocks
from mutuality.data.variables import Variable
from mutuality.kernels.bases import cosines
from mutuality.lazy import cached_property
from mutuality.settings import listed

Series: TypeAlias = tuple[int, ...]  # its columns in the dataset

_LEAST_ROWS = 12
_MOST_DIFFERENCES = 2
_EVENER = 0.8  # the share of the changes' variance that logarithms must get under
_LEAST_SPREAD = 0.1  # of the mean, to which a fitted spread is raised
_GROWS = 3.5  # standard errors of the mean change
_MOST_FOLLOWED, _WAVES = 4, 4  # columns that one may follow, and functions of each


class Roles(NamedTuple):
    x: Series
    y: Series
    given: Series
    context: Series  # the time or the trial, where a course has to be conditioned on


class _Form(NamedTuple):
    """A column after some steps."""

    values: Floats  # by the dataset's row
    steps: tuple[str, ...] = ()  # in the words of a note
    kept: tuple[str, ...] = ()  # the parts of its course that could not be subtracted


class _Column:
    """What one column does over time. Each fact is found when it is first needed."""

    def __init__(self, values: Floats, is_label: bool, clock: Clock, seed: int) -> None:
        self.values, self.is_label, self._seed, self._whole_clock = values, is_label, seed, clock
        self.rows = np.flatnonzero(~np.isnan(values))
        self.own = values[self.rows]
        self.clock = clock if len(self.rows) == len(values) else clock.take(self.rows)
        self.is_usable = len(self.rows) >= _LEAST_ROWS and self.own.min() < self.own.max()

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks(self.clock)

    @cached_property
    def is_coarse(self) -> bool:
        return self.is_label or is_coarse(self.own)

    @cached_property
    def is_compound(self) -> bool:
        """Whether it changes by factors, rather than by amounts (Box and Cox, 1964)."""
        if self.is_coarse or self.own.min() <= 0:
            return False
        logs, is_within = np.log(self.own), np.diff(self.clock.trials) == 0
        by_factor, by_amount = (
            np.diff(u)[is_within] for u in (logs, self.own / np.exp(logs.mean()))
        )
        return bool(len(by_factor) and by_factor.var() < _EVENER * by_amount.var())

    @cached_property
    def scaled(self) -> Floats:
        """Its numbers where changes add up, with a unit that is safe to square."""
        if self.is_label:
            return np.asarray(self.own == np.bincount(self.own.astype(np.int64)).argmax(), float)
        own = np.log(self.own) if self.is_compound else self.own / np.abs(self.own).max()
        return np.asarray(own - own.mean())

    @cached_property
    def wanders(self) -> bool:
        return not self.is_coarse and trends.wanders(self.scaled, self.clock, self.blocks)

    @cached_property
    def course(self) -> trends.Course:
        return trends.course_of(self.scaled, self.clock, self.blocks)

    @cached_property
    def is_designed(self) -> bool:
        """Whether the time decides it, as it does a sweep or a stimulus."""
        return bool(self.course.parts) and trends.is_negligible(self.course.residuals, self.scaled)

    @cached_property
    def changes(self) -> "_Column":
        """Over one usual interval."""
        intervals = np.diff(self.clock.steps)
        changes = np.full(len(self.values), np.nan)
        is_usual = (intervals == np.quantile(intervals, 0.5, method="lower")) & (
            np.diff(self.clock.trials) == 0
        )
        in_units = np.log(self.own) if self.is_compound else self.own
        changes[self.rows[1:][is_usual]] = np.diff(in_units)[is_usual]
        return _Column(changes, False, self._whole_clock, self._seed)

    @cached_property
    def grows(self) -> bool:
        changes = self.changes.own
        return bool(abs(changes.mean()) * np.sqrt(len(changes)) > _GROWS * changes.std())

    def differenced(self, most: int = _MOST_DIFFERENCES) -> _Form:
        step = f"changes{' in the logarithm' * self.is_compound} were used"
        if not (changes := self.changes).is_usable:
            return _Form(changes.values, (step,))
        form = changes.differenced(most - 1) if most > 1 and changes.wanders else changes.levelled
        return form._replace(
            steps=(step, *(u.replace("changes", "their changes") for u in form.steps))
        )

    @cached_property
    def levelled(self) -> _Form:
        """Less the course of its mean, and over that of its spread."""
        residuals, parts = self.course
        if self.is_coarse or self.is_designed:
            return _Form(self.values, (), () if self.is_designed else parts)
        sizes = np.sqrt(np.abs(residuals - residuals.mean()))
        spread = trends.course_of(sizes, self.clock, self.blocks)
        if not (parts or spread.parts):
            return _Form(self.values)
        steps = ["logarithms were used"] * self.is_compound
        steps += [f"{part} was taken out" for part in parts]
        residuals = residuals - residuals.mean() + dithered(self.scaled, self._seed) - self.scaled
        if spread.parts:
            expected = sizes - (spread.residuals - spread.residuals.mean())
            residuals /= np.square(expected / sizes.mean()).clip(_LEAST_SPREAD)
            steps.append("the spread was evened out")
        return self._on_all_rows(residuals, steps)

    @cached_property
    def straightened(self) -> _Form:
        """Less only a line, which leaves a linear tie to another series as it is."""
        trials = np.unique(self.clock.trials, return_inverse=True)[1]
        values = trends.less_polynomials(self.scaled, trends.times_of(self.clock), trials, 1)
        steps = ["logarithms were used"] * self.is_compound
        return self._on_all_rows(values, [*steps, "a line was taken out"])

    def follows(self, others: Sequence["_Column"]) -> bool:
        functions = [one for other in others[:_MOST_FOLLOWED] for one in other.functions(self.rows)]
        return bool(functions) and trends.follows(self.scaled, np.array(functions), self.blocks)

    def functions(self, rows: np.ndarray) -> list[Floats]:
        """Smooth ones, with the last value in a gap."""
        ranks = np.sort(self.own).searchsorted(self.own) / len(self.own)
        places = (self.rows.searchsorted(rows, "right") - 1).clip(0)
        return [one[places] for one in (self.scaled, *cosines(ranks, range(2, _WAVES + 1)))]

    def _on_all_rows(self, own: Floats, steps: list[str]) -> _Form:
        values = np.full(len(self.values), np.nan)
        values[self.rows] = own
        return _Form(values, tuple(steps))


class Detrender:
    """Gives each pair of series its form, and then a dataset that holds all those forms.

    What only one side has cannot link them, but can hide a link. It is taken out if `is_eager`.
    """

    def __init__(self, dataset: Dataset, is_eager: bool) -> None:
        assert dataset.clock
        self._dataset, self._clock, self._is_eager = dataset, dataset.clock, is_eager
        self._columns: dict[int, _Column] = {}
        self._places: dict[object, int] = {}
        self._added: list[Variable] = []
        self._names_by_note: dict[str, dict[str, None]] = {}

    def roles(self, x: Series, y: Series, given: Series) -> Roles:
        if not (forms := self._forms(x, y, given)):
            return Roles(x, y, given, ())
        sides = [tuple(self._place(c, forms.get(c)) for c in side) for side in (x, y, given)]
        kept = [{part for c in side if c in forms for part in forms[c].kept} for side in (x, y)]
        context = kept[0] & kept[1]
        # A condition that has lost its trend may act differently at each time.
        if any(TREND in " ".join(forms[c].steps) for c in given if c in forms):
            context.add(TREND)
        if self._clock.uneven is not None and any(self._column(c).wanders for c in forms):
            context.add("the time between rows")
        places = (place for part in sorted(context) for place in self._context(part))
        return Roles(sides[0], sides[1], sides[2], tuple(dict.fromkeys(places)))

    def dataset(self) -> Dataset:
        """With the old columns in their places."""
        notes = [note.format(listed(list(names))) for note, names in self._names_by_note.items()]
        return derived(self._dataset, self._added, notes) if self._added else self._dataset

    def _forms(self, x: Series, y: Series, given: Series) -> dict[int, _Form]:
        columns = {c: one for c in (*x, *y, *given) if (one := self._column(c)).is_usable}
        xs, ys, zs = ([columns[c] for c in side if c in columns] for side in (x, y, given))
        if not (xs and ys) or any(all(one.is_designed for one in side) for side in (xs, ys)):
            return {}
        wandering = [one for one in xs + ys if one.wanders and not one.follows(zs)]
        moving = [any(one in wandering or _is_changed(one) for one in side) for side in (xs, ys)]
        if not (all(moving) or self._is_eager):
            return {}
        if wandering and _change_together(wandering):
            return {}
        is_tied = bool(wandering) and any(
            one.follows(others) for side, others in ((xs, ys), (ys, xs)) for one in side
        )
        grows = any(one.grows for one in wandering)
        if wandering and (is_tied or not (all(moving) or grows)):
            is_needed = grows and self._is_eager
            return {c: u.straightened for c, u in columns.items() if is_needed and not u.is_coarse}
        return {
            column: one.differenced() if one.wanders else one.levelled
            for column, one in columns.items()
            if wandering or not one.wanders
        }

    def _column(self, column: int) -> _Column:
        if column not in self._columns:
            dataset = self._dataset
            is_label, seed = bool(dataset.is_category[column]), dataset.handling.seed
            self._columns[column] = _Column(values_of(dataset, column), is_label, self._clock, seed)
        return self._columns[column]

    def _place(self, column: int, form: _Form | None) -> int:
        if not (form and form.steps):
            return column
        name = self._dataset.names[column]
        note = f"In {{}}, {_and(form.steps)}."
        self._names_by_note.setdefault(note, {})[name] = None
        return self._add((column, form.steps), name, form.values, False)

    def _context(self, part: str) -> list[int]:
        names, clock = self._names_by_note.setdefault("The estimate is given {}.", {}), self._clock
        times, wanted = trends.times_of(clock), []
        if part == LEVELS or (part == TREND and clock.trial_count > 1):
            wanted.append(("the group", clock.trials.astype(np.float64), True))
        if part in (TREND, RESPONSE):
            wanted.append(("the time", times, False))
        elif part != LEVELS:
            wanted.append((part, np.diff(times, prepend=np.nan), False))
        names |= dict.fromkeys(name for name, _, _ in wanted)
        return [self._add(one[0], *one) for one in wanted]

    def _add(self, key: object, name: str, values: Floats, is_label: bool) -> int:
        if key not in self._places:
            self._places[key] = len(self._dataset.names) + len(self._added)
            self._added.append(Variable("x", None, name, values, is_label))
        return self._places[key]


def _is_changed(column: _Column) -> bool:
    return not column.wanders and bool(column.levelled.steps or column.levelled.kept)


def _change_together(columns: list[_Column]) -> bool:
    """Whether they stay put over the same runs of rows, so that their changes would coincide."""
    stays = np.array([one.changes.values == 0 for one in columns])
    return len(columns) > 1 and stays.mean() > 0.4 and bool((stays == stays[0]).all())


def _and(steps: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(steps[:-1]), steps[-1]]))
