"""Fits densities to two views of the numbers, and keeps the one that explains most."""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from mutuality.arrays import Floats
from mutuality.data.scale import robust_spread
from mutuality.estimators.auto.neighbours import NORMAL_ENTROPY, line_entropy
from mutuality.estimators.auto.strata import Strata, Stratified, fit_stratified
from mutuality.estimators.auto.table import GIVEN, X, Y, Table, stacked
from mutuality.numerics.column import Column
from mutuality.numerics.densities.mixture import Mixture, growing_mixtures
from mutuality.numerics.densities.student import Student, student_scores

Density: TypeAlias = Mixture | Student | Stratified

_WIDEST_GAP = 6.0  # in robust standard deviations: keeps clusters apart and outliers in sight
_SLACK = 0.03
_FREEDOMS = [2 ** (power / 2) for power in range(11, -2, -1)]


class Model(NamedTuple):
    density: Density
    points: Floats  # the view of the numbers that it describes
    name: str


def best_model(table: Table) -> Model:
    scores = stacked(table.scores)
    raw = [_gaps_closed(column) for column in table.columns]
    views = {" copula": scores, "": stacked(raw)}
    # Adding the margins' entropies makes likelihoods comparable between the views.
    entropies = [len(raw) * NORMAL_ENTROPY, sum(line_entropy(c, table).mean() for c in raw)]
    students = _student_copulas(scores)
    rival = max((_merit(model) / table.n for model in students), default=-math.inf)
    ladders = [growing_mixtures(points, table.rng) for points in views.values()]
    models = [
        Model(mixture, points, ("mixture" if len(mixture.weights) > 1 else "Gaussian") + view)
        for (view, points), mixture in zip(
            views.items(), _race(ladders, entropies, rival), strict=True
        )
    ]
    if table.has_labels:
        strata = Strata(table)
        for points in views.values():
            fits = fit_stratified(strata, points, table.rng)
            models += [Model(fit, points, "mixture by label") for fit in fits]
    return max(models + students, key=_merit)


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
            is_hopeless = (
                len(scores) > 2 and scores[-1] + (scores[-1] - scores[-3]) + _SLACK < rival
            )
            if is_hopeless or (rung := next(ladders[index], None)) is None:
                running.remove(index)
            else:
                climbs[index].append(rung)
    return [max(climb, key=lambda rung: rung[0])[1] for climb in climbs]


def pointwise(density: Density, points: Floats, table: Table) -> Floats:
    """The model's information in each row, beyond what the labels share among themselves."""
    local = np.zeros(points.shape[1])
    for sign, roles in ((1, (X, Y, GIVEN)), (-1, (X, GIVEN)), (-1, (Y, GIVEN)), (1, (GIVEN,))):
        if axes := [axis for role in roles for axis in table.axes[role]]:
            local += sign * _log_density(density, points, axes, roles)
    return local


def _log_density(
    density: Density, points: Floats, axes: list[int], roles: tuple[int, ...]
) -> Floats:
    if isinstance(density, Stratified):
        return density.log_density(points, axes, roles)
    return density.log_density(points, axes)


def _merit(model: Model) -> float:
    """The penalised copula likelihood: joint less margins, which every view measures alike."""
    density, points, _ = model
    axes = list(range(len(points)))
    margins = sum(_log_density(density, points, [axis], ()).sum() for axis in axes)
    joint = _log_density(density, points, axes, (X, Y, GIVEN)).sum()
    return float(joint - margins - density.cost(points.shape[1]))


def _gaps_closed(column: Column) -> Column:
    """The raw values, which keep clusters and tight linear relations, with wide gaps narrowed."""
    steps = (column.ascending[1:] - column.ascending[:-1]) / robust_spread(column)
    ascending, values = np.zeros((2, len(column.values)))
    np.minimum(steps, _WIDEST_GAP).cumsum(out=ascending[1:])
    ascending -= ascending[len(values) // 2]
    values[column.order] = ascending
    return Column(values, column.order, ascending)


def _student_copulas(scores: Floats) -> list[Model]:
    """The best t copula, if Mardia's kurtosis says that the columns grow large together."""
    dimensions, n = scores.shape
    if dimensions < 2 or n < 3 * dimensions:
        return []
    scatter = scores @ scores.T / n + 1e-9 * np.eye(dimensions)
    distances = (scores * np.linalg.solve(scatter, scores)).sum(axis=0)
    normal = dimensions * (dimensions + 2)
    if distances @ distances / n < normal * (n - 1) / (n + 1) + math.sqrt(8 * normal / n):
        return []
    best, best_merit = None, -math.inf
    for freedom in _FREEDOMS:
        points = student_scores(scores, freedom)
        model = Model(density := Student(freedom, scatter).refit(points), points, "t copula")
        if (merit := _merit(model)) < best_merit:
            break
        best, best_merit, scatter = model, merit, density.scatter
    return [best] if best else []
