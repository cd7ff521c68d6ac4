"""Kraskov, Stögbauer and Grassberger (2004), with a condition after Frenzel and Pompe (2007)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mutuality import limits
from mutuality.arrays import Floats
from mutuality.data.sample import Sample
from mutuality.data.scale import Scale
from mutuality.estimators.balls import entropy_terms, information_terms, pair_terms
from mutuality.estimators.base import Estimator
from mutuality.estimators.finding import PairMeasure
from mutuality.kernels.column import Column
from mutuality.kernels.digamma import add_digamma, digamma
from mutuality.kernels.neighbours import (
    count_in_boxes,
    count_within,
    kth_distances,
    neighbour_extents,
)
from mutuality.kernels.neighbours.pairs import stack
from mutuality.settings import require_choice, require_integer


@dataclass(frozen=True)
class KSG(Estimator):
    """The standard nearest-neighbour estimator, under the maximum norm.

    Variant 1 is ψ(k) + ψ(n) - ⟨ψ(a + 1) + ψ(b + 1)⟩, where a and b count the other rows strictly
    within the k-th joint distance in x and in y. Variant 2 is ψ(k) - 1/k + ψ(n) - ⟨ψ(a) + ψ(b)⟩,
    counting within or on the smallest box that holds the k neighbours.

    Its entropy is Kozachenko and Leonenko's. A larger `k` trades noise for bias.
    """

    k: int = 4
    variant: Literal[1, 2] = 1
    scale: Scale = "robust"

    takes_categories = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require_integer("k", self.k, at_least=1, at_most=limits.NEIGHBOURS)
        require_choice("variant", self.variant, (1, 2))

    @property
    def min_rows(self) -> int:
        return self.k + 1

    @property
    def heeds_window(self) -> bool:
        return self.variant == 1

    def local_mutual_info(self, sample: Sample) -> Floats:
        if self.variant == 2:
            return _box_terms(sample, int(self.k))
        return information_terms(sample, [self.k], "max", "digamma")[0].ravel()

    def for_pairs(self, columns: Sequence[Column]) -> PairMeasure | None:
        if self.variant == 2:
            return None
        stacked, ks = stack(columns), [int(self.k)]
        return lambda pairs: (pair_terms(stacked, pairs, ks)[:, 0], np.zeros(len(pairs)))

    def local_entropy(self, sample: Sample) -> Floats:
        workers, theiler = sample.workers, sample.theiler
        return entropy_terms(sample.x, [self.k], "max", "digamma", workers, theiler)[0].ravel()


def _box_terms(sample: Sample, k: int) -> Floats:
    """Variant 2: a box with a side per variable, whose log mass is ψ(count) - (sides - 1)/count."""
    radii = kth_distances(sample.joint, [k], "max", sample.workers)[0]
    half_widths = neighbour_extents(sample.joint, radii, sample.workers)
    for side in np.split(half_widths, np.cumsum([len(sample.x), len(sample.y)])):
        side[:] = side.max(axis=0, initial=0.0)
    constant = -2 / k if sample.given else digamma(sample.n) - 1 / k
    terms = np.full((1, sample.n), digamma(k) + constant)
    for sign, axes in sample.margins:
        space, reach = sample.space(axes), half_widths[axes]
        if sample.given and sign > 0:  # a variable and the condition: two sides
            others = count_in_boxes(space, reach, sample.workers)[None] - 1
            terms += 1 / others
        else:
            others = count_within(space, reach[:1], "max", sample.workers, boundary=True) - 1
        add_digamma(terms, -sign, others)
    return terms.ravel()
