"""The options that every command takes, written once."""

import dataclasses
import functools
import inspect
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

import mutuality
from mutuality.cli.output import Destination, Format, say
from mutuality.cli.spelling import Spelling, UsageError
from mutuality.parallel import Workers
from mutuality.settings import require_integer, require_number

if TYPE_CHECKING:
    from mutuality.estimators import Estimator

BAD_DATA, BAD_USAGE = 1, 2

_ESTIMATORS = (
    "auto, ksg, zhu-basic, zhu-mixed, zhu-ensemble, kde-mcd, kde-mve, kde-classical, "
    "gaussian, gaussian-copula or counts."
)


def _panel(title: str) -> Callable[..., Any]:
    return lambda text, *flags, **rest: Option(*flags, help=text, rich_help_panel=title, **rest)


_method, _output = _panel("Estimating"), _panel("Output")
_file = _panel("Reading the file (usually detected)")


@dataclasses.dataclass
class Shared:
    file: Annotated[
        Path,
        Argument(help="Text, packed or not; .parquet, .feather, .xlsx, .npy, .h5ad; - for stdin."),
    ]
    given: Annotated[list[str] | None, Option(metavar="COLUMN", help="Condition on this.")] = None
    estimator: Annotated[str, _method(_ESTIMATORS, metavar="NAME")] = "auto"
    k: Annotated[int | None, _method("Neighbours, for ksg and zhu-basic.", "-k")] = None
    base: Annotated[float, _method("Of the logarithm; 2 for bits.", show_default="e")] = math.e
    categorical: Annotated[
        list[str] | None, _method("Read this column as labels.", metavar="COLUMN")
    ] = None
    numeric: Annotated[
        list[str] | None, _method("Read this column as numbers.", metavar="COLUMN")
    ] = None
    period: Annotated[
        list[str] | None, _method("This column is an angle: wind=360.", metavar="COLUMN=TURN")
    ] = None
    duplicates: Annotated[
        Literal["auto", "keep", "drop"], _method("What to do with repeated rows.")
    ] = "auto"
    serial: Annotated[
        bool | None, _method("Whether the rows are a series in time.", show_default="detected")
    ] = None
    seed: Annotated[int, _method("For tie-breaking, fitting and resampling.")] = 0
    workers: Annotated[int | None, _method("The most threads to use.")] = None
    style: Annotated[Format, _output("By default, as -o's name ends.", "--format")] = None
    output: Annotated[Path | None, _output("Write to this file.", "-o", "--output")] = None
    plot: Annotated[Path | None, _output("Draw a picture: .png, .svg or .pdf.")] = None
    sep: Annotated[str | None, _file(r"The separator; \t for a tab.", metavar="CHAR")] = None
    decimal: Annotated[Literal[".", ","] | None, _file("The decimal mark.")] = None
    dates: Annotated[Literal["dmy", "mdy", "ymd"] | None, _file("Day, month or year first.")] = None
    skip: Annotated[int | None, _file("Lines above the header.", metavar="LINES")] = None
    no_header: Annotated[bool, _file("The first row is data.", "--no-header")] = False
    keep_rows: Annotated[
        bool | None, _file("Rows that seem to be comments or totals.", "--keep-rows/--drop-rows")
    ] = None
    transpose: Annotated[bool, _file("Each row is a variable.", "--transpose")] = False
    encoding: Annotated[str | None, _file("Such as utf-8 or cp1252.", metavar="NAME")] = None
    sheet: Annotated[str | None, _file("Of a workbook.", metavar="NAME")] = None
    layer: Annotated[str | None, _file("Of an .h5ad file, or raw.", metavar="NAME")] = None
    missing: Annotated[list[str] | None, _file("A value that means missing.", metavar="TEXT")] = (
        None
    )

    def __post_init__(self) -> None:
        """Refuse what is impossible before the file is read."""
        require_number("--base", self.base, above=1)
        require_integer("--seed", self.seed, at_least=0)
        Workers(self.workers)
        self.method = _estimator(self.estimator, self.k)
        self.periods = dict(map(_period, self.period or []))
        self.spelling = Spelling(
            self.sep,
            self.decimal,
            self.dates,
            self.skip,
            self.encoding,
            self.sheet,
            self.missing or [],
            has_header=not self.no_header,
            keeps_rows=self.keep_rows,
            is_transposed=self.transpose,
            layer=self.layer,
        )
        self.destination = Destination(self.style, self.output, self.plot)
        self.destination.require_apart_from(self.file)


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of `Shared` in place of the command's first parameter."""
    shared = inspect.signature(Shared).parameters
    own = list(inspect.signature(command).parameters.values())[1:]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        with exit_on((ValueError, TypeError), BAD_USAGE):
            options = Shared(**{name: values.pop(name) for name in shared})
            if options.destination.is_graph and command.__name__ != "network":
                raise ValueError("only the command network writes GraphML")
        with (
            exit_on((ValueError, OSError, MemoryError), BAD_DATA),
            exit_on((UsageError, ImportError), BAD_USAGE),
        ):
            command(options, **values)

    parameters = [one.replace(kind=one.KEYWORD_ONLY) for one in (*own, *shared.values())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run


@contextmanager
def exit_on(errors: tuple[type[Exception], ...], code: int) -> Iterator[None]:
    try:
        yield
    except errors as error:
        say([_message(error)], kind="error")
        raise typer.Exit(code) from None


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError) and not isinstance(error, ValueError):
        return "the job ran out of memory. Use fewer rows or columns"
    return str(error)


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
