"""The command that finds direct links, in a table or among series."""

from typing import Annotated, Any

from typer import Option

import mutuality
from mutuality.cli.naming import (
    Exclude,
    Groups,
    NoTime,
    Only,
    Scheduler,
    Time,
    Top,
    columns,
    start_table,
)
from mutuality.cli.options import Shared
from mutuality.cli.series import Detrend, start_series
from mutuality.cli.spelling import UsageError


def network(
    options: Shared,
    directed: Annotated[
        bool, Option("--directed", help="The rows are steps in time: find each series' parents.")
    ] = False,
    level: Annotated[
        float | None,
        Option(help="The chance of a false link.", show_default="0.01, or 0.05 if directed"),
    ] = None,
    max_lag: Annotated[
        int | None, Option(min=1, help="For --directed: the longest lag.", show_default="5")
    ] = None,
    source: Annotated[list[str] | None, columns("Only these can act on others.")] = None,
    only: Only = None,
    exclude: Exclude = None,
    top: Top = None,
    detrend: Detrend = None,
    groups: Groups = None,
    time: Time = None,
    no_time: NoTime = False,
    scheduler: Scheduler = None,
) -> None:
    """Find the direct links: pairs that no other columns explain."""
    if level is not None and not 0 < level < 1:
        raise UsageError(f"--level must be between 0 and 1, not {level}")
    if not directed and (max_lag or detrend is not None):
        raise UsageError("--max-lag and --detrend are for --directed")
    chosen = only, exclude or []
    if directed:
        job, own = start_series(options, [], "auto", detrend, time, no_time, groups, *chosen)
        del own["theiler"]
    else:
        job, own = start_table(options, [], groups, time, no_time, *chosen)
    asked: dict[str, Any] = {"level": level, "max_lag": max_lag, "sources": job.names(source)}
    own |= {name: value for name, value in asked.items() if value}
    function = mutuality.transfer_network if directed else mutuality.network
    job.report(function, [job.features], scheduler, top, **own)
