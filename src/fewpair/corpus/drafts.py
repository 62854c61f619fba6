"""The table beside a drafted book. It guides the reviser, and shows which verses nobody has edited yet."""

from collections.abc import Container, Iterable
from pathlib import Path
from typing import NamedTuple

from fewpair.common.files import PathLike, write_atomically
from fewpair.corpus import sources
from fewpair.corpus.formats import delimited
from fewpair.corpus.segments import Parsed, Segment


class DraftedVerse(NamedTuple):
    verse: str
    confidence: float | str
    copied: str
    transliterated: str
    guessed: str
    dropped: str
    draft: str


def table_beside(book: PathLike) -> Path:
    return Path(f"{book}{sources.DRAFTS_SUFFIX}")


def read_drafts(book: PathLike) -> dict[str, DraftedVerse]:
    if not table_beside(book).is_file():
        return {}
    table = sources.load(table_beside(book), "windows-1252")  # If it is no longer UTF-8, Excel has saved it.
    rows = delimited.read(table)[0].rows[1:]
    width = len(DraftedVerse._fields)
    return {row[0]: DraftedVerse(*row[:width]) for row in rows if len(row) >= width}


def add_drafts(book: PathLike, verses: Iterable[DraftedVerse]) -> None:
    _write(book, (read_drafts(book) | {each.verse: each for each in verses}).values())


def remove_drafts(book: PathLike, keys: Container[str]) -> None:
    if rows := read_drafts(book):
        _write(book, (row for key, row in rows.items() if key not in keys))


def _write(book: PathLike, rows: Iterable[DraftedVerse]) -> None:
    write_atomically(table_beside(book), delimited.new_table([DraftedVerse._fields, *rows], "\t"))


def verse_text(segments: Iterable[Segment]) -> str:
    """Without the headings and notes that go with the verse."""
    return " ".join(filter(None, (segment.plain for segment in segments if segment.units)))


def unedited(book: Parsed) -> set[Segment]:
    """The segments of the verses that still read as they were drafted."""
    drafts = read_drafts(book.source.name)
    verses: dict[str, list[Segment]] = {}
    for segment in book.segments if drafts else ():
        verses.setdefault(segment.key, []).append(segment)
    return {
        segment
        for key, segments in verses.items()
        if key in drafts and drafts[key].draft == verse_text(segments)
        for segment in segments
    }
