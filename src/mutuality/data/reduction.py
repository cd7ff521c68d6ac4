"""Reduces each role of a query to the columns that vary freely, which loses no information."""

from typing import TypeAlias

import numpy as np

from mutuality.arrays import Flags, Integers
from mutuality.data.dataset import Dataset
from mutuality.data.dummies import dummy_blocks
from mutuality.data.needs import Needs
from mutuality.data.redundancy import linear_combinations, recodings
from mutuality.data.variables import Variable
from mutuality.kernels.freedom import vary_freely
from mutuality.parallel import Workers

Sides: TypeAlias = tuple[list[int], list[int], list[int]]  # the columns in each role

_FEW_COLUMNS = 24  # with more, matrix products are quicker than a first look
_MOST_NAMED = 2  # columns in one note


def reduced(
    dataset: Dataset, sides: Sides, rows: Flags | None, needs: Needs, notes: list[str]
) -> tuple[Dataset, Sides]:
    """Without a y, as for an entropy, x is not compared with the condition."""
    x, y, given = sides
    if max(len(x), len(y)) + len(given) < 2 or _are_plainly_free(dataset, sides, rows):
        return dataset, sides
    free = _free(dataset, given, [], rows)
    merges = needs.reads in ("both", "labels")
    kept: list[list[int]] = []
    merged: list[Variable] = []
    for side, known in ((x, free if y else []), (y, free), (given, [])):
        own = free if side is given else _free(dataset, side, known, rows)
        combinations = set(side) - set(own)
        repeats = []
        if not needs.is_linear and len(own) + len(known) > 1 and own:
            repeats = recodings(dataset, own, known, rows)
        own, new = [column for column in own if column not in repeats], []
        for block, labels in dummy_blocks(dataset, side, rows) if merges else ():
            if set(block) & set(own):
                own = [column for column in own if column not in block]
                combinations -= set(block)
                new.append(len(dataset.names) + len(merged))
                merged.append(_as_category(dataset, block, labels, rows))
                notes.append(f"{merged[-1].label} are the dummies of one label, and were merged.")
        for columns, what in ((combinations, "linear combination"), (repeats, "recoding")):
            if columns:
                notes.append(f"Left out {_listed(dataset, sorted(columns))}: a {what} of others.")
        kept.append(own + new)
    if not merged:
        return dataset, (kept[0], kept[1], kept[2])
    old = sorted({column for side in kept for column in side if column < len(dataset.names)})
    every = old + list(range(len(dataset.names), len(dataset.names) + len(merged)))
    places = {column: place for place, column in enumerate(every)}
    x, y, given = ([places[column] for column in side] for side in kept)
    labelled = Dataset.of(merged, dataset.handling, Workers(1), groups=dataset.groups)
    return dataset.take(np.array(old, np.int64)).beside(labelled), (x, y, given)


def determined(dataset: Dataset, columns: list[int], rows: Flags | None) -> list[int]:
    """Those of the columns that follow from the others."""
    free = _free(dataset, columns, [], rows)
    return sorted({*columns} - {*free}) + recodings(dataset, free, [], rows)


def _are_plainly_free(dataset: Dataset, sides: Sides, rows: Flags | None) -> bool:
    if len(columns := sides[0] + sides[1] + sides[2]) > _FEW_COLUMNS:
        return False
    if any([dataset.level_counts.item(column) for column in side].count(2) > 1 for side in sides):
        return False  # they may be dummies
    arrays = dataset.order, dataset.ascending, dataset.present, dataset.codes, dataset.is_category
    return vary_freely(*arrays, np.array(columns), dataset.rows(rows))


def _free(dataset: Dataset, columns: list[int], known: list[int], rows: Flags | None) -> list[int]:
    combinations = set(linear_combinations(dataset, columns, known, rows))
    return [column for column in columns if column not in combinations]


def _as_category(
    dataset: Dataset, block: list[int], labels: Integers, rows: Flags | None
) -> Variable:
    values = np.full(dataset.n, np.nan)
    values[dataset.rows(rows)] = labels
    return Variable("x", None, _listed(dataset, block), values, True)


def _listed(dataset: Dataset, columns: list[int]) -> str:
    names = [dataset.names[column] for column in columns]
    if len(names) > _MOST_NAMED:
        return f"{names[0]} and {len(names) - 1:,} more"
    return " and ".join(names)
