"""The values of a map: each cell's own estimate, or an approximation if those would take long."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from mutuality.analyses.pairs import notes_on_pairs
from mutuality.arrays import Flags, Floats, Integers
from mutuality.data.epochs import Epochs
from mutuality.data.layout import Layout
from mutuality.engine.answers import Answers, blank_answers, by_shortcut, estimate
from mutuality.engine.running import Execution
from mutuality.estimators import KSG, Auto, Estimator
from mutuality.inference.approximation import TERMS, approximate
from mutuality.inference.calibration import predicted_gaps, representatives
from mutuality.inference.designs import Design
from mutuality.inference.panels import Panel
from mutuality.kernels.shrinkage import trust_in
from mutuality.kernels.tallies import combine
from mutuality.progress import progress_bar, unwatched

Exact: TypeAlias = Literal["auto"] | bool

# The default estimator's later steps take about 40 µs a row for a pair, and 200 rows' worth at
# least. A condition or groups make that several times more.
_MOST_SLOW_ROWS, _LEAST_ROWS, _COST_OF_CONDITION = 60_000, 200, 3
_LEAST_SLOW_CELLS, _SLOW_CELLS_AT_ONCE = 12, 32
_KSG_NOISE = 0.375  # its variance times the rows


class Cells(NamedTuple):
    answers: Answers
    is_approximate: Flags


class _Rough(NamedTuple):
    """The approximations, by cell."""

    value: Floats
    stderr: Floats
    parts: Floats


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
        def job(part: Integers) -> None:
            answers[part] = _estimates(method, epochs, part, execution)

        step = _SLOW_CELLS_AT_ONCE if isinstance(method, Auto) else epochs.size
        _for_each(job, epochs.parts(cells, step), execution, "Estimating")

    def adopt(cells: Integers, value: Floats, stderr: Floats) -> None:
        answers["value"][cells] = value.clip(max=_entropy_of_target(epochs))
        answers["stderr"][cells], answers["n"][cells] = stderr, counts.rows[cells]
        found.is_approximate[cells] = True

    if isinstance(method, Auto) and exact is not True:
        if epochs.are_pairs:
            _for_each(first_stage, epochs.parts(still_open()), execution, "Estimating")
        budget = 0 if exact is False else _affordable_cells(epochs)
        if len(cells := still_open()) > budget:
            rough = _approximations(epochs, design, panels, counts, cells, execution)
            if budget:
                in_full(cells[representatives(rough.parts[cells], budget)])
                adopt(*_calibrated(rough, cells, answers))
            else:
                adopt(cells, rough.value[cells], rough.stderr[cells])
    in_full(still_open())
    if count := np.count_nonzero(found.is_approximate):
        notes.append(
            f"{count:,} cell(s) have a quick approximation. With exact=True they get the value of "
            "mutual_info. The p-values are the same."
        )
    notes += notes_on_pairs(answers, tuple(notes))
    return found


def _estimates(method: Estimator, epochs: Epochs, cells: Integers, execution: Execution) -> Answers:
    return estimate(method, *epochs.queries(cells), execution.workers.within(), unwatched)


def _affordable_cells(epochs: Epochs) -> int:
    cost = max(len(epochs.rows), _LEAST_ROWS) * (1 if epochs.are_pairs else _COST_OF_CONDITION)
    return max(_MOST_SLOW_ROWS // cost, _LEAST_SLOW_CELLS)


def _approximations(
    epochs: Epochs,
    design: Design,
    panels: list[Panel],
    counts: Counts,
    wanted: Integers,
    execution: Execution,
) -> _Rough:
    targets, size = [panel.targets() for panel in panels], epochs.size
    rough = _Rough(np.zeros(size), np.zeros(size), np.zeros((size, TERMS + 1)))

    def job(cells: Integers) -> None:
        value, stderr, parts = approximate(panels, targets, cells)
        if design.is_between:  # from what a group's mean tells to what one of its rows does
            share, of_means = design.between_share[cells], value
            value = -np.log1p(share * np.expm1(-2 * of_means)) / 2
            slope = share * np.exp(2 * (value - of_means))
            stderr, parts = stderr * slope, parts * slope[:, None]
        if epochs.are_pairs and not design.is_series:
            # Neighbours are quick for pairs, and see a tight or fine curve that regressions miss.
            gaps = np.fmax(_estimates(KSG(), epochs, cells, execution)["value"] - value, 0)
            noises = np.sqrt(_KSG_NOISE / counts.rows[cells])
            value = value + gaps * list(map(trust_in, gaps, noises))
        rough.value[cells], rough.stderr[cells] = value, stderr
        rough.parts[cells] = np.column_stack([parts, value - parts.sum(axis=1)])

    _for_each(job, epochs.parts(wanted), execution, "Approximating")
    return rough


def _calibrated(
    rough: _Rough, cells: Integers, answers: Answers
) -> tuple[Integers, Floats, Floats]:
    """Those of the cells that have no answer yet, with their values and errors."""
    gaps = answers["value"][cells] - rough.value[cells]
    is_open = answers["n"][cells] == 0
    known = np.flatnonzero(~is_open & np.isfinite(gaps))
    shifts, errors = predicted_gaps(rough.parts[cells], known, gaps[known])
    value, stderr = rough.value[cells] + shifts, np.hypot(rough.stderr[cells], errors)
    return cells[is_open], value[is_open], stderr[is_open]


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
