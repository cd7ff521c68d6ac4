"""The commands and their options."""

import dataclasses
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

import mutuality
from mutuality.cli.output import Format, emit, say
from mutuality.cli.spelling import Spelling
from mutuality.parallel import Workers
from mutuality.settings import require_integer, require_number

if TYPE_CHECKING:
    from mutuality.estimators import Estimator

BAD_DATA, BAD_USAGE = 1, 2

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _file_option(text: str, metavar: str | None = None) -> Any:
    return Option(help=text, metavar=metavar, rich_help_panel="Reading the file (usually detected)")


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
def mi(
    file: Annotated[Path, Argument(help="Delimited text, plain or .gz; - for standard input.")],
    x: Annotated[list[str], Option("-x", metavar="COLUMN", help="Repeat for several columns.")],
    y: Annotated[list[str], Option("-y", metavar="COLUMN", help="Repeat for several columns.")],
    given: Annotated[list[str] | None, Option(metavar="COLUMN", help="Condition on this.")] = None,
    estimator: Annotated[
        str,
        Option(
            metavar="NAME",
            help="auto, ksg, zhu-basic, zhu-mixed, zhu-ensemble, kde-mcd, kde-mve, kde-classical, "
            "gaussian, gaussian-copula or counts.",
        ),
    ] = "auto",
    k: Annotated[int | None, Option("-k", help="Neighbours, for ksg and zhu-basic.")] = None,
    base: Annotated[float, Option(help="Of the logarithm; 2 for bits.", show_default="e")] = math.e,
    categorical: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Read this column as labels.")
    ] = None,
    period: Annotated[
        list[str] | None, Option(metavar="COLUMN=TURN", help="This column is an angle: wind=360.")
    ] = None,
    duplicates: Annotated[
        Literal["auto", "keep", "drop"], Option(help="What to do with repeated rows.")
    ] = "auto",
    seed: Annotated[int, Option(help="For tie-breaking and fitting.")] = 0,
    workers: Annotated[int | None, Option(help="The most threads to use.")] = None,
    style: Annotated[Format, Option("--format", help="By default, as -o's name ends.")] = None,
    output: Annotated[Path | None, Option("-o", "--output", help="Write to this file.")] = None,
    sep: Annotated[str | None, _file_option(r"The separator; \t for a tab.", "CHAR")] = None,
    decimal: Annotated[Literal[".", ","] | None, _file_option("The decimal mark.")] = None,
    dates: Annotated[Literal["dmy", "mdy"] | None, _file_option("Day or month first.")] = None,
    skip: Annotated[int | None, _file_option("Lines above the header.", "LINES")] = None,
    encoding: Annotated[str | None, _file_option("Such as utf-8 or cp1252.", "NAME")] = None,
    missing: Annotated[
        list[str] | None, _file_option("A value that means missing.", "TEXT")
    ] = None,
) -> None:
    """Estimate the mutual information between columns of a table."""
    from mutuality.cli.table import UnknownColumnError, read_columns  # noqa: PLC0415 (fast --help)

    with _exit_on((ValueError, TypeError), BAD_USAGE):
        method = _estimator(estimator, k)
        require_number("--base", base, above=1)
        require_integer("--seed", seed, at_least=0)
        Workers(workers)  # refuses an impossible count before the file is read
        periods = dict(map(_period, period or []))
        spelling = Spelling(sep, decimal, dates, skip, encoding, missing or [])
        if output and output.exists() and file.exists() and output.samefile(file):
            raise ValueError("-o names the input file, which it would overwrite")
    with _exit_on((ValueError, OSError), BAD_DATA), _exit_on((UnknownColumnError,), BAD_USAGE):
        groups = {"x": x, "y": y} | ({"given": given} if given else {})
        columns, notes = read_columns(file, groups, categorical or [], spelling)
        say(notes)
        result = mutuality.mutual_info(
            columns["x"],
            columns["y"],
            given=columns.get("given"),
            estimator=method,
            base=base,
            period={_column(name, columns): turn for name, turn in periods.items()} or None,
            duplicates=duplicates,
            rng=seed,
            workers=workers,
        )
        say(result.notes)
        names = {role: _one_or_many(block.dtype.names) for role, block in columns.items()}
        emit(names | result.to_dict() | {"notes": [*notes, *result.notes]}, style, output)


def _estimator(name: str, k: int | None) -> "Estimator":
    method = mutuality.estimators.resolve(name.lower())
    if k is None:
        return method
    if not hasattr(method, "k"):
        raise ValueError(f"{method.name} has no setting -k; add --estimator ksg")
    return dataclasses.replace(method, k=k)  # type: ignore[type-var]


def _period(text: str) -> tuple[str, float]:
    name, _, turn = text.rpartition("=")
    try:
        return name, float(turn)
    except ValueError:
        raise ValueError(f"--period must look like wind=360, not {text!r}") from None


def _column(typed: str, columns: dict[str, Any]) -> str | int:
    names = (name for block in columns.values() for name in block.dtype.names)
    return next((str(name) for name in names if name.casefold() == typed.casefold()), typed)


def _one_or_many(names: Any) -> str | list[str]:
    return str(names[0]) if len(names) == 1 else list(names)


@contextmanager
def _exit_on(errors: tuple[type[Exception], ...], code: int) -> Iterator[None]:
    try:
        yield
    except errors as error:
        is_file = isinstance(error, OSError) and error.filename
        say([f"{error.filename}: {error.strerror}" if is_file else str(error)], kind="error")  # type: ignore[attr-defined]
        raise typer.Exit(code) from None
