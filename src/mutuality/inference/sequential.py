"""Tests for many queries, each of which stops as soon as its outcome is clear."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mutuality import limits
from mutuality.arrays import Floats
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.refine import narrowed_to
from mutuality.engine.answers import Answers, blank_answers, one_by_one
from mutuality.engine.running import Execution, run
from mutuality.estimators import Estimator
from mutuality.inference.resampling import FIRST_STAGE, Resampling, as_large, pvalue_of
from mutuality.inference.tails import test_by_moments
from mutuality.parallel import Workers
from mutuality.progress import Tick

ENOUGH = 10  # resamples as large as the data, after which a query is clearly no link

# Resamples for a query, and for all, in the first round; then from round to round.
_FIRST_RESAMPLES, _IN_FIRST_ROUND, _GROWTH = (99, 999), 50_000, 10
_FIRST_PART, _PART_GROWTH = 1000, 4  # rows; a part is at most this share of the whole, too
_OVERWHELMING = 12.0  # standard deviations of the null, which chance all but never reaches


def test_in_rounds(
    dataset: Dataset,
    batch: Batch,
    estimator: Estimator,
    execution: Execution,
    smallest: Callable[[int], float],
) -> Answers:
    """`smallest(links)` is the p-value that a link must be able to reach, among so many.

    Clear non-links stop early. The others get more resamples, round by round.
    """
    answers, undecided = blank_answers(len(batch)), np.arange(len(batch))
    most = int(np.clip(_IN_FIRST_ROUND // max(len(batch), 1), *_FIRST_RESAMPLES))
    while len(undecided):
        task, title = partial(test, estimator, most, ENOUGH), f"Testing, to 1 in {most + 1:,}"
        answers[undecided] = found = run(task, dataset, batch[undecided], execution, title)
        counts = np.rint(found["pvalue"] * (found["resamples"] + 1))
        links = int(np.count_nonzero(answers["pvalue"] <= 1 / (most + 1)))
        needed = math.ceil(1 / smallest(links or 1)) - 1
        needed = min(needed, limits.RESAMPLES)
        undecided = undecided[(found["resamples"] == most) & (counts <= ENOUGH) & (most < needed)]
        most = min(needed, _GROWTH * (most + 1) - 1)
    return answers


def test(
    estimator: Estimator,
    most: int,
    enough: int,
    dataset: Dataset,
    batch: Batch,
    workers: Workers,
    tick: Tick,
) -> Answers:
    """A non-link stops once over `enough` resamples are as large (Besag and Clifford, 1991)."""

    def fields(own: Dataset, query: Batch) -> dict[str, Any]:
        scores = _scores(own, query, estimator, most, enough, workers)
        facts = {"n": own.count(query.rows), "is_series": own.are_series(query)}
        return {"pvalue": pvalue_of(scores), "resamples": len(scores) - 1} | facts

    answers = blank_answers(len(batch))
    if estimator.needs.statistic == "omnibus":
        tick(test_by_moments(estimator, dataset, batch, answers, workers))
    return one_by_one(fields, estimator, dataset, batch, answers, workers, tick)


def false_discovery_rates(pvalues: Floats) -> Floats:
    """Benjamini and Hochberg's (1995) q-values, of the p-values that are not NaN."""
    order = pvalues.argsort()[: np.count_nonzero(np.isfinite(pvalues))]
    rates = pvalues.take(order) * len(order) / np.arange(1, len(order) + 1)
    qvalues = np.full(len(pvalues), np.nan)
    qvalues[order] = np.minimum.accumulate(rates[::-1])[::-1]
    return qvalues


def _scores(
    dataset: Dataset, query: Batch, estimator: Estimator, most: int, enough: int, workers: Workers
) -> Floats:
    """A strong link in a long table shows in a part of its rows, which is quicker to resample."""
    whole, size = Resampling(dataset, query, estimator, workers), _FIRST_PART
    if whole.setting and whole.setting.sample.n >= size * _PART_GROWTH and most > FIRST_STAGE:
        first, rows = whole.scores(FIRST_STAGE), whole.setting.sample.rows
        if as_large(first) > enough:
            return first
        rows = np.sort(rows) if whole.setting.trials else rows  # a series keeps its start
        while _is_overwhelming(first) and size * _PART_GROWTH <= len(rows):
            part = replace(query, rows=dataset.flags(rows[:size]))
            scores = _on_part(dataset, part, estimator, most, workers)
            if len(scores) > most and _is_overwhelming(scores):
                return scores
            size *= _PART_GROWTH
    return whole.scores(most, enough)


def _on_part(
    dataset: Dataset, part: Batch, estimator: Estimator, most: int, workers: Workers
) -> Floats:
    try:
        refined = narrowed_to(dataset, part, estimator.needs, estimator.name)
        return Resampling(*refined, estimator, workers).scores(most, enough=1)
    except ValueError:  # too few rows for the estimator's settings
        return np.zeros(1)


def _is_overwhelming(scores: Floats) -> bool:
    null = scores[1:]
    return bool(scores[0] > max(null.max(), null.mean() + _OVERWHELMING * null.std()))
