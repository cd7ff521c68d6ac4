"""Mutual information between one series and another at a range of lags."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from mutuality import limits
from mutuality.arrays import Floats
from mutuality.data.angles import Period
from mutuality.data.copies import Duplicates
from mutuality.data.gaps import NanPolicy
from mutuality.data.handling import Handling, Rng
from mutuality.data.prepare import Prepared
from mutuality.data.variables import Categorical, Variable, named
from mutuality.estimators import Estimator, resolve
from mutuality.measures.estimating import information_in
from mutuality.parallel import Workers, serial_blas
from mutuality.progress import progress_bar
from mutuality.settings import require_integer, require_number
from mutuality.significance.nulls import Shifts
from mutuality.significance.reestimation import Reestimation
from mutuality.significance.setting import set_up
from mutuality.tables.columns import library_of
from mutuality.timeseries.clock import Term
from mutuality.timeseries.embedding import past
from mutuality.timeseries.recording import Recording, Steps, read_recording
from mutuality.timeseries.results import LagScan

# One less than a multiple of 20 gives the level exactly.
_SHIFTS, _SHIFTS_WITH_CONDITION, _LEVEL = 39, 19, 0.05
# Of one series: a smaller shift would meet the real lag again. More would leave too few shifts.
_LEAST_TURN = 0.04


def lagged_mutual_info(
    x: Any,
    y: Any,
    *,
    lags: int | Iterable[int] = range(-10, 11),
    given: Any = None,
    given_lag: int | Mapping[Any, int] = 0,
    mask: Any = None,
    theiler: Steps = "auto",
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
    handling = Handling(categorical, period, nan_policy, duplicates, True, rng, theiler).checked()
    wanted = list(islice(lags, limits.LAGS + 1)) if isinstance(lags, Iterable) else [lags]
    if not 0 < len(wanted) <= limits.LAGS:
        raise ValueError(
            f"lags is past the limit of {limits.LAGS:,}" if wanted else "lags is empty"
        )
    for lag in wanted:
        require_integer("each lag", lag, at_least=-limits.STEPS, at_most=limits.STEPS)
    recording = read_recording(
        {"x": x, "y": y, "given": given, "mask": mask}, time, groups, handling
    )
    condition = _condition(recording.of("given"), given_lag)
    steps = [int(lag) for lag in wanted]
    scan = _Scan(recording, steps, condition, resolve(estimator), handling, workers, progress)
    first = scan.prepare(min(steps, key=abs), Workers(1))  # its window and notes serve all lags
    if not (condition and scan.estimator.thins_series):  # which only "auto" does
        scan = replace(scan, handling=handling._replace(theiler=first.window))

    def estimate(data: Prepared) -> tuple[float, float, int, bool]:
        found = information_in(data, scan.estimator, base)
        return found.value, found.stderr, found.n, found.lower_bound

    values, stderr, n, lower_bound = map(
        np.array, zip(*scan.each(estimate, "Estimating"), strict=True)
    )
    return LagScan(
        base=float(base),
        estimator=scan.estimator.name,
        notes=recording.notes_with(first),
        _library=library_of(x),
        values=values,
        stderr=stderr,
        n=n,
        lower_bound=lower_bound,
        reasons=np.full(len(steps), None),
        pvalues=None,
        qvalues=None,
        lags=np.array(steps),
        theiler=first.window,
        _find_threshold=scan.threshold,
    )


@dataclass(frozen=True)
class _Scan:
    recording: Recording
    lags: list[int]
    condition: list[Term]
    estimator: Estimator
    handling: Handling
    workers: int | None
    progress: bool | None

    def prepare(self, lag: int, workers: Workers) -> Prepared:
        terms = past(self.recording.of("x"), [lag], "x") + past(self.recording.of("y"), [0], "y")
        try:
            return self.recording.clock.prepare(
                terms + self.condition, self.estimator, self.handling, workers, self.recording.mask
            )
        except ValueError as error:
            raise ValueError(f"at lag {lag}: {error}") from None

    def each(self, ask: Callable[[Prepared], Any], title: str) -> list[Any]:
        def at(lag: int) -> Any:
            with workers.in_turn(len(self.recording.clock.steps)):
                answer = ask(self.prepare(lag, workers.within() if len(self.lags) > 1 else workers))
            tick(1)
            return answer

        with (
            Workers(self.workers) as workers,
            serial_blas,
            progress_bar(self.progress, title, len(self.lags)) as tick,
        ):
            return workers.map(at, self.lags, 1e-3)

    def threshold(self) -> float:
        """In nats, from the highest value of whole scans in which one series is shifted."""
        clock = self.recording.clock
        trials, count = (
            int(clock.trials[-1]) + 1,
            _SHIFTS_WITH_CONDITION if self.condition else _SHIFTS,
        )
        margin = _LEAST_TURN * (trials == 1)
        shares = np.random.default_rng(self.handling.rng).uniform(
            margin, 1 - margin, (count, trials)
        )
        rows = self.prepare(min(self.lags, key=abs), Workers(1)).n

        def shifted(data: Prepared) -> Floats:
            if not (data.sample.x and data.sample.y):
                return np.zeros(count)
            setting = set_up(data, data.n, keeps_values=self.estimator.ignores_units)
            assert isinstance(setting.null, Shifts)
            if not (setting.sample.x and setting.sample.y):
                return np.zeros(count)
            # Every lag must move by the same rows the same way, to stay as alike as they are.
            turns = shares * (rows / data.n) * (-1 if setting.is_swapped else 1) % 1
            orders = setting.null.turned(turns)
            return Reestimation(setting.sample, self.estimator).measure(orders)[:, 0]

        highest = np.sort(np.max(self.each(shifted, "Shifting"), axis=0))
        return float(highest[-round(_LEVEL * (count + 1))])


def _condition(given: list[Variable], lags: int | Mapping[Any, int]) -> list[Term]:
    if lags and not given:
        raise ValueError("given_lag needs given")
    by_name = lags if isinstance(lags, Mapping) else {"given": lags} if given else {}
    by_place: dict[int, int] = {}
    for name, lag in by_name.items():
        require_integer("given_lag", lag, at_least=-limits.STEPS, at_most=limits.STEPS)
        by_place |= dict.fromkeys(named(given, name, "given_lag"), int(lag))
    return [Term(variable, by_place.get(place, 0), "given") for place, variable in enumerate(given)]
