"""Picks features one at a time, each for what it adds to those already picked."""

import math
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.angles import Period
from mutuality.data.copies import Duplicates
from mutuality.data.gaps import NanPolicy
from mutuality.data.handling import Handling, Rng
from mutuality.data.serial import Serial
from mutuality.data.variables import Categorical
from mutuality.estimators import Auto, Estimator, resolve
from mutuality.settings import require_choice, require_integer, require_number, require_share
from mutuality.tables.columns import Item, joined, read_table
from mutuality.tables.grid import Grid, Means
from mutuality.tables.results import Selection
from mutuality.tables.tiles import Cells, Question, notes_on

Criterion: TypeAlias = Literal["cmi", "jmi", "mrmr"]

_HEADROOM = 3  # the test resolves p-values this much below its threshold


def select_features(
    features: Any,
    target: Any,
    n_features: int | None = None,
    *,
    criterion: Criterion = "cmi",
    level: float = 0.05,
    given: Any = None,
    estimator: str | Estimator = "auto",
    base: float = math.e,
    nan_policy: NanPolicy = "omit",
    categorical: Categorical = None,
    period: Period = None,
    duplicates: Duplicates = "auto",
    serial: Serial = "auto",
    rng: Rng = 0,
    workers: int | None = None,
    client: Any = None,
    progress: bool | None = None,
) -> Selection:
    """Pick the columns of `features` that together tell most about `target`, without repeats.

    Args:
        features: As for `rank_features`, and so is `target`.
        n_features: How many to pick. None picks only those that depend on the target given the
            ones before them, and stops when there is none.
        criterion: The gain of a feature f, for target y and picked features s. "cmi" is
            I(f; y | all s), "jmi" the mean of I(f; y | s), and "mrmr" I(f; y) - mean of I(f; s).
        level: The chance, at each step, of picking a feature when none adds anything.

    The other arguments are those of `pairwise`.

    Examples:
        >>> import numpy as np, mutuality as mu
        >>> a, b, c, noise = np.random.default_rng(0).normal(size=(4, 500))
        >>> table = {"a": a, "twice a": 2 * a, "b": b, "c": c}
        >>> mu.select_features(table, 2 * a + b + noise).features
        ['a', 'b']
    """
    handling = Handling(categorical, period, nan_policy, duplicates, serial, rng).checked()
    method = resolve(estimator)
    require_choice("criterion", criterion, get_args(Criterion))
    require_share("level", level)
    require_number("base", base, above=1)
    if n_features is not None:
        require_integer("n_features", n_features, at_least=1)
    columns = read_table(features, target, given, handling)
    search = _Search(
        columns.features,
        joined(columns.targets),
        Question(method, handling, columns.given),
        Means(workers, client, progress),
    )
    gains: list[float] = []
    pvalues, rows = [], []
    while (open_ := search.unpicked()) and len(gains) != n_features:
        tested = None if n_features else search.pvalues(open_, level / len(open_) / _HEADROOM)
        if tested is not None:
            passes = tested <= level / len(open_)  # Bonferroni's bound, as the best is picked
            open_, tested = [i for i, ok in zip(open_, passes, strict=True) if ok], tested[passes]
        if not open_ or np.isnan(scores := search.gains(open_, criterion)).all():
            break
        # A feature tells nothing in the rows that lack it. Of two copies, the first is taken.
        totals = np.minimum(scores * search.shares_of_rows(open_), scores)
        best = int(np.nanargmax(totals.round(9)))
        rows.append(search.rows[open_[best]])
        search.picked.append(open_[best])
        gains.append(scores[best] / math.log(base))
        pvalues.append(np.nan if tested is None else tested[best])
    return Selection(
        features=[columns.features[index].name for index in search.picked],
        indices=search.picked,
        gains=np.array(gains),
        n=np.array(rows, np.int64),
        pvalues=None if n_features else np.array(pvalues),
        base=float(base),
        estimator=method.name,
        notes=tuple(dict.fromkeys([*columns.notes, *search.notes])),
        _library=columns.library,
    )


class _Search:
    def __init__(self, items: list[Item], target: Item, question: Question, means: Means) -> None:
        self._items, self._target, self._question, self._means = items, target, question, means
        self.picked: list[int] = []
        self.notes: list[str] = []
        self.rows: dict[int, int] = {}  # that each feature's latest estimate rests on
        self._known: dict[tuple[int | None, tuple[int, ...]], dict[int, float]] = {}

    def unpicked(self) -> list[int]:
        usable = (index for index, item in enumerate(self._items) if not item.problem)
        return [index for index in usable if index not in self.picked]

    def shares_of_rows(self, candidates: list[int]) -> Floats:
        rows = np.array([self.rows[index] for index in candidates])
        return np.asarray(rows / max(rows.max(), 1))

    def pvalues(self, candidates: list[int], smallest: float) -> Floats:
        """By the default test, which is quicker and keener than any estimator's own."""
        grid = self._grid(candidates, None, tuple(self.picked), Auto())
        cells = grid.tests(grid.wanted, lambda links: smallest)[:, 0]
        self._note(cells)
        return np.asarray(cells["pvalue"])

    def gains(self, candidates: list[int], criterion: Criterion) -> Floats:
        if criterion == "cmi" or not self.picked:
            return self._information(candidates, None, tuple(self.picked))
        if criterion == "jmi":
            terms = [self._information(candidates, None, (one,)) for one in self.picked]
            return np.asarray(np.mean(terms, axis=0))
        terms = [self._information(candidates, one, ()) for one in self.picked]
        return np.asarray(self._information(candidates, None, ()) - np.mean(terms, axis=0))

    def _information(
        self, candidates: list[int], other: int | None, given: tuple[int, ...]
    ) -> Floats:
        """With another feature, or with the target if that is None."""
        known = self._known.setdefault((other, given), {})
        if new := [index for index in candidates if index not in known]:
            cells = self._grid(new, other, given, self._question.estimator).estimates()[:, 0]
            known |= zip(new, cells["value"], strict=True)
            self.rows |= zip(new, cells["n"], strict=True) if other is None else {}
            self._note(cells)
        return np.array([known[index] for index in candidates])

    def _note(self, cells: Cells) -> None:
        if not self.picked and len(cells) == len(self.unpicked()) and all(cells["reason"]):
            raise ValueError(cells["reason"][0])
        self.notes += notes_on(cells, []) if not self.picked else filter(None, cells["reason"])

    def _grid(
        self, candidates: list[int], other: int | None, given: tuple[int, ...], method: Estimator
    ) -> Grid:
        condition = [self._items[index].variables[0]._replace(role="given") for index in given]
        question = Question(method, self._question.handling, [*self._question.given, *condition])
        against = self._target if other is None else self._items[other]
        return Grid([self._items[index] for index in candidates], [against], question, self._means)
