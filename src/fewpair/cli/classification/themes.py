"""`fewpair themes`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewpair.cli import flags
from fewpair.common.files import json_line, write_lines, writing


def themes(
    file: Annotated[
        str, Argument(metavar="FILE", help="Lines of text, or a table.", show_default="stdin")
    ] = "-",
    count: Annotated[
        int | None,
        Option("--themes", "-n", metavar="N", help="How many to look for.", show_default="up to 20"),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="CODEBOOK", help="A table to edit, for --classes.")
    ] = None,
    overwrite: flags.Overwrite = False,
    pretrained: Annotated[
        str | None, Option(metavar="NAME", help="A sentence encoder, which finds better themes.")
    ] = None,
    as_json: flags.Json = False,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    column: Annotated[
        str | None, Option("--columns", metavar="A", help="A table's column of texts, by name or number.")
    ] = None,
) -> None:
    """Propose a codebook: the themes of some texts, with their words, examples and rough shares."""
    from fewpair.api.classification import themes as api

    result = api.themes(
        file,
        count,
        output=output,
        overwrite=overwrite,
        pretrained=pretrained,
        threads=threads,
        encoding=encoding,
        columns=column,
    )
    with writing("-") as stream:
        write_lines(stream, [json_line(result.to_dict())] if as_json else str(result).splitlines())
