"""The basic estimator of Zhu, Bellanger, Shu, Yang and Le Bouquin Jeannès (2014), Eqs. 20-23."""

from dataclasses import dataclass

from mutuality import limits
from mutuality.arrays import Floats
from mutuality.data.needs import Needs, Scale
from mutuality.data.sample import Sample
from mutuality.estimators.base import Estimator
from mutuality.kernels.neighbours import Norm
from mutuality.lazy import cached_property
from mutuality.models.balls import Form, entropy_terms, information_terms, require_norm_and_form
from mutuality.settings import require_integer


@dataclass(frozen=True)
class ZhuBasic(Estimator):
    """Counts each margin within a radius matched to the k-th joint distance.

    `form="log"` is the formula as printed, which gives about +0.09 on independent data.
    `form="digamma"` does not, and under the maximum norm it is exactly KSG's first variant.
    Its entropy is the plain nearest-neighbour estimate of Eq. 9.
    """

    k: int = 6
    norm: Norm = "max"
    form: Form = "digamma"
    scale: Scale = "robust"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_integer("k", self.k, at_least=1, at_most=limits.NEIGHBOURS)
        require_norm_and_form(self.norm, self.form)

    @cached_property
    def needs(self) -> Needs:
        return Needs(self.scale, self.k + 1)

    def local_mutual_info(self, sample: Sample) -> Floats:
        return information_terms(sample, [self.k], self.norm, self.form)[0].ravel()

    def local_entropy(self, sample: Sample) -> Floats:
        return entropy_terms(
            sample.x, [self.k], self.norm, self.form, sample.workers, sample.theiler
        )[0].ravel()
