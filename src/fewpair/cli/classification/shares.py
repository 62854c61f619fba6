"""`fewpair shares`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewpair.cli import flags
from fewpair.common.files import json_line, write_lines, writing


def shares(
    model: flags.Model,
    file: Annotated[
        str, Argument(metavar="FILE", help="Lines of text, or a table.", show_default="stdin")
    ] = "-",
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Also for each of its values, or as in date:week. May be repeated."),
    ] = None,
    against: Annotated[
        Path | None, Option(metavar="FILE", help="Earlier texts, to give each change with an interval.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="TABLE", help="Also write the figures as CSV or xlsx.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Also write one HTML page with charts and examples.")
    ] = None,
    as_json: flags.Json = False,
    encoding: flags.Encoding = None,
    column: Annotated[
        str | None, Option("--columns", metavar="A", help="A table's column of texts, by name or number.")
    ] = None,
) -> None:
    """Estimate how common each class is, with intervals that allow for the model's errors."""
    from fewpair.api.classification import shares as api

    ways = list(dict.fromkeys(by or ()))
    result = api.shares(
        model,
        file,
        by=ways[0] if len(ways) == 1 else ways or None,
        against=against,
        output=output,
        report=report,
        encoding=encoding,
        columns=column,
    )
    with writing("-") as stream:
        write_lines(stream, [json_line(result.to_dict())] if as_json else str(result).splitlines())
