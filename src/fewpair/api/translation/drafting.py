"""Drafts the texts of files, for `translate_file` and `sync`."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from fewpair.common.errors import InputError
from fewpair.common.progress import log, task
from fewpair.common.types import Pair
from fewpair.common.workers import in_processes
from fewpair.corpus import Document, ReadOptions
from fewpair.corpus.aligned.drafts import DraftedVerse, verse_text
from fewpair.corpus.aligned.filling import Merged, Target
from fewpair.corpus.formats.fieldwork.paratext import key_terms, project_of
from fewpair.text.glossary import Glossary
from fewpair.text.restoring.spans import keeps_spans
from fewpair.translation.direction import Direction
from fewpair.translation.result import MARKS, Translation
from fewpair.translation.translator import Translator, read_glossary

Result = TypeVar("Result")


def glossary_for(
    direction: Direction, glossary: Any, read_options: ReadOptions, texts: list[str], ends: tuple[Any, Any]
) -> list[Pair]:
    """The terms of `glossary`, and the key terms if the input and output `ends` are Paratext's."""
    folders = [Path(each) if isinstance(each, str | os.PathLike) else None for each in ends]
    source, target = (
        project_of(path if path.is_dir() else path.parent) if path else None for path in folders
    )
    terms = key_terms(source, target) if target else []
    given = read_glossary(glossary, direction, read_options.languages, texts) if glossary else []
    named = {term for term, _ in given}
    return [*(term for term in terms if term.source not in named), *given]


class Draft(NamedTuple):
    text: str
    """Empty if it has lost or changed something that must stay, such as a placeholder."""
    confidence: float
    marks: dict[str, list[str]]


class Batch(NamedTuple):
    texts: list[str]
    parallel: dict[str, list[str | None]]


class Drafted(NamedTuple):
    merged: Merged
    texts: int
    """How many segments were translated and kept."""
    doubtful: list[str]
    """The keys that were left out for their low confidence."""
    verses: list[DraftedVerse]
    """Of a book, the rows for the table beside it."""


@dataclass
class Drafter:
    translate: Callable[..., list[Translation]]
    protected: list[str]
    """The kinds of span that must come out as they went in."""
    min_confidence: float
    in_one_process: bool
    notes: Counter[str] = field(default_factory=Counter)
    parallel: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """What `beside_document` found for the file that is being drafted."""

    @classmethod
    def of(cls, model: Translator, terms: list[Pair], min_confidence: float, **settings: Any) -> "Drafter":
        """`settings` are those of `Translator.translate`."""
        if not 0 <= min_confidence <= 1:
            raise InputError(f"--min-confidence must be from 0 to 1, such as 0.5, not {min_confidence:g}.")
        direction = model.direction(
            settings.get("reverse", False), settings.get("source"), settings.get("target")
        )
        glossary = Glossary(terms, direction.source_spaced) if terms else None
        settings |= {"glossary": glossary}
        translate: Callable[..., list[Translation]] = partial(model.translate, **settings)
        translate([])  # A fault in the arguments shows at once, not after the first line of a pipe.
        # A glossary's term may rightly add or replace a number.
        protected = [kind for kind in direction.policy.copy if not (terms and kind == "number")]
        # Draws come from one generator in order, and neither a server nor a GPU gains from more processes.
        return cls(translate, protected, min_confidence, any(map(settings.get, ["sample", "llm", "device"])))

    def fill(self, target: Target, keys: Collection[str]) -> Drafted:
        """Draft some entries. One with several texts, as a verse of poetry has, is kept or left whole."""
        blanks, is_book = target.blanks(keys), target.format == "usfm"
        drafts = self.drafts(blanks.document, with_marks=is_book)
        by_key: dict[str, list[tuple[int, Draft]]] = defaultdict(list)
        for key, source, draft in zip(blanks.owners, blanks.document.texts, drafts, strict=True):
            by_key[key].append((len(source) or 1, draft))
        confidence = {
            key: sum(size * draft.confidence for size, draft in its) / sum(size for size, _ in its)
            for key, its in by_key.items()
        }
        doubtful = {key: None for key in by_key if confidence[key] < self.min_confidence}
        texts = [
            None if key in doubtful else each.text for key, each in zip(blanks.owners, drafts, strict=True)
        ]
        merged = target.merged(blanks, texts)
        verses = []
        for key in filter(by_key.__contains__, merged.added if is_book else ()):
            marked = (
                dict.fromkeys(w for _, draft in by_key[key] for w in draft.marks[kind]) for kind in MARKS
            )
            entry = merged.parsed.entries.get(key)
            text = verse_text(entry.segments if entry else [])
            verses.append(DraftedVerse._make([key, round(confidence[key], 2), *map(" ".join, marked), text]))
        return Drafted(merged, sum(len(by_key[key]) for key in merged.added), list(doubtful), verses)

    def drafts(self, document: Document, with_marks: bool = False) -> list[Draft]:
        def checked(batch: Batch) -> list[Draft]:
            """A person's stored translation is taken as it is."""
            return [
                Draft(
                    each.text
                    if "memory" in each.scores or keeps_spans(text, each.text, self.protected)
                    else "",
                    each.confidence,
                    each.marks if with_marks else {},
                )
                for text, each in zip(batch.texts, self.translated(batch), strict=True)
            ]

        return (
            [draft for batch in self.mapped(checked, document) for draft in batch] if document.texts else []
        )

    def translated(self, batch: Batch) -> list[Translation]:
        translations = self.translate(batch.texts, parallel=batch.parallel)
        self.notes.update(each.note for each in translations if each.note)
        return translations

    def mapped(
        self, work: Callable[[Batch], list[Result]], document: Document, is_quiet: bool = False
    ) -> Iterator[list[Result]]:
        """A pipe's writer may wait for each answer, so it is not read ahead for other processes."""
        is_serial = self.in_one_process or document.may_wait
        columns = {name: map(its.get, document.keys) for name, its in self.parallel.items()}
        given = (
            Batch(texts, {name: list(islice(its, len(texts))) for name, its in columns.items()})
            for texts in document.batches()
        )
        batches = map(work, given) if is_serial else in_processes(work, given)
        progress = task(f"Translating {document.name}", len(document.texts) or None)
        with nullcontext(lambda _: None) if is_quiet else progress as advance:
            for batch in batches:
                yield batch
                advance(len(batch))

    def tell_notes(self) -> None:
        for note, count in self.notes.items():
            log.warning("%d of the texts: %s", count, note)
