"""Mutual information between one series and another at a range of lags."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from mutuality import limits
from mutuality.analyses.embedding import Lagged, batch_of, past, steadied
from mutuality.arrays import Floats, Integers
from mutuality.data.angles import Period
from mutuality.data.batch import Batch
from mutuality.data.cycles import with_cycles_noted
from mutuality.data.dataset import Dataset, most_columns
from mutuality.data.handling import Duplicates, Rng, Serial, Steps, handling_of
from mutuality.data.notes import notes_on
from mutuality.data.recording import Recording, read_recording
from mutuality.data.refine import refine
from mutuality.data.tables import library_of
from mutuality.data.variables import Categorical, NanPolicy, Role, named
from mutuality.engine.answers import Answers, estimate
from mutuality.engine.descriptions import Descriptions, describe
from mutuality.engine.running import Execution, run
from mutuality.estimators import Estimator, resolve
from mutuality.inference.nulls import Shifts, TrialShuffles
from mutuality.inference.reestimation import Reestimation
from mutuality.inference.setting import set_up
from mutuality.parallel import Workers, serial_blas
from mutuality.progress import Tick, progress_bar, unwatched
from mutuality.results.series import LagScan
from mutuality.results.store import Store
from mutuality.settings import require_integer, require_number

# One less than a multiple of 20 gives the level exactly.
_SHIFTS, _SHIFTS_WITH_CONDITION, _LEVEL = 39, 19, 0.05
# Of one series: a smaller shift would meet the real lag again. More would leave too few shifts.
_LEAST_SHIFT = 0.04
_LAGS_AT_ONCE = 8  # enough to share the preparation, and few enough to keep all threads busy


def lagged_mutual_info(
    x: Any,
    y: Any,
    *,
    lags: int | Iterable[int] = range(-10, 11),
    given: Any = None,
    given_lag: int | Mapping[Any, int] = 0,
    mask: Any = None,
    theiler: Steps = "auto",
    detrend: Serial = "auto",
    time: Any = None,
    groups: Any = None,
    estimator: str | Estimator = "auto",
    base: float = math.e,
    nan_policy: NanPolicy = "omit",
    categorical: Categorical = None,
    period: Period = None,
    duplicates: Duplicates = "auto",
    rng: Rng = 0,
    workers: int | None = None,
    progress: bool | None = None,
) -> LagScan:
    """Estimate what `x`, each of `lags` steps earlier, tells about `y`. At a positive lag, x leads.

    Args:
        x: One row per time step, in one or more columns, or a list of such trials. So is `y`.
        given: Series to condition on.
        given_lag: How many steps before y to take them: one number, or one for each column name.
        mask: True for the rows of y to use. The lagged values may come from any row.

    The other arguments are those of `transfer_entropy` and `pairwise`.

    Examples:
        >>> import numpy as np, mutuality as mu
        >>> x, noise = np.random.default_rng(0).normal(size=(2, 2000))
        >>> scan = mu.lagged_mutual_info(x, np.roll(x, 3) + noise, lags=range(-5, 6))
        >>> scan.best_lag, scan.lags[scan.values > scan.threshold]
        (3, array([3]))
    """
    require_number("base", base, above=1)
    handling = handling_of(categorical, period, nan_policy, duplicates, True, rng, theiler)
    wanted = list(islice(lags, limits.LAGS + 1)) if isinstance(lags, Iterable) else [lags]
    if not 0 < len(wanted) <= limits.LAGS:
        raise ValueError(
            f"lags is past the limit of {limits.LAGS:,}" if wanted else "lags is empty"
        )
    for lag in wanted:
        require_integer("each lag", lag, at_least=-limits.STEPS, at_most=limits.STEPS)
    method = resolve(estimator)
    arguments: dict[Role, Any] = {"x": x, "y": y, "given": given, "mask": mask}
    with Workers(workers) as threads:
        recording = read_recording(arguments, time, groups, handling, threads)
        sides = recording.of("x"), recording.of("y"), recording.of("given")
        dataset, (roles,) = steadied(recording.dataset, [sides], detrend, method)
        condition = list(zip(roles.given, _given_lags(recording, given_lag), strict=True))
        condition += [(c, lag + 1) for c, lag in condition if c in roles.earlier]
        condition += past(roles.context, [0])
        queries = [
            Lagged(past(roles.x, [int(lag)]), past(roles.y, [0]), condition) for lag in wanted
        ]
        dataset, batch = with_cycles_noted(dataset, [roles]), batch_of(queries, recording.mask)
        scan = _Scan(dataset, batch, method, workers, progress)
        nearest = scan.refined(scan.nearest, threads)  # its window and notes serve all lags
        window = int(nearest[0].handling.theiler)
        scan.dataset = replace(scan.dataset, handling=dataset.handling._replace(theiler=window))
        execution = Execution(threads, None, progress)
        task = partial(_estimate_lags, method)
        together = min(_LAGS_AT_ONCE, most_columns(dataset.n), -(-len(batch) // threads.count))
        answers = run(task, scan.dataset, batch, execution, "Estimating", together)
    for place in np.flatnonzero(answers["n"] == 0):
        raise ValueError(f"at lag {wanted[place]}: {answers['reason'][place]}")
    store = Store(len(answers), base, scan.describe)
    store.put(np.arange(len(answers)), answers)
    return LagScan(
        base=float(base),
        estimator=method.name,
        notes=notes_on(*nearest),
        _library=library_of(x),
        _store=store,
        lags=scan.lags,
        theiler=window,
        _find_threshold=scan.threshold,
    )


def _estimate_lags(
    estimator: Estimator, dataset: Dataset, batch: Batch, workers: Workers, tick: Tick
) -> Answers:
    """With a column for each lag of x, a scan of one pair is a table, which needs no refining."""
    assert dataset.clock
    assert batch.lags is not None
    if len(batch) > 1 and batch.dimensions == 2 and dataset.groups is None:
        (x, y), count = batch.columns[0], len(batch)
        sources = np.array([dataset.clock.earlier(lag) for lag in (*batch.lags[:, 0], 0)])
        dataset = dataset.moved([x] * count + [y], sources)
        batch = Batch.of(np.arange(count)[:, None], [count], rows=batch.rows)
    return estimate(estimator, dataset, batch, workers, tick)


@dataclass
class _Scan:
    dataset: Dataset
    batch: Batch  # one query for each lag
    estimator: Estimator
    workers: int | None
    progress: bool | None

    @property
    def lags(self) -> Integers:
        assert self.batch.lags is not None
        return self.batch.lags[:, 0].copy()

    @property
    def nearest(self) -> int:
        """The query whose lag is nearest to 0."""
        return int(np.abs(self.lags).argmin())

    def refined(self, query: int, workers: Workers) -> tuple[Dataset, Batch]:
        needs, name = self.estimator.needs, self.estimator.name
        try:
            return refine(self.dataset, self.batch[query : query + 1], needs, name, workers)
        except ValueError as error:
            raise ValueError(f"at lag {self.lags[query]}: {error}") from None

    def describe(self, places: Integers, with_trend: bool) -> Descriptions:
        queries = self.batch[places]
        return describe(self.estimator, with_trend, self.dataset, queries, Workers(1), unwatched)

    def threshold(self) -> float:
        """In nats, from the highest value of whole scans in which one series is shifted."""
        assert self.dataset.clock
        trials = int(self.dataset.clock.trials[-1]) + 1
        has_condition = self.batch.dimensions > self.batch.x_size + self.batch.y_size
        count, margin = (
            _SHIFTS_WITH_CONDITION if has_condition else _SHIFTS,
            _LEAST_SHIFT * (trials == 1),
        )
        rng = np.random.default_rng(self.dataset.handling.seed)
        shares = rng.uniform(margin, 1 - margin, (count, trials + (trials > 1)))
        with (
            Workers(self.workers) as workers,
            serial_blas,
            progress_bar(self.progress, "Shifting", len(self.batch)) as tick,
        ):
            dataset, query = self.refined(self.nearest, workers)
            rows = dataset.count(query.rows)

            def at(query: int) -> Floats:
                with workers.one_at_a_time(self.dataset.n):
                    values = self._shifted(query, shares, rows, workers.within())
                tick(1)
                return values

            highest = np.sort(np.max(workers.map(at, range(len(self.batch)), 1e-3), axis=0))
        return float(highest[-round(_LEVEL * (count + 1))])

    def _shifted(self, place: int, shares: Floats, rows: int, workers: Workers) -> Floats:
        """One lag's value after each shift. All lags move alike, to stay as alike as they are."""
        dataset, query = self.refined(place, workers)
        if query.x_size and query.y_size:
            setting = set_up(dataset, query, self.estimator.needs, dataset.n, workers)
            if setting.sample.x and setting.sample.y:
                if isinstance(null := setting.null, TrialShuffles):
                    orders = null.moved(shares, backwards=setting.is_swapped)
                else:
                    assert isinstance(null, Shifts)
                    steps = shares * rows * (-1 if setting.is_swapped else 1)
                    orders = null.shifted(steps / setting.sample.n % 1)
                return Reestimation(setting.sample, self.estimator).measure(orders)[:, 0]
        return np.zeros(len(shares))


def _given_lags(recording: Recording, lags: int | Mapping[Any, int]) -> list[int]:
    columns = recording.of("given")
    if lags and not columns:
        raise ValueError("given_lag needs given")
    by_name = lags if isinstance(lags, Mapping) else {"given": lags} if columns else {}
    variables, by_place = [recording.variables[column] for column in columns], dict[int, int]()
    for name, lag in by_name.items():
        require_integer("given_lag", lag, at_least=-limits.STEPS, at_most=limits.STEPS)
        by_place |= dict.fromkeys(named(variables, name, "given_lag"), int(lag))
    return [by_place.get(place, 0) for place in range(len(columns))]
