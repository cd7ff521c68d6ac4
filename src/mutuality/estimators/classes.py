"""A Gaussian for each class of the labels, after Ince and others (2017)."""

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data.sample import Sample
from mutuality.estimators.counts import Counts
from mutuality.estimators.finding import Finding
from mutuality.kernels.covariances import pad_rows
from mutuality.kernels.gaussian import add_entropy
from mutuality.kernels.tallies import combine


def information_by_class(sample: Sample, points: Floats, labels: list[int], name: str) -> Finding:
    """Each entropy is that of the `labels` among its axes, plus that of its numbers given those."""
    x, y, given = ([sample.codes(axis) for axis in axes if axis in labels] for axes in sample.axes)
    found = Counts().information(x, y, given, sample.n) if x and y else None
    local = found.local if found else np.zeros(sample.n)
    for sign, axes in [(-1, list(range(len(points)))), *sample.margins]:
        if numbers := [axis for axis in axes if axis not in labels]:
            classes = classes_of(sample, [axis for axis in axes if axis in labels])
            if (least := np.bincount(classes).min()) < len(numbers) + 2:
                names = " and ".join(column.name for column in sample.space(labels))
                raise ValueError(
                    f"{name} fits each class of {names} apart, and needs {len(numbers) + 2} rows "
                    f"in each, but one has {least}. Merge rare classes, or use the default"
                )
            local += sign * _entropy_given(points[numbers], classes)
    # One Gaussian overstates the entropy of classes that lie far apart.
    for side, axes in zip((x, y), sample.axes, strict=False):
        if len(side) == len(axes):
            local -= max(local.mean() - Counts().entropy(combine(side, sample.n)).value, 0.0)
    return found._replace(local=local, path=name) if found else Finding(local, name)


def classes_of(sample: Sample, axes: list[int]) -> Integers:
    return combine([sample.codes(axis) for axis in axes], sample.n)


def _entropy_given(points: Floats, classes: Integers) -> Floats:
    local = np.empty(len(classes))
    for rows in np.split(classes.argsort(kind="stable"), np.bincount(classes).cumsum()[:-1]):
        own = np.zeros(len(rows))
        add_entropy(pad_rows(points.take(rows, axis=1)), 1.0, own)
        local[rows] = own
    return local
