"""Screens many candidates for what they add about one target, given one condition.

Functions of the condition are regressed out of both sides, and the products of the residuals are
summed: over all rows, weighted along the condition, and within cells of it. Each sum is scaled by
its own spread, as in Shah and Peters' (2020) generalised covariance measure.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse, spatial, special

from mutuality.arrays import Codes, Flags, Floats, Integers
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.needs import Needs
from mutuality.data.prepare import prepare
from mutuality.engine.answers import Answers, blank_answers
from mutuality.inference.components import between_bins, evidence, tail
from mutuality.inference.functions import Functions, Tier, flags_of, functions_of
from mutuality.kernels.bases import cosines
from mutuality.kernels.scores import normal_quantiles
from mutuality.models.cells import halve
from mutuality.models.components import gram_schmidt, orthonormal
from mutuality.parallel import Workers
from mutuality.progress import Tick

_ROWS_PER_FUNCTION = 8  # of the condition, and rows to a bin of a candidate
_ROWS_PER_CELL, _MOST_CELLS = 40, 32
_MOST_WEIGHTS, _MOST_TRENDS = 32, 3  # functions of the condition and the target that interact
_NOTHING_LEFT = 1e-6  # of a function's variance
_VALUES_AT_ONCE = 25_000  # of candidates, so that their functions stay in the cache
_NEIGHBOURS = 24
_WEIGHT_OF_BINS = 0.05  # among the components
_STEPS = 4096  # to which ranks are rounded


class _Component(NamedTuple):
    weight: float
    functions: int | None  # how many of a number's it uses, or all
    probes: slice


class Screen:
    """A task for the engine. Its values are evidence in nats a row, which only serves to rank."""

    def __init__(self, dataset: Dataset, y_size: int, workers: Workers) -> None:
        """`dataset` holds the target's columns, then the condition's."""
        columns = np.arange(len(dataset.names))
        rows = dataset.rows(dataset.complete_rows(columns.tolist()))
        dataset = dataset.on_rows(columns, rows)
        varied = np.flatnonzero(dataset.level_counts > 1)
        if not (is_target := varied < y_size).any():
            raise ValueError(f"{dataset.names[0]} does not vary on the rows that are left")
        query = Batch.of([], varied[is_target], varied[~is_target])
        sample = prepare(dataset, query, Needs(min_rows=2, reads="both"), workers)
        self._rows = rows[sample.rows]
        target = functions_of(sample, sample.axes[1])
        condition = Functions(np.empty((0, sample.n)), np.empty(0, np.int64))
        if sample.given:
            condition = functions_of(sample, sample.axes[2])
        points = condition.of(Tier.TREND)
        flags = _cell_flags(points, sample.n)
        means, slopes = _local_fit(target.of(Tier.TREND)[:_MOST_TRENDS], points)
        self._basis = _basis(condition, flags, means)

        trends = orthonormal(self._residuals(target.of(Tier.TREND)))
        curves = orthonormal(self._residuals(target.of(Tier.TREND, Tier.BEND, Tier.WAVES)))
        self._trends = trends[::-1][:_MOST_TRENDS]
        groups = [
            (0.45, 1, trends),
            (0.15, None, curves),
            (0.1, 2, self._weighted(points)),
            (0.05, 2, self._weighted(condition.of(Tier.TREND, Tier.BEND, Tier.PRODUCTS))),
            (0.1, 1, self._weighted(slopes)),
            (0.1, 1, (flags[:, None] * self._trends).reshape(-1, sample.n)),
        ]
        ends = np.cumsum([0, *(len(group[2]) for group in groups)])
        self._probes = np.vstack([group[2] for group in groups])
        self._freedom_left = max(1 - len(self._basis) / sample.n, 0.0)
        self._squared = self._probes**2
        self._components = [
            _Component(*group[:2], slice(*ends[place : place + 2]))
            for place, group in enumerate(groups)
        ]

    def __call__(self, dataset: Dataset, batch: Batch, workers: Workers, tick: Tick) -> Answers:
        answers, columns = blank_answers(len(batch)), batch.columns[:, 0]
        numbers = np.flatnonzero(~dataset.is_category[columns])
        step = max(_VALUES_AT_ONCE // len(self._rows), 1)
        for start in range(0, len(numbers), step):
            workers.require_running()
            places = numbers[start : start + step]
            steps = _midranks(dataset.codes[columns[places]].take(self._rows, axis=1))
            bins = steps * (len(self._rows) // _ROWS_PER_FUNCTION + 1) // _STEPS
            answers[places] = self._measure(_of_ranks().take(steps, axis=1), bins, False)
        for place in np.flatnonzero(dataset.is_category[columns]).tolist():
            workers.require_running()
            codes = dataset.codes[columns[place], self._rows][None].astype(np.int64)
            flags = np.array(flags_of(np.bincount(codes[codes >= 0], minlength=1)))
            answers[place] = self._measure(flags.take(codes, axis=1), codes, True)
        tick(len(batch))
        return answers

    def _residuals(self, functions: Floats) -> Floats:
        flat = functions.reshape(-1, functions.shape[-1])
        return np.asarray(flat - flat @ self._basis.T @ self._basis).reshape(functions.shape)

    def _weighted(self, weights: Floats) -> Floats:
        products = (weights[:_MOST_WEIGHTS, None] * self._trends).reshape(-1, len(self._rows))
        return orthonormal(products)

    def _measure(self, functions: Floats, bins: Integers, are_flags: bool) -> Answers:
        """`functions` is (function, candidate, row), and `bins` is negative at gaps."""
        present = bins >= 0
        rows = present.sum(axis=1)
        if not present.all():  # a gap gets the mean
            means = (functions * present).sum(axis=2, keepdims=True) / rows.clip(1)[:, None]
            functions = (functions - means) * present
        functions = gram_schmidt(self._residuals(functions) * present, _NOTHING_LEFT * len(bins.T))
        # The spread that the products show, or that independent residuals would if that is more.
        squares, probed = functions**2, self._squared.T
        usual = squares.sum(axis=2, keepdims=True) * (present @ probed) / rows.clip(1)[:, None]
        products = (functions @ self._probes.T) ** 2 * self._freedom_left
        plain = products / usual.clip(_NOTHING_LEFT**2)
        cautious = products / np.maximum(squares @ probed, usual).clip(_NOTHING_LEFT**2)

        statistic, freedom = _between_bins(self._trends, bins, present)
        statistics, freedoms, tails = [statistic], [freedom], [tail(statistic, freedom)]
        for _, most, probes in self._components:
            own = np.s_[: None if are_flags else most, :, probes]
            statistics.append(plain[own].sum(axis=(0, 2)))
            freedoms.append((usual[own] > _NOTHING_LEFT**2).sum(axis=(0, 2)))
            if most:
                tails.append(tail(cautious[own].sum(axis=(0, 2)), freedoms[-1]))
            else:  # the curves of a rare value rise together, so their sum has no simple tail
                largest = cautious[own].max(axis=(0, 2), initial=0)
                tails.append(special.chdtrc(1, largest) * freedoms[-1].clip(1))
        weights = np.array([_WEIGHT_OF_BINS, *(one.weight for one in self._components)])
        shares = weights[:, None] * (np.array(freedoms) > 0)
        shares /= shares.sum(axis=0).clip(_NOTHING_LEFT)
        answers = blank_answers(len(rows))
        answers["pvalue"] = (tails / shares.clip(_NOTHING_LEFT)).min(axis=0).clip(max=1)
        answers["value"] = evidence(np.array(statistics), np.array(freedoms)) / len(self._rows)
        answers["n"] = rows
        return answers


def _midranks(codes: Codes) -> Integers:
    """In steps, as (candidate, row), and -1 at a gap."""
    width = int(codes.max()) + 2
    slots = codes + (1 + width * np.arange(len(codes)))[:, None]
    counts = np.bincount(slots.ravel(), minlength=len(codes) * width).reshape(-1, width)
    counts[:, 0] = 0
    ends = counts.cumsum(axis=1)
    steps = (2 * ends - counts) * (_STEPS // 2) // ends[:, -1:].clip(1)
    steps[:, 0] = -1
    return np.asarray(steps.take(slots))


@cache
def _of_ranks() -> Floats:
    ranks = (np.arange(_STEPS) + 0.5) / _STEPS
    scores = normal_quantiles(ranks)
    return np.array([scores, scores**2, *cosines(ranks, range(3, 5))])


def _cell_flags(points: Floats, n: int) -> Floats:
    """As (cell, row)."""
    if not len(points):
        return np.ones((1, n))
    # Rows that tie on the axis of a cut are parted by the other axes.
    apart = points + 1e-3 * points.mean(axis=0)
    cells = halve(np.zeros(n, np.int64), apart, max(_ROWS_PER_CELL, n // _MOST_CELLS))
    return np.eye(cells.max() + 1)[:, cells]


def _local_fit(trends: Floats, points: Floats) -> tuple[Floats, Floats]:
    """The target's mean among each row's neighbours in the condition, and its slopes there."""
    if not len(points):
        return points, points
    n, axes = points.shape[1], points[:_MOST_WEIGHTS]
    near = spatial.KDTree(axes.T).query(axes.T, min(_NEIGHBOURS + 1, n))[1]
    is_other = near != np.arange(n)[:, None]
    shares = is_other / is_other.sum(axis=1, keepdims=True)
    values = trends.take(near, axis=1)
    means = (values * shares).sum(axis=2)
    deviations = (values - means[..., None]) * shares
    return means, np.vstack([np.einsum("trk,rk->tr", deviations, u.take(near)) for u in axes])


def _basis(condition: Functions, flags: Floats, means: Floats) -> Floats:
    """Orthonormal functions of the condition, as many as the rows can bear."""
    tiers = (Tier.TREND, Tier.BEND, Tier.RAW, Tier.PRODUCTS, Tier.WAVES, Tier.RIPPLES)
    functions = np.vstack([condition.of(tier) for tier in tiers])
    most = max(flags.shape[1] // _ROWS_PER_FUNCTION, len(condition.of(Tier.TREND)))
    return orthonormal(np.vstack([flags, means, functions[:most]]))


def _between_bins(trends: Floats, bins: Integers, present: Flags) -> tuple[Floats, Floats]:
    """For the target's residuals, in the bins of each candidate."""
    (count, n), width = bins.shape, bins.max() + 2
    slots = (bins.clip(0) + width * np.arange(count)[:, None]).T.ravel()
    entries = present.T.ravel().astype(float), slots, count * np.arange(n + 1)
    powers = np.vstack([np.ones(n), trends, trends**2, trends**4]).T
    sums = (sparse.csc_array(entries, (count * width, n)) @ powers).reshape(count, width, -1)
    return between_bins(sums[..., :1], *np.split(sums[..., 1:], 3, axis=2))
