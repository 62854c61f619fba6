"""`fewpair export`."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option

from fewpair.cli import flags
from fewpair.cli.console import tell
from fewpair.cli.output import write_lines, writing
from fewpair.common.errors import InputError


def export(
    model: flags.Model,
    dictionary: Annotated[
        Path | None, Option(metavar="FILE", help="Write each word's translations, or a cipher's key, as TSV.")
    ] = None,
    arpa: Annotated[Path | None, Option(metavar="FILE", help="Write the n-gram language model.")] = None,
    ctranslate2: Annotated[
        Path | None,
        Option("--ctranslate2", metavar="FOLDER", help="Write the Transformer, with its subwords."),
    ] = None,
    reverse: flags.Reverse = False,
    source: flags.From = None,
    target: flags.To = None,
) -> None:
    """Write the parts of a translator in formats that other tools read."""
    import fewpair
    from fewpair.translation import export
    from fewpair.translation.translator import Translator

    if not (dictionary or arpa or ctranslate2):
        raise InputError(
            "There is nothing to export. Give --dictionary FILE, --arpa FILE or --ctranslate2 FOLDER."
        )
    translator = fewpair.load(model)
    if not isinstance(translator, Translator):
        raise InputError(f"{model} is a classifier, and only a translator can be exported.")
    system = translator.direction(reverse, source, target).system
    wanted = [(dictionary, export.dictionary_lines), (arpa, export.language_model_lines)]
    # A part that the model lacks is refused before any file is written.
    files = [(path, lines_of(system)) for path, lines_of in wanted if path]
    if ctranslate2:
        _write_folder(ctranslate2, export.ctranslate2_writer(system))
    for path, lines in files:
        with writing(path) as stream:
            write_lines(stream, lines)
        tell(f"Wrote {path}.")


def _write_folder(path: Path, fill: Callable[[Path], None]) -> None:
    """The weights are moved in last, so a folder that has them is complete."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} is in the way. Choose a new or empty folder.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as scratch:
        (folder := Path(scratch, "model")).mkdir()
        fill(folder)
        path.mkdir(exist_ok=True)
        for file in sorted(folder.iterdir(), key=lambda each: each.name == "model.bin"):
            file.replace(path / file.name)
    tell(f"Wrote {path}.")
