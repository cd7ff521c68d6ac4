"""Kraskov, Stögbauer and Grassberger (2004), with a condition after Frenzel and Pompe (2007)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mutuality import limits
from mutuality.arrays import Floats
from mutuality.data.needs import Needs, Scale
from mutuality.data.sample import Sample
from mutuality.estimators.base import Estimator
from mutuality.estimators.divergences import by_neighbours
from mutuality.estimators.finding import Finding, Findings
from mutuality.kernels.digamma import add_digamma, digamma
from mutuality.kernels.neighbours import (
    count_in_boxes,
    count_within,
    kth_distances,
    neighbour_extents,
)
from mutuality.lazy import cached_property
from mutuality.models.balls import entropy_terms, information_terms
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

    def __post_init__(self) -> None:
        super().__post_init__()
        require_integer("k", self.k, at_least=1, at_most=limits.NEIGHBOURS)
        require_choice("variant", self.variant, (1, 2))

    @cached_property
    def needs(self) -> Needs:
        return Needs(self.scale, self.k + 1, "both", "window" if self.variant == 1 else "neither")

    def local_mutual_info(self, sample: Sample) -> Floats:
        if self.variant == 2:
            return np.concatenate([_box_terms(one, int(self.k)) for one in sample.sections()])
        return information_terms(sample, [self.k], "max", "digamma")[0].ravel()

    def find(self, batch: Sample) -> Findings:
        return Findings.bare(self.local_mutual_info(batch), self.name, len(batch.bounds) - 1)

    def local_entropy(self, sample: Sample) -> Floats:
        sample.require_numbers(f"the entropy of {self.name}")
        workers, theiler = sample.workers, sample.theiler
        return entropy_terms(sample.x, [self.k], "max", "digamma", workers, theiler)[0].ravel()

    def local_divergence(self, sample: Sample) -> Finding:
        return by_neighbours(sample, int(self.k))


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
