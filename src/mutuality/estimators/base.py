"""What every estimator provides."""

import re
from abc import ABC, abstractmethod
from typing import get_args

from mutuality.arrays import Floats
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.needs import Needs, Scale
from mutuality.data.sample import Sample
from mutuality.estimators.finding import Finding, Findings, as_finding
from mutuality.lazy import cached_property
from mutuality.models.moments import Moments
from mutuality.parallel import Workers
from mutuality.settings import require_choice


class Estimator(ABC):
    """Settings, and one required method that turns a prepared sample into nats.

    Subclass it as a frozen dataclass, and pass an instance as `estimator=`.
    """

    scale: Scale = "robust"  # a subclass may repeat this line to make it a setting

    def __init_subclass__(cls) -> None:
        """The quicker ways that a class inherits would pass over its own `local_mutual_info`."""
        if "local_mutual_info" in vars(cls):
            for name in {"shortcut", "find"} - vars(cls).keys():
                setattr(cls, name, getattr(Estimator, name))

    def __post_init__(self) -> None:
        require_choice("scale", self.scale, get_args(Scale))

    @cached_property
    def name(self) -> str:
        """The class name in lower case with hyphens, for results and messages."""
        return re.sub(r"(?<=[a-z])(?=[A-Z])", "-", type(self).__name__).lower()

    @cached_property
    def needs(self) -> Needs:
        """What it asks of its data, its error bars and its tests."""
        return Needs(self.scale)

    @abstractmethod
    def local_mutual_info(self, sample: Sample) -> Floats | Finding:
        """Each row's information between `sample.x` and `sample.y`, given `sample.given`."""

    def shortcut(self, dataset: Dataset, batch: Batch, workers: Workers) -> Moments | None:
        """Answers that need no sample. A query that it leaves without rows goes on to `find`."""
        return None

    def find(self, batch: Sample) -> Findings:
        """The same for each sample of a batch. Override it if they can be measured at once."""
        with batch.workers.one_at_a_time(int(batch.bounds[1])):
            found = map(self.local_mutual_info, batch.sections())
            return Findings.of([as_finding(one, self.name) for one in found])

    def local_entropy(self, sample: Sample) -> Floats | Finding:
        """Each row's minus log density of `sample.x`."""
        raise ValueError(f"{self.name} does not estimate entropy")

    def local_divergence(self, sample: Sample) -> Finding:
        """The log ratio of two densities of `sample.x`, at the rows whose y is the first label."""
        raise ValueError(f"{self.name} does not estimate divergence; use 'auto' or 'ksg'")
