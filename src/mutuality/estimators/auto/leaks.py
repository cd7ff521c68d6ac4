"""Allows for the false dependence that a condition leaves where it was not fully learnt."""

import math

import numpy as np
from scipy import special

from mutuality.arrays import Integers
from mutuality.data.sample import Sample
from mutuality.estimators.auto.choice import CLEARLY, Measure, assured
from mutuality.estimators.finding import Finding
from mutuality.kernels.column import Column
from mutuality.kernels.scores import normal_scores
from mutuality.kernels.tallies import combine
from mutuality.models.cells import centred, halve
from mutuality.models.views import design, labels_in, levels_and_spreads, numbers_in

_FOLLOWS = 3.0  # standard errors
_SMALL_STRATA = 10  # rows: in fewer, one row's residual mirrors the next one's
_MANY = 3  # columns of a condition, in which one neighbour is too far off to show a leak
_MISSED_PER_PARAMETER = 2.0  # as for a smooth function of eight inputs (Stone, 1982)
_NEIGHBOURS, _MOST_ROWS = 8, 2000  # every row is compared with every other


def without_leak(found: Finding, sample: Sample, intricacy: float, measure: Measure) -> Finding:
    """Less what is still found once each row has the y of its neighbour in the condition."""
    if not (sample.given and numbers_in(sample.joint)) or assured(found) <= 0:
        return found
    leak = _with_neighbours_y(sample, measure)
    share = max(leak / found.value, _shared_with_neighbours(sample))
    # Neighbours are only alike, so they show just a part of the leak.
    if not (doubt := max(found.value * math.sqrt(share), _unlearnt(found.value, intricacy))):
        return found
    return found._replace(local=found.local - leak, noise=math.hypot(found.noise, doubt))


def _unlearnt(value: float, intricacy: float) -> float:
    """The nats that may come from what both regressions missed.

    A fit stops growing where what it misses is a few times what it overfits, which is its
    parameters per row. That share of both residuals' variance may be the same function.
    """
    share, correlation = _MISSED_PER_PARAMETER * intricacy, math.sqrt(-math.expm1(-2 * value))
    rest = (correlation - share) / (1 - share) if correlation > share else 0.0
    return value + math.log1p(-min(rest**2, 1 - 1e-12)) / 2 if intricacy else 0.0


def _with_neighbours_y(sample: Sample, measure: Measure) -> float:
    """The nats that are clearly found then. It is tried only if both sides follow the condition."""
    cells = strata = combine(labels_in(sample.given), sample.n)
    if numbers := numbers_in(sample.given):
        cells = halve(strata, design(numbers, normal_scores), 2)
    neighbours, sides = _next_in_cell(cells), (sample.x, sample.y)
    if numbers and sample.n >= _SMALL_STRATA * (strata.max() + 1):
        both_follow = all(_follows(side, neighbours) for side in sides)
    else:  # a density allows for each stratum's level
        both_follow = all(_differ_in_spread(side, strata) for side in sides)
    if not both_follow:
        return 0.0
    moved = [column.take(neighbours.astype(np.uint32)) for column in sample.y]
    leak = measure(sample.holding(sample.x, moved, sample.given))
    return leak.value if assured(leak) > 0 else 0.0


def _next_in_cell(cells: Integers) -> Integers:
    """For each row, another of its cell. The last gets the first."""
    order, ends = cells.argsort(kind="stable"), np.bincount(cells).cumsum()
    following = np.empty_like(order)
    following[order] = np.roll(order, -1)
    following[order[ends - 1]] = order[np.append(0, ends[:-1])]
    return following


def _follows(side: list[Column], neighbours: Integers) -> bool:
    """Whether neighbours are alike in the level or the spread of any column."""
    functions = levels_and_spreads(side)
    alike = (functions * functions[:, neighbours]).mean(axis=1)
    # Two rows are mostly each other's neighbour, which doubles the variance.
    return bool((alike > _FOLLOWS * functions.var(axis=1) * math.sqrt(2 / len(neighbours))).any())


def _differ_in_spread(side: list[Column], strata: Integers) -> bool:
    """Whether the strata's log variances vary more than they would for one normal spread."""
    halves = (np.bincount(strata) - 1) / 2
    if not (numbers := numbers_in(side)) or len(halves) < 2 or not halves.all():
        return False
    for residuals in centred(design(numbers), strata):
        logs = np.log(np.bincount(strata, residuals**2).clip(1e-300)) - special.digamma(halves)
        ratios = np.square(logs - np.median(logs)) / special.polygamma(1, halves)
        if (ratios.mean() - 1) * math.sqrt(len(halves)) > CLEARLY * _FOLLOWS:
            return True
    return False


def _shared_with_neighbours(sample: Sample) -> float:
    """The part of the correlation of two residuals that also holds between nearby rows."""
    pair = numbers_in(sample.x + sample.y)
    if not len(pair) == len(sample.x + sample.y) == 2 or len(numbers_in(sample.given)) < _MANY:
        return 0.0
    inputs = design(sample.given, normal_scores)[:, :_MOST_ROWS]
    inputs -= inputs.mean(axis=1, keepdims=True)
    n, targets = inputs.shape[1], design(pair, normal_scores)[:, :_MOST_ROWS]
    if n <= max(CLEARLY * len(inputs), _NEIGHBOURS):
        return 0.0
    x, y = targets - np.linalg.lstsq(inputs.T, targets.T)[0].T @ inputs
    x, y = (x - x.mean()) / x.std(), (y - y.mean()) / y.std()
    distances = np.square(inputs).sum(axis=0) - 2 * inputs.T @ inputs
    np.fill_diagonal(distances, np.inf)
    near = distances.argpartition(_NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
    own, across = x @ y / n, (x @ y[near].mean(axis=1) + y @ x[near].mean(axis=1)) / (2 * n)
    is_real = across * np.sign(own) > _FOLLOWS / math.sqrt(_NEIGHBOURS * n)
    return min(across / own, 1.0) if is_real else 0.0
