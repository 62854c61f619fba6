"""`fewpair suggest`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewpair.cli import flags
from fewpair.cli.output import write_lines, writing
from fewpair.common.errors import InputError
from fewpair.common.progress import log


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
    import fewpair
    from fewpair.classification.suggest import to_label
    from fewpair.common.compute import using_threads
    from fewpair.corpus import ReadOptions, read_text
    from fewpair.translation.suggest import to_translate
    from fewpair.translation.translator import Translator

    if output and output.resolve() == Path(pool).resolve():
        raise InputError(f"The results would replace the pool, {output}. Name another file after -o.")
    loaded = fewpair.load(model)
    with using_threads(threads), writing(output) as stream:
        if isinstance(loaded, Translator):
            read_options = ReadOptions(encoding, column, loaded.source_lang, loaded.target_lang)
            chosen = to_translate(loaded, read_text(pool, read_options).items, count)
        else:
            chosen = to_label(loaded.model_, read_text(pool, ReadOptions(encoding, column)).items, count)
        write_lines(stream, chosen)
    if len(chosen) < count:
        log.warning("The pool has only %d different lines that are new to the model.", len(chosen))
