"""`fewpair translate`."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Option

from fewpair.cli import flags
from fewpair.cli.output import fills, json_line, write_lines, writing
from fewpair.common.errors import InputError
from fewpair.common.progress import log, task

if TYPE_CHECKING:
    from fewpair.corpus import Catalogue, Document, ReadOptions, Table
    from fewpair.translation.result import Translation

Translate = Callable[[list[str]], list["Translation"]]
Answer = TypeVar("Answer")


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
    source: flags.From = None,
    target: flags.To = None,
    nbest: Annotated[int, Option(min=1, metavar="N", help="Give up to N translations of each text.")] = 1,
    glossary: Annotated[
        Path | None, Option(metavar="FILE", help="Terms of the input, each with what it must become.")
    ] = None,
    strength: Annotated[
        float, Option(metavar="X", help="For a change of style: above 1 changes more and keeps less.")
    ] = 1.0,
    sample: Annotated[
        bool, Option("--sample", help="Draw from the model, in place of its best output.")
    ] = False,
    seed: Annotated[int | None, Option(min=0, metavar="N", help="Makes --sample repeatable.")] = None,
    as_json: flags.Json = False,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    column: Annotated[
        str | None, Option("--columns", metavar="A", help="A table's column to translate, by name or number.")
    ] = None,
) -> None:
    """Translate lines of text, a column of a table, or the empty entries of a PO or XLIFF file."""
    from numpy.random import default_rng

    import fewpair
    from fewpair.cli.workers import in_processes
    from fewpair.common.compute import using_threads
    from fewpair.corpus import ReadOptions, open_document, read_pairs
    from fewpair.corpus.streams import Stream
    from fewpair.translation.translator import Translator

    if seed is not None and not sample:
        raise InputError("--seed is for --sample. Without it, translation has no random choices.")
    translator = fewpair.load(model)
    if not isinstance(translator, Translator):
        raise InputError(f"{model} is a classifier. Use it with: fewpair classify {model}")
    names = [translator.source_lang, translator.target_lang, *translator.domains[2:]]
    languages = [names[side] for side in translator.way(reverse, source, target)]
    read_options = ReadOptions(encoding, column, *languages)
    terms = read_pairs(glossary, ReadOptions(None, None, *languages)).items if glossary else None
    run = partial(
        translator.translate,
        reverse=reverse,
        source=source,
        target=target,
        nbest=nbest,
        glossary=terms,
        strength=strength,
        sample=sample,
        seed=default_rng(seed),
    )
    run([])  # A fault in the arguments shows at once, not after the first line of a pipe.
    document = open_document(file, read_options)
    is_filled = fills(document, output, as_json)

    def lines(texts: list[str]) -> list[str]:
        return [json_line(_fields(each, nbest)) if as_json else _line(each, nbest) for each in run(texts)]

    with using_threads(threads), writing(output) as stream:
        if is_filled:
            stream.write(_filled(document, run, read_options, nbest))
        else:
            may_wait = isinstance(document, Stream) and document.may_wait
            # Draws come from one generator, in order.
            answers = (map if may_wait or sample else in_processes)(lines, document.batches())
            # A bar would mix with results on the terminal.
            for batch in answers if output is None else _with_bar(document, answers):
                write_lines(stream, batch)


def _with_bar(document: "Document", answers: Iterator[list[Answer]]) -> Iterator[list[Answer]]:
    with task(f"Translating {document.name}", len(document.texts) or None) as advance:
        for batch in answers:
            yield batch
            advance(len(batch))


def _filled(document: "Document", run: Translate, read_options: "ReadOptions", nbest: int) -> bytes:
    from fewpair.corpus import Catalogue, Table

    if isinstance(document, Catalogue):
        _check_catalogue(document, read_options, nbest)
    translations = [each for batch in _with_bar(document, map(run, document.batches())) for each in batch]
    if isinstance(document, Table):
        return _with_columns(document, translations, read_options.target_lang or "translation", nbest)
    assert isinstance(document, Catalogue)
    log.info("Filled %d empty texts, and marked their entries for review.", len(translations))
    return document.with_translations([each.text for each in translations])


def _check_catalogue(catalogue: "Catalogue", read_options: "ReadOptions", nbest: int) -> None:
    from fewpair.corpus.languages import likeness

    if nbest > 1:
        raise InputError(
            f"An entry of {catalogue.name} holds one translation. Leave out --nbest, or add --json."
        )
    wanted = catalogue.blanks.languages[1]
    if wanted and read_options.target_lang and not likeness(wanted, read_options.target_lang):
        hint = " Did you mean --reverse?" * bool(likeness(wanted, read_options.source_lang))
        log.warning(
            "%s asks for %s, and the model writes %s.%s",
            catalogue.name,
            wanted,
            read_options.target_lang,
            hint,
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
