"""The ensemble estimator of Zhu, Bellanger, Shu, Yang and Le Bouquin Jeannès (2014), Eqs. 24-31."""

from dataclasses import dataclass

from mutuality.arrays import Floats
from mutuality.data.needs import Needs, Scale
from mutuality.data.sample import Sample
from mutuality.estimators.base import Estimator
from mutuality.estimators.extrapolation import STDERR_FACTOR, extrapolate, require_two_ks
from mutuality.kernels.column import Space
from mutuality.kernels.neighbours import Norm
from mutuality.lazy import cached_property
from mutuality.models.balls import Form, entropy_terms, require_norm_and_form


@dataclass(frozen=True)
class ZhuEnsemble(Estimator):
    """H(x) + H(y) - H(x, y), with each entropy extrapolated to radius zero on its own.

    `k1` and `k2` are each one number, or three: for x, for y and for the joint space. A condition
    on its own, and `entropy`, use the third.
    """

    k1: int | tuple[int, int, int] = 6
    k2: int | tuple[int, int, int] = 20
    norm: Norm = "euclidean"
    form: Form = "log"
    scale: Scale = "robust"

    def __post_init__(self) -> None:
        super().__post_init__()
        for k1, k2 in self._pairs:
            require_two_ks(k1, k2)
        require_norm_and_form(self.norm, self.form)

    @cached_property
    def needs(self) -> Needs:
        least = max(k2 for _, k2 in self._pairs) + 1
        return Needs(self.scale, least, stderr_factor=STDERR_FACTOR)

    def local_mutual_info(self, sample: Sample) -> Floats:
        terms = -self.local_entropy(sample)
        for (sign, axes), ks in zip(sample.margins, self._pairs, strict=False):
            terms += sign * self._entropy(sample.space(axes), ks, sample)
        return terms

    def local_entropy(self, sample: Sample) -> Floats:
        return self._entropy(sample.joint, self._pairs[-1], sample)

    def _entropy(self, space: Space, ks: tuple[int, int], sample: Sample) -> Floats:
        return extrapolate(
            *entropy_terms(space, ks, self.norm, self.form, sample.workers, sample.theiler)
        )

    @property
    def _pairs(self) -> list[tuple[int, int]]:
        return list(zip(_per_space("k1", self.k1), _per_space("k2", self.k2), strict=True))


def _per_space(name: str, k: int | tuple[int, ...]) -> tuple[int, ...]:
    ks = tuple(k) if isinstance(k, tuple | list) else (k, k, k)
    if len(ks) != 3:
        raise ValueError(
            f"{name} must be one number, or three for x, y and the joint space, not {k}"
        )
    return ks
