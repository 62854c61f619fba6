"""`fewpair shares`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import fewpair
from fewpair.cli import flags
from fewpair.cli.console import show
from fewpair.common.files import json_line


def shares(
    model: flags.Model,
    file: flags.Texts = "-",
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
    overwrite: flags.Overwrite = False,
    as_json: flags.Json = False,
    encoding: flags.Encoding = None,
    columns: flags.Column = None,
) -> None:
    """Estimate how common each class is, with intervals that allow for the model's errors."""
    ways = list(dict.fromkeys(by or ()))
    result = fewpair.shares(
        **flags.passed(locals(), "as_json", "ways", by=ways[0] if len(ways) == 1 else ways or None)
    )
    show([json_line(result.to_dict())] if as_json else str(result).splitlines())
