"""`fewpair suggest`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import fewpair
from fewpair.cli import flags
from fewpair.common.errors import InputError


def suggest(
    model: Annotated[
        str, Argument(metavar="MODEL", help="A model folder. Leave it out to draw a random sample of POOL.")
    ],
    pool: Annotated[str, Argument(metavar="POOL", help="Texts to choose from.", show_default="stdin")] = "-",
    n: Annotated[int, Option("--lines", "-n", min=1, metavar="N", help="How many to choose.")] = 100,
    output: flags.Output = "-",
    words: Annotated[
        bool, Option("--words", help="List the unknown words to ask about, for update --lexicon.")
    ] = False,
    chapters: Annotated[bool, Option("--chapters", help="Rank whole chapters.")] = False,
    overwrite: flags.Overwrite = False,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    columns: flags.Column = None,
) -> None:
    """Choose the lines most worth having translated or labelled next, best first."""
    given = flags.passed(locals(), "words", "chapters")
    if words and chapters:
        raise InputError("Give --words or --chapters, not both.")
    if words:
        fewpair.suggest_words(**flags.passed(given, "threads"))
    elif chapters:
        fewpair.suggest_chapters(**flags.passed(given, "threads", "columns"))
    elif pool == "-" and not Path(model).is_dir():
        fewpair.suggest(None, model, **flags.passed(given, "model", "pool"))
    else:
        fewpair.suggest(**given)
