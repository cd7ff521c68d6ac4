"""Picks features one at a time, each for what it adds to those already picked."""

import math
from functools import partial
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from mutuality.analyses.pairs import notes_on_pairs
from mutuality.arrays import Floats
from mutuality.data.angles import Period
from mutuality.data.batch import Batch
from mutuality.data.handling import Duplicates, Rng, Serial, handling_of
from mutuality.data.refine import require_room
from mutuality.data.tables import Table, read_table
from mutuality.data.variables import Categorical, NanPolicy
from mutuality.engine.answers import Answers, estimate
from mutuality.engine.running import Execution, run
from mutuality.estimators import Auto, Estimator, resolve
from mutuality.inference.sequential import test_in_rounds
from mutuality.parallel import Workers
from mutuality.results.tables import Selection
from mutuality.settings import require_choice, require_integer, require_number, require_share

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
    handling = handling_of(categorical, period, nan_policy, duplicates, serial, rng)
    method = resolve(estimator)
    require_choice("criterion", criterion, get_args(Criterion))
    require_share("level", level)
    require_number("base", base, above=1)
    if n_features is not None:
        require_integer("n_features", n_features, at_least=1)
    with Workers(workers) as threads:
        table = read_table(features, target, given, handling, threads)
        table.joined_target()
        require_room(table.dataset.n, 1 + len(table.targets) + len(table.given))
        search = _Search(table, method, Execution(threads, client, progress))
        gains, rows, pvalues = np.reshape(search.run(n_features, criterion, level), (-1, 3)).T
    return Selection(
        features=[table.names[column] for column in search.picked],
        indices=[table.features.index(column) for column in search.picked],
        gains=gains / math.log(base),
        n=rows.astype(np.int64),
        pvalues=None if n_features else pvalues,
        base=float(base),
        estimator=method.name,
        notes=tuple(dict.fromkeys([*table.dataset.notes, *search.notes])),
        _library=table.library,
    )


class _Search:
    def __init__(self, table: Table, method: Estimator, execution: Execution) -> None:
        self._table, self._method, self._execution = table, method, execution
        self.picked: list[int] = []
        self.notes: list[str] = []
        self._rows: dict[int, int] = {}  # that each feature's latest estimate rests on
        self._known: dict[tuple[int | None, tuple[int, ...]], dict[int, float]] = {}

    def run(self, count: int | None, criterion: Criterion, level: float) -> list[tuple[float, ...]]:
        """Each pick's gain, rows and p-value."""
        steps: list[tuple[float, ...]] = []
        while (open_ := self._unpicked()) and len(steps) != count:
            pvalues = np.full(len(open_), np.nan)
            if not count:
                threshold = level / len(open_)  # Bonferroni's bound, as the best is picked
                pvalues = self._pvalues(open_, threshold / _HEADROOM)
                passes = pvalues <= threshold
                open_, pvalues = np.array(open_)[passes].tolist(), pvalues[passes]
            if not open_ or np.isnan(gains := self._gains(open_, criterion)).all():
                break
            # A feature tells nothing in the rows that lack it. Of two copies, the first is taken.
            rows = np.array([self._rows[column] for column in open_])
            best = int(np.nanargmax(np.minimum(gains * rows / max(rows.max(), 1), gains).round(9)))
            self.picked.append(open_[best])
            steps.append((gains[best], rows[best], pvalues[best]))
        return steps

    def _unpicked(self) -> list[int]:
        taken = {*self._table.dataset.problems, *self.picked}
        return [column for column in self._table.features if column not in taken]

    def _pvalues(self, candidates: list[int], smallest: float) -> Floats:
        """By the default test, which is quicker and keener than any estimator's own."""
        batch = self._queries(candidates, None, tuple(self.picked))
        answers = test_in_rounds(
            self._table.dataset, batch, Auto(), self._execution, lambda _: smallest
        )
        self._note(answers)
        return np.asarray(answers["pvalue"])

    def _gains(self, candidates: list[int], criterion: Criterion) -> Floats:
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
        if new := [column for column in candidates if column not in known]:
            task, batch = partial(estimate, self._method), self._queries(new, other, given)
            answers = run(task, self._table.dataset, batch, self._execution, "Estimating")
            known |= zip(new, answers["value"], strict=True)
            self._rows |= zip(new, answers["n"], strict=True) if other is None else {}
            self._note(answers)
        return np.array([known[column] for column in candidates])

    def _note(self, answers: Answers) -> None:
        reasons = answers["reason"]
        if not self.picked and len(answers) == len(self._unpicked()) and all(reasons):
            raise ValueError(reasons[0])
        self.notes += filter(None, reasons) if self.picked else notes_on_pairs(answers, ())

    def _queries(self, candidates: list[int], other: int | None, given: tuple[int, ...]) -> Batch:
        against = self._table.targets if other is None else [other]
        return Batch.of(np.array(candidates)[:, None], against, [*self._table.given, *given])
