"""The mixed estimator of Zhu, Bellanger, Shu, Yang and Le Bouquin Jeannès (2014), Eqs. 29-33."""

from dataclasses import dataclass
from typing import get_args

from mutuality.arrays import Floats
from mutuality.data.needs import Needs, Scale
from mutuality.data.sample import Sample
from mutuality.estimators.base import Estimator
from mutuality.estimators.extrapolation import STDERR_FACTOR, Weights, extrapolate, require_two_ks
from mutuality.kernels.neighbours import Norm
from mutuality.lazy import cached_property
from mutuality.models.balls import Form, entropy_terms, information_terms, require_norm_and_form
from mutuality.settings import require_choice


@dataclass(frozen=True)
class ZhuMixed(Estimator):
    """The basic estimator at `k1` and `k2`, extrapolated to radius zero.

    `weights="local"` is the paper's: each row has its own weight, and `k2` should be about
    three times `k1`. `"pooled"` uses one weight for all rows, which stays near zero on
    independent data for any pair. `form` defaults to "log" for the first, "digamma" for the second.
    """

    k1: int = 6
    k2: int = 20
    norm: Norm = "euclidean"
    form: Form = None  # type: ignore[assignment]  # settled by `weights`, below
    weights: Weights = "local"
    scale: Scale = "robust"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_two_ks(self.k1, self.k2)
        require_choice("weights", self.weights, get_args(Weights))
        usual_form = "log" if self.weights == "local" else "digamma"
        object.__setattr__(self, "form", self.form or usual_form)
        require_norm_and_form(self.norm, self.form)

    @cached_property
    def needs(self) -> Needs:
        return Needs(self.scale, self.k2 + 1, stderr_factor=STDERR_FACTOR)

    def local_mutual_info(self, sample: Sample) -> Floats:
        terms, radii = information_terms(sample, [self.k1, self.k2], self.norm, self.form)
        return extrapolate(terms, radii, self.weights)

    def local_entropy(self, sample: Sample) -> Floats:
        ks = [self.k1, self.k2]
        terms, radii = entropy_terms(
            sample.x, ks, self.norm, self.form, sample.workers, sample.theiler
        )
        return extrapolate(terms, radii, self.weights)
