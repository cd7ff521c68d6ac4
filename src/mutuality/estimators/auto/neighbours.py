"""What nearest neighbours see in a sample, and how far to trust it over a model."""

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.sample import Sample
from mutuality.estimators.finding import Finding
from mutuality.kernels.column import Column, reordered, sort_column
from mutuality.kernels.shrinkage import blend, trust_in
from mutuality.kernels.tallies import combine
from mutuality.kernels.ties import CATEGORY_SPACING
from mutuality.kernels.views import TIE_BREAK, scores_by_rank, view_numbers
from mutuality.models.balls import information_terms
from mutuality.models.views import labels_in, numbers_in


def ksg(sample: Sample, k: int, like: Sample) -> Floats:
    """Pointwise KSG, with rows of other labels placed far away. `like` chooses each view."""
    scores = scores_by_rank(sample.bounds)

    def view(column: Column, guide: Column) -> Column:
        seen = np.empty(sample.n)
        view_numbers(column.ascending, guide.ascending, scores, seen)
        return reordered(seen, column.order)

    spaces = []
    for side, guides in zip(sample.sides, like.sides, strict=True):
        space = list(map(view, numbers_in(side), numbers_in(guides)))
        if labels := labels_in(side):
            within = space[0].values if space else sample.rng.random(sample.n) * TIE_BREAK
            space[:1] = [sort_column(within + combine(labels, sample.n) * CATEGORY_SPACING)]
        spaces.append(space)
    return information_terms(sample.holding(*spaces), [k], "max", "digamma")[0].ravel()


def corrected(model: Finding, measured: Floats, noise: float) -> Finding:
    """Move from the model's values towards the measured ones, by as much as is not noise."""
    gap = float(measured.sum()) / len(measured) - model.value
    if not (trust := trust_in(gap, noise)):
        return model
    local = model.local.copy()
    blend(local, measured, trust)
    path = path_after(model.path, trust, model.value, model.value + trust * gap)
    return Finding(local, path, model.lower_bound, noise, 2 * min(abs(trust * gap), noise))


def path_after(path: str, trust: float, before: float, after: float) -> str:
    """What to call a model's value once it is corrected."""
    if trust == 1 or (trust > 0.99 and after > 2 * before):
        return "neighbours"
    return f"{path} corrected by neighbours" if trust else path
