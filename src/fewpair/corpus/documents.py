"""A file to answer: its texts, and how to write the answers into it."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from io import BytesIO
from itertools import count
from typing import NamedTuple

from fewpair.common.errors import InputError
from fewpair.common.files import write_lines
from fewpair.corpus import formats, limits
from fewpair.corpus.formats import delimited, records
from fewpair.corpus.formats.entries import Bilingual
from fewpair.corpus.languages import language_of, similarity
from fewpair.corpus.rows import ReadOptions, Value, clean
from fewpair.corpus.segments import Draft, Parsed, Segment
from fewpair.corpus.sources import Source
from fewpair.corpus.tables.columns import column_to_answer, column_to_fill, tell_column
from fewpair.corpus.tables.layout import Layout
from fewpair.corpus.tables.selection import layouts_of, misshapen_error, overflows

Translations = Sequence[str | None]
"""One for each text of a document. None leaves a text as it is."""
BATCH_SIZE = 512


@dataclass
class Document:
    """Plain lines, unless it is a `Table` or a `Segmented` file. Texts are cleaned, and may be blank."""

    name: str
    texts: list[str]
    may_wait: bool = field(default=False, kw_only=True)
    """It is a pipe, whose writer may want each answer before it sends more."""

    def batches(self) -> Iterator[list[str]]:
        return (self.texts[start : start + BATCH_SIZE] for start in range(0, len(self.texts), BATCH_SIZE))

    def keep_texts(self) -> None:
        """Make `texts` hold all that `batches` gives from now on."""

    def whole(self) -> "Document":
        """The document with just the texts that `with_translations` takes, all in memory."""
        return self

    @property
    def keys(self) -> list[str]:
        """A name for each text, which no other has and which stays when the file is read again."""
        return [f"line {number}" for number in range(1, len(self.texts) + 1)]

    @property
    def has_keys(self) -> bool:
        """Whether its keys are names, which stay when other texts are added, and not places."""
        return False

    def accepts(self, index: int, translation: str) -> bool:
        """Whether a translation can take the place of a text."""
        return True

    def with_translations(self, translations: Translations, confirmed: Container[int] = ()) -> bytes:
        """The translated file. Where its format can mark drafts for review, all but the `confirmed` are."""
        lines = BytesIO()
        write_lines(
            lines, (old if new is None else new for old, new in zip(self.texts, translations, strict=True))
        )
        return lines.getvalue()


class Written(NamedTuple):
    text: str
    parsed: Parsed
    failed: list[int]


class Filled(NamedTuple):
    content: bytes
    failed: list[int]
    """The texts whose source was kept, since their translation would have damaged the file."""


@dataclass
class Segmented(Document):
    """A file of which only the segments change."""

    format: formats.Format
    parsed: Parsed
    segments: list[Segment]

    @cached_property
    def keys(self) -> list[str]:
        seen: Counter[str] = Counter()
        keys = []
        for segment in self.segments:
            seen[segment.key] += 1
            keys.append(segment.key if seen[segment.key] == 1 else f"{segment.key} ({seen[segment.key]})")
        return keys

    @property
    def has_keys(self) -> bool:
        return not self.parsed.pairs_by_position and self.format != "subtitles"

    def accepts(self, index: int, translation: str) -> bool:
        return self.segments[index].accepts(translation)

    def with_translations(self, translations: Translations, confirmed: Container[int] = ()) -> bytes:
        return self.filled(translations, confirmed).content

    def filled(self, translations: Translations, confirmed: Container[int] = ()) -> Filled:
        text, _, failed = self.written(translations, confirmed)
        return Filled(self.parsed.encoded(text), failed)

    def written(self, translations: Translations, confirmed: Container[int] = ()) -> Written:
        """The last check before writing: each segment has its markup, and the file parses as before."""
        drafts = {
            index: Draft(segment, text, "confirmed" if index in confirmed else "new")
            for index, (segment, text) in enumerate(zip(self.segments, translations, strict=True))
            if text is not None
        }
        failed = {index for index, draft in drafts.items() if not draft.segment.accepts(draft.text)}
        while True:
            drafts |= {index: Draft(self.segments[index], self.texts[index], "failed") for index in failed}
            text = self.parsed.written(list(drafts.values()))
            again = self._parsed_again(text)
            if again and self._is_sound(again):
                return Written(text, again, sorted(failed))
            others = {index: draft for index, draft in drafts.items() if index not in failed}
            harmful = _not_read_back(others, again) or self._harmful(others)
            if not harmful:
                raise InputError(
                    f"{self.name} would be damaged by filling it. Save it again, or pass its text."
                )
            failed |= harmful

    @cached_property
    def _skeleton(self) -> object:
        return self.parsed.skeleton()

    def _parsed_again(self, text: str) -> Parsed | None:
        with suppress(InputError):
            return formats.parse(self.parsed.as_source(text), self.format)
        return None

    def _is_sound(self, again: Parsed | None) -> bool:
        return again is not None and again.skeleton() == self._skeleton

    def _harmful(self, drafts: dict[int, Draft]) -> set[int]:
        """Those of some drafts that damage the file, found by bisection."""
        items, middle = list(drafts.items()), len(drafts) // 2
        found: set[int] = set()
        for half in (dict(items[:middle]), dict(items[middle:])) if middle else ():
            if not self._is_sound(self._parsed_again(self.parsed.written(list(half.values())))):
                found |= self._harmful(half)
        return found or set(drafts)


def _not_read_back(drafts: dict[int, Draft], again: Parsed | None) -> set[int]:
    """The drafts whose words the written file shows otherwise, as when `*` has ceased to mean emphasis."""

    def words(runs: Iterable[str]) -> str:
        return "".join(clean("".join(runs)).split())

    if again is None:
        return set()
    shown = {words(run.text for run in segment.runs) for segment in again.segments}
    return {index for index, each in drafts.items() if words(each.segment.split(each.text)[::2]) not in shown}


class Catalogue(Segmented):
    """A PO, XLIFF or Qt file, which holds both languages. Its texts are those that are not yet translated."""

    def reopened(self) -> tuple[Segmented, dict[int, str]]:
        """With the entries that await review among its texts, and by position what they held."""
        if not isinstance(self.parsed, Bilingual) or not (held := self.parsed.awaiting_review()):
            return self, {}
        parsed = formats.parse(self.parsed.as_source(self.parsed.without(held)), self.format)
        assert isinstance(parsed, Bilingual)
        texts = {
            segment: text.strip()  # A segment leaves the spaces and line breaks at its ends in the file.
            for key, forms in held.items()
            for segment, text in zip(parsed.entries[key].segments, forms, strict=False)
        }
        document = segmented_of(parsed, self.format, parsed.segments)
        return document, {at: texts[each] for at, each in enumerate(document.segments) if texts.get(each)}


@dataclass
class Table(Document):
    """Its texts are one column of the rows below the header."""

    format: formats.Format
    source: Source
    layouts: list[Layout]
    read_options: ReadOptions

    @property
    def keys(self) -> list[str]:
        rows = ((layout.grid, f"row {index + 1}") for layout in self.layouts for index in layout.body)
        return [f"{grid.understood['sheet']}, {row}" if self.layouts[1:] else row for grid, row in rows]

    def whole(self) -> Document:
        """A table that has blank cells in the target language's column offers those rows only."""
        column = column_to_fill(self.layouts[0], self.read_options) if self.format != "records" else None
        if column is None or not self.texts:
            return self
        layouts, texts, rest = [], [], iter(self.texts)
        for layout in self.layouts:
            rows = {index: next(rest) for index in layout.body}
            blank = [
                i for i, text in rows.items() if text and not clean("".join(layout.grid.rows[i][column:][:1]))
            ]
            layouts.append(replace(layout, body=blank))
            texts += [rows[index] for index in blank]
        if not texts and not self.read_options.columns:
            return self
        return TableWithBlanks(self.name, texts, self.format, self.source, layouts, self.read_options, column)

    def with_translations(self, translations: Translations, confirmed: Container[int] = ()) -> bytes:
        name = self.read_options.target_lang or "translation"
        return self.with_columns({name: [each or "" for each in translations]})

    def with_columns(self, columns: Mapping[str, Sequence[Value]]) -> bytes:
        """The file with new columns on the right. Each has a value for each of `texts`."""
        taken = [name for layout in self.layouts for name in layout.names]
        taken += records.outer_keys(self.source) if self.format == "records" else []
        names = unused_names(columns, taken)
        values = iter(zip(*columns.values(), strict=True))
        added: list[dict[int, Sequence[Value]]] = [
            {index: next(values) for index in layout.body}
            | ({} if layout.header is None else {layout.header: names})
            | {index: [""] * len(names) for index in layout.subheaders}
            for layout in self.layouts
        ]
        if self.format != "records":
            return self._with_cells(added, None)
        keys = {index: dict(zip(names, row, strict=True)) for index, row in added[0].items()}
        return self.source.decoded.encode(records.with_keys(self.source, keys))

    def _with_cells(self, added: list[dict[int, Sequence[Value]]], column: int | None) -> bytes:
        """For each sheet, cells for some rows: in `column`, or right of all others."""
        grids = [layout.grid for layout in self.layouts]
        if self.format == "workbook":
            from fewpair.corpus.formats import workbook

            sheets = {grid.understood["sheet"]: rows for grid, rows in zip(grids, added, strict=True) if rows}
            return workbook.add_cells(self.source, sheets, column)
        if column is None:
            column = max((len(grids[0].rows[index]) for index in added[0]), default=0)
        return self.source.decoded.encode(delimited.with_cells(self.source, grids[0], column, added[0]))


@dataclass
class TableWithBlanks(Table):
    """Its rows are those whose cell in `column` is blank."""

    column: int

    def whole(self) -> Document:
        return self

    def with_translations(self, translations: Translations, confirmed: Container[int] = ()) -> bytes:
        rest = iter(translations)
        return self._with_cells(
            [{index: [text] for index in each.body if (text := next(rest))} for each in self.layouts],
            self.column,
        )


def document_of(source: Source, read_options: ReadOptions, segmented: bool = True) -> Document:
    source.languages = read_options.or_in(read_options.presumed).languages
    read_options = replace(read_options, answers=not segmented)
    form = _format_of(source, read_options, segmented)
    if form in (None, "text", "fasttext"):
        return Document(source.name, list(map(clean, source.lines)))
    if form in formats.TABLES:
        layouts = layouts_of(formats.module_of(form).read(source), read_options)
        texts = [text for layout in layouts if layout.body for text in _texts(layout, read_options)]
        return Table(source.name, texts, form, source, layouts, read_options)
    if form in formats.FOR_TRAINING_ONLY:
        raise InputError(f"{source.name} has nothing to fill in: {form.upper()} is a format to train on.")
    parsed = formats.localised(formats.parse(source, form), form)
    return segmented_of(parsed, form, parsed.segments)


def segmented_of(parsed: Parsed, form: formats.Format, segments: list[Segment]) -> Segmented:
    """Outside catalogues, a text without words needs no translation."""
    kind = Catalogue if form in formats.CATALOGUES else Segmented
    segments = [each for each in segments if each.has_words or kind is Catalogue]
    return kind(parsed.source.name, [each.text for each in segments], form, parsed, segments)


def check_language(document: Document, source_lang: str | None, target_lang: str | None) -> None:
    """Refuse a catalogue that asks for another language than the one that would be written."""
    asked = document.parsed.languages[1] if isinstance(document, Catalogue) else None
    if asked and language_of(target_lang) and not similarity(asked, target_lang):
        advice = "Pass --reverse" if similarity(asked, source_lang) else f"Use a model that writes {asked}"
        raise InputError(f"{document.name} asks for {asked}, and the model writes {target_lang}. {advice}.")


def _format_of(source: Source, read_options: ReadOptions, segmented: bool) -> formats.Format | None:
    if read_options.format:
        name = read_options.format.lower().removeprefix(".")
        if name not in formats.NAMES:
            raise InputError(
                f"There is no format named '{name}'. Choose from {', '.join(sorted(formats.NAMES))}."
            )
        form, source.suffix = formats.NAMES[name]
        is_open = name == "json" and not read_options.columns
        return (formats.document_format_of(source) if is_open else None) or form
    if read_options.columns:
        return formats.table_format_of(source)
    if not segmented:
        return formats.format_of(source)
    if source.suffix not in formats.UNKNOWN_JSON:
        if found := formats.document_format_of(source) or formats.format_of(source):
            return found
        if formats.holds_records(source):
            return "records"
    if unknown := formats.unknown_structure(source):
        raise InputError(
            f"{source.name} is in a format that fewpair cannot fill ({unknown}), and translating it as prose "
            "would damage it. Convert it, as to XLIFF or PO, or pass --format text to translate each line."
        )
    return None


def _texts(layout: Layout, read_options: ReadOptions) -> Iterator[str]:
    column = column_to_answer(layout, read_options)
    tell_column(layout, column, read_options)
    for index in layout.body:
        row = layout.grid.rows[index]
        if overflows(layout, row) and not (read_options.columns and layout.header is None):
            raise misshapen_error(layout, index)
        text = clean(row[column]) if column < len(row) else ""
        if len(text) > limits.LONGEST_TEXT:
            raise limits.too_long(layout.grid.name, layout.grid.lines[index])
        yield text


def unused_names(names: Iterable[str], taken: Iterable[str]) -> list[str]:
    """Each name, with a number if another column has it."""
    used, result = set(map(str.casefold, taken)), []
    for name in names:
        options = (name if number == 1 else f"{name} {number}" for number in count(1))
        result.append(next(option for option in options if option.casefold() not in used))
        used.add(result[-1].casefold())
    return result
