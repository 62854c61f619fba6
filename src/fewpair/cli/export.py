"""`fewpair export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from fewpair.cli import flags
from fewpair.cli.console import tell
from fewpair.cli.output import write_lines, writing
from fewpair.errors import InputError


def export(
    model: flags.Model,
    dictionary: Annotated[
        Path | None, Option(metavar="FILE", help="Write each word's translations, or a cipher's key, as TSV.")
    ] = None,
    arpa: Annotated[Path | None, Option(metavar="FILE", help="Write the n-gram language model.")] = None,
    reverse: flags.Reverse = False,
) -> None:
    """Write the parts of a translator in formats that other tools read."""
    from fewpair import api
    from fewpair.recipes import exports
    from fewpair.translator import Translator

    if not (dictionary or arpa):
        raise InputError("There is nothing to export. Give --dictionary FILE or --arpa FILE.")
    translator = api.load(model)
    if not isinstance(translator, Translator):
        raise InputError(f"{model} is a classifier, and only a translator can be exported.")
    system = translator.direction(reverse).system
    wanted = [(dictionary, exports.dictionary_lines), (arpa, exports.language_model_lines)]
    # A part that the model lacks is refused before any file is written.
    for path, lines in [(path, lines_of(system)) for path, lines_of in wanted if path]:
        with writing(path) as stream:
            write_lines(stream, lines)
        tell(f"Wrote {path}.")
