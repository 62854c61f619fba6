"""`fewpair sync`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from fewpair.cli import flags
from fewpair.cli.console import tell
from fewpair.common.files import write_lines, writing


def sync(
    project: Annotated[Path, Argument(metavar="[PROJECT]", help="The project's file.")] = Path(
        "fewpair.toml"
    ),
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
    from fewpair.api.translation.sync import sync

    result = sync(project, check=check, min_confidence=min_confidence, threads=threads, encoding=encoding)
    with writing(None) as stream:
        write_lines(stream, [json.dumps(asdict(result))] if as_json else str(result).splitlines())
    if check and result.changed:
        tell(f"fewpair sync would change {', '.join(result.changed)}.")
        raise Exit(1)
