"""A file to answer: its texts, and how to write the answers into it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from itertools import count
from typing import Protocol

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.corpus import formats, limits
from fewpair.corpus.decoding import BOM
from fewpair.corpus.formats import delimited, records
from fewpair.corpus.rows import Languages, ReadOptions, Value, clean
from fewpair.corpus.sources import Source
from fewpair.corpus.tables.columns import column_to_answer
from fewpair.corpus.tables.layout import Layout
from fewpair.corpus.tables.selection import layouts_of, misshapen_error, overflows

BATCH_SIZE = 512


@dataclass
class Document:
    """Plain lines, unless it is a `Table` or a `Catalogue`. Texts are cleaned, and may be blank."""

    name: str
    texts: list[str]
    may_wait: bool = field(default=False, kw_only=True)
    """It is a pipe, whose writer may want each answer before it sends more."""

    def batches(self) -> Iterator[list[str]]:
        return (self.texts[start : start + BATCH_SIZE] for start in range(0, len(self.texts), BATCH_SIZE))


class Blanks(Protocol):
    texts: list[str]

    @property
    def languages(self) -> Languages: ...
    def filled(self, translations: Sequence[str]) -> bytes: ...


@dataclass
class Catalogue(Document):
    """A PO or XLIFF file. Its texts are those of the empty entries."""

    format: formats.Format
    blanks: Blanks

    def with_translations(self, translations: Sequence[str]) -> bytes:
        """Each translation gets the outer white space of its source, as msgfmt demands of line feeds."""
        spaced = [
            text[: len(text) - len(text.lstrip())] + translation.strip() + text[len(text.rstrip()) :]
            for text, translation in zip(self.blanks.texts, translations, strict=True)
        ]
        return self.blanks.filled(spaced)


@dataclass
class Table(Document):
    """Its texts are one column of the rows below the header."""

    format: formats.Format
    source: Source
    layouts: list[Layout]

    def with_columns(self, columns: Mapping[str, Sequence[Value]]) -> bytes:
        """The file with new columns on the right. Each has a value for each of `texts`."""
        taken = {name.casefold() for layout in self.layouts for name in layout.names}
        if self.format == "records":
            taken |= set(map(str.casefold, records.outer_keys(self.source)))
        names = [_unused(name, taken) for name in columns]
        values = iter(zip(*columns.values(), strict=True))
        added: list[dict[int, Sequence[Value]]] = [
            {index: next(values) for index in layout.body}
            | ({} if layout.header is None else {layout.header: names})
            for layout in self.layouts
        ]
        if self.format == "workbook":
            from fewpair.corpus.formats import workbook

            sheets = {
                each.grid.understood["sheet"]: rows for each, rows in zip(self.layouts, added, strict=True)
            }
            return workbook.add_cells(self.source, {title: rows for title, rows in sheets.items() if rows})
        if self.format == "records":
            keys = {index: dict(zip(names, row, strict=True)) for index, row in added[0].items()}
            return self._encoded(records.add_keys(self.source, keys))
        grid = self.layouts[0].grid
        width = max((len(grid.rows[index]) for index in added[0]), default=0)
        return self._encoded(delimited.add_cells(self.source, grid, width, added[0]))

    def _encoded(self, text: str) -> bytes:
        try:
            return self.source.decoded.encode(text)
        except UnicodeEncodeError:
            log.warning(
                "The new text does not fit %s, so the result is in UTF-8.", self.source.decoded.encoding
            )
            return (BOM + text).encode()  # Without the mark, Excel would misread it.


def document_of(source: Source, read_options: ReadOptions) -> Document:
    form = formats.table_format_of(source) if read_options.columns else formats.format_of(source)
    if form in (None, "fasttext"):
        return Document(source.name, list(map(clean, source.lines)))
    if form in ("po", "xliff"):
        blanks = import_module(f"{formats.__name__}.{form}").Blanks(source)
        return Catalogue(source.name, list(map(clean, blanks.texts)), form, blanks)
    if form not in ("delimited", "records", "workbook"):
        raise InputError(f"{source.name} has nothing to fill in. Pass text, a table, or a PO or XLIFF file.")
    layouts = layouts_of(import_module(f"{formats.__name__}.{form}").read(source), read_options)
    texts = [text for layout in layouts if layout.body for text in _texts(layout, read_options)]
    return Table(source.name, texts, form, source, layouts)


def _texts(layout: Layout, read_options: ReadOptions) -> Iterator[str]:
    column = column_to_answer(layout, read_options)
    if layout.width > 1 and not read_options.columns:
        log.info(
            "%s: reading column %s. Choose another with --columns.", layout.grid.name, layout.title_of(column)
        )
    for index in layout.body:
        row = layout.grid.rows[index]
        if overflows(layout, row) and not (read_options.columns and layout.header is None):
            raise misshapen_error(layout, index)
        text = clean(row[column]) if column < len(row) else ""
        if len(text) > limits.LONGEST_TEXT:
            raise limits.too_long(layout.grid.name, layout.grid.lines[index])
        yield text


def _unused(name: str, taken: set[str]) -> str:
    options = (name if number == 1 else f"{name} {number}" for number in count(1))
    return next(option for option in options if option.casefold() not in taken)
