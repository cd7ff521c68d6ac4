"""What every estimator provides."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, get_args

from mutuality.arrays import Floats
from mutuality.data.sample import Sample
from mutuality.data.scale import Scale
from mutuality.estimators.finding import Finding, PairMeasure
from mutuality.kernels.column import Column
from mutuality.lazy import cached_property
from mutuality.settings import require_choice

MOST_ROWS_IN_BULK = 20_000  # beyond, one pair takes long enough to hide its overhead


class Estimator(ABC):
    """Settings, and one required method that turns a prepared sample into nats.

    Subclass it as a frozen dataclass, and pass an instance as `estimator=`.
    """

    # Whether categories, placed far apart along an axis of their own, are handled soundly.
    takes_categories: ClassVar[bool] = False
    counts_categories: ClassVar[bool] = False  # whether its entropy takes them too
    ignores_units: ClassVar[bool] = False  # whether that entropy treats all values as labels
    looks_at_ties: ClassVar[bool] = False  # whether it reads `sample.origins`
    thins_series: ClassVar[bool] = False  # whether it wants what `data/thinning.py` does
    # The true spread over that of the pointwise values, which share their errors with neighbours.
    spread_factor: ClassVar[float] = 1.3
    scale: Scale = "robust"  # a subclass may repeat this line to make it a setting

    def __post_init__(self) -> None:
        require_choice("scale", self.scale, get_args(Scale))

    @cached_property
    def name(self) -> str:
        """The class name in lower case with hyphens, for results and messages."""
        return re.sub(r"(?<=[a-z])(?=[A-Z])", "-", type(self).__name__).lower()

    @property
    def min_rows(self) -> int:
        return 2

    @property
    def heeds_window(self) -> bool:
        """Whether it leaves out the neighbours in `sample.theiler`, or uses no neighbours."""
        return True

    @abstractmethod
    def local_mutual_info(self, sample: Sample) -> Floats | Finding:
        """Each row's information between `sample.x` and `sample.y`, given `sample.given`."""

    def for_pairs(self, columns: Sequence[Column]) -> PairMeasure | None:
        """A quicker way to the same values, for many pairs of these columns, which had no ties.

        A pair that it answers with NaN gets `local_mutual_info`.
        """
        return None

    def local_entropy(self, sample: Sample) -> Floats | Finding:
        """Each row's minus log density of `sample.x`."""
        raise ValueError(f"{self.name} does not estimate entropy")
