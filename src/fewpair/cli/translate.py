"""`fewpair translate`."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from fewpair.cli import flags
from fewpair.cli.output import fills, json_line, write_lines, writing
from fewpair.errors import InputError
from fewpair.progress import log, task

if TYPE_CHECKING:
    from fewpair.corpus import Catalogue, Document, Reading, Table
    from fewpair.translation import Translation

Translate = Callable[[list[str]], list["Translation"]]


def translate(
    model: flags.Model,
    file: Annotated[
        str,
        Argument(metavar="FILE", help="Lines of text, a table, or a PO or XLIFF file.", show_default="stdin"),
    ] = "-",
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="The file to write.", show_default="stdout")
    ] = None,
    reverse: flags.Reverse = False,
    nbest: Annotated[int, Option(min=1, metavar="N", help="Give up to N translations of each text.")] = 1,
    glossary: Annotated[
        Path | None, Option(metavar="FILE", help="Terms of the input, each with what it must become.")
    ] = None,
    strength: Annotated[
        float, Option(metavar="X", help="For a change of style: above 1 changes more and keeps less.")
    ] = 1.0,
    as_json: flags.Json = False,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    column: Annotated[
        str | None, Option("--columns", metavar="A", help="A table's column to translate, by name or number.")
    ] = None,
) -> None:
    """Translate lines of text, a column of a table, or the empty entries of a PO or XLIFF file."""
    from fewpair import api
    from fewpair.compute import using_threads
    from fewpair.corpus import Reading, open_document, read_pairs
    from fewpair.translator import Translator

    translator = api.load(model)
    if not isinstance(translator, Translator):
        raise InputError(f"{model} is a classifier. Use it with: fewpair classify {model}")
    languages = [translator.source_lang, translator.target_lang][:: -1 if reverse else 1]
    reading = Reading(encoding, column, *languages)
    terms = read_pairs(glossary, Reading(None, None, *languages)).items if glossary else None
    run = partial(translator.translate, reverse=reverse, nbest=nbest, glossary=terms, strength=strength)
    run([])  # A fault in the arguments shows at once, not after the first line of a pipe.
    document = open_document(file, reading)
    is_filled = fills(document, output, as_json)
    with using_threads(threads), writing(output) as stream:
        if is_filled:
            stream.write(_filled(document, run, reading, nbest))
        else:
            for batch in _translated(document, run, shown=output is not None):
                write_lines(
                    stream,
                    (json_line(_fields(each, nbest)) if as_json else _line(each, nbest) for each in batch),
                )


def _translated(document: "Document", run: Translate, shown: bool) -> Iterator[list["Translation"]]:
    if not shown:  # A bar would mix with results on the terminal.
        yield from map(run, document.batches())
        return
    with task(f"Translating {document.name}", len(document.texts) or None) as advance:
        for texts in document.batches():
            yield run(texts)
            advance(len(texts))


def _filled(document: "Document", run: Translate, reading: "Reading", nbest: int) -> bytes:
    from fewpair.corpus import Catalogue, Table

    if isinstance(document, Catalogue):
        _check_catalogue(document, reading, nbest)
    translations = [each for batch in _translated(document, run, shown=True) for each in batch]
    if isinstance(document, Table):
        return _with_columns(document, translations, reading.target_lang or "translation", nbest)
    assert isinstance(document, Catalogue)
    log.info("Filled %d empty texts, and marked their entries for review.", len(translations))
    return document.with_translations([each.text for each in translations])


def _check_catalogue(catalogue: "Catalogue", reading: "Reading", nbest: int) -> None:
    from fewpair.corpus.languages import likeness

    if nbest > 1:
        raise InputError(
            f"An entry of {catalogue.name} holds one translation. Leave out --nbest, or add --json."
        )
    wanted = catalogue.blanks.languages[1]
    if wanted and reading.target_lang and not likeness(wanted, reading.target_lang):
        hint = " Did you mean --reverse?" * bool(likeness(wanted, reading.source_lang))
        log.warning(
            "%s asks for %s, and the model writes %s.%s", catalogue.name, wanted, reading.target_lang, hint
        )


def _with_columns(table: "Table", translations: list["Translation"], name: str, nbest: int) -> bytes:
    ranked = [_texts(each) for each in translations]
    columns = {
        f"{name} ({rank + 1})" if rank else name: [
            texts[rank] if rank < len(texts) else "" for texts in ranked
        ]
        for rank in range(min(nbest, max(map(len, ranked), default=1)))
    }
    return table.with_columns(columns)


def _texts(translation: "Translation") -> list[str]:
    return [each.text for each in (translation, *translation.alternatives)]


def _line(translation: "Translation", nbest: int) -> str:
    if nbest == 1:
        return translation.text
    return "\t".join(text.replace("\t", " ") for text in _texts(translation))


def _fields(translation: "Translation", nbest: int = 1) -> dict[str, Any]:
    fields = {
        name: getattr(translation, name)
        for name in ("text", "scores", "confidence", "unfamiliar", "alignment")
    }
    return fields | ({"alternatives": list(map(_fields, translation.alternatives))} if nbest > 1 else {})
