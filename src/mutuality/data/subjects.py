"""Turns a query on grouped rows into queries on independent rows, which any estimator takes."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.deriving import derived, dithered, is_coarse
from mutuality.data.groups import groups_on
from mutuality.data.trends import (
    ROWS_FOR_A_SPREAD,
    is_negligible,
    less_means,
    levels_differ,
    stands_out,
)
from mutuality.data.variables import Variable
from mutuality.kernels.bases import cosines
from mutuality.parallel import Workers

_DRAWS = 16
_WAVES = 6


def one_row_of_each(dataset: Dataset, query: Batch) -> tuple[Dataset, Batch]:
    """Several draws of one row from each group (Hoffman et al., 2001), as a query each."""
    rows, columns = dataset.rows(query.rows), query.columns[0].tolist()
    groups = groups_on(dataset, rows)
    sizes = np.bincount(groups)
    count = min(_DRAWS, int(sizes.max()))
    by_value = rows[np.lexsort((*dataset.codes[np.ix_(columns, rows)], groups))]
    # Each group gives values from all over its range, in an order of its own.
    rng = np.random.default_rng(dataset.handling.seed)
    turns = rng.permuted(np.tile(np.arange(count), (len(sizes), 1)), axis=1).T
    places = sizes.cumsum() - sizes + ((turns + 0.5) / count * sizes).astype(np.int64)
    sources = by_value[places].repeat(len(columns), axis=0)
    handling = dataset.handling._replace(serial=False, duplicates="keep", may_adjust=False)
    facts = {"groups": None, "clock": None, "input_rows": None, "handling": handling}
    drawn = dataset.moved(columns * count, sources, **facts)
    return drawn, Batch(np.arange(len(sources)).reshape(count, -1), query.x_size, query.y_size)


class Within(NamedTuple):
    dataset: Dataset
    query: Batch
    stand_ins: Integers | None = None  # for each row, the one among the query's that speaks for it


def within_groups(dataset: Dataset, query: Batch, takes_labels: bool) -> Within:
    """On the query's rows, with the groups' levels subtracted, which is quick.

    The group is given where that would leave differences, bend a relation or pool unlike ones.
    """
    rows, columns = dataset.rows(query.rows), query.columns[0].tolist()
    groups, places = groups_on(dataset, rows), list(range(len(columns)))
    handling = dataset.handling._replace(serial=False)
    own = replace(dataset.on_rows(columns, rows), groups=None, clock=None, handling=handling)
    values = [own.values(place, None) for place in places]
    values = [one / np.abs(one).max() for one in values]
    x, y, given = query.by_role(places)
    has_levels = [own.is_category[p] or levels_differ(values[p], groups) for p in places]
    is_kept = [has_levels[p] and (own.is_category[p] or is_coarse(values[p])) for p in places]
    centred = [p for p in places if has_levels[p] and not is_kept[p]]
    if takes_labels:
        # A mean leaves a group's own spread, and cannot be taken from labels.
        shows_spreads = len(groups) >= ROWS_FOR_A_SPREAD * (groups.max() + 1)
        sizes = (np.sqrt(np.abs(less_means(one, groups))) for one in values)
        differs = [
            kept or (shows_spreads and levels_differ(one, groups))
            for kept, one in zip(is_kept, sizes, strict=True)
        ]
        is_needed = all(any(differs[p] for p in side) for side in (x, y)) or bool(given and centred)
        is_needed = is_needed or any(
            _bends(values[p], values[q], groups) for p in centred for q in (y if p in x else x)
        )
        numbers = [
            [p for p in side if not own.is_category[p] or own.level_counts[p] == 2]
            for side in (x, y)
        ]
        if is_needed or any(
            _slopes_differ(values[p], values[q], groups) for p, q in product(*numbers)
        ):
            return Within(*given_the_group(own, Batch.of(x, y, given), groups))
    counts = np.bincount(groups)[groups]
    if centred:
        for p in centred:
            residuals = less_means(dithered(values[p], handling.seed), groups)
            values[p] = residuals * np.sqrt(counts / (counts - 1).clip(1))
        variables = [
            Variable("x", None, name, values[p], bool(own.is_category[p]))
            for p, name in enumerate(own.names)
        ]
        own = Dataset.of(variables, handling, Workers(1))
    have_mirrors = (counts == 2).any() and all(
        is_negligible(one - less_means(one, groups), one) for one in values
    )
    if not have_mirrors:
        return Within(own, Batch.of(x, y, given))
    stand_ins = _one_of_each_two(own, groups)
    kept = own.flags(stand_ins)
    return Within(own, Batch.of(x, y, given, kept), kept.cumsum()[stand_ins] - 1)


def _one_of_each_two(dataset: Dataset, groups: Integers) -> Integers:
    """Each row itself, but one for both in a group of two.

    Less their mean, those mirror each other, and any chance pattern would be seen twice.
    """
    sizes = np.bincount(groups)
    by_value = np.lexsort((dataset.codes.sum(axis=0), groups))
    coins = np.random.default_rng(dataset.handling.seed).integers(2, size=len(sizes))
    chosen = by_value[sizes.cumsum() - 1 - coins * (sizes == 2)]
    return np.where(sizes[groups] == 2, chosen[groups], np.arange(len(groups)))


def given_the_group(dataset: Dataset, query: Batch, groups: Integers) -> tuple[Dataset, Batch]:
    label = Variable("given", None, "the group", groups.astype(np.float64), True)
    columns = np.append(query.columns[0], len(dataset.names))[None]
    return derived(dataset, [label]), replace(query, columns=columns)


def _bends(x: Floats, y: Floats, groups: Integers) -> bool:
    """Whether, within groups, curves of x tell more about y than a line does."""
    ranks = np.sort(x).searchsorted(x) / len(x)
    functions = np.array(
        [less_means(u, groups) for u in (x, *cosines(ranks, range(1, _WAVES + 1)))]
    )
    y, freedom = less_means(y, groups), len(y) - groups.max() - len(functions) - 1
    line, curve = (
        np.square(y - np.linalg.lstsq(u @ u.T, u @ y)[0] @ u).sum()
        for u in (functions[:1], functions)
    )
    return stands_out((line - curve) * freedom / max(curve, 1e-300), _WAVES, freedom)


def _slopes_differ(x: Floats, y: Floats, groups: Integers) -> bool:
    """Whether y follows x in another way in each group, so that the pooled rows would hide it."""
    x, y = less_means(x, groups), less_means(y, groups)
    of_x, of_y, products = (np.bincount(groups, one) for one in (x * x, y * y, x * y))
    sizes = np.bincount(groups)
    if np.count_nonzero(vary := (of_x * of_y > 0) & (sizes > 3)) < 2:
        return False
    correlations = (products[vary] / np.sqrt(of_x * of_y)[vary]).clip(-0.999999, 0.999999)
    scores, weights = np.arctanh(correlations), sizes[vary] - 3  # by Fisher's z
    statistic = weights @ np.square(scores - np.average(scores, weights=weights))
    return stands_out(float(statistic), len(scores) - 1, int(weights.sum()))
