"""The values of a map: each cell's own estimate, or an approximation if those would take long."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from mutuality.analyses.pairs import notes_on_pairs
from mutuality.arrays import Flags, Integers
from mutuality.data.epochs import Epochs
from mutuality.data.layout import Layout
from mutuality.engine.answers import Answers, blank_answers, by_shortcut, estimate
from mutuality.engine.running import Execution
from mutuality.estimators import KSG, Auto, Estimator
from mutuality.inference.approximation import approximate
from mutuality.inference.designs import Design
from mutuality.inference.panels import Panel
from mutuality.kernels.shrinkage import trust_in
from mutuality.kernels.tallies import combine
from mutuality.models.moments import WEAK
from mutuality.progress import progress_bar, unwatched

Exact: TypeAlias = Literal["auto"] | bool

# The default estimator's later steps take about 40 µs a row for a pair, and 200 rows' worth at
# least. A condition or groups make that several times more.
_MOST_SLOW_ROWS, _LEAST_ROWS, _COST_OF_CONDITION = 60_000, 200, 3
_SLOW_CELLS_AT_ONCE = 32
_KSG_NOISE = 0.375  # its variance times the rows


class Cells(NamedTuple):
    answers: Answers
    is_approximate: Flags


class Counts(NamedTuple):
    rows: Integers  # that each cell has
    is_constant: Flags


def fill_panels(
    epochs: Epochs, design: Design, layout: Layout, execution: Execution, notes: list[str]
) -> tuple[list[Panel], Counts]:
    panels = design.empty_panels(epochs.size)
    counts = Counts(np.zeros(epochs.size, np.int64), np.zeros(epochs.size, np.bool_))
    is_infinite = np.zeros(epochs.size, np.bool_)

    def fill(cells: Integers) -> None:
        values = epochs.as_stored(cells)
        if epochs.others.handling.nan_policy == "raise" and not np.isfinite(values).all():
            place = layout.place_of(cells[np.isfinite(values).all(axis=1).argmin()])
            raise ValueError(f"data has a missing or infinite value, first in cell {place}")
        is_infinite[cells] = np.isinf(values).any(axis=1)
        values[is_infinite[cells]] = np.nan
        counts.rows[cells] = np.count_nonzero(~np.isnan(values), axis=1)
        counts.is_constant[cells] = np.fmin.reduce(values, 1) == np.fmax.reduce(values, 1)
        design.fill(panels, cells, values)

    _for_each(fill, epochs.parts(np.arange(epochs.size)), execution, "Ranking")
    has_gaps = (counts.rows < len(epochs.rows)) & (counts.rows > 0)
    for flags, remark in (
        (is_infinite, "have an infinite value, so they are NaN"),
        ((counts.rows == 0) & ~is_infinite, "have only missing values, so they are NaN"),
        (has_gaps, "have missing values, and use the rows that are left"),
        (counts.is_constant, "are constant, so they carry no information"),
    ):
        if count := np.count_nonzero(flags):
            first = layout.place_of(int(flags.argmax()))
            notes.append(f"{count:,} cell(s) {remark}. The first is {first}.")
    return panels, counts


def estimate_cells(
    epochs: Epochs,
    design: Design,
    panels: list[Panel],
    counts: Counts,
    method: Estimator,
    exact: Exact,
    execution: Execution,
    notes: list[str],
) -> Cells:
    found = Cells(blank_answers(epochs.size), np.zeros(epochs.size, np.bool_))
    answers, is_usable = found.answers, counts.rows >= method.needs.min_rows
    for name, value in (("value", 0.0), ("stderr", 0.0), ("n", counts.rows)):
        np.copyto(answers[name], value, "unsafe", counts.is_constant & is_usable)
    if few := np.count_nonzero(~is_usable & (counts.rows > 0)):
        notes.append(f"{few:,} cell(s) have too few rows, so they are NaN.")

    def still_open() -> Integers:
        return np.flatnonzero(is_usable & (answers["n"] == 0))

    def first_stage(cells: Integers) -> None:
        answers[cells] = by_shortcut(method, *epochs.queries(cells), execution.workers.within())

    def in_full(cells: Integers) -> None:
        answers[cells] = _estimates(method, epochs, cells, execution)

    if isinstance(method, Auto) and exact is not True:
        if epochs.are_pairs:
            _for_each(first_stage, epochs.parts(still_open()), execution, "Estimating")
        cost = max(len(epochs.rows), _LEAST_ROWS) * (1 if epochs.are_pairs else _COST_OF_CONDITION)
        is_hurried = exact is False or len(still_open()) > max(_MOST_SLOW_ROWS // cost, 1)
        if is_hurried or len(panels) > 1:
            job = _approximator(epochs, design, panels, counts, found, is_hurried, execution)
            _for_each(job, epochs.parts(still_open()), execution, "Approximating")
    step = _SLOW_CELLS_AT_ONCE if isinstance(method, Auto) else epochs.size
    _for_each(in_full, epochs.parts(still_open(), step), execution, "Estimating")
    if count := np.count_nonzero(found.is_approximate):
        notes.append(
            f"{count:,} cell(s) have a quick approximation, which can be low for strong effects. "
            "With exact=True they get the value of mutual_info. The p-values are the same."
        )
    notes += notes_on_pairs(answers, tuple(notes))
    return found


def _estimates(method: Estimator, epochs: Epochs, cells: Integers, execution: Execution) -> Answers:
    return estimate(method, *epochs.queries(cells), execution.workers.within(), unwatched)


def _approximator(
    epochs: Epochs,
    design: Design,
    panels: list[Panel],
    counts: Counts,
    found: Cells,
    takes_all: bool,
    execution: Execution,
) -> Callable[[Integers], None]:
    """It always takes the cells whose subjects differ, as `mutual_info` fits one effect for all."""
    targets, ceiling = [panel.targets() for panel in panels], _entropy_of_target(epochs)

    def job(cells: Integers) -> None:
        value, stderr, differs = approximate(panels, targets, cells)
        if design.is_between:  # from what a group's mean tells to what one of its rows does
            share, of_means = design.between_share[cells], value
            value = -np.log1p(share * np.expm1(-2 * of_means)) / 2
            stderr = stderr * share * np.exp(2 * (value - of_means))
        if epochs.are_pairs and not design.is_series and (is_strong := value > WEAK).any():
            # Neighbours are quick for pairs, and see what the regression misses of a tight curve.
            seen = _estimates(KSG(), epochs, cells[is_strong], execution)
            gaps = np.fmax(seen["value"] - value[is_strong], 0)
            noises = np.sqrt(_KSG_NOISE / counts.rows[cells[is_strong]])
            value[is_strong] += gaps * list(map(trust_in, gaps, noises))
        kept = differs | takes_all
        fields = {"value": value.clip(max=ceiling), "stderr": stderr, "n": counts.rows[cells]}
        for name, values in fields.items():
            found.answers[name][cells[kept]] = values[kept]
        found.is_approximate[cells] = kept

    return job


def _entropy_of_target(epochs: Epochs) -> float:
    """Of its levels, which no value can exceed."""
    others = epochs.others
    codes = combine([others.codes[column].astype(np.int64) for column in epochs.target], others.n)
    shares = np.bincount(codes) / others.n
    return float(-shares @ np.log(shares))


def _for_each(
    job: Callable[[Integers], None], parts: list[Integers], execution: Execution, title: str
) -> None:
    with progress_bar(execution.progress, title, sum(map(len, parts))) as tick:
        for part, _ in zip(parts, execution.workers.stream(job, parts), strict=True):
            tick(len(part))
