"""`fewpair shares`."""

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
        str | None, Option(metavar="COLUMN", help="Also give the shares for each of its values.")
    ] = None,
    as_json: flags.Json = False,
    encoding: flags.Encoding = None,
    column: Annotated[
        str | None, Option("--columns", metavar="A", help="A table's column of texts, by name or number.")
    ] = None,
) -> None:
    """Estimate how common each class is, with intervals that allow for the model's errors."""
    from fewpair.api import shares as api

    result = api.shares(model, file, by=by, encoding=encoding, columns=column)
    with writing("-") as stream:
        write_lines(stream, [json_line(result.to_dict())] if as_json else str(result).splitlines())
