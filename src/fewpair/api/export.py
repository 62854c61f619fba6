"""`fewpair.export`."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from fewpair.api.classification.classify_file import classifier_model
from fewpair.api.load import as_model, as_translator, name_of
from fewpair.common.errors import InputError, require_extra
from fewpair.common.files import PathLike, write_lines, writing
from fewpair.common.progress import log
from fewpair.corpus import check_output
from fewpair.corpus.output import write_table
from fewpair.corpus.sources import suffix_of
from fewpair.translation.export import ctranslate2_writer, dictionary_lines, language_model_lines
from fewpair.translation.translator import Translator

if TYPE_CHECKING:
    from fewpair.classification.estimator import Classifier

_TABLES = (".csv", ".xlsx", ".json", ".jsonl")


def export(
    model: "PathLike | Translator | Classifier",
    *,
    dictionary: PathLike | None = None,
    arpa: PathLike | None = None,
    ctranslate2: PathLike | None = None,
    onnx: PathLike | None = None,
    precision: float | None = None,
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
        onnx: A file for a linear classifier, as a graph that ONNX Runtime runs on raw texts.
        precision: Make that graph answer only where it can promise this precision, as `classify_file` does.
        reverse: Take the parts that translate from the target language to the source language.
        source: The domain or language that the parts translate from.
        target: The domain or language that they translate to.
    """
    named = [Path(path).resolve() for path in (dictionary, arpa, ctranslate2) if path]
    if len(set(named)) < len(named):
        raise InputError("Two of the exports have the same name. Give each its own.")
    check_output(dictionary, endings=[".tsv", *_TABLES])
    check_output(arpa, endings=[".arpa"])
    check_output(onnx, endings=[".onnx"])
    if onnx:
        if dictionary or arpa or ctranslate2 or reverse or source or target:
            raise InputError("--onnx is for a classifier, and the other options are for a translator.")
        return [_write_onnx(model, onnx, precision)]
    if precision is not None:
        raise InputError("--precision goes with --onnx FILE.")
    if not (dictionary or arpa or ctranslate2):
        raise InputError(
            "There is nothing to export. "
            "Give --dictionary FILE, --arpa FILE, --ctranslate2 FOLDER or --onnx FILE."
        )
    translator = as_translator(model, "Export it with --onnx FILE.")
    system = translator.direction(reverse, source, target).system
    wanted = [(dictionary, dictionary_lines), (arpa, language_model_lines)]
    # A part that the model lacks is refused before any file is written.
    files = [(path, lines_of(system)) for path, lines_of in wanted if path]
    if ctranslate2:
        _write_folder(Path(ctranslate2), ctranslate2_writer(system))
    for path, lines in files:
        if path is dictionary and suffix_of(path) in _TABLES:
            write_table(["source", "target", "probability"], (line.split("\t") for line in lines), path)
        else:
            with writing(path) as stream:
                write_lines(stream, lines)
        log.info("Wrote %s.", path)
    return [Path(path) for path in (dictionary, arpa, ctranslate2) if path]


def _write_onnx(model: "PathLike | Translator | Classifier", path: PathLike, precision: float | None) -> Path:
    if isinstance(loaded := as_model(model), Translator):
        raise InputError(
            f"{name_of(model)} is a translator, and --onnx is for a classifier. Try --ctranslate2."
        )
    require_extra("onnx", "onnx", "--onnx")
    from fewpair.classification.tools.onnx_export import to_onnx

    classifier = classifier_model(loaded)
    if precision is not None and (shortfall := classifier.calibration.shortfall(precision)):
        raise InputError(shortfall)
    with writing(path) as stream:
        stream.write(to_onnx(classifier, precision))
    log.info("Wrote %s.", path)
    return Path(path)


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
