"""Densities from the number of points in a ball, shared by the nearest-neighbour estimators."""

import functools
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, TypeAlias, get_args

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.sample import Sample
from mutuality.kernels.column import Column, Space
from mutuality.kernels.digamma import add_digamma, digamma
from mutuality.kernels.neighbours import Norm, Theiler, count_within, kth_distances
from mutuality.parallel import Workers
from mutuality.settings import require_choice

Form: TypeAlias = Literal["log", "digamma"]

NORMAL_ENTROPY = math.log(2 * math.pi * math.e) / 2
_K_ON_A_LINE = 2, 16  # between these, k = √n / 4 balances noise against bias


def require_norm_and_form(norm: Norm, form: Form) -> None:
    require_choice("norm", norm, get_args(Norm))
    require_choice("form", form, get_args(Form))


def information_terms(
    sample: Sample, ks: Sequence[int], norm: Norm, form: Form
) -> tuple[Floats, Floats]:
    """For each k, every row's pointwise information and the joint radius that it rests on.

    The margins are counted within the joint radius, shrunk under the Euclidean norm so that
    their curvature biases cancel the joint one under independence (Zhu et al., Eqs. 20-23).
    The sample may be that of a whole batch.
    """
    joint, theiler, bounds = sample.joint, sample.theiler, sample.bounds
    radii = kth_distances(joint, ks, norm, sample.workers, theiler, bounds)
    terms, volumes = np.empty(radii.shape), _log_volume_ratio(sample, norm)
    for start, stop in pairwise(bounds.tolist()):
        constant = volumes if sample.given else volumes + _log_number(stop - start, form)
        for which, k in enumerate(ks):
            terms[which, start:stop] = _log_number(k, form) + constant
    for sign, axes in sample.margins:
        space = [joint[axis] for axis in axes]
        reach = radii if norm == "max" else radii * _shrinkage(len(axes), len(joint))
        counts = count_within(
            space, reach, norm, sample.workers, theiler, bounds, boundary=form == "log"
        )
        del reach
        if form == "log":
            for which in range(len(ks)):  # one at a time, which halves the memory
                terms[which] -= sign * np.log(np.maximum(counts[which] - 1, 1))
        else:
            add_digamma(terms, -sign, counts)
        del counts  # before the next margin's are made
    if theiler and not sample.given:
        terms += _log_share_left(theiler)
    return terms, radii


def line_entropy(column: Column, workers: Workers) -> Floats:
    """Kozachenko and Leonenko's, with a k that suits the number of rows."""
    n = len(column.values)
    k = min(max(round(n**0.5 / 4), _K_ON_A_LINE[0]), _K_ON_A_LINE[1], n - 1)
    return entropy_terms([column], [k], "max", "digamma", workers)[0].ravel()


def entropy_terms(
    space: Space,
    ks: Sequence[int],
    norm: Norm,
    form: Form,
    workers: Workers,
    theiler: Theiler | None = None,
) -> tuple[Floats, Floats]:
    """For each k, every row's minus log density and the radius that it rests on (Eq. 26)."""
    radii = kth_distances(space, ks, norm, workers, theiler)
    log_shares = np.array([[_log_number(k, form) - _log_number(radii.shape[1], form)] for k in ks])
    if theiler:
        log_shares = log_shares - _log_share_left(theiler)
    return len(space) * np.log(radii) + (_log_volume(len(space), 1.0, norm) - log_shares), radii


def _log_volume_ratio(sample: Sample, norm: Norm) -> float:
    """Of the marginal balls to the joint one."""
    if norm == "max":  # cubes of one radius have volumes that cancel
        return 0.0
    total = len(sample.joint)
    return -_log_volume(total, 1.0, norm) + sum(
        sign * _log_volume(len(axes), _shrinkage(len(axes), total), norm)
        for sign, axes in sample.margins
    )


def _shrinkage(dimensions: int, of_joint: int) -> float:
    return math.sqrt((dimensions + 2) / (of_joint + 2))


def _log_share_left(theiler: Theiler) -> Floats:
    by_count = np.log1p(-np.arange(theiler.most_left_out + 1) / len(theiler.times))
    return by_count.take(theiler.left_out)


@functools.lru_cache(maxsize=1024)
def _log_number(count: int, form: Form) -> float:
    return digamma(int(count)) if form == "digamma" else math.log(count)


def _log_volume(dimensions: int, radius: float, norm: Norm) -> float:
    if norm == "max":
        return dimensions * math.log(2 * radius)
    return dimensions / 2 * math.log(math.pi * radius**2) - math.lgamma(dimensions / 2 + 1)
