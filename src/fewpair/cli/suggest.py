"""`fewpair suggest`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fewpair.cli import flags
from fewpair.common.errors import InputError


def suggest(
    model: Annotated[
        str, Argument(metavar="MODEL", help="A model folder. Leave it out to draw a random sample of POOL.")
    ],
    pool: Annotated[str, Argument(metavar="POOL", help="Texts to choose from.", show_default="stdin")] = "-",
    count: Annotated[int, Option("--lines", "-n", min=1, metavar="N", help="How many to choose.")] = 100,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="The file to write.", show_default="stdout")
    ] = None,
    words: Annotated[
        bool, Option("--words", help="List the unknown words to ask about, for update --lexicon.")
    ] = False,
    chapters: Annotated[bool, Option("--chapters", help="Rank whole chapters.")] = False,
    overwrite: flags.Overwrite = False,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    column: Annotated[
        str | None, Option("--columns", metavar="A", help="A table's column to read, by name or number.")
    ] = None,
) -> None:
    """Choose the lines most worth having translated or labelled next, best first."""
    from fewpair.api import suggest as api

    shared: dict[str, Any] = {"output": output or "-", "overwrite": overwrite, "encoding": encoding}
    if words and chapters:
        raise InputError("Give --words or --chapters, not both.")
    if words:
        api.suggest_words(model, pool, count, columns=column, **shared)
    elif chapters:
        api.suggest_chapters(model, pool, count, **shared)
    elif pool == "-" and not Path(model).is_dir():
        api.suggest(None, model, count, threads=threads, columns=column, **shared)
    else:
        api.suggest(model, pool, count, threads=threads, columns=column, **shared)
