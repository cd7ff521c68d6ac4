"""The commands. Each imports its work when it runs, so that --help is quick."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

import mutuality
from mutuality.cli.naming import (
    Exclude,
    Groups,
    NoTime,
    Only,
    Scheduler,
    Target,
    Tests,
    Time,
    Top,
    columns,
    start_table,
)
from mutuality.cli.network import network
from mutuality.cli.options import BAD_DATA, Shared, with_shared_options
from mutuality.cli.output import say
from mutuality.cli.series import lags, te
from mutuality.cli.spelling import UsageError
from mutuality.cli.synergy import synergy

if TYPE_CHECKING:
    pass

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"mutuality {mutuality.__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, Option("--version", help="Show the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Measure how much variables tell about each other."""


@app.command()
@with_shared_options
def mi(
    options: Shared,
    x: Annotated[list[str], columns("Repeat for several columns.", "-x")],
    y: Annotated[list[str], columns("Repeat for several columns.", "-y")],
    interval: Annotated[bool, Option("--interval", help="Add a 95% interval.")] = False,
    test: Annotated[bool, Option("--test", help="Add a p-value for independence.")] = False,
    resamples: Annotated[int, Option(min=1, help="For --test.")] = 999,
    groups: Groups = None,
    time: Time = None,
    no_time: NoTime = False,
) -> None:
    """Estimate the mutual information between columns of a table."""
    job, rows = start_table(options, [*x, *y], groups, time, no_time)
    sides = job.columns(x), job.columns(y)
    if options.plot and len(sides[0]) + len(sides[1]) > 2:
        raise UsageError("--plot needs one column for -x and one for -y")
    keywords = job.keywords(*sides) | rows
    result = mutuality.mutual_info(*sides, base=options.base, **keywords)
    say(result.notes)
    tables = {"x": sides[0], "y": sides[1], "given": keywords["given"]}
    record = job.record(tables, result)
    if interval:
        record["low"], record["high"] = result.interval()
    if test:
        found = mutuality.independence_test(*sides, n_resamples=resamples, **keywords)
        record |= {"pvalue": found.pvalue, "null": found.null, "n_resamples": found.n_resamples}
    options.destination.write_record(record, lambda: result.plot(*sides))


@app.command()
@with_shared_options
def matrix(
    options: Shared,
    only: Only = None,
    exclude: Exclude = None,
    test: Tests = False,
    top: Top = None,
    groups: Groups = None,
    time: Time = None,
    no_time: NoTime = False,
    scheduler: Scheduler = None,
) -> None:
    """Estimate it for every pair of columns."""
    job, rows = start_table(options, [], groups, time, no_time, only, exclude or [])
    job.require_room_for_pairs(top)
    job.report(mutuality.pairwise, [job.features], scheduler, top, test=test, **rows)


@app.command()
@with_shared_options
def rank(
    options: Shared,
    target: Target,
    only: Only = None,
    exclude: Exclude = None,
    test: Tests = False,
    top: Top = None,
    groups: Groups = None,
    time: Time = None,
    no_time: NoTime = False,
    scheduler: Scheduler = None,
) -> None:
    """Order the columns by how much each tells about a target."""
    job, rows = start_table(options, target, groups, time, no_time, only, exclude or [])
    tables = [job.features, job.columns(target)]
    job.report(mutuality.rank_features, tables, scheduler, top, test=test, **rows)


@app.command()
@with_shared_options
def select(
    options: Shared,
    target: Target,
    only: Only = None,
    exclude: Exclude = None,
    n_features: Annotated[
        int | None,
        Option(
            "-n",
            "--n-features",
            min=1,
            show_default="all that add something",
            help="How many to pick.",
        ),
    ] = None,
    criterion: Annotated[Literal["cmi", "jmi", "mrmr"], Option(help="What to pick by.")] = "cmi",
    groups: Groups = None,
    time: Time = None,
    no_time: NoTime = False,
    scheduler: Scheduler = None,
) -> None:
    """Pick the columns that together tell most about a target, without repeats."""
    job, rows = start_table(options, target, groups, time, no_time, only, exclude or [])
    tables = [job.features, job.columns(target)]
    job.report(
        mutuality.select_features,
        tables,
        scheduler,
        n_features=n_features,
        criterion=criterion,
        **rows,
    )


app.command()(with_shared_options(lags))
app.command()(with_shared_options(te))
app.command()(with_shared_options(network))
app.command()(with_shared_options(synergy))


@app.command()
def warmup() -> None:
    """Compile everything now, so that no later job waits for it."""
    mutuality.warmup()
    from mutuality.kernels.jit import cache_folder  # noqa: PLC0415 (so that --help is quick)

    if not cache_folder():
        say(["the compiled code could not be kept. Set NUMBA_CACHE_DIR"], kind="error")
        raise typer.Exit(BAD_DATA)
    print("Everything is compiled.")
