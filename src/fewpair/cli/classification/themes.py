"""`fewpair themes`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import fewpair
from fewpair.cli import flags
from fewpair.cli.console import show
from fewpair.common.files import json_line


def themes(
    file: flags.Texts = "-",
    n: Annotated[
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
    columns: flags.Column = None,
) -> None:
    """Propose a codebook: the themes of some texts, with their words, examples and rough shares."""
    result = fewpair.themes(**flags.passed(locals(), "as_json"))
    show([json_line(result.to_dict())] if as_json else str(result).splitlines())
