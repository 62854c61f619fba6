"""`fewpair.translate_file`."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

from numpy.random import default_rng

from fewpair.api.load import as_translator, name_of
from fewpair.api.translation.drafting import Batch, Drafter, glossary_for
from fewpair.common.compute import rarely_collecting, using_threads
from fewpair.common.errors import InputError
from fewpair.common.files import Output, PathLike, json_line
from fewpair.common.progress import amount, listed, log
from fewpair.corpus import Document, ReadOptions, Segmented, Table, check_output, open_document
from fewpair.corpus.aligned.drafts import add_drafts
from fewpair.corpus.aligned.filling import Target, as_verses
from fewpair.corpus.aligned.parallel import Parallel, beside_document
from fewpair.corpus.documents import TableWithBlanks
from fewpair.corpus.folders import counterparts
from fewpair.corpus.guard import holds_work, is_same_file, path_of
from fewpair.corpus.languages import language_of, languages_in_name
from fewpair.corpus.output import Answer, kind_of_output, write_answers, write_filled
from fewpair.corpus.sources import suffix_of
from fewpair.corpus.streams import Input, Stream
from fewpair.corpus.tables.selection import RANGE
from fewpair.translation.result import Translation
from fewpair.translation.translator import Translator

NOT_TRANSLATED = "[not translated] "


@dataclass
class TranslatedFile:
    """What `translate_file` did."""

    texts: int = 0
    """How many lines, cells or segments were translated."""
    failed: list[str] = field(default_factory=list)
    """The keys whose translations failed the last check. They are left out, or marked as not translated."""
    notes: Counter[str] = field(default_factory=Counter)
    """How many translations came with each note, such as that a chat server did not answer."""
    content: bytes | None = None
    """The result, if no `output` was given."""
    kept: int = 0
    """How many verses or entries the output had already."""
    doubtful: list[str] = field(default_factory=list)
    """The keys that are left out, or marked as not translated, because of `min_confidence`."""
    skipped: list[str] = field(default_factory=list)
    """The files of a folder whose translations exist, and have no keys to be filled by."""


def translate_file(
    model: PathLike | Translator,
    file: Input,
    output: Output | None = None,
    *,
    parallel: Parallel | None = None,
    reverse: bool = False,
    source: str | None = None,
    target: str | None = None,
    nbest: int = 1,
    glossary: PathLike | Mapping[str, str] | Iterable[tuple[str, str]] | None = None,
    strength: float = 1.0,
    sample: bool = False,
    seed: int | None = None,
    min_confidence: float = 0.0,
    overwrite: bool = False,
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
        parallel: For any of the model's parallel texts, by name: the file or folder that has the same text.
        reverse: Translate from the target language to the source language.
        source: The domain or language of the input.
        target: The domain or language of the output.
        nbest: Give up to this many translations of each text.
        glossary: Terms of the input, each with what it must become.
        strength: For a change of style, a value above 1 changes more and keeps less.
        sample: Draw from the model, in place of its best output.
        seed: Makes `sample` repeatable.
        min_confidence: Leave a text untranslated if its draft's confidence, from 0 to 1, is below this.
        overwrite: Replace an output that exists. Otherwise one with keys or verses only gains those that
            it lacks, and any other is refused, or skipped in a folder.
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
    parallel = parallel or {}
    check_output(output, glossary, parallel)
    translator = as_translator(model, f"Use it with: fewpair classify {name_of(model)}")
    names = [translator.source_lang, translator.target_lang, *translator.domains[2:]]
    languages = [names[side] for side in translator.way(reverse, source, target)]
    named = languages_in_name(Path(name_of(model)).name)[:: -1 if reverse else 1]
    presumed = named[0], named[1] or _language_in(output)
    read_options = ReadOptions(encoding, columns, languages[0], languages[1], format, presumed=presumed)
    memory, is_folder = BytesIO(), isinstance(file, str | os.PathLike) and Path(file).is_dir()
    with using_threads(threads), rarely_collecting():
        places = _places(Path(str(file)), output, as_json) if is_folder else {}
        # Every file is read before any is written, so that a damaged one stops the run at once.
        ends: Any = places.items() or [(file, memory if output is None else output)]
        outputs = [(open_document(path, read_options), place) for path, place in ends]
        if parallel:
            translator.translate(
                [], parallel=dict.fromkeys(parallel, ()), reverse=reverse, source=source, target=target
            )
            outputs = [(each.whole() if isinstance(each, Stream) else each, place) for each, place in outputs]
        terms = glossary_for(
            translator.direction(reverse, source, target),
            glossary,
            read_options,
            [text for document, _ in outputs for text in document.texts],
            (file, output),
        )
        drafter = Drafter.of(
            translator,
            terms,
            min_confidence,
            **{"reverse": reverse, "source": source, "target": target, "nbest": nbest, "strength": strength},
            **{"llm": llm, "device": device, "sample": sample, "seed": default_rng(seed)},
        )
        job = _Job(drafter, read_options, nbest, as_json, overwrite, TranslatedFile(notes=drafter.notes))
        steps = []
        for document, end in outputs:
            beside = beside_document(document, parallel, read_options, Path(str(file)) if is_folder else None)
            steps.append(
                replace(job, drafter=replace(drafter, parallel=beside)).plan(document, end, is_folder)
            )
        for place in places.values():
            place.parent.mkdir(parents=True, exist_ok=True)
        for step in steps:
            step()
    drafter.tell_notes()
    if skipped := job.result.skipped:
        log.info("Skipped %s whose translations exist: %s.", amount(len(skipped), "file"), listed(skipped))
    job.result.content = memory.getvalue() if output is None else None
    return job.result


def _language_in(output: Output | None) -> str | None:
    """A file such as fr.yml or app_fr.arb has to declare the language that its name says."""
    if isinstance(output, str | os.PathLike) and suffix_of(output) in (".yml", ".yaml", ".arb"):
        found = re.search(r"(?<![^._])[a-z]{2}(?:[-_][A-Z]\w+)?$", Path(output).stem)
        return found[0] if found and language_of(found[0]) else None
    return None


def _places(folder: Path, output: Output | None, as_json: bool) -> dict[Path, Path]:
    if not isinstance(output, str | os.PathLike) or str(output) == "-" or Path(output).is_file():
        raise InputError(f"{folder} is a folder. Name a folder for its translations after -o.")
    if is_same_file(folder, output):
        raise InputError(f"The results would replace the input, {folder}. Name another folder after -o.")
    places = counterparts(folder, Path(output))
    if folder.resolve().is_relative_to(Path(output).resolve()):
        for place in places.values():
            check_output(place, list(places))
    return {path: Path(f"{place}.jsonl") for path, place in places.items()} if as_json else places


@dataclass
class _Job:
    drafter: Drafter
    read_options: ReadOptions
    nbest: int
    as_json: bool
    overwrite: bool
    result: TranslatedFile

    def plan(self, document: Document, output: Output, may_skip: bool) -> Callable[[], None]:
        """What translates the document. Whatever has to be refused is refused now."""
        kind = kind_of_output(document, output, self.as_json)
        path = None if self.overwrite else path_of(output)
        exists = holds_work(path)
        if kind == "filled" and isinstance(document, Segmented) and self.nbest > 1:
            raise InputError(
                f"An entry of {document.name} holds one translation. Leave out --nbest, or add --json."
            )
        encoding = self.read_options.encoding
        if kind == "filled" and (target := Target.of(document, path, encoding)):
            return partial(self._fill_entries, target, document, output)
        is_lines = kind == "lines" and not isinstance(document, Table | Segmented) and self.nbest == 1
        if exists and is_lines and not self.as_json:
            document = as_verses(document, self.read_options)
            if (target := Target.of(document, path, encoding)) and _holds_verses(target):
                return partial(self._fill_entries, target, document, output)
        if exists and not is_same_file(document.name, output):  # A table only gains cells.
            if may_skip:
                return partial(self.result.skipped.append, document.name)
            check_output(output, overwrite=False)
        if kind == "filled" and isinstance(document, Segmented):
            return partial(self._fill_document, document, output)
        return partial(self._answer, document, output)

    def _fill_entries(self, target: Target, document: Document, output: Output) -> None:
        merged, texts, doubtful, verses = self.drafter.fill(target, target.lacking)
        if (path := path_of(output)) and verses:
            add_drafts(path, verses)
        if path and not self.overwrite:
            target.saved_as(merged.parsed, path)
        else:
            write_filled(document, merged.parsed.encoded(merged.parsed.text), output)
        before = target.present or (target.source if target.is_catalogue else None)
        kept = [entry for entry in before.entries.values() if entry.text] if before else []
        if target.is_catalogue:
            waiting = sum(entry.is_marked for entry in kept)
            log.info("Filled %s, marked for review.", amount(texts, "empty text"))
            log.info(
                "Kept %s%s.", amount(len(kept), "translation"), f", {waiting:,} still marked" * bool(waiting)
            )
        elif target.present:
            log.info("%s: filled %s and kept %s.", output, f"{len(merged.added):,}", f"{len(kept):,}")
        else:
            log.info("%s: translated %s.", document.name, amount(texts, "segment"))
        self.result.kept += len(kept)
        self._report(document, texts, merged.failed, doubtful, "left untranslated")

    def _fill_document(self, document: Segmented, output: Output) -> None:
        """A paragraph cannot be left out, so one without a usable draft says so."""
        drafts = self.drafter.drafts(document)
        doubtful = [n for n, each in enumerate(drafts) if each.confidence < self.drafter.min_confidence]
        texts = [each.text for each in drafts]
        for index in doubtful:
            texts[index] = NOT_TRANSLATED + document.texts[index]
        content, failed = document.filled(texts)
        if failed:
            for index in failed:
                texts[index] = NOT_TRANSLATED + document.texts[index]
            content = document.with_translations(texts)
        write_filled(document, content, output)
        done = len(texts) - len({*failed, *doubtful})
        log.info("%s: translated %s.", document.name, amount(done, "segment"))
        keys = ([document.keys[index] for index in each] for each in (failed, doubtful))
        self._report(document, done, next(keys), next(keys), f"marked {NOT_TRANSLATED.strip()}")

    def _report(
        self, document: Document, done: int, failed: list[str], doubtful: list[str], fate: str
    ) -> None:
        self.result.texts += done
        self.result.failed += failed
        self.result.doubtful += doubtful
        if doubtful:
            log.info("%s: %s %s for low confidence.", document.name, f"{len(doubtful):,}", fate)
        if failed:
            log.warning(
                "%s: %s %s, since their drafts broke a placeholder or markup: %s.",
                *(document.name, f"{len(failed):,}", fate, listed(failed)),
            )
        for note in document.parsed.notes if isinstance(document, Segmented) else ():
            log.warning("%s: %s", document.name, note)

    def _answer(self, document: Document, output: Output) -> None:
        kind = kind_of_output(document, output, self.as_json)
        blanks = document.whole() if kind == "filled" and self.nbest == 1 else document
        if isinstance(blanks, TableWithBlanks):
            texts = [each.line for batch in self._answers(blanks) for each in batch]
            write_filled(blanks, blanks.with_translations(texts), output)
            filled = sum(map(bool, texts))
            log.info("Filled %d blank cells of %s.", filled, blanks.layouts[0].title_of(blanks.column))
        else:
            name = self.read_options.target_lang or "translation"
            names = [name, *(f"{name} ({rank})" for rank in range(2, self.nbest + 1))]
            # A progress bar would mix with lines that go to the terminal.
            batches = self._answers(document, is_quiet=kind == "lines" and str(output) == "-")
            write_answers(
                document, batches, names, output, self.as_json, self.read_options.source_lang or "source"
            )

    def _answers(self, document: Document, is_quiet: bool = False) -> Iterator[Sequence[Answer]]:
        def answered(batch: Batch) -> list[Answer]:
            return list(map(self._as_answer, self.drafter.translated(batch)))

        keys = iter(document.keys) if self.as_json and isinstance(document, Segmented) else None
        for batch in self.drafter.mapped(answered, document, is_quiet):
            self.result.texts += len(batch)
            yield [_with_key(each, next(keys)) for each in batch] if keys else batch

    def _as_answer(self, translation: Translation) -> Answer:
        # The confidence is worked out only if it is read.
        if self.drafter.min_confidence and translation.confidence < self.drafter.min_confidence:
            translation = replace(translation, text="", alternatives=())
        texts = [each.text for each in (translation, *translation.alternatives)]
        if self.as_json:
            return Answer(json_line(translation.as_json(self.nbest > 1)), texts)
        line = "\t".join(text.replace("\t", " ") for text in texts) if self.nbest > 1 else texts[0]
        return Answer(line, texts)


def _holds_verses(target: Target) -> bool:
    """Other plain text has no line to fill. It is refused, so that no script takes old results for new."""
    lines = [*target.source.entries.values(), *(target.present.entries.values() if target.present else ())]
    return len(lines) == 2 * len(target.source.entries) and any(each.text in ("", RANGE) for each in lines)


def _with_key(answer: Answer, key: str) -> Answer:
    return answer._replace(line=json_line({"key": key} | json.loads(answer.line)))
