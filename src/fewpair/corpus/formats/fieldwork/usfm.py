"""Scripture in USFM. A verse, a heading, a line of poetry and each part of a footnote are segments."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import regex
from usfmtc.usfmparser import Grammar, Lexer, Tag, USFMParser

from fewpair.common.errors import InputError
from fewpair.corpus.formats.fieldwork.books import Book, VerseEntry
from fewpair.corpus.formats.fieldwork.versification import Verse
from fewpair.corpus.segments import Parsed, Token, segments_of
from fewpair.corpus.sources import Source

LONGEST_RANGE = 200  # Psalm 119 has 176 verses.
_INLINE = {"char", "introchar", "listchar", "attribute", "milestone"}
_VERSE_TEXT = {"versepara", "list", "cell"}
# Paragraphs, and markers up to their end, that hold numbers, remarks or words of another language.
_KEPT_PARAGRAPHS = {"id", "ide", "usfm", "rem", "sts", "restore", "c", "cp", "periph"}
_KEPT_WORDS = {"ref", "xt", "tl", "wg", "wh", "wa"}
_KEPT_SPANS = {"x", "ex", "rq", "ior", "ca", "va", "vp", "cat", "fv", "fm", *_KEPT_WORDS}
_REFERENCES = {"r", "mr", "sr", "xt", "rq"}
# A short name such as Is or Am would pass for a word, and a book's code is the same in all languages.
_BOOK_NAME = regex.compile(
    r"(?<![\w.])(?!\d?[A-Z]{2,3} \d)\p{L}[\p{L}\p{M} '’]{2,80}[\p{L}\p{M}](?=[ ~]\d+[:.,;)])"
)
_WORD = re.compile(r"\s*(\S*)\s?")
_NUMBER = re.compile(r"\s*((?:\d+(?:[^\W\d](?!\w))?\u200f?(?:[-–,](?=\d))?)*)[.)]?\s?")
_VERSES = re.compile(r"(\d{1,4})\D*?(?:[-–]\D*(\d{1,4}))?(?:\D*?,|\D*$)")
_LINE_BREAK = r"(?<!:)//"
_ANGLE_QUOTES = {"<<": "“", ">>": "”", "<": "‘", ">": "’"}


class _Marker(NamedTuple):
    name: str
    is_end: bool
    start: int
    end: int
    text_end: int
    """Where the next marker starts. The attributes before an end marker count as a part of it."""

    @property
    def category(self) -> str:
        if self.name.endswith(("-s", "-e")) or not self.name:
            return "milestone"
        category: str = Grammar.marker_categories.get(self.name.partition("-")[0], "")
        return category


def parse(source: Source) -> Parsed:
    book = Book(source, [])
    markers = _markers(book)
    if not markers:
        raise InputError(f"{source.name} has no USFM markers. If it is plain text, pass --format text.")
    _Reader(book).read(markers)
    return book


@dataclass
class _Reader:
    book: Book
    code: str = ""
    chapter: str = ""
    verse: str = ""
    paragraph: _Marker | None = None
    tokens: list[Token] = field(default_factory=list)
    """Those of the segment that is being read."""
    closed: set[str] = field(default_factory=set)
    marks: str = _LINE_BREAK
    """The pattern of what is markup without a backslash."""

    def read(self, markers: list[_Marker]) -> None:
        self.closed = {marker.name for marker in markers if marker.is_end}
        if "<<" in self._text:  # Paratext projects type quotation marks so.
            self.marks += r"|<<|>>|(?<!\w)<|>(?!\w)"
        for marker, *inside in self._spans(markers):
            if _opens_span(marker):
                self._span(marker, inside)
            elif marker.name == "v":
                self._verse(marker)
            elif self._is_inline(marker):
                self.tokens += self._inline(marker)
            else:
                self._paragraph(marker)
        self._flush()
        self.book.gather()

    @property
    def _text(self) -> str:
        return self.book.text

    @property
    def _reference(self) -> str:
        return f"{self.code} {self.chapter}:{self.verse}".strip(" :")

    @property
    def _place(self) -> tuple[str, int]:
        return self.code, next(iter(_verses(self.chapter)), 0)

    def _is_inline(self, marker: _Marker) -> bool:
        is_custom_pair = not marker.category and marker.name in self.closed
        return marker.is_end or is_custom_pair or (marker.category in _INLINE and marker.name != "cp")

    def _spans(self, markers: list[_Marker]) -> Iterator[list[_Marker]]:
        """Each marker, with those up to its end if it opens a note, a figure, a milestone or a kept span."""
        span: list[_Marker] = []
        for marker in markers:
            is_note = marker.category == "footnote" and not marker.is_end
            if span and (
                is_note or marker.name in ("v", "c") or marker.category in ("versepara", "sectionpara")
            ):
                yield span  # Its end is missing.
                span = []
            if span:
                span.append(marker)
                if marker.is_end and (marker.name == span[0].name or span[0].category == "milestone"):
                    yield span
                    span = []
            elif _opens_span(marker):
                span = [marker]
            else:
                yield [marker]
        if span:
            yield span

    def _span(self, first: _Marker, inside: list[_Marker]) -> None:
        last = [first, *inside][-1]
        end = last.end if last.is_end else last.text_end
        shown = self._text[first.end : first.text_end] if first.name in _KEPT_WORDS - {"ref", "xt"} else ""
        self.tokens.append(Token("value" if first.name in _KEPT_WORDS else "code", first.start, end, shown))
        self.tokens += self._words(end, last.text_end)
        if first.category == "footnote":
            self._note(first, inside)
        elif first.name == "fig":
            self._caption(first)
        elif not last.is_end and any(map(str.isalpha, self._text[last.end : end])):
            self._warn(first, f"\\{first.name} is never closed, so the text after it is not translated")
        for marker in first, *inside:
            self._book_names(marker)

    def _note(self, first: _Marker, inside: list[_Marker]) -> None:
        tokens = list(self._words(self._match(_WORD, first).end(), first.text_end))
        is_kept = False
        for marker in inside:
            if marker.is_end and marker.name == first.name:
                break
            if marker.category == "footnotechar" or marker.name in _KEPT_SPANS:
                is_kept = not marker.is_end and (marker.name == "fr" or marker.name in _KEPT_SPANS)
                tokens.append(Token("break", marker.start, marker.end))
                tokens += [] if is_kept else self._words(marker.end, marker.text_end)
            elif not is_kept:
                tokens += self._inline(marker)
        self._add(f"{self._reference} note", tokens, [])

    def _book_names(self, marker: _Marker) -> None:
        if marker.name in _REFERENCES and not marker.is_end:
            self.book.references.append((marker.start, marker.text_end))
            for name in _BOOK_NAME.finditer(self._text, marker.end, marker.text_end):
                token = Token("text", name.start(), name.end(), name[0])
                self._add(f"{self._reference} \\{marker.name}", [token], [])

    def _caption(self, figure: _Marker) -> None:
        """It comes first in USFM 3, and is the sixth of seven fields in USFM 2."""
        fields = self._text[figure.end : figure.text_end].split("|")
        before = fields[:5] if len(fields) == 7 else []
        start = figure.end + sum(len(each) + 1 for each in before)
        self._add(f"{self._reference} figure", list(self._words(start, start + len(fields[len(before)]))), [])

    def _inline(self, marker: _Marker) -> Iterator[Token]:
        yield Token("close" if marker.is_end else "open", marker.start, marker.end)
        yield from self._words(marker.end, marker.text_end)

    def _verse(self, marker: _Marker) -> None:
        self._flush()
        number = self._match(_NUMBER, marker)
        self.verse = number[1] or "?"
        if not number[1]:
            self._warn(marker, "\\v has no number")
        verses = [Verse(*self._place, each) for each in _verses(self.verse)]
        end = number.end(1) if number[1] else marker.start + 2
        is_bare = self._text[end : end + 2].rstrip("\r\n") == " "
        self.book.verses.append(VerseEntry(self._reference, marker.start, end, end + is_bare, verses=verses))
        if self.paragraph is None or self.paragraph.category not in _VERSE_TEXT:
            self.paragraph = marker._replace(name="p")
        self.tokens += self._words(number.end(), marker.text_end)

    def _paragraph(self, marker: _Marker) -> None:
        self._flush()
        self.paragraph = marker
        if marker.name == "id":
            self.code, self.chapter, self.verse = self._match(_WORD, marker)[1].upper(), "", ""
            self.book.chapters[self._place] = marker.start, marker.end
        elif marker.name == "c":
            self.chapter, self.verse = (number := self._match(_WORD, marker))[1], ""
            self.book.chapters[self._place] = marker.start, number.end(1)
        self._book_names(marker)
        self.tokens += self._words(marker.end, marker.text_end)

    def _flush(self) -> None:
        tokens, self.tokens = self.tokens, []
        name = self.paragraph.name if self.paragraph else ""
        if self.paragraph and self.verse and self.paragraph.category in _VERSE_TEXT:
            verse = self.book.verses[-1]
            if written := self._text[tokens[0].start : tokens[-1].end].rstrip() if tokens else "":
                verse.end = tokens[0].start + len(written)
            self._add(self._reference, tokens, verse.verses)
        elif name not in _KEPT_PARAGRAPHS | _REFERENCES:
            # A psalm's title is its verse 0. A book's name is how references to it are translated.
            units = {"d": Verse(*self._place, 0), "h": (self.code, name), "toc2": (self.code, name)}
            its = [units[name]] if name in units and not self.verse else []
            self._add(f"{self._reference} \\{name}", tokens, its)

    def _add(self, key: str, tokens: list[Token], units: Sequence[Hashable]) -> None:
        for segment in segments_of(key, tokens, _escaped, flowing=self._text):
            segment.units = units
            self.book.segments.append(segment)

    def _warn(self, marker: _Marker, problem: str) -> None:
        self.book.notes.append(f"In line {self.book.source.line_of(marker.start)}, {problem}. Mend it.")

    def _match(self, pattern: re.Pattern[str], marker: _Marker) -> re.Match[str]:
        found = pattern.match(self._text, marker.end, marker.text_end)
        assert found
        return found

    def _words(self, start: int, end: int) -> Iterator[Token]:
        """`//` is an optional line break, and `~` a space that does not break."""
        for index, piece in enumerate(re.split(f"({self.marks})", self._text[start:end])):
            stop = start + len(piece)
            if index % 2 == 0:
                yield from [Token("text", start, stop, piece.replace("~", "\xa0"))] if piece else ()
            elif piece in _ANGLE_QUOTES:
                yield Token("open" if "<" in piece else "close", start, stop, _ANGLE_QUOTES[piece])
            else:
                yield Token("code", start, stop)
            start = stop


def _markers(parsed: Parsed) -> list[_Marker]:
    """The lexer's time grows with the square of its input, so it gets a few markers at a time."""
    text, parser, found = parsed.text, USFMParser(""), []
    for start, end in pairwise([0, *(gap.end() for gap in re.finditer(r"\s(?=\\)", text)), len(text)]):
        try:
            tokens = Lexer(re.sub(r"\s", " ", text[start:end]) + " ", parser)
            found += [(tag, start + tag.pos.c - 1) for tag in tokens if isinstance(tag, Tag)]
        except (AttributeError, UnboundLocalError):
            raise parsed.source.error(start, "a backslash starts no marker.") from None
    markers: list[_Marker] = []
    for tag, start in found:
        end = start + 1 + len(str(tag))
        if not tag.isend and text[end : end + 1] in (" ", "\t"):  # This space belongs to the marker.
            end += 1
        if markers and tag.isend and tag.basestr() != "fig" and "|" in text[markers[-1].end : start]:
            start = text.index("|", markers[-1].end)
        if markers:
            markers[-1] = markers[-1]._replace(text_end=start)
        markers.append(_Marker(tag.basestr(), tag.isend, start, end, len(text)))
    return markers


def _opens_span(marker: _Marker) -> bool:
    is_whole = (
        marker.name in _KEPT_SPANS or marker.name == "fig" or marker.category in ("footnote", "milestone")
    )
    return is_whole and not marker.is_end


def _verses(label: str) -> list[int]:
    """`3`, `3a`, `3-4` and `3,5` name these verses."""
    ranges = [(int(first), int(last or first)) for first, last in _VERSES.findall(label[:100])]
    return [verse for first, last in ranges for verse in range(first, min(last, first + LONGEST_RANGE) + 1)]


def _escaped(text: str) -> str:
    return text.replace("\xa0", "~").replace("\\", "/").replace("\n", " ")
