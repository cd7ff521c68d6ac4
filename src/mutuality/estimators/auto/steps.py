"""The default estimator, step by step. docs/default-estimator.md gives the reasons."""

import functools
import math

import numpy as np

from mutuality.data.sample import Sample
from mutuality.estimators.auto.blocks import independent_blocks
from mutuality.estimators.auto.calibration import calibrated, information_of_labels
from mutuality.estimators.auto.curves import best_regression
from mutuality.estimators.auto.densities import best_model, pointwise
from mutuality.estimators.auto.pair import is_searchable_pair, measure_pairs
from mutuality.estimators.auto.summaries import narrowed, summarised
from mutuality.estimators.finding import Finding, Findings, total
from mutuality.estimators.gaussian import gaussian_information
from mutuality.kernels.column import Column
from mutuality.models.labels import choose_labels, separated
from mutuality.models.residuals import Residual, without_condition
from mutuality.models.views import gaps_closed, numbers_in, stacked
from mutuality.parallel import serial_blas

_CLEARLY = 2.0  # standard errors by which a roundabout answer must beat the simpler one
_NOT_WORTH_A_CURVE, _NOT_WORTH_A_MODEL = 0.03, 0.05  # nats of the neighbours' bias on a pair
_LEAST_ROWS_PER_COLUMN = 5  # with fewer, much dependence goes unseen
_SUMMARY_NOISE_PER_ROW = 0.5  # against a model of the same rows
_ERROR_IN_MANY_COLUMNS = 0.05  # of the value, when one model has to serve several blocks


def find(batch: Sample) -> Findings:
    """Trust the neighbours on each easy pair of a batch, and fit models to the rest."""
    if not is_searchable_pair(batch):  # which a single short sample in the batch decides
        if len(batch.bounds) > 2:
            return Findings.of([find(sample).only() for sample in batch.sections()])
        return Findings.of([_by_models(batch, None, math.inf)])
    found, biases, least = measure_pairs(batch)
    for query in np.flatnonzero(biases >= _NOT_WORTH_A_CURVE).tolist():
        local = found.local[batch.bounds[query] : batch.bounds[query + 1]]
        seen = Finding(
            local, found.paths[query], False, found.noise[query], found.correction[query]
        )
        better = _by_models(batch.section(query), seen, biases[query])
        if least[query] > max(better.value, 0):
            better = Finding(np.full(len(local), least[query]), "ranks", True, len(local) ** -0.5)
        local[:], found.paths[query], *rest = better
        found.lower_bound[query], found.noise[query], found.correction[query] = rest
    return found


def _by_models(sample: Sample, by_neighbours: Finding | None, bias: float) -> Finding:
    """Put the sample in canonical order, part labels from numbers, and take out the condition."""
    with sample.workers.one_at_a_time(sample.n), serial_blas:
        sample.workers.require_running()
        is_short = sample.n < _LEAST_ROWS_PER_COLUMN * len(sample.joint)
        ordered, rows = sample.canonical()
        simplified = _simplified(ordered)
        if by_neighbours:
            by_neighbours = by_neighbours._replace(local=by_neighbours.local[rows])
            found = _beyond_neighbours(simplified, by_neighbours, bias, may_reshape=True)
        else:
            found = _whole_or_split(simplified)
    local = np.empty(sample.n)
    local[rows] = found.local
    path, is_bound = found.path or "no linked columns", found.lower_bound or is_short
    return found._replace(local=local, path=path, lower_bound=is_bound)


def _simplified(sample: Sample) -> Sample:
    """Each column is then numbers or categories."""
    labels = choose_labels(sample)
    columns = [*without_condition(sample, labels)[0], *sample.given]

    def side(axes: list[int]) -> list[Column]:
        kept = ((columns[axis], labels[axis]) for axis in axes)
        return [part for one, own in kept if one for part in separated(one, own, sample.rng)]

    return sample.holding(*map(side, sample.axes))


def _whole_or_split(sample: Sample) -> Finding:
    """The sum over independent blocks of columns, unless the whole clearly holds more."""
    blocks, whole = independent_blocks(sample), _measure(sample)
    if len(blocks) < 2:
        return whole
    # Pairs of columns miss what takes three, or many faint links.
    split = total([_measure(block) for block in blocks])
    doubt = math.hypot(whole.noise, split.noise, _ERROR_IN_MANY_COLUMNS * split.value)
    return _simpler(split, whole._replace(noise=doubt))


def _measure(sample: Sample, may_reshape: bool = True) -> Finding:
    by_neighbours, bias = None, math.inf
    if sample.x and sample.y and numbers_in(sample.joint):
        sample = narrowed(sample)
        by_neighbours, bias = _as_pair(sample)
    if by_neighbours and bias < _NOT_WORTH_A_CURVE:
        return by_neighbours
    return _beyond_neighbours(sample, by_neighbours, bias, may_reshape)


def _as_pair(sample: Sample) -> tuple[Finding | None, float]:
    if not is_searchable_pair(sample):
        return None, math.inf
    found, biases, _ = measure_pairs(sample)
    return found.only(), float(biases[0])


def _beyond_neighbours(
    sample: Sample, by_neighbours: Finding | None, bias: float, may_reshape: bool
) -> Finding:
    """Count labels, follow a curve, or fit a model."""
    if not (sample.x and sample.y and numbers_in(sample.joint)):
        return information_of_labels(sample)
    seen = by_neighbours.value if by_neighbours else -math.inf
    fit = best_regression(sample, seen) if may_reshape else None
    curve, is_complete = _along(fit, sample) if fit else (None, False)
    if by_neighbours and (is_complete or bias < _NOT_WORTH_A_MODEL):
        return curve if curve and curve.value > seen - curve.noise else by_neighbours
    return curve if curve and is_complete else _by_density(sample, curve, seen, may_reshape)


def _by_density(sample: Sample, curve: Finding | None, seen: float, may_reshape: bool) -> Finding:
    """The calibrated model, unless the curve or a summary clearly finds more."""
    others = [curve] if curve else []
    # In a pair all dependence is between x and y, so the curve sets a bar for the model.
    rival = curve.value - _CLEARLY * curve.noise if curve and math.isfinite(seen) else -math.inf
    model = best_model(sample, rival)
    if rival > seen and rival > pointwise(model.density, model.points, sample).mean():
        return others[0]  # calibration weighs those two, so it cannot catch up
    if may_reshape and model.is_mixture and (summary := summarised(sample)):
        found, noise = _by_block(summary), _SUMMARY_NOISE_PER_ROW / math.sqrt(sample.n)
        others.append(found._replace(path=f"summaries, then {found.path}", noise=noise))
    return functools.reduce(_simpler, others, calibrated(model, sample))


def _by_block(sample: Sample) -> Finding:
    return total([_measure(block, may_reshape=False) for block in independent_blocks(sample)])


def _along(fit: Residual, sample: Sample) -> tuple[Finding, bool]:
    """What a regression explains plus what its residual still shares, and whether that is all."""
    rest = sample.holding(fit.inputs, [fit.column], [])
    leftover = (fit.is_precise and _as_pair(rest)[0]) or _by_block(rest)
    local, noise = fit.explained + leftover.local, fit.noise
    if sample.given:
        local = local - _whole_or_split(sample.holding(sample.given, [fit.target], [])).local
        noise *= math.sqrt(2)
    curve = Finding(local, "regression", fit.is_exact or leftover.lower_bound, noise)
    if len(numbers_in(sample.joint)) == len(sample.joint) == 2 and not (
        fit.is_curved or fit.is_exact
    ):
        points = stacked(map(gaps_closed, sample.joint))
        line = gaussian_information(points, sample.margins, "Gaussian")
        if abs(curve.value - line.value) < _CLEARLY * noise:
            curve = line._replace(noise=noise)
    return curve, fit.is_exact or (fit.is_precise and leftover.value < _CLEARLY * fit.noise)


def _simpler(simple: Finding, other: Finding) -> Finding:
    """Missed structure loses information, so a clearly larger answer is the better one."""
    return other if other.value > simple.value + _CLEARLY * other.noise else simple
