"""What helps to read an estimate: the most that it could be, and whether it goes up or down."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.adjusting import may_mislead
from mutuality.data.batch import Batch
from mutuality.data.copies import may_be_joined
from mutuality.data.dataset import Dataset
from mutuality.data.groups import is_between_groups
from mutuality.data.refine import refine
from mutuality.data.subjects import given_the_group
from mutuality.estimators import Counts, Estimator
from mutuality.kernels.tallies import combine
from mutuality.kernels.trends import entropy_of, pair_entropies, pair_trends
from mutuality.parallel import Workers
from mutuality.progress import Tick

# One record for each query. The ceiling is in nats, and infinite if no side is discrete.
Descriptions: TypeAlias = NDArray[np.void]
DESCRIPTION = np.dtype([("ceiling", np.float64), ("trend", np.float64)])


def blank_descriptions(count: int) -> Descriptions:
    return np.full(2 * count, np.nan).view(DESCRIPTION)


def describe(
    estimator: Estimator,
    with_trend: bool,
    dataset: Dataset,
    batch: Batch,
    workers: Workers,
    tick: Tick,
) -> Descriptions:
    """Of queries that have an estimate and share a condition, each on the rows of its estimate."""
    found = blank_descriptions(len(batch))
    for places, own, queries in _on_own_rows(dataset, batch, estimator, workers):
        if queries.x_size == queries.y_size == 1:
            pairs, allowed = queries.columns[:, :2].copy(), _allowed(own, queries)
            smaller, is_plug_in = np.empty(len(pairs)), _is_plug_in(estimator)
            pair_entropies(own.codes, own.is_category, pairs, allowed, is_plug_in, 1.0, smaller)
            found["ceiling"][places] = smaller
            if with_trend:
                found["trend"][places] = _trends(own, pairs, allowed, queries.columns[0, 2:])
        else:
            found["ceiling"][places] = ceiling(own, queries, estimator)
        tick(len(queries))
    return found


def without_unordered(found: Descriptions, batch: Batch, is_unordered: Flags) -> Descriptions:
    """Labels are numbered by their spelling, which is no direction."""
    sides = batch.columns[:, : batch.x_size + batch.y_size]
    found["trend"][is_unordered[sides].any(axis=1)] = np.nan
    return found


def ceiling(dataset: Dataset, query: Batch, estimator: Estimator) -> float:
    """Of one refined query: the sides' entropies but the largest. Without a y, each x is a side."""
    x, y, _ = query.by_role(query.columns[0].tolist())
    rows, is_plug_in = dataset.rows(query.rows), _is_plug_in(estimator)

    def entropy(side: list[int]) -> float:
        codes = [dataset.codes[column, rows].astype(np.int64) for column in side]
        for column, own in zip(side, codes, strict=True):
            if np.isinf(entropy_of(np.bincount(own), dataset.is_category[column], is_plug_in, 1.0)):
                return np.inf
        return entropy_of(np.bincount(combine(codes, len(rows))), True, is_plug_in, 1.0)

    return sum(sorted(map(entropy, [x, y] if y else [[column] for column in x]))[:-1], 0.0)


def _on_own_rows(
    dataset: Dataset, batch: Batch, estimator: Estimator, workers: Workers
) -> Iterator[tuple[slice | Integers, Dataset, Batch]]:
    """All together, if they are pairs that lose rows only to gaps. Else each one, refined."""
    are_pairs = batch.x_size == batch.y_size == 1 and batch.lags is None
    are_refined = np.ones(len(batch), np.bool_)
    if are_pairs and dataset.groups is None:
        are_refined = may_mislead(dataset, batch) | may_be_joined(dataset, batch)
        if len(plain := np.flatnonzero(~are_refined)):
            yield plain, dataset, batch[plain]
    for place in np.flatnonzero(are_refined).tolist():
        workers.require_running()
        one = slice(place, place + 1)
        own, query = refine(dataset, batch[one], estimator.needs, estimator.name, workers)
        if (
            own.groups is not None
            and own.handling.serial is not True
            and not is_between_groups(own, query)
        ):
            own, query = given_the_group(own, query, own.groups + 1)
        renumbered = np.arange(query.dimensions)[None]  # the kernels prepare every column they get
        yield one, own.take(query.columns[0]), replace(query, columns=renumbered)


def _allowed(dataset: Dataset, pairs: Batch) -> Flags:
    rows = dataset.complete_rows(pairs.columns[0, 2:].tolist(), pairs.rows)
    return np.ones(dataset.n, np.bool_) if rows is None else rows


def _trends(dataset: Dataset, pairs: Integers, allowed: Flags, given: Integers) -> Floats:
    are_labels, trends = dataset.is_category[given], np.empty(len(pairs))
    labels = [dataset.codes[column].clip(0).astype(np.int64) for column in given[are_labels]]
    strata = combine(labels, dataset.n if labels else 0)
    pair_trends(dataset.codes, pairs, allowed, strata, given[~are_labels], trends)
    return trends


def _is_plug_in(estimator: Estimator) -> bool:
    return isinstance(estimator, Counts) and estimator.correction == "none"
