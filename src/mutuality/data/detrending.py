"""Takes out of two series what would link them only because both change with time or trial."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from mutuality.arrays import Floats
from mutuality.data import trends
from mutuality.data.courses import LEVELS, RESPONSE, TREND
from mutuality.data.dataset import Dataset
from mutuality.data.deriving import derived, values_of
from mutuality.data.profiles import Form, Profile
from mutuality.data.variables import Variable
from mutuality.settings import listed

Series: TypeAlias = tuple[int, ...]  # its columns in the dataset


class Roles(NamedTuple):
    x: Series
    y: Series
    given: Series
    context: Series = ()  # the time or the trial, where a course has to be conditioned on
    earlier: Series = ()  # of the given: those that a change also depends on one step earlier


class Detrender:
    """Gives each pair of series its form, and then a dataset that holds all those forms.

    What only one side has cannot link them, but can hide a link. It is taken out if `is_eager`.
    """

    def __init__(self, dataset: Dataset, is_eager: bool) -> None:
        assert dataset.clock
        self._dataset, self._clock, self._is_eager = dataset, dataset.clock, is_eager
        self._columns: dict[int, Profile] = {}
        self._places: dict[object, int] = {}
        self._added: list[Variable] = []
        self._names_by_note: dict[str, dict[str, None]] = {}

    def roles(self, x: Series, y: Series, given: Series) -> Roles:
        if not (forms := self._forms(x, y, given)):
            return Roles(x, y, given)
        sides = [tuple(self._place(c, forms.get(c)) for c in side) for side in (x, y, given)]
        kept = [{part for c in side if c in forms for part in forms[c].kept} for side in (x, y)]
        context = kept[0] & kept[1]
        # A condition that has lost its trend may act differently at each time.
        if any(self._column(c).has_trend and forms[c].steps for c in given if c in forms):
            context.add(TREND)
        has_changes = any(forms[c].is_of_changes for c in x + y if c in forms)
        if has_changes and self._is_eager:
            self._names_by_note["A first row has no change, and counts as missing."] = {}
        if has_changes and self._clock.uneven is not None:
            context.add("the time between rows")
        places = (place for part in sorted(context) for place in self._context(part))
        earlier = [
            place
            for place, column in zip(sides[2], given, strict=True)
            if has_changes and column in forms and not forms[column].is_of_changes
        ]
        return Roles(sides[0], sides[1], sides[2], tuple(dict.fromkeys(places)), tuple(earlier))

    def has_course(self, column: int) -> bool:
        profile = self._column(column)
        return profile.is_usable and (profile.wanders or _is_changed(profile))

    def are_stationary(self, columns: Series) -> bool:
        profiles = map(self._column, columns)
        return all(one.is_usable and not (one.wanders or one.course.parts) for one in profiles)

    def all_alike(self, series: Series) -> tuple[list[Series], Series]:
        """The forms of each series, whatever it is paired with, and then the context.

        One that wanders keeps its level, on which others may depend, and also gets its changes.
        """
        degree = _highest_degree(
            one for one in map(self._column, series) if one.is_usable and not one.wanders
        )
        forms = {c: self._column(c).forms(degree) for c in series}
        parts = {part for own in forms.values() for part in own[0].kept}
        has_lost_trend = any(
            len(own) == 1 and own[0].steps and self._column(c).has_trend for c, own in forms.items()
        )
        if has_lost_trend and any(len(own) > 1 for own in forms.values()):
            parts.add(TREND)  # a level still holds the trend that the others have lost
        context = dict.fromkeys(place for part in sorted(parts) for place in self._context(part))
        return [tuple(self._place(c, form) for form in forms[c]) for c in series], tuple(context)

    def dataset(self) -> Dataset:
        """With the old columns in their places."""
        notes = [note.format(listed(list(names))) for note, names in self._names_by_note.items()]
        return derived(self._dataset, self._added, notes) if self._added else self._dataset

    def _forms(self, x: Series, y: Series, given: Series) -> dict[int, Form]:
        """By column, or none at all if the series are to stay as they are."""
        columns = {c: one for c in (*x, *y, *given) if (one := self._column(c)).is_usable}
        xs, ys, zs = ([columns[c] for c in side if c in columns] for side in (x, y, given))
        if not (xs and ys) or any(all(one.is_designed for one in side) for side in (xs, ys)):
            return {}
        wandering = [one for one in xs + ys if one.wanders and not one.follows(zs, may_trend=False)]
        both_move = all(any(u in wandering or _is_changed(u) for u in side) for side in (xs, ys))
        if not (both_move or self._is_eager):
            return {}
        if not wandering:
            degree = _highest_degree(xs + ys + zs) if self._is_eager else None
            return {c: one.levelled_alike(degree) for c, one in columns.items() if not one.wanders}
        if _change_together(wandering):
            return {}
        grows = any(one.grows for one in wandering)
        # A tie is no evidence beside a condition, which may be all that ties them.
        if (both_move or grows) and (zs or not _are_tied(xs, ys)):
            return {column: _as_changes(one, bool(zs)) for column, one in columns.items()}
        # The walks stay, and lose only what their levels have for another reason.
        if grows:
            return {c: one.straightened for c, one in columns.items() if not one.is_coarse}
        if self._clock.trial_count > 1:
            degree = _highest_degree(xs + ys + zs) or 0
            return {c: one.levelled_alike(degree) for c, one in columns.items()}
        return {}

    def _column(self, column: int) -> Profile:
        if column not in self._columns:
            dataset = self._dataset
            is_label, seed = bool(dataset.is_category[column]), dataset.handling.seed
            values = values_of(dataset, column)
            self._columns[column] = Profile(values, is_label, self._clock, seed)
        return self._columns[column]

    def _place(self, column: int, form: Form | None) -> int:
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


def _as_changes(column: Profile, has_condition: bool) -> Form:
    """A walk can pass for a trend, so a trend gets changes too, to meet those of the other."""
    if not (column.wanders or column.has_trend):
        return column.levelled
    # The filter would spread a condition's effect over many steps, at which it is not given.
    return column.differenced() if has_condition else column.innovations


def _are_tied(xs: list[Profile], ys: list[Profile]) -> bool:
    """Whether a column of one side keeps returning to a function of the other side."""
    sides = (xs, ys), (ys, xs)
    return any(one.follows(others, may_trend=True) for side, others in sides for one in side)


def _highest_degree(columns: Iterable[Profile]) -> int | None:
    return max((one.own_degree for one in columns if one.own_degree is not None), default=None)


def _is_changed(column: Profile) -> bool:
    return not column.wanders and bool(column.levelled.steps or column.levelled.kept)


def _change_together(columns: list[Profile]) -> bool:
    """Whether they stay put over the same runs of rows, so that their changes would coincide."""
    stays = np.array([one.changes.values == 0 for one in columns])
    return len(columns) > 1 and stays.mean() > 0.4 and bool((stays == stays[0]).all())


def _and(steps: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(steps[:-1]), steps[-1]]))
