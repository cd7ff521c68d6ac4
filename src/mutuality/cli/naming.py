"""Options that name columns, which several commands share."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

if TYPE_CHECKING:
    from mutuality.cli.job import Job
    from mutuality.cli.options import Shared


def columns(text: str, *flags: str) -> Any:
    return Option(*flags, metavar="COLUMN", help=text)


Exclude = Annotated[list[str] | None, columns("Leave this column out.")]
Only = Annotated[list[str] | None, columns("Use this column, and not all.", "--columns")]
Target = Annotated[list[str], columns("Repeat for several columns, taken together.")]
Tests = Annotated[bool, Option("--test", help="Add p-values, and q-values for false discoveries.")]
Top = Annotated[int | None, Option(min=1, metavar="COUNT", help="Write only the highest values.")]
Groups = Annotated[list[str] | None, columns("Each row's subject or trial.")]
Time = Annotated[str | None, columns("Each row's time. By default, the first column of dates.")]
NoTime = Annotated[
    bool, Option("--no-time", help="Take the rows in their order, whatever their dates.")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]


def start_job(*arguments: Any) -> "Job":
    from mutuality.cli.job import Job  # noqa: PLC0415 (so that --help is quick)

    return Job(*arguments)


def start_table(
    options: "Shared",
    named: list[str],
    groups: list[str] | None,
    time: str | None,
    no_time: bool,
    only: list[str] | None = None,
    excluded: list[str] | None = None,
) -> tuple["Job", dict[str, Any]]:
    """The job, and the keywords that say how its rows belong together."""
    job = start_job(options, [*named, *(groups or []), *([time] if time else [])], only, excluded)
    labels = job.columns(groups or []) or None
    return job, {"groups": labels, "time": False if no_time else job.dates(time, labels)}
