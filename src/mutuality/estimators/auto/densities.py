"""Fits densities to two views of the numbers, and keeps the one that explains most."""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.sample import Sample
from mutuality.estimators.auto.choice import CLEARLY
from mutuality.kernels.shrinkage import NEGLIGIBLE
from mutuality.models.balls import NORMAL_ENTROPY, line_entropy
from mutuality.models.mixture import Mixture, growing_mixtures
from mutuality.models.strata import GIVEN, Strata, Stratified, X, Y, fit_stratified
from mutuality.models.student import Student, student_scores
from mutuality.models.views import gaps_closed, labels_in, numbers_in, scores_of, stacked

Density: TypeAlias = Mixture | Student | Stratified

_MISMATCHED_ROWS, _SHIFTS = 1000, 32
_LUCKY = 8  # mismatched rows that may fit closely by chance
_ROWS_FOR_TAILS = 3  # for each column, to fit a t copula
_MOST_FROM_TAILS = 0.35  # nats per column that a t copula can add to a Gaussian one


class Model(NamedTuple):
    density: Density
    points: Floats  # the view of the numbers that it describes
    name: str
    is_copula: bool  # whether that view keeps only their ranks

    @property
    def is_mixture(self) -> bool:
        density = self.density
        return (
            len(density.weights) > 1
            if isinstance(density, Mixture)
            else isinstance(density, Stratified)
        )


def best_model(sample: Sample, rival: float = -math.inf) -> Model:
    """A search that cannot reach the `rival`, in nats shared by all columns, is cut short."""
    numbers = numbers_in(sample.joint)
    scores, raw = stacked(scores_of(numbers)), list(map(gaps_closed, numbers))
    views = scores, stacked(raw)
    # Adding the margins' entropies makes likelihoods comparable between the views.
    entropies = [
        len(scores) * NORMAL_ENTROPY,
        sum(line_entropy(column, sample.workers).mean() for column in raw),
    ]
    models = _student_copulas(scores, rival)
    rival = max([rival, *(_merit(model) / sample.n for model in models)])
    ladders = [growing_mixtures(points, sample.rng) for points in views]
    strata = Strata(sample) if labels_in(sample.joint) else None
    for points, mixture in zip(views, _race(ladders, entropies, rival), strict=True):
        is_copula = points is scores
        name = ("mixture" if len(mixture.weights) > 1 else "Gaussian") + " copula" * is_copula
        models.append(Model(mixture, points, name, is_copula))
        for fit in fit_stratified(strata, points, sample.rng) if strata else ():
            models.append(Model(fit, points, "mixture by label", is_copula))
    by_label = [model for model in models if isinstance(model.density, Stratified)]
    if labels_in(sample.given) and by_label:  # ignoring a condition would pass it off as dependence
        models = by_label
    # Margins that fit badly would flatter a model, so they count as no worse than they could be.
    allowance = math.sqrt(len(scores) / sample.n) / 2 + 2 * len(scores) / sample.n
    floors = {True: -math.inf, False: -(entropies[1] + allowance) * sample.n}
    return max(models, key=lambda model: _merit(model, floors[model.is_copula]))


def _race(
    ladders: list[Iterator[tuple[float, Mixture]]], offsets: list[float], rival: float
) -> list[Mixture]:
    """Each ladder's best, climbing it only while its last gains could still put it in the lead."""
    climbs = [[next(ladder)] for ladder in ladders]
    running = list(range(len(ladders)))
    while running:
        for index in list(running):
            scores = [score + offsets[index] for score, _ in climbs[index]]
            rival = max(rival, *scores)
            is_hopeless = len(scores) > 2 and scores[-1] + (scores[-1] - scores[-3]) < rival
            if is_hopeless or (rung := next(ladders[index], None)) is None:
                running.remove(index)
            else:
                climbs[index].append(rung)
    return [max(climb, key=lambda rung: rung[0])[1] for climb in climbs]


def pointwise(density: Density, points: Floats, sample: Sample) -> Floats:
    """The model's information in each row, beyond what the labels share among themselves."""
    local = np.zeros(points.shape[1])
    role_of = [role for role, side in enumerate(sample.sides) for _ in numbers_in(side)]
    for sign, roles in ((1, (X, Y, GIVEN)), (-1, (X, GIVEN)), (-1, (Y, GIVEN)), (1, (GIVEN,))):
        if axes := [axis for axis, role in enumerate(role_of) if role in roles]:
            local += sign * _log_density(density, points, axes, roles)
    return local


def overcount(model: Model, sample: Sample) -> float:
    """The nats that a model claims and has not earned (Donsker and Varadhan, 1975).

    A true density ratio averages 1 over mismatched rows. Where the columns of both sides lie on
    curves that the model does not follow, it averages far more.
    """
    density, count = model.density, len(numbers_in(sample.x))
    x, rest = list(range(count)), list(range(count, len(model.points)))
    if min(len(x), len(rest)) < 2 or isinstance(density, Stratified):
        return 0.0  # a margin of one column is known, which keeps the ratio honest
    points = model.points[:, :_MISMATCHED_ROWS]
    n, shifts = points.shape[1], np.arange(1, min(_SHIFTS, points.shape[1]))
    others = (np.arange(n) + shifts[:, None]).ravel() % n
    mismatched = np.vstack([np.tile(points[x], len(shifts)), points[rest].take(others, axis=1)])
    logs = density.log_density(mismatched, x + rest) - density.log_density(points, rest)[others]
    logs -= np.tile(density.log_density(points, x), len(shifts))
    logs = np.minimum(logs, np.partition(logs, -_LUCKY)[-_LUCKY])
    by_row = np.exp(logs - logs.max()).reshape(-1, n).mean(axis=0)
    excess = math.log(by_row.mean()) + float(logs.max())
    noise = by_row.std() / by_row.mean() / math.sqrt(n)
    return excess if excess > NEGLIGIBLE + 2 * CLEARLY * noise else 0.0


def _log_density(
    density: Density, points: Floats, axes: list[int], roles: tuple[int, ...]
) -> Floats:
    if isinstance(density, Stratified):
        return density.log_density(points, axes, roles)
    return density.log_density(points, axes)


def _merit(model: Model, least_margins: float = -math.inf) -> float:
    """The penalised copula likelihood: joint less margins, which every view measures alike."""
    density, points = model.density, model.points
    axes = list(range(len(points)))
    margins = sum(_log_density(density, points, [axis], ()).sum() for axis in axes)
    joint = _log_density(density, points, axes, (X, Y, GIVEN)).sum()
    return float(joint - max(margins, least_margins) - density.cost(points.shape[1]))


def _joint_tails(scores: Floats) -> float:
    """Mardia's kurtosis in standard errors: positive when the columns grow large together."""
    dimensions, n = scores.shape
    distances = (scores * (np.linalg.inv(_scatter(scores)) @ scores)).sum(axis=0)
    normal = dimensions * (dimensions + 2)
    return float(distances @ distances / n - normal * (n - 1) / (n + 1)) / math.sqrt(8 * normal / n)


def _scatter(scores: Floats) -> Floats:
    return np.asarray(scores @ scores.T / scores.shape[1] + 1e-9 * np.eye(len(scores)))


def _student_copulas(scores: Floats, rival: float) -> list[Model]:
    """The best t copula, if the columns grow large together and it could beat the `rival`."""
    dimensions, n = scores.shape
    if dimensions < 2 or n < _ROWS_FOR_TAILS * dimensions:
        return []
    scatter = _scatter(scores)
    most = _MOST_FROM_TAILS * dimensions - np.linalg.slogdet(scatter)[1] / 2
    if rival > most or _joint_tails(scores) < 1:
        return []

    def fit(doublings: float) -> tuple[float, Model]:
        points = student_scores(scores, 2**doublings)
        model = Model(Student(2**doublings, scatter).refit(points), points, "t copula", True)
        return _merit(model), model

    fits: list[tuple[float, Model]] = []
    for doublings in range(5, -2, -1):  # from 32 degrees of freedom down, until past the peak
        fits.append(fit(doublings))
        if len(fits) > 1 and fits[-1][0] < fits[-2][0]:
            if len(fits) > 2:
                lower, peak, upper = (merit for merit, _ in fits[:-4:-1])
                fits.append(fit(doublings + 1 + (upper - lower) / (4 * peak - 2 * (upper + lower))))
            break
    return [max(fits, key=lambda scored: scored[0])[1]]
