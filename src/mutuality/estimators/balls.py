"""Densities from the number of points in a ball, shared by the nearest-neighbour estimators."""

import functools
import math
from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

import numpy as np
from scipy import special

from mutuality.arrays import Floats, Integers
from mutuality.data.sample import Sample
from mutuality.numerics.column import Space
from mutuality.numerics.neighbours import Norm, count_within, kth_distances
from mutuality.parallel import Workers
from mutuality.settings import require_choice

Form: TypeAlias = Literal["log", "digamma"]


def require_norm_and_form(norm: Norm, form: Form | None) -> None:
    require_choice("norm", norm, get_args(Norm))
    require_choice("form", form, get_args(Form))


def information_terms(
    sample: Sample, ks: Sequence[int], norm: Norm, form: Form
) -> tuple[Floats, Floats]:
    """For each k, every row's pointwise information and the joint radius that it rests on.

    The margins are counted within the joint radius, shrunk under the Euclidean norm so that
    their curvature biases cancel the joint one under independence (Zhu et al., Eqs. 20-23).
    """
    joint = sample.joint
    radii = kth_distances(joint, ks, norm, sample.workers)
    constant = -_log_unit_volume(len(joint), norm)
    if not sample.given:
        constant += _log_number(sample.n, form)
    terms = np.empty_like(radii)
    for row, k in zip(terms, ks, strict=True):
        row.fill(_log_number(k, form) + constant)
    for sign, axes in sample.margins:
        space, reach = [joint[axis] for axis in axes], radii
        log_volume = _log_unit_volume(len(axes), norm)
        if norm == "euclidean":
            shrinkage = math.sqrt((len(axes) + 2) / (len(joint) + 2))
            reach, log_volume = radii * shrinkage, log_volume + len(axes) * math.log(shrinkage)
        log_density = _log_counts(space, reach, norm, form, sample.workers)
        log_density -= log_volume
        (np.subtract if sign > 0 else np.add)(terms, log_density, out=terms)
    return terms, radii


def entropy_terms(
    space: Space, ks: Sequence[int], norm: Norm, form: Form, workers: Workers
) -> tuple[Floats, Floats]:
    """For each k, every row's minus log density and the radius that it rests on (Eq. 26)."""
    radii = kth_distances(space, ks, norm, workers)
    log_shares = np.array([[_log_number(k, form) - _log_number(radii.shape[1], form)] for k in ks])
    return len(space) * np.log(radii) + (_log_unit_volume(len(space), norm) - log_shares), radii


def digamma(counts: Integers) -> Floats:
    return _digamma_table(1 << int(counts.max()).bit_length()).take(counts)


@functools.cache
def _digamma_table(size: int) -> Floats:
    return special.digamma(np.arange(size, dtype=np.float64))


def _log_number(count: int, form: Form) -> float:
    return float(special.digamma(float(count))) if form == "digamma" else math.log(count)


def _log_counts(space: Space, radii: Floats, norm: Norm, form: Form, workers: Workers) -> Floats:
    if form == "digamma":
        return digamma(count_within(space, radii, norm, workers))
    others = count_within(space, radii, norm, workers, boundary=True) - 1
    return np.log(np.maximum(others, 1))


def _log_unit_volume(dimensions: int, norm: Norm) -> float:
    if norm == "max":
        return dimensions * math.log(2)
    return dimensions / 2 * math.log(math.pi) - math.lgamma(dimensions / 2 + 1)
