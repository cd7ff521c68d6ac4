"""Densities from the number of points in a ball, shared by the nearest-neighbour estimators."""

import functools
import math
from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias, get_args

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data.sample import Sample
from mutuality.kernels.column import Space
from mutuality.kernels.digamma import add_digamma, digamma
from mutuality.kernels.neighbours import Norm, Theiler, count_within, kth_distances
from mutuality.kernels.neighbours.pairs import Stack, count_margins
from mutuality.parallel import Workers
from mutuality.settings import require_choice

Form: TypeAlias = Literal["log", "digamma"]


def require_norm_and_form(norm: Norm, form: Form) -> None:
    require_choice("norm", norm, get_args(Norm))
    require_choice("form", form, get_args(Form))


def information_terms(
    sample: Sample, ks: Sequence[int], norm: Norm, form: Form
) -> tuple[Floats, Floats]:
    """For each k, every row's pointwise information and the joint radius that it rests on.

    The margins are counted within the joint radius, shrunk under the Euclidean norm so that
    their curvature biases cancel the joint one under independence (Zhu et al., Eqs. 20-23).
    """
    joint, theiler = sample.joint, sample.theiler
    radii = kth_distances(joint, ks, norm, sample.workers, theiler)
    constant = 0.0 if sample.given else _log_number(sample.n, form)

    def counts(axes: list[int]) -> Integers:
        space = [joint[axis] for axis in axes]
        reach = radii if norm == "max" else radii * _shrinkage(len(axes), len(joint))
        return count_within(space, reach, norm, sample.workers, theiler, boundary=form == "log")

    margins = sample.margins
    if norm != "max":  # cubes of one radius have volumes that cancel
        constant -= _log_volume(len(joint), 1.0, norm)
        for sign, axes in margins:
            constant += sign * _log_volume(len(axes), _shrinkage(len(axes), len(joint)), norm)
    counted = ((sign, counts(axes)) for sign, axes in margins)
    terms = _from_counts(counted, ks, 1, radii.shape[1], constant, form)
    if theiler and not sample.given:
        terms += _log_share_left(theiler)
    return terms, radii


def pair_terms(columns: Stack, pairs: Integers, ks: Sequence[int]) -> Floats:
    """KSG's terms for many pairs, as (pair, k, row). NaN for a pair whose shape needs a tree."""
    (of_x, of_y), is_left = count_margins(columns, pairs, ks)
    n = of_x.shape[-1]
    counts = (1, of_x.reshape(-1, n)), (1, of_y.reshape(-1, n))
    terms = _from_counts(counts, ks, len(pairs), n, digamma(n), "digamma").reshape(of_x.shape)
    terms[is_left] = np.nan
    return terms


def _from_counts(
    margins: Iterable[tuple[int, Integers]],
    ks: Sequence[int],
    sets: int,
    n: int,
    constant: float,
    form: Form,
) -> Floats:
    """f(k) + constant - Σ sign · f(counts), with the rows of each k, set after set."""
    terms = np.empty((sets * len(ks), n))
    for which, k in enumerate(ks):
        terms[which :: len(ks)] = _log_number(k, form) + constant
    for sign, counts in margins:
        if form == "log":
            terms -= sign * np.log(np.maximum(counts - 1, 1))
        else:
            add_digamma(terms, -sign, counts)
        del counts  # before the next margin's are made
    return terms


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


def _shrinkage(dimensions: int, of_joint: int) -> float:
    return math.sqrt((dimensions + 2) / (of_joint + 2))


def _log_share_left(theiler: Theiler) -> Floats:
    by_count = np.log1p(-np.arange(theiler.most_left_out + 1) / len(theiler.times))
    return by_count.take(theiler.left_out)


@functools.lru_cache
def _log_number(count: int, form: Form) -> float:
    return digamma(int(count)) if form == "digamma" else math.log(count)


def _log_volume(dimensions: int, radius: float, norm: Norm) -> float:
    if norm == "max":
        return dimensions * math.log(2 * radius)
    return dimensions / 2 * math.log(math.pi * radius**2) - math.lgamma(dimensions / 2 + 1)
