"""`fewpair sync`."""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Exit, Option

import fewpair
from fewpair.cli import flags
from fewpair.cli.console import show, tell


def sync(
    project: Annotated[str, Argument(metavar="[PROJECT]", help="The project's file.")] = "fewpair.toml",
    check: Annotated[bool, Option("--check", help="Change nothing, and exit with 1 if a run would.")] = False,
    min_confidence: Annotated[
        float | None,
        Option(metavar="C", help="Leave an entry empty if its confidence, from 0 to 1, is lower."),
    ] = None,
    as_json: flags.Json = False,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
) -> None:
    """Bring a project's translations up to date: learn from people's work, and draft what is missing."""
    result = fewpair.sync(**flags.passed(locals(), "as_json"))
    show([json.dumps(asdict(result))] if as_json else str(result).splitlines())
    if check and result.changed:
        tell(f"fewpair sync would change {', '.join(result.changed)}.")
        raise Exit(1)
