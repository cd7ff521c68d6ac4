"""Functions of the columns on one side of a test, from straight to wavy."""

import itertools
from enum import IntEnum
from typing import NamedTuple, TypeAlias

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data.sample import Sample
from mutuality.kernels.bases import cosines
from mutuality.kernels.column import Levels
from mutuality.kernels.scores import normal_quantiles

_WAVES, _RIPPLES = 4, 12  # half periods across the ranks
# Of a side: each function adds noise to its component, and time.
_MOST_RIPPLES, _MOST_FLAGS, _MOST_PRODUCTS, _MOST_MODIFIED = 36, 24, 66, 32


class Tier(IntEnum):
    RAW = 0  # the values as they are
    TREND = 1  # normal scores, or a flag for each category
    BEND = 2
    WAVES = 3
    RIPPLES = 4
    PRODUCTS = 5  # of the trends of two columns
    MODIFIED = 6  # a trend times a function of the condition


class Functions(NamedTuple):
    values: Floats  # (function, row)
    tiers: Integers  # ascending

    def of(self, *tiers: Tier) -> Floats:
        return self.values[np.isin(self.tiers, tiers)]

    def modified_by(self, condition: "Functions") -> "Functions":
        pairs = itertools.product(condition.of(Tier.TREND, Tier.BEND), self.of(Tier.TREND))
        added = [a * b for a, b in itertools.islice(pairs, _MOST_MODIFIED)]
        tiers = np.append(self.tiers, np.full(len(added), Tier.MODIFIED))
        return Functions(np.vstack([self.values, *added]), tiers)


_ByTier: TypeAlias = dict[Tier, list[Floats]]


def functions_of(sample: Sample, axes: list[int]) -> Functions:
    """Each with mean 0 and variance 1."""
    functions: _ByTier = {tier: [] for tier in Tier}
    trends = []
    for axis in axes:
        column = sample.joint[axis]
        levels = column.as_levels()
        own = _of_labels(levels) if column.is_category else _of_numbers(levels, len(axes))
        for tier, by_level in own.items():
            functions[tier] += [function.take(levels.of_row) for function in by_level]
        trends.append(functions[Tier.TREND][-len(own[Tier.TREND]) :])
    pairs = (itertools.product(*columns) for columns in itertools.combinations(trends, 2))
    products = (a * b for pair in pairs for a, b in pair)
    functions[Tier.PRODUCTS] = list(itertools.islice(products, _MOST_PRODUCTS))
    values = np.array([function for tier in Tier for function in functions[tier]])
    values -= values.mean(axis=1, keepdims=True)
    values /= values.std(axis=1, keepdims=True).clip(1e-12)
    return Functions(values, np.repeat(list(Tier), [len(functions[tier]) for tier in Tier]))


def _of_numbers(levels: Levels, columns: int) -> _ByTier:
    """Tied values share their middle rank, so the draws that spread them add no noise."""
    ranks = levels.midranks()
    scores = normal_quantiles(ranks)
    raw = levels.values - levels.values[len(ranks) // 2]
    most = min(_RIPPLES, _MOST_RIPPLES // columns, len(ranks) - 1) if len(ranks) > 3 else 0
    waves = cosines(ranks, range(2, most + 1))
    return {
        Tier.RAW: [raw / np.abs(raw).max()],
        Tier.TREND: [scores],
        Tier.BEND: [scores**2] * (len(ranks) > 2),
        Tier.WAVES: waves[: _WAVES - 1],
        Tier.RIPPLES: waves[_WAVES - 1 :],
    }


def _of_labels(levels: Levels) -> _ByTier:
    flags = flags_of(levels.counts)
    return {Tier.RAW: flags, Tier.TREND: flags}


def flags_of(counts: Integers, most: int = _MOST_FLAGS) -> list[Floats]:
    """By level, and centred. With many categories, several share a flag."""
    flag_of = np.argsort(np.argsort(-counts, kind="stable")) % most
    shares = np.bincount(flag_of, counts) / max(counts.sum(), 1)
    return [(flag_of == flag) - share for flag, share in enumerate(shares)][len(shares) == 2 :]
