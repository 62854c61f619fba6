"""`fewpair.translate_file`."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar

from numpy.random import default_rng

from fewpair.api.load import as_translator, name_of
from fewpair.common.compute import using_threads
from fewpair.common.errors import InputError
from fewpair.common.files import Output, PathLike, json_line
from fewpair.common.progress import amount, log, task
from fewpair.common.workers import in_processes
from fewpair.corpus import (
    Catalogue,
    Document,
    ReadOptions,
    Segmented,
    check_output,
    open_document,
    read_terms,
)
from fewpair.corpus.documents import TableWithBlanks, check_language
from fewpair.corpus.folders import files_to_translate
from fewpair.corpus.output import Answer, kind_of_output, write_answers, write_filled
from fewpair.corpus.streams import Input
from fewpair.text.glossary import Glossary
from fewpair.text.repair import keeps_spans
from fewpair.translation.result import Translation
from fewpair.translation.translator import Translator

Result = TypeVar("Result")
SHOWN_FAILURES = 5


@dataclass
class TranslatedFile:
    """What `translate_file` did."""

    texts: int = 0
    """How many lines, cells or segments were translated."""
    failed: list[str] = field(default_factory=list)
    """The keys of the segments that kept their source, since their translation failed the last check."""
    notes: Counter[str] = field(default_factory=Counter)
    """How many translations came with each note, such as that a chat server did not answer."""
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
    format: str | None = None,
    llm: str | None = None,
    device: str | None = None,
) -> TranslatedFile:
    """Translate the text of a file, and keep all else in it as it was.

    The file may hold lines, a table, a catalogue, app strings, subtitles, scripture or a document.

    Args:
        model: A translator, or its folder.
        file: A file's name, "-" for standard input, a file's bytes, an open binary file, or a list of lines.
            A folder's files are translated into the folder `output`.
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
        columns: A table's column to translate, by name or number. A second one gets the translations in its
            blank cells.
        format: The file's format, such as "srt" or "text", if its name and content do not tell.
        llm: For a model that was trained with `llm`: the chat server's address. The texts are sent to it.
        device: Where the model's pretrained parts run, such as "cuda".

    Raises:
        InputError: The file cannot be read, or the output's name does not suit it.
    """
    if seed is not None and not sample:
        raise InputError("--seed is for --sample. Without it, translation has no random choices.")
    check_output(output, glossary)
    translator = as_translator(model, f"Use it with: fewpair classify {name_of(model)}")
    names = [translator.source_lang, translator.target_lang, *translator.domains[2:]]
    languages = [names[side] for side in translator.way(reverse, source, target)]
    read_options = ReadOptions(encoding, columns, languages[0], languages[1], format)
    direction = translator.direction(reverse, source, target)
    entries = (
        read_terms(glossary, ReadOptions(None, None, languages[0], languages[1])).items if glossary else None
    )
    terms = Glossary(entries, direction.source_spaced) if entries else None
    settings: dict[str, Any] = {"reverse": reverse, "source": source, "target": target, "nbest": nbest}
    settings |= {"strength": strength, "llm": llm, "device": device}
    translate: Callable[[list[str]], list[Translation]] = partial(
        translator.translate, glossary=terms, sample=sample, seed=default_rng(seed), **settings
    )
    translate([])  # A fault in the arguments shows at once, not after the first line of a pipe.
    # A glossary's term may rightly add or replace a number.
    protected = [kind for kind in direction.policy.copy if not (terms and kind == "number")]
    # Draws come from one generator in order, and neither a server nor a GPU gains from more processes.
    job = _Job(
        translate, read_options, protected, nbest, as_json, in_one_process=bool(sample or llm or device)
    )
    memory = BytesIO()
    with using_threads(threads):
        if isinstance(file, str | os.PathLike) and Path(file).is_dir():
            job.translate_folder(Path(file), output)
        else:
            job.translate_document(open_document(file, read_options), memory if output is None else output)
    for note, count in job.result.notes.items():
        log.warning("%d of the texts: %s", count, note)
    job.result.content = memory.getvalue() if output is None else None
    return job.result


@dataclass
class _Job:
    translate: Callable[[list[str]], list[Translation]]
    read_options: ReadOptions
    protected: list[str]
    """The kinds of span that must come out as they went in."""
    nbest: int
    as_json: bool
    in_one_process: bool
    result: TranslatedFile = field(default_factory=TranslatedFile)

    def translate_folder(self, folder: Path, output: Output | None) -> None:
        """Every file is read before any is written, so that a damaged one stops the run at once."""
        if not isinstance(output, str | os.PathLike) or str(output) == "-" or Path(output).is_file():
            raise InputError(f"{folder} is a folder. Name a folder for its translations after -o.")
        if Path(output).resolve() == folder.resolve():
            raise InputError(f"The results would replace the input, {folder}. Name another folder after -o.")
        paths = files_to_translate(folder, but_for=Path(output))
        documents = [open_document(path, self.read_options) for path in paths]
        for path, document in zip(paths, documents, strict=True):
            target = Path(output) / path.relative_to(folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            self.translate_document(
                document, target.with_name(f"{path.name}.jsonl") if self.as_json else target
            )

    def translate_document(self, document: Document, output: Output) -> None:
        kind = kind_of_output(document, output, self.as_json)
        blanks = document.whole() if kind == "filled" and self.nbest == 1 else document
        if kind == "filled" and isinstance(document, Segmented):
            self._fill(document, output)
        elif isinstance(blanks, TableWithBlanks):
            texts = [each.line for batch in self._mapped(self._answers, blanks) for each in batch]
            write_filled(blanks, blanks.with_translations(texts), output)
            log.info("Filled %d blank cells of %s.", len(texts), blanks.layouts[0].title_of(blanks.column))
        else:
            name = self.read_options.target_lang or "translation"
            names = [name, *(f"{name} ({rank})" for rank in range(2, self.nbest + 1))]
            # A progress bar would mix with lines that go to the terminal.
            batches = self._mapped(self._answers, document, is_quiet=kind == "lines" and str(output) == "-")
            write_answers(
                document, batches, names, output, self.as_json, self.read_options.source_lang or "source"
            )

    def _fill(self, document: Segmented, output: Output) -> None:
        if self.nbest > 1:
            raise InputError(
                f"An entry of {document.name} holds one translation. Leave out --nbest, or add --json."
            )
        check_language(document, *self.read_options.languages)
        content, failed = document.filled(
            [text for batch in self._mapped(self._checked, document) for text in batch]
        )
        write_filled(document, content, output)
        done, keys = len(document.texts) - len(failed), [document.keys[index] for index in failed]
        self.result.texts -= len(failed)
        self.result.failed += keys
        if isinstance(document, Catalogue):
            log.info("Filled %s, marked for review.", amount(done, "empty text"))
        else:
            log.info("%s: translated %s.", document.name, amount(done, "segment"))
        if failed:
            shown = "; ".join(key[:60] for key in keys[:SHOWN_FAILURES])
            log.warning(
                "%s: kept the source of %d segments, whose drafts broke a placeholder or markup: %s%s",
                *(document.name, len(failed), shown, "; ..." if len(keys) > SHOWN_FAILURES else ""),
            )
        for note in document.parsed.notes:
            log.warning("%s: %s", document.name, note)

    def _mapped(
        self, work: Callable[[list[str]], list[Result]], document: Document, is_quiet: bool = False
    ) -> Iterator[list[Result]]:
        """A pipe's writer may wait for each answer, so it is not read ahead for other processes."""
        is_serial = self.in_one_process or document.may_wait
        batches = map(work, document.batches()) if is_serial else in_processes(work, document.batches())
        progress = task(f"Translating {document.name}", len(document.texts) or None)
        with nullcontext(lambda _: None) if is_quiet else progress as advance:
            for batch in batches:
                yield batch
                self.result.texts += len(batch)
                advance(len(batch))

    def _translated(self, texts: list[str]) -> list[Translation]:
        translations = self.translate(texts)
        self.result.notes.update(each.note for each in translations if each.note)
        return translations

    def _answers(self, texts: list[str]) -> list[Answer]:
        return [_answer(each, self.nbest, self.as_json) for each in self._translated(texts)]

    def _checked(self, texts: list[str]) -> list[str]:
        """An empty text stands for a draft that failed. A person's stored translation is taken as it is."""
        return [
            each.text if "memory" in each.scores or keeps_spans(text, each.text, self.protected) else ""
            for text, each in zip(texts, self._translated(texts), strict=True)
        ]


def _answer(translation: Translation, nbest: int, as_json: bool) -> Answer:
    texts = [each.text for each in (translation, *translation.alternatives)]
    if as_json:
        return Answer(json_line(translation.as_json(nbest > 1)), texts)
    return Answer("\t".join(text.replace("\t", " ") for text in texts) if nbest > 1 else texts[0], texts)
