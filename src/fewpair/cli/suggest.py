"""`fewpair suggest`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewpair.cli import flags


def suggest(
    model: Annotated[
        str, Argument(metavar="MODEL", help="A model folder. Leave it out to draw a random sample of POOL.")
    ],
    pool: Annotated[str, Argument(metavar="POOL", help="Texts to choose from.", show_default="stdin")] = "-",
    count: Annotated[int, Option("--lines", "-n", min=1, metavar="N", help="How many to choose.")] = 100,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="The file to write.", show_default="stdout")
    ] = None,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    column: Annotated[
        str | None, Option("--columns", metavar="A", help="A table's column to read, by name or number.")
    ] = None,
) -> None:
    """Choose the lines most worth having translated or labelled next, best first."""
    from fewpair.api import suggest as api

    is_pool = pool == "-" and not Path(model).is_dir()
    api.suggest(
        None if is_pool else model,
        model if is_pool else pool,
        count,
        output=output or "-",
        threads=threads,
        encoding=encoding,
        columns=column,
    )
