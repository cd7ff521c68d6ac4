"""Where and when the cells of an array tell about a target."""

import math
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from mutuality import limits
from mutuality.analyses.cells import Exact, estimate_cells, fill_panels
from mutuality.data.angles import Period
from mutuality.data.epochs import coordinate_or, read_array, read_epochs
from mutuality.data.handling import Duplicates, Rng, Serial, handling_of
from mutuality.data.layout import Layout, axis_among, neighbours
from mutuality.data.refine import require_room
from mutuality.data.variables import Categorical, NanPolicy, Role
from mutuality.engine.running import Execution
from mutuality.estimators import Estimator, resolve
from mutuality.inference.cellwise import Scorer
from mutuality.inference.corrections import THRESHOLD, Correction, MapTest, level_for
from mutuality.inference.designs import Design
from mutuality.inference.panels import Panel, Singles
from mutuality.inference.resampling import require_resamples
from mutuality.parallel import Workers, serial_blas
from mutuality.results.maps import InformationMap
from mutuality.settings import require_choice, require_number, require_share

_BYTES_PER_VALUE, _BYTES_PER_CELL = 17, 100  # of the functions and the gaps; of the answers


def information_map(
    data: Any,
    target: Any,
    *,
    axis: Any = 0,
    given: Any = None,
    groups: Any = None,
    test: bool = False,
    correction: Correction = "cluster",
    adjacency: Any = None,
    ordered: Any = None,
    threshold: float = THRESHOLD,
    n_resamples: int = 999,
    estimator: str | Estimator = "auto",
    exact: Exact = "auto",
    base: float = math.e,
    nan_policy: NanPolicy = "omit",
    categorical: Categorical = None,
    period: Period = None,
    duplicates: Duplicates = "auto",
    serial: Serial = "auto",
    rng: Rng = 0,
    workers: int | None = None,
    progress: bool | None = None,
) -> InformationMap:
    """Estimate what each cell of `data`, such as a channel at a time, tells about `target`.

    Args:
        data: An array of numbers, of any shape, or an xarray `DataArray`. NaN marks a gap.
        target: Numbers or labels, one for each observation, or the name of a coordinate.
        axis: The axis of the observations, or the name of that dimension.
        given: Variables to condition on, one row for each observation, or such a name.
        groups: Each observation's subject, or such a name. Each subject is then one case, so the
            test is about the population. Their effects may differ in sign.
        test: Whether to add p-values. One permutation of the target serves all cells. The test
            looks for changes of mean, spread and shape, whatever the `estimator`.
        correction: How they allow for the many cells: by "cluster" mass, which is keenest on broad
            effects; by the "max" statistic, which locates them; or as "fdr" q-values.
        adjacency: Which channels are neighbours, as a square matrix, sparse or not, such as the
            first result of `mne.channels.find_ch_adjacency`. One for all cells works too.
        ordered: The axes of `data` along which next cells join in a cluster. By default the first
            of several holds channels, and the others are ordered. Names and labels override that.
        threshold: The uncorrected p-value below which a cell enters a cluster.
        n_resamples: The number of permutations.
        exact: Whether every value is that of `mutual_info`. The default estimator is slow on strong
            effects, conditions and groups. With "auto" it measures as many such cells as some
            seconds allow, and calibrates a quick approximation of the others on them. With False
            they all get the bare approximation, which is low for strong curves.
        categorical: "target", "given" or names of their columns, whose numbers are only labels.
        period: Of angles in the target or the condition.
        serial: Whether the observations follow each other in time, so that a drift could pass
            for an effect. "auto" says so if the target and some cells both have memory.
        progress: Whether long work shows a bar. By default it does in terminals and notebooks.

    The other arguments are those of `mutual_info`.

    Examples:
        >>> import numpy as np, mutuality as mu
        >>> rng = np.random.default_rng(0)
        >>> epochs, is_face = rng.normal(size=(200, 4, 30)), rng.random(200) < 0.5
        >>> epochs[is_face, 2, 10:15] += 1
        >>> found = mu.information_map(epochs, is_face, test=True)
        >>> np.argwhere(found.pvalues < 0.05).tolist()
        [[2, 10], [2, 11], [2, 12], [2, 13], [2, 14]]
    """
    method = resolve(estimator)
    require_number("base", base, above=1)
    require_choice("correction", correction, get_args(Correction))
    require_choice("exact", exact, ("auto", True, False))
    require_share("threshold", threshold)
    require_resamples(n_resamples)
    categorical, period = _for_y(categorical), _for_y(period)
    handling = handling_of(categorical, period, nan_policy, duplicates, serial, rng)
    table, layout, axes = read_array(data, axis)
    job = f"a map of {layout.size:,} cells and {len(table):,} observations"
    limits.require_memory(_BYTES_PER_VALUE * table.size + _BYTES_PER_CELL * layout.size, job)
    notes, graph = list[str](), None
    if test and correction == "cluster":
        graph = neighbours(layout, adjacency, _places_of(ordered, axes, layout), notes)
    if target is None:
        raise TypeError("a target is needed")
    by_role: dict[Role, Any] = {"y": target, "given": given, "groups": groups}
    arguments = {r: coordinate_or(data, u, r) for r, u in by_role.items() if u is not None}
    with Workers(workers) as threads, serial_blas:
        execution = Execution(threads, None, progress)
        epochs = read_epochs(table, arguments, handling, threads, notes)
        require_room(len(epochs.rows), 1 + len(epochs.others.names))
        if (n := len(epochs.rows)) < (least := method.needs.min_rows):
            raise ValueError(f"too few observations: {n}, and {method.name} needs at least {least}")
        design = Design(epochs)
        if not design.is_series:  # an effect in sorted trials makes its cells look like one
            as_shuffled = epochs.others.handling._replace(serial=False)
            epochs = replace(epochs, others=replace(epochs.others, handling=as_shuffled))
        notes += design.notes
        panels, counts = fill_panels(epochs, design, layout, execution, notes)
        cells = estimate_cells(epochs, design, panels, counts, method, exact, execution, notes)
        corrected = None
        if test:
            level = level_for(correction, threshold, layout.size)
            tested = _test(design, panels, level, int(n_resamples), execution)
            if graph is not None:
                corrected = tested.by_clusters(graph)
            elif correction == "max":
                corrected = tested.by_maximum()
            else:
                vary = np.any([panel.vary() for panel in panels], axis=0)
                corrected = tested.by_false_discoveries(vary & (cells.answers["n"] > 0))
    return InformationMap.of(layout, *cells, corrected, correction, base, method.name, notes)


def _test(
    design: Design, panels: list[Panel], level: float, count: int, execution: Execution
) -> MapTest:
    scorer = Scorer(panels, level, execution.workers, design.noises(panels))
    nulls = design.permutations()

    def resampled(resamples: range) -> Singles:
        orders = (null.draw(resamples) for null in nulls)
        return scorer.scores([one.targets(own) for one, own in zip(panels, orders, strict=True)])

    observed = scorer.scores([panel.targets() for panel in panels])[0]
    width = len(observed) + sum(4 * len(one.tiers) * one.condition.n for one in panels)
    return MapTest(observed, resampled, count, width, execution)


def _places_of(ordered: Any, axes: tuple[Any, ...], layout: Layout) -> list[int] | None:
    if ordered is None:
        return None
    listed = ordered if isinstance(ordered, (list, tuple)) else [ordered]
    names = [axes[axis_among(axes, one, "ordered")] for one in listed]
    if not set(names) <= set(layout.names):
        raise ValueError("ordered names the axis of the observations")
    return [layout.names.index(name) for name in names]


def _for_y(setting: Any) -> Any:
    """The target is read as the y of `mutual_info`."""
    if isinstance(setting, dict):
        return {_for_y(name): value for name, value in setting.items()}
    if isinstance(setting, (list, tuple, set)):
        return list(map(_for_y, setting))
    return "y" if isinstance(setting, str) and setting == "target" else setting
