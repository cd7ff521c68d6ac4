"""The commands on time series."""

import re
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import mutuality
from mutuality.cli.naming import Exclude, Groups, NoTime, Only, Scheduler, Time, columns, start_job
from mutuality.cli.options import Shared
from mutuality.cli.output import one_or_many, say
from mutuality.cli.spelling import UsageError

if TYPE_CHECKING:
    from mutuality.cli.job import Job


def _steps(text: str) -> Any:
    return Option(metavar="STEPS|auto", help=text)


Detrend = Annotated[
    bool | None,
    Option(
        help="Take out trends, groups' levels and trials' shared response.", show_default="auto"
    ),
]
Theiler = Annotated[str, _steps("Rows this close in time are no neighbours.")]


def lags(
    options: Shared,
    x: Annotated[list[str], columns("The series that leads at positive lags.", "-x")],
    y: Annotated[list[str], columns("The one that follows.", "-y")],
    span: Annotated[
        str, Option("--lags", metavar="FROM:TO[:STEP]", help="Both included.")
    ] = "-10:10",
    given_lag: Annotated[int, Option(help="Steps before y at which to take --given.")] = 0,
    test: Annotated[
        bool, Option("--test", help="Add a threshold that allows for the scan.")
    ] = False,
    theiler: Theiler = "auto",
    detrend: Detrend = None,
    time: Time = None,
    no_time: NoTime = False,
    groups: Groups = None,
) -> None:
    """Estimate it between two series at a range of lags."""
    if not (found := re.fullmatch(r"(-?\d+)(?::(-?\d+)(?::([1-9]\d*))?)?", span.strip())):
        raise UsageError(f"--lags must look like -5:48, not {span!r}")
    steps = range(int(found[1]), int(found[2] or found[1]) + 1, int(found[3] or 1))
    if not steps:
        raise UsageError(f"--lags must go from the lower to the higher, not {span!r}")
    job, timing = start_series(options, [*x, *y], theiler, detrend, time, no_time, groups)
    sides = job.columns(x), job.columns(y)
    keywords = job.keywords(*sides) | timing
    scan = mutuality.lagged_mutual_info(
        *sides, lags=steps, given_lag=given_lag, base=options.base, **keywords
    )
    threshold = f" The 5% threshold is {scan.threshold:.3f} {scan.unit}." if test else ""
    is_itself = sides[0].keys() == sides[1].keys() and scan.first_minimum
    minimum = f" The first minimum is at lag {scan.first_minimum}." if is_itself else ""
    say([*scan.notes, f"The best lag is {scan.best_lag}.{minimum}{threshold}"])
    names = {"x": one_or_many(sides[0]), "y": one_or_many(sides[1])}
    options.destination.write_listing(scan, lambda: scan.plot(threshold=test), **names)


def te(
    options: Shared,
    source: Annotated[list[str] | None, columns("Without it and --target, every pair.")] = None,
    target: Annotated[list[str] | None, columns("Repeat for several columns.")] = None,
    lag: Annotated[str, _steps("From the newest source value to the target.")] = "1",
    source_history: Annotated[
        str | None,
        _steps("Past values of the source. By default, those that add to the one at --lag."),
    ] = None,
    target_history: Annotated[str, _steps("Past values of the target.")] = "auto",
    delay: Annotated[
        int, Option(min=1, metavar="STEPS", help="Between the values of a history.")
    ] = 1,
    test: Annotated[bool, Option("--test", help="Add a p-value.")] = False,
    theiler: Theiler = "auto",
    detrend: Detrend = None,
    time: Time = None,
    no_time: NoTime = False,
    groups: Groups = None,
    only: Only = None,
    exclude: Exclude = None,
    scheduler: Scheduler = None,
) -> None:
    """Estimate transfer entropy: what one series' past adds about another's next value."""
    own: dict[str, Any] = {
        "lag": _count("--lag", lag, 1),
        "source_history": source_history and _count("--source-history", source_history, 1),
        "target_history": _count("--target-history", target_history, 1),
        "delay": delay,
        "test": test,
    }
    if not (source or target):
        job, timing = start_series(
            options, [], theiler, detrend, time, no_time, groups, only, exclude or []
        )
        job.report(mutuality.pairwise_transfer_entropy, [job.features], scheduler, **own, **timing)
        return
    if not (source and target):
        raise UsageError("give both --source and --target, or neither for every pair")
    if options.plot or only or exclude or scheduler:
        raise UsageError("--plot, --columns, --exclude and --scheduler are for every pair")
    job, timing = start_series(options, [*source, *target], theiler, detrend, time, no_time, groups)
    sides = job.columns(source), job.columns(target)
    keywords = job.keywords(*sides)
    result = mutuality.transfer_entropy(
        sides[0], sides[1], base=options.base, **keywords, **own, **timing
    )
    say(result.notes)
    tables = {"source": sides[0], "target": sides[1], "given": keywords["given"]}
    options.destination.write_record(job.record(tables, result))


def start_series(
    options: Shared,
    named: list[str],
    theiler: str,
    detrend: bool | None,
    time: str | None,
    no_time: bool,
    groups: list[str] | None,
    only: list[str] | None = None,
    excluded: list[str] | None = None,
) -> tuple["Job", dict[str, Any]]:
    """The job, and the keywords that say when its rows were."""
    if options.serial is not None:
        raise UsageError("this command always takes the rows as a series")
    window, times = _count("--theiler", theiler, 0), [time] if time else []
    job = start_job(options, [*named, *times, *(groups or [])], only, excluded)
    when = job.time(time, not no_time, groups or [])
    timing = {"time": when, "groups": job.columns(groups or []) or None}
    return job, timing | {"theiler": window, "detrend": "auto" if detrend is None else detrend}


def _count(flag: str, text: str, least: int) -> int | str:
    if text.lower() != "auto" and not (text.isdecimal() and int(text) >= least):
        raise UsageError(f"{flag} must be auto or a whole number from {least}, not {text!r}")
    return int(text) if text.isdecimal() else "auto"
