"""Tells the drafts that nobody has edited yet: by the table beside a book, or by a project's record."""

import hashlib
import re
from collections.abc import Container, Iterable
from pathlib import Path
from typing import NamedTuple

from fewpair.common.files import PathLike, write_atomically
from fewpair.corpus import sources
from fewpair.corpus.formats import delimited
from fewpair.corpus.formats.entries import Keyed
from fewpair.corpus.segments import Parsed, Segment


class DraftedVerse(NamedTuple):
    verse: str
    confidence: float | str
    copied: str
    transliterated: str
    guessed: str
    dropped: str
    negated: str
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


def fingerprint(text: str) -> str:
    """Line ends and wrapping do not count, since editors and Git change them."""
    return hashlib.sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:12]


def unedited(parsed: Parsed) -> set[Segment]:
    """Also those that `sync` wrote into a file of a project, which other commands must not learn from."""
    records = (folder / "fewpair.lock" for folder in Path(parsed.source.name).resolve().parents)
    record = next(filter(Path.is_file, records), None)
    if record is None or not isinstance(parsed, Keyed):
        return in_table(parsed)
    noted = re.findall(r'= "(\w+) draft (\w+)"', record.read_text("utf-8", "replace"))
    drafts = {text for source, text in noted if text != source}  # Or the source itself would count.
    entries = (entry for entry in parsed.entries.values() if fingerprint(entry.text) in drafts)
    return in_table(parsed) | {segment for entry in entries for segment in entry.segments}


def in_table(book: Parsed) -> set[Segment]:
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
