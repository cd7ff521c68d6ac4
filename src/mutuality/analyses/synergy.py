"""Synergy and redundancy, as sums of mutual informations on the same rows."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mutuality import limits
from mutuality.analyses.single import estimate_fields, term
from mutuality.data.adjusting import adjusted
from mutuality.data.angles import Period
from mutuality.data.arguments import read_query
from mutuality.data.batch import Batch
from mutuality.data.containers import split_columns
from mutuality.data.dataset import Dataset
from mutuality.data.handling import Duplicates, Handling, Rng, Serial, handling_of
from mutuality.data.refine import narrowed_to, refine
from mutuality.data.variables import Categorical, NanPolicy, Role
from mutuality.engine.answers import Pointwise, information
from mutuality.estimators import Auto, Estimator, GaussianCopula, resolve
from mutuality.estimators.finding import Finding, total
from mutuality.kernels.shrinkage import trust_in
from mutuality.parallel import Workers
from mutuality.results.estimates import Estimate
from mutuality.settings import require_number

_UNSETTLED = "A term is only a lower bound, so the true value may be {}."


class _Interaction(NamedTuple):
    """Of three sides, each a list of columns."""

    sign: int
    sides: list[list[int]]
    given: list[int]


class _Term(NamedTuple):
    """A mutual information."""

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

    def interactions(_: Dataset) -> list[_Interaction]:
        sizes = [len(split_columns(data, role)[0]) for role, data in arguments.items()]
        *sides, rest = (u.tolist() for u in np.split(np.arange(sum(sizes)), np.cumsum(sizes[:3])))
        return [_Interaction(1, sides, rest)]

    return _signed_sum(arguments, interactions, estimator, base, handling, workers)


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


def _along_a_chain(dataset: Dataset) -> list[_Interaction]:
    """Of each column with those before it and those after it."""
    # The data set the order, so that the order of the columns does not matter.
    order = sorted(range(len(dataset.names)), key=lambda column: dataset.codes[column].tobytes())
    return [
        _Interaction(-1, [[order[place]], order[:place], order[place + 1 :]], [])
        for place in range(1, len(order) - 1)
    ]


def _signed_sum(
    arguments: Mapping[Role, Any],
    interactions_of: Callable[[Dataset], list[_Interaction]],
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
        doubts, columns = set[int](), refined[1].columns[0].tolist()
        places = dict(zip(columns, columns, strict=True))
        if len(columns) > 1 and refined[0].are_series(refined[1])[0]:
            own, query = adjusted(*refined)
            moved = query.columns[0].tolist() if query.lags is None else range(query.dimensions)
            places = dict(zip(columns, moved, strict=False))
            refined = narrowed_to(own, query, method.needs, method.name)
        measure = partial(_measure, interactions_of(dataset), places, doubts)
        fields = estimate_fields(measure, *refined, method, threads, base, dataset.n)
    if doubts and not fields["lower_bound"]:
        ways = ("higher" if sign > 0 else "lower" for sign in sorted(doubts, reverse=True))
        fields["notes"] += (_UNSETTLED.format(" or ".join(ways)),)
    fields["_margins"] = partial(_either_way, fields["_margins"], -1 in doubts)
    return Estimate(**fields)


def _measure(
    interactions: list[_Interaction],
    places: dict[int, int],
    doubts: set[int],
    dataset: Dataset,
    query: Batch,
    method: Estimator,
    workers: Workers,
) -> Pointwise:
    """Terms are summed row by row, so the error allows for what they share.

    `places` has each column's number once trends are out.
    `doubts` gets the signs of those that are only lower bounds.
    """
    varying, _, times = query.by_role(query.columns[0].tolist())  # given where trends stay in

    def signed(one: _Term, estimator: Estimator = method) -> Finding:
        x, y, given = ([places[c] for c in side if places.get(c) in varying] for side in one[1:])
        if not (x and y):
            return Finding(np.zeros(dataset.count(query.rows)), "")
        found = term(dataset, query, x, y, estimator, workers, given + times).findings.only()
        return found._replace(local=one.sign * found.local)

    if len(varying) < 2:
        return information(dataset, query, method, workers)  # which is 0, as there is no y
    terms, findings = zip(*(u for one in interactions for u in _terms(one, signed)), strict=True)
    doubts |= {one.sign for one, own in zip(terms, findings, strict=True) if own.lower_bound}
    found = total(findings)._replace(lower_bound=doubts == {1})
    are_numbers = not dataset.is_category[varying].any()
    if isinstance(method, Auto) and are_numbers and len(found.local) > len(varying) + 2:
        found = _shrunk(found, total([signed(one, GaussianCopula()) for one in terms]))
    return Pointwise.of(found, dataset.rows(query.rows))


def _terms(
    interaction: _Interaction, signed: Callable[[_Term], Finding]
) -> list[tuple[_Term, Finding]]:
    """Any side may be z. The weakest pair is x and y, as small terms have small errors."""
    sign, sides, given = interaction
    choices = []
    for place, z in enumerate(sides):
        pair = _Term(-sign, sides[place - 2], sides[place - 1], given)
        choices.append((pair, signed(pair), _Term(sign, pair.x, pair.y, z + given)))
    pair, found, conditional = min(choices, key=lambda one: -sign * one[1].value)
    return [(conditional, signed(conditional)), (pair, found)]


def _shrunk(found: Finding, copula: Finding) -> Finding:
    """The Gaussian copula's sum, as far as the default's differs from it only by its own noise.

    Neighbours correct some term by chance, and the more terms there are, the more often.
    """
    noise = math.hypot(found.noise, found.shortfall)
    trust = trust_in(abs(found.value - copula.value), noise) if noise else 1.0
    local = copula.local + trust * (found.local - copula.local)
    return found._replace(local=local, lower_bound=found.lower_bound and trust > 0)


def _either_way(
    margins: Callable[..., tuple[float, float]], is_open: bool, *arguments: float
) -> tuple[float, float]:
    """What a term missed moves a difference up or down."""
    widest = max(margins(*arguments))
    return math.inf if is_open else widest, widest
