"""The command that weighs synergy against redundancy."""

from typing import Annotated

from typer import Option

import mutuality
from mutuality.cli.naming import Exclude, Only, columns, start_job
from mutuality.cli.options import Shared
from mutuality.cli.output import say
from mutuality.cli.spelling import UsageError


def synergy(
    options: Shared,
    x: Annotated[list[str] | None, columns("Repeat for several columns.", "-x")] = None,
    y: Annotated[list[str] | None, columns("Repeat for several columns.", "-y")] = None,
    z: Annotated[list[str] | None, columns("Repeat for several columns.", "-z")] = None,
    only: Only = None,
    exclude: Exclude = None,
    interval: Annotated[bool, Option("--interval", help="Add a 95% interval.")] = False,
) -> None:
    """Estimate the interaction information of -x, -y and -z, or a table's O-information."""
    if options.plot:
        raise UsageError("synergy gives one number, so it has no --plot")
    if x and y and z and not (only or exclude):
        job = start_job(options, [*x, *y, *z], None, None)
        tables = {"x": job.columns(x), "y": job.columns(y), "z": job.columns(z)}
        keywords = job.keywords(*tables.values())
        result = mutuality.interaction_information(*tables.values(), base=options.base, **keywords)
        tables["given"] = keywords["given"]
        measure = "interaction information (synergy is positive)"
    elif x or y or z or options.given:
        raise UsageError("name -x, -y and -z, with any --given, or else only the --columns")
    else:
        job = start_job(options, [], only, exclude or [])
        tables, keywords = {"columns": job.features}, job.keywords(job.features)
        del keywords["given"]
        result = mutuality.o_information(job.features, base=options.base, **keywords)
        measure = "O-information (redundancy is positive)"
    say(result.notes)
    record = {"measure": measure} | job.record(tables, result)
    if interval:
        record["low"], record["high"] = result.interval()
    options.destination.write_record(record, None)
