"""The closed forms for jointly normal columns, and for columns that a monotone map makes so."""

from dataclasses import dataclass

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.needs import Needs
from mutuality.data.sample import Sample
from mutuality.estimators.base import Estimator
from mutuality.estimators.classes import classes_of, information_by_class
from mutuality.estimators.finding import Finding
from mutuality.kernels.covariances import pad_rows
from mutuality.kernels.gaussian import add_entropy
from mutuality.kernels.scores import normal_scores
from mutuality.kernels.views import FEW_LEVELS
from mutuality.lazy import cached_property

_FLAT = 10.0  # nats that only an exact linear relation, or many columns, can reach


@dataclass(frozen=True)
class Gaussian(Estimator):
    """½ log(|S_xx| |S_yy| / |S|), less its exact bias. It sees only linear dependence.

    Each class of a category gets a Gaussian of its own.
    """

    @cached_property
    def needs(self) -> Needs:
        return Needs(reads="classes", stderr_factor=1.0, is_linear=True)

    def local_mutual_info(self, sample: Sample) -> Finding:
        sample.require_rows(len(sample.joint) + 2, self.name)
        if labels := self._labels(sample):
            return information_by_class(sample, self._points(sample), labels, self.name)
        return gaussian_information(self._points(sample), sample.margins, self.name)

    def local_entropy(self, sample: Sample) -> Floats:
        sample.require_numbers(f"the entropy of {self.name}")
        sample.require_rows(len(sample.joint) + 2, self.name)
        return gaussian_entropy(sample.points())

    def _points(self, sample: Sample) -> Floats:
        return sample.points()

    def _labels(self, sample: Sample) -> list[int]:
        return [axis for axis, column in enumerate(sample.joint) if column.is_category]


@dataclass(frozen=True)
class GaussianCopula(Gaussian):
    """The same on normal scores, so that skew and outliers do not matter."""

    @cached_property
    def needs(self) -> Needs:
        return Needs(reads="classes", stderr_factor=1.0)

    def local_entropy(self, sample: Sample) -> Floats:
        raise ValueError(f"{self.name} ignores the margins, so it has no entropy; use 'gaussian'")

    def _points(self, sample: Sample) -> Floats:
        return np.array([normal_scores(column).values for column in sample.joint])

    def _labels(self, sample: Sample) -> list[int]:
        """A few numbers against a measurement are classes too: scores would blur their ties."""
        labels = super()._labels(sample)
        few = [
            axes
            for axes, side in zip(sample.axes[:2], sample.sides, strict=False)
            if all(column.levels and len(column.levels.counts) <= FEW_LEVELS for column in side)
        ]
        if len(few) != 1:
            return labels
        more = sorted({*labels, *few[0]})
        is_ample = np.bincount(classes_of(sample, more)).min() > 2 * len(sample.joint)
        return more if is_ample else labels


def gaussian_information(
    points: Floats, margins: list[tuple[int, list[int]]], path: str
) -> Finding:
    padded, local = pad_rows(points), np.zeros(points.shape[1])
    is_flat = add_entropy(padded, -1.0, local)
    for sign, axes in margins:
        add_entropy(padded[axes], float(sign), local)
    return Finding(local, path, is_flat and bool(local.mean() > _FLAT))


def gaussian_entropy(points: Floats) -> Floats:
    local = np.zeros(points.shape[1])
    add_entropy(pad_rows(points), 1.0, local)
    return local
