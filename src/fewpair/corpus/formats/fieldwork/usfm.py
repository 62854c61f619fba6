"""Scripture in USFM. A verse, a heading, a line of poetry and each part of a footnote are segments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from usfmtc.usfmparser import Grammar, Lexer, Tag, USFMParser

from fewpair.common.errors import InputError
from fewpair.corpus.segments import Parsed, Token, segments_of
from fewpair.corpus.sources import Source

LONGEST_RANGE = 200  # Psalm 119 has 176 verses.
MIN_TAGGED_WORDS = 100
_INLINE = {"char", "introchar", "listchar", "attribute", "milestone"}
_VERSE_TEXT = {"versepara", "list", "cell"}
# Paragraphs, and markers up to their end, that hold references, numbers or remarks.
_KEPT_PARAGRAPHS = {"id", "ide", "usfm", "rem", "sts", "restore", "c", "cp", "r", "mr", "sr", "periph"}
_KEPT_SPANS = {"x", "ex", "rq", "ior", "ref", "xt", "ca", "va", "vp", "cat", "fv", "fm", "wg", "wh", "wa"}
_NUMBER = re.compile(r"\s*(\S*)\s?")
_VERSES = re.compile(r"(\d{1,4})\D*?(?:-\D*(\d{1,4}))?(?:\D*?,|\D*$)")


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
    book = _Book(Parsed(source, []))
    markers = _markers(book.parsed)
    if not markers:
        raise InputError(f"{source.name} has no USFM markers. If it is plain text, pass --format text.")
    book.read(markers)
    return book.parsed


@dataclass
class _Book:
    parsed: Parsed
    code: str = ""
    chapter: str = ""
    verse: str = ""
    paragraph: _Marker | None = None
    tokens: list[Token] = field(default_factory=list)
    """Those of the segment that is being read."""
    closed: set[str] = field(default_factory=set)
    dropped: set[str] = field(default_factory=set)

    def read(self, markers: list[_Marker]) -> None:
        self.closed = {marker.name for marker in markers if marker.is_end}
        self._drop_word_tags(markers)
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
        self.parsed.segments.sort(key=lambda segment: segment.runs[0].start)

    @property
    def _text(self) -> str:
        return self.parsed.text

    @property
    def _reference(self) -> str:
        return f"{self.code} {self.chapter}:{self.verse}".strip(" :")

    def _drop_word_tags(self, markers: list[_Marker]) -> None:
        """A tag on every word, as for Strong's numbers, is about the source and would fix the word order."""
        tagged = sum(marker.name == "w" and not marker.is_end for marker in markers)
        if tagged > max(MIN_TAGGED_WORDS, 3 * sum(marker.name == "v" for marker in markers)):
            self.dropped = {"w", "zaln-s", "zaln-e"}
            self.parsed.notes.append(
                r"Its words are tagged (\w) for the source, so the draft has no such tags."
            )

    def _is_inline(self, marker: _Marker) -> bool:
        is_custom_pair = not marker.category and marker.name in self.closed
        return marker.is_end or is_custom_pair or (marker.category in _INLINE and marker.name != "cp")

    def _spans(self, markers: list[_Marker]) -> Iterator[list[_Marker]]:
        """Each marker, with those up to its end if it opens a note, a figure, a milestone or a kept span."""
        span: list[_Marker] = []
        for marker in markers:
            if span and (marker.name in ("v", "c") or marker.category in ("versepara", "sectionpara")):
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
        if first.name in self.dropped:
            self.tokens.append(Token("text", first.start, end))
        else:
            self.tokens.append(Token("value" if first.name in ("ref", "xt") else "code", first.start, end))
        self.tokens += self._words(end, last.text_end)
        if first.category == "footnote":
            self._note(first, inside)
        elif first.name == "fig":
            self._caption(first)

    def _note(self, first: _Marker, inside: list[_Marker]) -> None:
        tokens = list(self._words(self._number(first).end(), first.text_end))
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

    def _caption(self, figure: _Marker) -> None:
        """It comes first in USFM 3, and is the sixth of seven fields in USFM 2."""
        fields = self._text[figure.end : figure.text_end].split("|")
        before = fields[:5] if len(fields) == 7 else []
        start = figure.end + sum(len(each) + 1 for each in before)
        self._add(f"{self._reference} figure", list(self._words(start, start + len(fields[len(before)]))), [])

    def _inline(self, marker: _Marker) -> Iterator[Token]:
        kind: Literal["open", "close"] = "close" if marker.is_end else "open"
        yield Token("text" if marker.name in self.dropped else kind, marker.start, marker.end)
        yield from self._words(marker.end, marker.text_end)

    def _verse(self, marker: _Marker) -> None:
        self._flush()
        number = self._number(marker)
        self.verse = number[1]
        if self.paragraph is None or self.paragraph.category not in _VERSE_TEXT:
            self.paragraph = marker._replace(name="p")
        self.tokens += self._words(number.end(), marker.text_end)

    def _paragraph(self, marker: _Marker) -> None:
        self._flush()
        self.paragraph = marker
        if marker.name == "id":
            self.code, self.chapter, self.verse = self._number(marker)[1].upper(), "", ""
        elif marker.name == "c":
            self.chapter, self.verse = self._number(marker)[1], ""
        self.tokens += self._words(marker.end, marker.text_end)

    def _flush(self) -> None:
        tokens, self.tokens = self.tokens, []
        name = self.paragraph.name if self.paragraph else ""
        if self.paragraph and self.verse and self.paragraph.category in _VERSE_TEXT and name != "d":
            self._add(
                self._reference, tokens, [(self.code, self.chapter, each) for each in _verses(self.verse)]
            )
        elif name not in _KEPT_PARAGRAPHS:
            self._add(f"{self._reference} \\{name}", tokens, [])

    def _add(self, key: str, tokens: list[Token], units: list[tuple[str, str, int]]) -> None:
        for segment in segments_of(key, tokens, _escaped, flowing=self._text):
            segment.units = units
            self.parsed.segments.append(segment)

    def _number(self, marker: _Marker) -> re.Match[str]:
        found = _NUMBER.match(self._text, marker.end, marker.text_end)
        assert found
        return found

    def _words(self, start: int, end: int) -> Iterator[Token]:
        """`//` is an optional line break, and `~` a space that does not break."""
        for piece in re.split(r"(?<!:)(//)", self._text[start:end]):
            if piece:
                text = "" if piece == "//" else piece.replace("~", "\xa0")
                yield Token("text" if text else "code", start, start + len(piece), text)
            start += len(piece)


def _markers(parsed: Parsed) -> list[_Marker]:
    """The lexer's time grows with the square of its input, so it gets a few markers at a time."""
    text, parser, found = parsed.text, USFMParser(""), []
    for start, end in pairwise([0, *(gap.end() for gap in re.finditer(r"\s(?=\\)", text)), len(text)]):
        try:
            tags = [
                each
                for each in Lexer(re.sub(r"\s", " ", text[start:end]) + " ", parser)
                if isinstance(each, Tag)
            ]
        except (AttributeError, UnboundLocalError):
            raise InputError(
                f"{parsed.source.name}, line {parsed.line_of(start)}: a backslash starts no marker."
            ) from None
        found += [(tag, start + tag.pos.c - 1) for tag in tags]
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
