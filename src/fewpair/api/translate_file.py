"""`fewpair.translate_file`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import Any

from numpy.random import default_rng

from fewpair.api.load import as_translator, name_of
from fewpair.common.compute import using_threads
from fewpair.common.errors import InputError
from fewpair.common.files import Output, PathLike, json_line, writing
from fewpair.common.progress import log, task
from fewpair.common.workers import in_processes
from fewpair.corpus import Catalogue, Document, ReadOptions, open_document, read_pairs
from fewpair.corpus.languages import likeness
from fewpair.corpus.output import Answer, fills, write_answers
from fewpair.corpus.streams import Input
from fewpair.translation.result import Translation
from fewpair.translation.translator import Translator


@dataclass
class TranslatedFile:
    """What `translate_file` did."""

    texts: int = 0
    """How many lines, cells or entries were translated."""
    content: bytes | None = None
    """The result, if no `output` was given."""


def translate_file(
    model: PathLike | Translator,
    file: Input,
    output: Output | None = None,
    *,
    reverse: bool = False,
    source: str | None = None,
    target: str | None = None,
    nbest: int = 1,
    glossary: PathLike | Mapping[str, str] | Iterable[tuple[str, str]] | None = None,
    strength: float = 1.0,
    sample: bool = False,
    seed: int | None = None,
    as_json: bool = False,
    threads: int | None = None,
    encoding: str | None = None,
    columns: str | None = None,
) -> TranslatedFile:
    """Translate lines of text, a column of a table, or the empty entries of a PO or XLIFF file.

    Args:
        model: A translator, or its folder.
        file: A file's name, "-" for standard input, a file's bytes, an open binary file, or a list of lines.
        output: A file's name, whose ending decides the format, "-" for standard output, or an open binary
            file. Without it, the result is returned.
        reverse: Translate from the target language to the source language.
        source: The domain or language of the input.
        target: The domain or language of the output.
        nbest: Give up to this many translations of each text.
        glossary: Terms of the input, each with what it must become.
        strength: For a change of style, a value above 1 changes more and keeps less.
        sample: Draw from the model, in place of its best output.
        seed: Makes `sample` repeatable.
        as_json: Write one JSON object for each text, with its scores and alignment.
        threads: How many cores to use. The default is all.
        encoding: The file's encoding, if it is not found.
        columns: A table's column to translate, by name or number.

    Raises:
        InputError: The file cannot be read, or the output's name does not suit it.
    """
    if seed is not None and not sample:
        raise InputError("--seed is for --sample. Without it, translation has no random choices.")
    translator = as_translator(model, f"Use it with: fewpair classify {name_of(model)}")
    names = [translator.source_lang, translator.target_lang, *translator.domains[2:]]
    languages = [names[side] for side in translator.way(reverse, source, target)]
    read_options = ReadOptions(encoding, columns, *languages)
    terms = read_pairs(glossary, ReadOptions(None, None, *languages)).items if glossary else None
    settings: dict[str, Any] = {
        "reverse": reverse,
        "source": source,
        "target": target,
        "nbest": nbest,
        "strength": strength,
    }
    translate: Callable[[list[str]], list[Translation]] = partial(
        translator.translate, glossary=terms, sample=sample, seed=default_rng(seed), **settings
    )
    translate([])  # A fault in the arguments shows at once, not after the first line of a pipe.
    document = open_document(file, read_options)
    result, memory = TranslatedFile(), BytesIO()
    output = output or memory

    def answer(texts: list[str]) -> list[Answer]:
        return [_answer(each, nbest, as_json) for each in translate(texts)]

    is_filled = fills(document, output, as_json)
    # A pipe's writer may wait for each answer, and draws come from one generator in order.
    mapped: Callable[..., Iterator[list[Answer]]] = map if document.may_wait or sample else in_processes
    batches = _counted(mapped(answer, document.batches()), document, result, is_filled or str(output) != "-")
    with using_threads(threads):
        if is_filled and isinstance(document, Catalogue):
            _check_catalogue(document, read_options, nbest)
            with writing(output) as stream:
                stream.write(document.with_translations([each.line for batch in batches for each in batch]))
            log.info("Filled %d empty texts, and marked their entries for review.", result.texts)
        else:
            name = read_options.target_lang or "translation"
            titles = [name, *(f"{name} ({rank})" for rank in range(2, nbest + 1))]
            write_answers(document, batches, titles, output, as_json)
    result.content = memory.getvalue() if output is memory else None
    return result


def _counted(
    batches: Iterator[list[Answer]], document: Document, result: TranslatedFile, shows_progress: bool
) -> Iterator[list[Answer]]:
    """A progress bar would mix with lines that go to the terminal."""
    progress = task(f"Translating {document.name}", len(document.texts) or None)
    with progress if shows_progress else nullcontext(lambda _: None) as advance:
        for batch in batches:
            yield batch
            result.texts += len(batch)
            advance(len(batch))


def _check_catalogue(catalogue: Catalogue, read_options: ReadOptions, nbest: int) -> None:
    name, wanted, written = catalogue.name, catalogue.blanks.languages[1], read_options.target_lang
    if nbest > 1:
        raise InputError(f"An entry of {name} holds one translation. Leave out --nbest, or add --json.")
    if wanted and written and not likeness(wanted, written):
        hint = " Did you mean --reverse?" if likeness(wanted, read_options.source_lang) else ""
        log.warning("%s asks for %s, and the model writes %s.%s", name, wanted, written, hint)


def _answer(translation: Translation, nbest: int, as_json: bool) -> Answer:
    texts = [each.text for each in (translation, *translation.alternatives)]
    if as_json:
        return Answer(json_line(translation.as_json(nbest > 1)), texts)
    return Answer("\t".join(text.replace("\t", " ") for text in texts) if nbest > 1 else texts[0], texts)
