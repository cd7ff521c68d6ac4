"""Takes off the dependence that a condition leaves, where it could not be fully learnt."""

import math

import numpy as np

from mutuality.arrays import Integers
from mutuality.data.sample import Sample
from mutuality.estimators.auto.choice import Measure, assured
from mutuality.estimators.finding import Finding
from mutuality.kernels.column import Column
from mutuality.kernels.scores import normal_scores
from mutuality.kernels.tallies import combine
from mutuality.models.cells import halve
from mutuality.models.views import design, labels_in, numbers_in

_FOLLOWS = 3.0  # standard errors of the correlation between neighbours in the condition


def without_leak(found: Finding, sample: Sample, measure: Measure) -> Finding:
    """Less what is still found once each row has the y of its neighbour in the condition."""
    if not numbers_in(sample.given) or assured(found) <= 0:
        return found
    inputs = design(numbers_in(sample.given), normal_scores)
    neighbours = _next_in_cell(halve(combine(labels_in(sample.given), sample.n), inputs, 2))
    if not all(_follows(side, neighbours) for side in (sample.x, sample.y)):
        return found
    moved = [column.take(neighbours.astype(np.uint32)) for column in sample.y]
    leak = measure(sample.holding(sample.x, moved, sample.given))
    if assured(leak) <= 0:
        return found
    # Information does not simply add up, so the difference is uncertain by much of the leak.
    noise = math.hypot(found.noise, leak.noise, leak.value / 2)
    return found._replace(local=found.local - leak.value, noise=noise, shortfall=leak.value)


def _next_in_cell(cells: Integers) -> Integers:
    """For each row, another of its cell. The last gets the first."""
    order, ends = cells.argsort(kind="stable"), np.bincount(cells).cumsum()
    following = np.empty_like(order)
    following[order] = np.roll(order, -1)
    following[order[ends - 1]] = order[np.append(0, ends[:-1])]
    return following


def _follows(side: list[Column], neighbours: Integers) -> bool:
    """Whether neighbours are alike in the level or the spread of any column."""
    if not side:
        return False
    functions = design(side, normal_scores)
    functions = np.vstack([functions, np.abs(functions)])
    functions -= functions.mean(axis=1, keepdims=True)
    alike = (functions * functions[:, neighbours]).mean(axis=1)
    # Two rows are mostly each other's neighbour, which doubles the variance.
    return bool((alike > _FOLLOWS * functions.var(axis=1) * math.sqrt(2 / len(neighbours))).any())
