"""`fewpair.export`."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from fewpair.api.load import as_translator
from fewpair.common.errors import InputError
from fewpair.common.files import PathLike, write_lines, writing
from fewpair.common.progress import log
from fewpair.translation.export import ctranslate2_writer, dictionary_lines, language_model_lines
from fewpair.translation.translator import Translator


def export(
    model: PathLike | Translator,
    *,
    dictionary: PathLike | None = None,
    arpa: PathLike | None = None,
    ctranslate2: PathLike | None = None,
    reverse: bool = False,
    source: str | None = None,
    target: str | None = None,
) -> list[Path]:
    """Write parts of a model in formats that other tools read, and return the paths written.

    Args:
        model: A model, or its folder.
        dictionary: A TSV file for each word's translations, or for a cipher's key.
        arpa: A file for the n-gram language model.
        ctranslate2: A folder for the Transformer, with its subwords.
        reverse: Take the parts that translate from the target language to the source language.
        source: The domain or language that the parts translate from.
        target: The domain or language that they translate to.
    """
    if not (dictionary or arpa or ctranslate2):
        raise InputError(
            "There is nothing to export. Give --dictionary FILE, --arpa FILE or --ctranslate2 FOLDER."
        )
    translator = as_translator(model, "Only a translator can be exported.")
    system = translator.direction(reverse, source, target).system
    wanted = [(dictionary, dictionary_lines), (arpa, language_model_lines)]
    # A part that the model lacks is refused before any file is written.
    files = [(path, lines_of(system)) for path, lines_of in wanted if path]
    if ctranslate2:
        _write_folder(Path(ctranslate2), ctranslate2_writer(system))
    for path, lines in files:
        with writing(path) as stream:
            write_lines(stream, lines)
        log.info("Wrote %s.", path)
    return [Path(path) for path in (dictionary, arpa, ctranslate2) if path]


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
    log.info("Wrote %s.", path)
