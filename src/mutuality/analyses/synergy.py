"""Synergy and redundancy, as sums of mutual informations on the same rows."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mutuality import limits
from mutuality.analyses.single import estimate_fields, term
from mutuality.data.angles import Period
from mutuality.data.arguments import read_query
from mutuality.data.batch import Batch
from mutuality.data.containers import split_columns
from mutuality.data.dataset import Dataset
from mutuality.data.handling import Duplicates, Handling, Rng, Serial, handling_of
from mutuality.data.refine import refine
from mutuality.data.variables import Categorical, NanPolicy, Role
from mutuality.engine.answers import Pointwise, information
from mutuality.estimators import Estimator, resolve
from mutuality.estimators.finding import total
from mutuality.parallel import Workers
from mutuality.results.estimates import Estimate
from mutuality.settings import require_number

_UNSETTLED = "A term is only a lower bound, so the true value may be {}."


class _Term(NamedTuple):
    sign: int
    x: list[int]
    y: list[int]
    given: list[int]


def interaction_information(
    x: Any,
    y: Any,
    z: Any,
    *,
    given: Any = None,
    estimator: str | Estimator = "auto",
    base: float = math.e,
    nan_policy: NanPolicy = "omit",
    categorical: Categorical = None,
    period: Period = None,
    duplicates: Duplicates = "auto",
    serial: Serial = "auto",
    rng: Rng = 0,
    workers: int | None = None,
) -> Estimate:
    """Estimate I(x; y | z) − I(x; y): positive for synergy, and negative for redundancy.

    It is what any two of the three tell about the third together, less what they tell apart
    (McGill, 1954). Each may be several columns. The keywords are those of `mutual_info`.

    Examples:
        >>> import numpy as np, mutuality as mu
        >>> a, b = np.random.default_rng(0).integers(2, size=(2, 1000))
        >>> round(mu.interaction_information(a, b, a ^ b, base=2).value, 2)
        1.0
    """
    handling = handling_of(categorical, period, nan_policy, duplicates, serial, rng)
    arguments: dict[Role, Any] = {"x": x, "y": y, "z": z}
    if given is not None:
        arguments["given"] = given

    def terms(_: Dataset) -> list[_Term]:
        sizes = [len(split_columns(data, role)[0]) for role, data in arguments.items()]
        of_x, of_y, of_z, rest = (
            part.tolist() for part in np.split(np.arange(sum(sizes)), np.cumsum(sizes[:3]))
        )
        return [_Term(1, of_x, of_y, of_z + rest), _Term(-1, of_x, of_y, rest)]

    return _signed_sum(arguments, terms, estimator, base, handling, workers)


def o_information(
    table: Any,
    *,
    estimator: str | Estimator = "auto",
    base: float = math.e,
    nan_policy: NanPolicy = "omit",
    categorical: Categorical = None,
    period: Period = None,
    duplicates: Duplicates = "auto",
    serial: Serial = "auto",
    rng: Rng = 0,
    workers: int | None = None,
) -> Estimate:
    """Estimate whether the columns of `table` mostly repeat each other, or mostly work together.

    Redundancy is positive and synergy negative (Rosas et al., 2019). For three columns it is minus
    the interaction information. The keywords are those of `mutual_info`.

    Examples:
        >>> import numpy as np, mutuality as mu
        >>> a, b = np.random.default_rng(0).integers(2, size=(2, 1000))
        >>> round(mu.o_information({"a": a, "b": b, "parity": a ^ b}, base=2).value, 2)
        -1.0
    """
    handling = handling_of(categorical, period, nan_policy, duplicates, serial, rng)
    if (count := len(split_columns(table, "the table")[0])) < 3:
        raise ValueError("the table needs at least three columns")
    limits.require_at_most(limits.SYNERGY_COLUMNS, count, "columns", "the table")
    return _signed_sum({"x": table}, _along_a_chain, estimator, base, handling, workers)


def _along_a_chain(dataset: Dataset) -> list[_Term]:
    """What each column shares with those before it and after it, less that with all of them."""
    # An order that the data set, so that the order of the columns does not matter.
    order = sorted(range(len(dataset.names)), key=lambda column: dataset.codes[column].tobytes())
    terms = []
    for place in range(1, len(order) - 1):
        own, before, after = [order[place]], order[:place], order[place + 1 :]
        signed = (1, before), (1, after), (-1, before + after)
        terms += [_Term(sign, own, others, []) for sign, others in signed]
    return terms


def _signed_sum(
    arguments: Mapping[Role, Any],
    terms_of: Callable[[Dataset], list[_Term]],
    estimator: str | Estimator,
    base: float,
    handling: Handling,
    workers: int | None,
) -> Estimate:
    method = resolve(estimator)
    require_number("base", base, above=1)
    with Workers(workers) as threads:
        dataset, query = read_query(arguments, handling, threads, time=False)
        whole = Batch(query.columns, query.dimensions, 0)  # so that all terms get the same rows
        refined = refine(dataset, whole, method.needs, method.name, threads, reduces=False)
        doubts = set[int]()
        measure = partial(_measure, terms_of(dataset), doubts)
        fields = estimate_fields(measure, *refined, method, threads, base, dataset.n)
    if -1 in doubts:
        fields["notes"] += (_UNSETTLED.format("higher or lower" if 1 in doubts else "lower"),)
    fields["_margins"] = partial(_either_way, fields["_margins"], -1 in doubts)
    return Estimate(**fields)


def _measure(
    terms: list[_Term],
    doubts: set[int],
    dataset: Dataset,
    query: Batch,
    method: Estimator,
    workers: Workers,
) -> Pointwise:
    """Terms are summed row by row, so the error allows for what they share.

    `doubts` gets the signs of those that are only lower bounds.
    """
    varying, findings = query.columns[0].tolist(), []
    for sign, *sides in terms:
        x, y, given = ([column for column in side if column in varying] for side in sides)
        if x and y:
            found = term(dataset, query, x, y, method, workers, given).findings.only()
            findings.append(found._replace(local=sign * found.local))
            doubts |= {sign} if found.lower_bound else set()
    if not findings:
        return information(dataset, query, method, workers)  # which is 0, as there is no y
    return Pointwise.of(
        total(findings)._replace(lower_bound=doubts == {1}), dataset.rows(query.rows)
    )


def _either_way(
    margins: Callable[..., tuple[float, float]], is_open: bool, *arguments: float
) -> tuple[float, float]:
    """What a term missed moves a difference up or down."""
    widest = max(margins(*arguments))
    return math.inf if is_open else widest, widest
