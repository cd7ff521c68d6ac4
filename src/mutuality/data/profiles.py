"""One column of a recording, and the forms in which it no longer changes with time or trial."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data import courses, trends, walks
from mutuality.data.blocks import Blocks
from mutuality.data.clock import Clock
from mutuality.data.deriving import dithered, is_coarse
from mutuality.kernels.bases import cosines
from mutuality.kernels.tallies import combine
from mutuality.lazy import cached_property

_LEAST_ROWS = 12
_MOST_DIFFERENCES = 2
_LEAST_SPREAD = 0.1  # of the mean, to which a fitted spread is raised
_GROWS = 3.5  # standard errors of the mean change
_MOST_FOLLOWED, _WAVES = 4, 4  # columns that one may follow, and functions of each


class Form(NamedTuple):
    """A column after some steps."""

    values: Floats  # by the dataset's row
    steps: tuple[str, ...] = ()  # in the words of a note
    kept: tuple[str, ...] = ()  # the parts of its course that could not be subtracted
    is_of_changes: bool = False


class Profile:
    """What one column does over time. Each fact is found when it is first needed."""

    def __init__(self, values: Floats, is_label: bool, clock: Clock, seed: int) -> None:
        self.values, self.is_label, self._seed, self._whole_clock = values, is_label, seed, clock
        self.rows = np.flatnonzero(~np.isnan(values))
        self.own = values if len(self.rows) == len(values) else values[self.rows]
        self.clock = clock if len(self.rows) == len(values) else clock.take(self.rows)
        self.is_usable = len(self.rows) >= _LEAST_ROWS and self.own.min() < self.own.max()
        self._alike: dict[int, Form] = {}

    @cached_property
    def is_steady(self) -> bool:
        is_one_series = self.clock.trials[0] == self.clock.trials[-1] and not self.is_label
        return is_one_series and trends.is_steady(self.own / np.abs(self.own).max())

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks(self.clock)

    @cached_property
    def _trials(self) -> Integers:
        """Of its own rows, numbered afresh from 0."""
        return combine([self.clock.trials], len(self.rows))

    @cached_property
    def is_coarse(self) -> bool:
        return self.is_label or is_coarse(self.own)

    @cached_property
    def is_compound(self) -> bool:
        return not self.is_coarse and trends.is_compound(self.own, self.clock.trials)

    @cached_property
    def scaled(self) -> Floats:
        """Centred, as logarithms if it is compound, and in a unit that is safe to square."""
        if self.is_label:
            return np.asarray(self.own == np.bincount(self.own.astype(np.int64)).argmax(), float)
        own = np.log(self.own) if self.is_compound else self.own / np.abs(self.own).max()
        return np.asarray(own - own.mean())

    @cached_property
    def wanders(self) -> bool:
        return not (self.is_steady or self.is_coarse) and walks.wanders(
            self.scaled, self.clock, self.blocks
        )

    @cached_property
    def course(self) -> courses.Course:
        if self.is_steady:
            return courses.Course(self.own, ())
        return courses.course_of(self.scaled, self.clock, self.blocks)

    @cached_property
    def is_designed(self) -> bool:
        """Whether the time decides it, as it does a sweep or a stimulus."""
        return bool(self.course.parts) and trends.is_negligible(self.course.residuals, self.scaled)

    @property
    def has_trend(self) -> bool:
        """Whether it has one that can be subtracted."""
        return courses.TREND in self.course.parts and not (self.is_coarse or self.is_designed)

    @cached_property
    def changes(self) -> "Profile":
        """From each row to the next, where the two are the usual interval apart."""
        intervals = np.diff(self.clock.steps)
        changes = np.full(len(self.values), np.nan)
        is_usual = (intervals == np.quantile(intervals, 0.5, method="lower")) & (
            np.diff(self.clock.trials) == 0
        )
        in_units = np.log(self.own) if self.is_compound else self.own
        changes[self.rows[1:][is_usual]] = np.diff(in_units)[is_usual]
        return Profile(changes, False, self._whole_clock, self._seed)

    @cached_property
    def grows(self) -> bool:
        """Whether its changes are clearly upwards or downwards on average."""
        if not self.changes.is_usable:
            return False
        changes = self.changes.own / np.abs(self.changes.own).max(initial=1e-300)
        return bool(abs(changes.mean()) * np.sqrt(len(changes)) > _GROWS * changes.std())

    def differenced(self, most: int = _MOST_DIFFERENCES) -> Form:
        """Its changes, or if those wander too, their changes."""
        step = f"changes{' in the logarithm' * self.is_compound} were used"
        if not (changes := self.changes).is_usable:
            return Form(changes.values, (step,), is_of_changes=True)
        form = changes.differenced(most - 1) if most > 1 and changes.wanders else changes.levelled
        later = (one.replace("changes", "their changes") for one in form.steps)
        return form._replace(steps=(step, *later), is_of_changes=True)

    @cached_property
    def innovations(self) -> Form:
        """Its changes, less the part that only undoes the noise of the ones before."""
        form = self.differenced()
        if np.count_nonzero(~np.isnan(form.values)) < _LEAST_ROWS or not self.changes.is_usable:
            return form
        if (values := walks.without_rebound(form.values, self._whole_clock.trials)) is None:
            return form
        return form._replace(values=values, steps=(*form.steps, "their noise was filtered"))

    @property
    def own_degree(self) -> int | None:
        """1 if each of several trials has its own slope, and 0 if only its own level."""
        if not self.is_usable or self.blocks.count == 1 or self.is_designed:
            return None
        parts = self.course.parts
        return 1 if courses.TREND in parts else 0 if courses.LEVELS in parts else None

    @cached_property
    def levelled(self) -> Form:
        """Less the course of its mean, and over that of its spread."""
        return self._levelled(self.course)

    def levelled_alike(self, degree: int | None) -> Form:
        """For lags: less each trial's level, or at degree 1 its line, without Nickell's bias.

        That bias cancels only if all series that meet are treated alike.
        """
        if degree is None or self.blocks.count == 1 or self.is_coarse or self.is_designed:
            return self.levelled
        if degree not in self._alike:
            residuals, parts = self.course
            times = trends.times_of(self.clock)
            residuals = trends.less_polynomials(residuals, times, self._trials, degree)
            parts = (*{*parts} & {courses.RESPONSE}, courses.TREND if degree else courses.LEVELS)
            form = self._levelled(courses.Course(residuals, parts))
            restored = courses.with_chance_restored(form.values[self.rows], self._trials, degree)
            self._alike[degree] = self._on_all_rows(restored, form.steps)
        return self._alike[degree]

    def _levelled(self, course: courses.Course) -> Form:
        residuals, parts = course
        if self.is_steady or self.is_coarse or self.is_designed:
            return Form(self.values, (), () if self.is_designed else parts)
        sizes = np.sqrt(np.abs(residuals - residuals.mean()))
        spread = courses.course_of(sizes, self.clock, self.blocks, is_spread=True)
        if not (parts or spread.parts):
            return Form(self.values)
        steps = ["logarithms were used"] * self.is_compound
        steps += [f"{part} was taken out" for part in parts]
        residuals = residuals - residuals.mean() + dithered(self.scaled, self._seed) - self.scaled
        if spread.parts:
            expected = sizes - (spread.residuals - spread.residuals.mean())
            residuals /= np.square(expected / sizes.mean()).clip(_LEAST_SPREAD)
            steps.append("the spread was evened out")
        return self._on_all_rows(residuals, steps)

    @cached_property
    def straightened(self) -> Form:
        """Less only a line, which leaves a linear tie to another series as it is."""
        values = trends.less_polynomials(self.scaled, trends.times_of(self.clock), self._trials, 1)
        steps = ["logarithms were used"] * self.is_compound
        return self._on_all_rows(values, [*steps, "a line was taken out"])

    def forms(self, degree: int | None) -> list[Form]:
        """For a network, in which it meets all other series at once."""
        if not self.is_usable or self.is_designed:
            return [Form(self.values)]
        if not self.wanders:
            return [self.levelled_alike(degree)]
        level = self._on_all_rows(self.scaled, ["logarithms were used"] * self.is_compound)
        return [level, Form(self.changes.values, ("changes were tried as well",), (), True)]

    def follows(self, others: Sequence["Profile"], may_trend: bool) -> bool:
        functions = [
            one for other in others[:_MOST_FOLLOWED] for one in other._functions(self.rows)
        ]
        return bool(functions) and walks.follows(
            self.scaled, np.array(functions), self.blocks, may_trend
        )

    def _functions(self, rows: Integers) -> list[Floats]:
        """Smooth functions of its values, at these rows. A gap takes the value before it."""
        ranks = np.sort(self.own).searchsorted(self.own) / len(self.own)
        places = (self.rows.searchsorted(rows, "right") - 1).clip(0)
        return [one[places] for one in (self.scaled, *cosines(ranks, range(2, _WAVES + 1)))]

    def _on_all_rows(self, own: Floats, steps: Sequence[str]) -> Form:
        values = np.full(len(self.values), np.nan)
        values[self.rows] = own
        return Form(values, tuple(steps))
