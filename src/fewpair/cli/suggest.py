"""`fewpair suggest`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewpair.cli import flags
from fewpair.cli.output import write_lines, writing
from fewpair.errors import InputError
from fewpair.progress import log


def suggest(
    model: flags.Model,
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
    from fewpair import api
    from fewpair.compute import using_threads
    from fewpair.corpus import Reading, read_text
    from fewpair.recipes.suggestion import to_label, to_translate
    from fewpair.translator import Translator

    if output and output.resolve() == Path(pool).resolve():
        raise InputError(f"The results would replace the pool, {output}. Name another file after -o.")
    loaded = api.load(model)
    with using_threads(threads), writing(output) as stream:
        if isinstance(loaded, Translator):
            reading = Reading(encoding, column, loaded.source_lang, loaded.target_lang)
            chosen = to_translate(loaded, read_text(pool, reading).items, count)
        else:
            chosen = to_label(loaded.model_, read_text(pool, Reading(encoding, column)).items, count)
        write_lines(stream, chosen)
    if len(chosen) < count:
        log.warning("The pool has only %d different lines that are new to the model.", len(chosen))
