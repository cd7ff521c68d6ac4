"""The default estimator, step by step. docs/default-estimator.md gives the reasons."""

import math
from functools import partial

import numpy as np

from mutuality.data.sample import Sample
from mutuality.estimators.auto.blocks import independent_blocks
from mutuality.estimators.auto.calibration import by_density
from mutuality.estimators.auto.choice import CLEARLY, Candidate, Contest, best, settled
from mutuality.estimators.auto.counting import by_counts, information_of_labels
from mutuality.estimators.auto.curves import by_curve, by_network
from mutuality.estimators.auto.first import at_least_moments
from mutuality.estimators.auto.leaks import without_leak
from mutuality.estimators.auto.linear import by_additive_effects, by_closed_form
from mutuality.estimators.auto.pair import (
    by_neighbours,
    by_ranks,
    has_rare_labels,
    is_searchable_pair,
    measure_pairs,
)
from mutuality.estimators.auto.reduction import fits_mixtures, rows_that_tell, simplified
from mutuality.estimators.auto.summaries import by_summaries
from mutuality.estimators.finding import Finding, Findings, total
from mutuality.kernels.shrinkage import NEGLIGIBLE
from mutuality.models.moments import WEAK
from mutuality.models.views import numbers_in
from mutuality.parallel import serial_blas

# From the cheapest to the dearest.
CANDIDATES: tuple[Candidate, ...] = (
    by_neighbours,
    by_ranks,
    by_counts,
    by_curve,
    by_additive_effects,
    by_closed_form,
    by_density,
    by_network,
    by_summaries,
)

_LEAST_ROWS_PER_COLUMN = 5  # with fewer, much dependence goes unseen
_FAINTEST_LINK = 5.0  # nats in all rows, that can go unseen between blocks
_WORTH_SPLITTING = 0.75  # the share of the columns that the largest block may hold


def find(batch: Sample) -> Findings:
    """Neighbours measure all pairs of a batch at once. The samples that they leave open go on."""
    if not is_searchable_pair(batch):  # which a single short sample in the batch decides
        if len(batch.bounds) > 2:
            return Findings.of([find(sample).only() for sample in batch.sections()])
        return Findings.of([_measure_alone(batch, None)])
    found, are_final = measure_pairs(batch)
    values = np.add.reduceat(found.local, batch.bounds[:-1]) / np.diff(batch.bounds)
    for query in np.flatnonzero(~are_final | (values < WEAK)).tolist():
        rows, sample = slice(*batch.bounds[query : query + 2]), batch.section(query)
        own = found.at(query, rows)
        own = own if are_final[query] else _measure_alone(sample, own)
        found.put(query, rows, at_least_moments(own, sample))
    return found


def _measure_alone(sample: Sample, seen: Finding | None) -> Finding:
    """Reduce the problem, choose among the candidates, and check the answer."""
    with sample.workers.one_at_a_time(sample.n), serial_blas:
        sample.workers.require_running()
        ordered, rows = rows_that_tell(*sample.canonical())
        if ordered is None:
            return Finding(np.zeros(sample.n), "no rows to compare", True, 1 / math.sqrt(sample.n))
        reduced, intricacy = simplified(ordered)
        if seen and not has_rare_labels(ordered):
            found = _choose(reduced, CANDIDATES[1:], [seen._replace(local=seen.local[rows])])
        else:
            found = without_leak(_whole_or_split(reduced), reduced, intricacy, _whole_or_split)
    local = np.full(sample.n, found.value)
    local[rows] = found.local
    is_short = ordered.n < _LEAST_ROWS_PER_COLUMN * len(sample.joint)
    stderr = math.hypot(found.local.std() / math.sqrt(ordered.n), found.noise)
    is_bound = found.lower_bound or is_short or found.shortfall > CLEARLY * stderr + NEGLIGIBLE
    path = found.path or "no linked columns"
    return found._replace(local=local, path=path, lower_bound=is_bound)


def _whole_or_split(sample: Sample) -> Finding:
    """Links between two columns miss what takes three, so the whole is measured too."""
    whole = _choose(sample, CANDIDATES, [])
    # A condition may be left out only if a regression has made x or y independent of it.
    is_regressed = any(len(side) == len(numbers_in(side)) == 1 for side in (sample.x, sample.y))
    if numbers_in(sample.given) and not is_regressed:
        return whole
    blocks, most = independent_blocks(sample), _WORTH_SPLITTING * len(sample.joint)
    if not all(len(block.joint) <= most and fits_mixtures(block) for block in blocks):
        return whole
    return best([_sum_over(blocks, CANDIDATES, sample.n), whole])


def _split(candidates: tuple[Candidate, ...], sample: Sample) -> Finding:
    return _sum_over(independent_blocks(sample), candidates, sample.n)


def _sum_over(blocks: list[Sample], candidates: tuple[Candidate, ...], n: int) -> Finding:
    unlinked = Finding(np.zeros(n), "", noise=_FAINTEST_LINK / CLEARLY / n)
    return total([unlinked, *(_choose(block, candidates, []) for block in blocks)])


def _choose(sample: Sample, candidates: tuple[Candidate, ...], offers: list[Finding]) -> Finding:
    """Ask each candidate in turn, until one knows that no dearer one could find more."""
    if not (sample.x and sample.y and numbers_in(sample.joint)):
        return best([information_of_labels(sample), *offers])
    for candidate in candidates:
        others = tuple(other for other in candidates if other is not candidate)
        if offer := candidate(sample, Contest(offers, partial(_split, others), _whole_or_split)):
            offers = [*offers, offer.finding]
            if offer.is_final:
                return settled(best(offers), offer.finding)
    return best(offers or [information_of_labels(sample)._replace(lower_bound=True)])
