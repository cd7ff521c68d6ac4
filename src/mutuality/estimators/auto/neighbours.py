"""What nearest neighbours see in a table, and how far to trust it over a model."""

import math
from collections.abc import Sequence

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.sample import Sample
from mutuality.data.ties import CATEGORY_SPACING
from mutuality.estimators.auto.table import Table, standardised
from mutuality.estimators.balls import entropy_terms, information_terms
from mutuality.estimators.finding import Finding
from mutuality.kernels.column import Column, sort_column
from mutuality.kernels.jit import brief_kernel

NORMAL_ENTROPY = math.log(2 * math.pi * math.e) / 2
_UNEVEN = 10  # the widest tenth over the narrowest; about 8 for a normal sample
_TIE_BREAK = 1e-6  # far below the distance between neighbours
_K_ON_A_LINE = 2, 16  # between these, k = √n / 4 balances noise against bias
# Disagreements under this many standard errors are ignored. A model that misses something
# usually comes out low, so it takes less to believe that there is more.
_DOUBT_OF_MORE, _DOUBT_OF_LESS = 1.4, 2.0
_DOUBT_OF_ROUGH = 0.5  # the same for a model that is known to be only an approximation
_CORRELATED_ROWS = 1.2  # neighbours share their errors, so rows vary more than they seem to


def ksg(table: Table, ks: Sequence[int], like: Table | None = None) -> Floats:
    """Pointwise KSG for each k, with rows of other labels placed far away.

    A column is used raw if it is evenly filled (or that of `like` is), else as normal scores.
    """
    columns = [
        standardised(column) if is_even(guide.ascending) else table.scores[axis]
        for axis, (column, guide) in enumerate(
            zip(table.columns, (like or table).columns, strict=True)
        )
    ]
    spaces = []
    for axes, codes in zip(table.axes, table.codes, strict=True):
        space = [columns[axis] for axis in axes]
        if codes is not None:
            within = space[0].values if space else table.rng.random(table.n) * _TIE_BREAK
            space[:1] = [sort_column(within + codes * CATEGORY_SPACING)]
        spaces.append(space)
    sample = Sample(spaces[0], spaces[1], spaces[2], [], 0, table.workers, table.theiler)
    return information_terms(sample, ks, "max", "digamma")[0]


@brief_kernel
def is_even(ascending: Floats) -> bool:
    """Scores would stretch the edges of a bounded column, and blur a tight relation."""
    last, narrowest, widest = len(ascending) - 1, np.inf, 0.0
    for tenth in range(10):
        width = ascending[last * (tenth + 1) // 10] - ascending[last * tenth // 10]
        narrowest, widest = min(narrowest, width), max(widest, width)
    return widest < _UNEVEN * narrowest


def line_entropy(column: Column, table: Table) -> Floats:
    k = min(max(round(table.n**0.5 / 4), _K_ON_A_LINE[0]), _K_ON_A_LINE[1], table.n - 1)
    return entropy_terms([column], [k], "max", "digamma", table.workers)[0].ravel()


def corrected(model: Finding, measured: Floats, noise: float, is_rough: bool = False) -> Finding:
    """Move from the model's values towards the measured ones, by as much as is not noise."""
    gap = float(measured.sum()) / len(measured) - model.value
    if not (trust := trust_in(gap, noise, is_rough)):
        return model
    local = model.local.copy()
    blend(local, measured, trust)
    path = path_after(model.path, trust, model.value, model.value + trust * gap)
    return Finding(local, path, model.lower_bound, noise, min(abs(trust * gap), noise))


def path_after(path: str, trust: float, before: float, after: float) -> str:
    """What to call a model's value once it is corrected."""
    if trust > 0.99 and after > 2 * before:
        return "neighbours"
    return f"{path} corrected by neighbours" if trust else path


@brief_kernel
def blend(local: Floats, other: Floats, share: float) -> None:
    for row in range(len(local)):
        local[row] += share * (other[row] - local[row])


@brief_kernel
def trust_in(gap: float, noise: float, is_rough: bool) -> float:
    doubt = _DOUBT_OF_LESS if gap < 0 else _DOUBT_OF_ROUGH if is_rough else _DOUBT_OF_MORE
    return 1 - (doubt * noise / gap) ** 4 if abs(gap) > doubt * noise else 0.0


def noise_of(differences: Floats) -> float:
    """The standard error of the mean of pointwise KSG less the pointwise truth."""
    return _CORRELATED_ROWS * float(differences.std()) / math.sqrt(len(differences))
