"""Transfer entropy at each step, from the trials at that step (Gómez-Herrero et al., 2015)."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mutuality.analyses.embedding import Embedding, Transfer, batch_of
from mutuality.analyses.pairs import notes_on_pairs
from mutuality.arrays import Integers
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.detrending import Roles
from mutuality.data.layout import Layout, neighbours
from mutuality.engine.answers import blank_answers, estimate
from mutuality.engine.running import Execution
from mutuality.inference.cellwise import Scorer
from mutuality.inference.corrections import THRESHOLD, Corrected, MapTest
from mutuality.inference.designs import condition_on, target_functions
from mutuality.inference.panels import (
    Panel,
    Singles,
    functions_of_cells,
    normal_scores_of,
)
from mutuality.models.components import gram_schmidt
from mutuality.parallel import serial_blas
from mutuality.progress import progress_bar, unwatched
from mutuality.results.maps import InformationMap

_LEAST_TRIALS, _TRIALS_PER_COLUMN = 10, 3  # at a step


class _Step(NamedTuple):
    place: int
    dataset: Dataset  # with a row for each trial
    trials: Integers


def by_step(
    transfer: Transfer, roles: Roles, embedding: Embedding, base: float, n_resamples: int
) -> InformationMap:
    """With no resamples there is no test."""
    clock, method = transfer.dataset.clock, transfer.estimator
    assert clock
    if len(roles.y) > 1:
        raise ValueError("by_time needs a target of one column")
    # The step is the same in all rows that are compared, and each has a trial of its own.
    query = batch_of([transfer.query(roles._replace(context=()), embedding)])
    own = Batch(np.arange(query.dimensions)[None], query.x_size, query.y_size)
    first, count = int(clock.positions.min()), int(np.ptp(clock.positions)) + 1
    steps = _steps(transfer.dataset, query, first)
    layout, answers = Layout((count,), ("step",)), blank_answers(count)
    execution = transfer.execution._replace(progress=None)

    def measure(step: _Step) -> None:
        workers = execution.workers.within()
        answers[step.place] = estimate(method, step.dataset, own, workers, unwatched)[0]

    with progress_bar(None, "Estimating", len(steps)) as tick, serial_blas:
        for _ in execution.workers.stream(measure, steps):
            tick(1)
        corrected = None
        if n_resamples:
            corrected = _test(steps, own, layout, n_resamples, execution)
            corrected = corrected._replace(pvalues=(corrected.pvalues * transfer.tries).clip(max=1))
    notes = [*transfer.dataset.notes, *notes_on_pairs(answers, ())]
    notes.append("The lag is {}, and the histories are {} and {}.".format(*embedding))
    if skipped := count - len(steps):
        notes.append(f"{skipped:,} step(s) have too few trials with a history, so they are NaN.")
    facts = "cluster", base, method.name, notes, "transfer entropy"
    return InformationMap.of(layout, answers, np.zeros(count, np.bool_), corrected, *facts)


def _steps(dataset: Dataset, query: Batch, first: int) -> list[_Step]:
    assert query.lags is not None
    lagged, columns = dataset.lagged(query.columns[0], query.lags[0], None), range(query.dimensions)
    clock, rows = lagged.clock, lagged.rows(lagged.complete_rows(columns))
    assert clock
    rows = rows[clock.positions[rows].argsort(kind="stable")]
    parts = np.split(rows, np.flatnonzero(np.diff(clock.positions[rows])) + 1)
    least, most = max(_LEAST_TRIALS, _TRIALS_PER_COLUMN * query.dimensions), max(map(len, parts))
    if most < least:
        raise ValueError(
            f"by_time compares the trials at each step, and with these histories needs at least "
            f"{least:,}, not {most:,}. Pass an array of trials by steps as list(array)"
        )
    handling = dataset.handling._replace(serial=False, theiler=0, duplicates="keep")
    alone = replace(lagged, groups=None, clock=None, input_rows=None, handling=handling)
    return [
        _Step(clock.positions[part[0]] - first, alone.on_rows(columns, part), clock.trials[part])
        for part in parts
        if len(part) >= least
    ]


def _test(
    steps: list[_Step], query: Batch, layout: Layout, count: int, execution: Execution
) -> Corrected:
    """Each step has its own condition, so no one permutation suits all. A flip of signs does.

    It turns what the condition leaves of the source, for whole trials at a time.
    """
    source, (target,), given = query.by_role(query.columns[0].tolist())
    prepared = []
    for step in steps:
        dataset = step.dataset
        condition = condition_on(dataset, given, dataset.rows(None))
        if condition.freedom < 1 or dataset.level_counts[source].max() < 2:
            continue
        panel = Panel.empty(1, target_functions(dataset, source), condition)
        if (functions := panel.targets()).any():
            scores = normal_scores_of(dataset.values(target, None)[None])
            panel.cells[:] = gram_schmidt(functions_of_cells(scores, panel.present, condition))
            prepared.append(
                (step, Scorer([panel], THRESHOLD, execution.workers), functions, condition)
            )
    seed, trials = steps[0].dataset.handling.seed, 1 + max(step.trials.max() for step in steps)

    def resampled(resamples: range) -> Singles:
        draws = [np.random.default_rng([seed, one]).random(trials) for one in resamples]
        signs = np.where(np.array(draws) < 0.5, 1, -1).astype(np.float32)
        scores = np.zeros((len(signs), layout.size), np.float32)
        for step, scorer, functions, condition in prepared:
            # Residuals share fewer dimensions than flipped ones do, and so correlate more.
            flips = signs[:, step.trials] * math.sqrt(condition.n / condition.freedom)
            scores[:, step.place] = scorer.scores([functions * flips])[:, 0]
        return scores

    observed = np.zeros(layout.size, np.float32)
    for step, scorer, functions, _ in prepared:
        observed[step.place] = scorer.scores([functions]).item()
    test = MapTest(observed, resampled, count, layout.size + int(trials), execution)
    return test.by_clusters(neighbours(layout, None, None, []))
