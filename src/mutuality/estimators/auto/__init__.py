"""The default estimator. `steps` holds the method, and each other file one part of it."""

from dataclasses import dataclass

from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.needs import Needs
from mutuality.data.sample import Sample
from mutuality.estimators.auto.divergences import divergence
from mutuality.estimators.auto.entropies import joint_entropy
from mutuality.estimators.auto.first import first_stage
from mutuality.estimators.auto.parts import in_parts
from mutuality.estimators.auto.steps import find
from mutuality.estimators.base import Estimator
from mutuality.estimators.finding import Finding, Findings
from mutuality.lazy import cached_property
from mutuality.models.moments import Moments
from mutuality.parallel import Workers, serial_blas


@dataclass(frozen=True)
class Auto(Estimator):
    """Fits a model that captures the shape, then lets nearest neighbours measure what it missed."""

    @cached_property
    def needs(self) -> Needs:
        return Needs(
            min_rows=5,
            reads="both",
            series="thinning",
            stderr_factor=1.0,  # its findings state their own noise
            interval="bias",
            statistic="omnibus",
            is_bounded=True,
        )

    def local_mutual_info(self, sample: Sample) -> Finding:
        return Auto.find(self, sample).only()

    def shortcut(self, dataset: Dataset, batch: Batch, workers: Workers) -> Moments | None:
        return first_stage(dataset, batch, workers)

    def find(self, batch: Sample) -> Findings:
        return in_parts(find, batch)

    def local_entropy(self, sample: Sample) -> Finding:
        with serial_blas:
            return in_parts(lambda part: Findings.of([joint_entropy(part)]), sample).only()

    def local_divergence(self, sample: Sample) -> Finding:
        with serial_blas:
            return divergence(sample)
