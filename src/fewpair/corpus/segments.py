"""The interface of a format: it yields segments, and puts their translations back.

A parser says where the text and the inline markup stand in the file. Translations are spliced into the
original at those places, so all else comes back byte for byte.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import regex

from fewpair.corpus.decoding import line_end
from fewpair.corpus.rows import Languages, clean
from fewpair.corpus.sources import Source

Escape = Callable[[str], str]
_SPACES = " \t\r\n\f"
_RUN_OF_SPACES = re.compile(f"[{_SPACES}]+")


class Token(NamedTuple):
    """The characters `start:end` of a file.

    Markup either opens or closes a pair, or stands alone: as a `value` where it takes the place of a word,
    and else as a `code`. A `break` ends a segment.
    """

    kind: Literal["text", "open", "close", "code", "value", "break"]
    start: int
    end: int
    text: str = ""
    """What a reader sees, without the format's escapes."""


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Move(NamedTuple):
    """One piece of markup is written in the place of another."""

    piece: Token
    place: Token


class Arguments(NamedTuple):
    """What a format allows a translation to do with the placeholders of its source."""

    plural: str = ""
    """For one form of a plural, the plural's source, whose placeholders it may use too."""
    may_omit: bool = False
    """The form serves so few numbers that it need not show them."""
    is_tuple: bool = False
    """As with Python's %, unnamed placeholders can be neither numbered nor left out."""


@dataclass(eq=False)
class Segment:
    """Text that is translated as one. Its markup shows as tags: `<g1>`, `</g1>` and `<g2/>`."""

    key: str
    runs: list[Token]
    """The text before, between and after the pieces of markup. A run may be empty."""
    markup: list[Token] = field(default_factory=list)
    escape: Escape = str
    units: Sequence[Hashable] | None = None
    """What it shares with its translation in another file, such as its verses. The default is its key."""
    may_reorder: bool = True
    """False where a piece of markup is no stretch of the file that could stand elsewhere."""
    arguments: Arguments | None = None
    note: str = ""
    """What the file tells its translator."""
    origin: Any = None
    """What its format needs to write it, such as the element that it came from."""

    @classmethod
    def of(
        cls, key: str, start: int, end: int, text: str, escape: Escape = str, origin: Any = None
    ) -> "Segment":
        """A segment without markup."""
        return cls(key, [Token("text", start, end, text)], [], escape, origin=origin)

    @cached_property
    def text(self) -> str:
        return clean(self._joined(self.tags))

    @property
    def plain(self) -> str:
        """The text without tags, to train on."""
        return clean(self._joined([piece.text for piece in self.markup]))

    @property
    def has_words(self) -> bool:
        return any(character.isalpha() for run in self.runs for character in run.text)

    @cached_property
    def tags(self) -> list[str]:
        tags: list[str] = []
        unclosed: list[str] = []
        number = 0
        for piece in self.markup:
            if piece.kind == "close":
                tags.append(f"</{unclosed.pop()}>")
                continue
            number += 1
            name = f"{self._prefix}{number}"
            tags.append(f"<{name}>" if piece.kind == "open" else f"<{name}/>")
            if piece.kind == "open":
                unclosed.append(name)
        return tags

    def trim(self, original: str, written: str = f"[{_SPACES}]", shown: str = " ") -> None:
        """Leave the white space at its ends in the file, where it is `written`, and out of its text."""
        margin, (_, start, end, text) = f"(?:{written})*", self.runs[0]
        self.runs[0] = Token(
            "text", regex.match(margin, original, pos=start, endpos=end).end(), end, text.lstrip(shown)
        )
        _, start, end, text = self.runs[-1]
        end = regex.match(f"(?r){margin}", original, pos=start, endpos=end).start()
        self.runs[-1] = Token("text", start, end, text.rstrip(shown))

    def accepts(self, translation: str) -> bool:
        """Whether a translation has each of this segment's tags, well nested, and text if the segment has."""
        pieces = self.split(translation)
        has_text = "".join(pieces[::2]).strip() or not "".join(run.text for run in self.runs).strip()
        return bool(has_text) and (pieces[1::2] == self.tags or self._allows(pieces[1::2]))

    def split(self, translation: str) -> list[str]:
        """Runs of text and tags by turns."""
        return re.split(rf"(</?{self._prefix}\d+/?>)", translation) if self.markup else [translation]

    def spaced(self, translation: str) -> str:
        """The translation with the outer white space of its source, as msgfmt demands of line feeds."""
        first, last = self.runs[0].text, self.runs[-1].text
        return first[: len(first) - len(first.lstrip())] + translation.strip() + last[len(last.rstrip()) :]

    def edits(self, translation: str) -> Iterator[Edit]:
        """The changes that put a translation in the place of its source's text."""
        pieces = self.split(self.spaced(translation))
        texts, sources = pieces[::2], dict(zip(self.tags, pairwise(self.runs), strict=True))
        for index, (tag, piece) in enumerate(zip(pieces[1::2], self._markup_of(pieces[1::2]), strict=True)):
            before, after = texts[index : index + 2]
            # A pair hugs its words, as Markdown demands, and a footnote's mark the word before it.
            if piece.kind == "open" and sources[tag][1].text[:1].strip() and after.startswith(" "):
                texts[index : index + 2] = before.rstrip(" ") + " " * bool(before), after.lstrip(" ")
            elif piece.kind in ("close", "code") and sources[tag][0].text[-1:].strip() and before[-1:] == " ":
                texts[index : index + 2] = before.rstrip(" "), " " * after[:1].isalnum() + after
        for run, text in zip(self.runs, texts, strict=True):
            if text != run.text:
                yield Edit(run.start, run.end, self.escape(text))

    def moves(self, translation: str) -> Iterator[Move]:
        """The changes to the markup, where a translation has its tags in another order."""
        pairs = zip(self._markup_of(self.split(translation)[1::2]), self.markup, strict=True)
        return (Move(piece, place) for piece, place in pairs if piece != place)

    def rendered(self, translation: str, original: str) -> str:
        """A translation in the format's own syntax, with the markup copied from the file's text."""
        markup = dict(zip(self.tags, self.markup, strict=True))
        return "".join(
            original[markup[piece].start : markup[piece].end] if piece in markup else self.escape(piece)
            for piece in self.split(translation)
        )

    def _markup_of(self, tags: Sequence[str]) -> list[Token]:
        return list(map(dict(zip(self.tags, self.markup, strict=True)).__getitem__, tags))

    def _allows(self, tags: list[str]) -> bool:
        """Codes keep their order, since two of them may be the halves of a pair."""
        if not self.may_reorder or sorted(tags) != sorted(self.tags):
            return False
        unclosed: list[str] = []
        for tag in tags:
            if tag.startswith("</") and unclosed[-1:] != [tag.replace("/", "")]:
                return False
            if not tag.endswith("/>"):
                unclosed = unclosed[:-1] if tag.startswith("</") else [*unclosed, tag]
        codes = [piece.start for piece in self._markup_of(tags) if piece.kind == "code"]
        return codes == sorted(codes)

    @cached_property
    def _prefix(self) -> str:
        """One that no tag in the text itself has."""
        taken = re.findall(r"</?(g+)\d", "".join(run.text for run in self.runs))
        return max(taken, key=len, default="") + "g"

    def _joined(self, between: Sequence[str]) -> str:
        return "".join(run.text + piece for run, piece in zip(self.runs, [*between, ""], strict=True))


class Draft(NamedTuple):
    """A failed draft holds its source. A confirmed one is not marked for review."""

    segment: Segment
    text: str
    state: Literal["new", "confirmed", "failed"] = "new"


@dataclass(eq=False)
class Parsed:
    """What a format's `parse(source)` returns. Most formats use it as it is."""

    source: Source
    segments: list[Segment]
    languages: Languages = (None, None)
    """Those of source and target, where the file declares them. A file of one language has no target."""
    notes: list[str] = field(default_factory=list)
    """What the user should know about the translated file."""
    pairs_by_position: bool = False
    """Its keys mean nothing in another file, so the n-th segment goes with the n-th."""

    @property
    def text(self) -> str:
        return self.source.decoded.text

    def edits(self, drafts: Sequence[Draft]) -> Iterable[Edit]:
        changed = (draft for draft in drafts if draft.text != draft.segment.text)
        return (edit for draft in changed for edit in draft.segment.edits(draft.text))

    def moves(self, drafts: Sequence[Draft]) -> Iterable[Move]:
        """A format whose `edits` write the markup too has none."""
        return (move for draft in drafts for move in draft.segment.moves(draft.text))

    def written(self, drafts: Sequence[Draft]) -> str:
        """The file's text with the drafts in it."""
        return self.edited(self.edits(drafts), self.moves(drafts))

    def edited(self, edits: Iterable[Edit], moves: Iterable[Move] = ()) -> str:
        """New lines end as the old ones do."""
        end = "\r\n" if "\r\n" in self.text else line_end(self.text)
        return spliced(self.text, (Edit(*edit[:2], re.sub("\r?\n", end, edit.text)) for edit in edits), moves)

    def localising(self, language: str) -> Iterable[Edit]:
        """What changes in a draft besides its texts: the language that it declares, and its plural forms."""
        return ()

    def encoded(self, text: str) -> bytes:
        return self.source.decoded.encode(text)

    def as_source(self, text: str) -> Source:
        """A written text, to be parsed again. It keeps the file's encoding."""
        source = replace(self.source, content=text.encode())
        source.decoded = self.source.decoded._replace(text=text)
        return source

    def skeleton(self) -> object:
        """What translating must not change: all but the segments' text, the white space and tags' order."""
        blanks = (Edit(run.start, run.end, "") for segment in self.segments for run in segment.runs)
        return Counter(_RUN_OF_SPACES.sub("", spliced(self.text, blanks)))

    def line_of(self, segment: Segment) -> int:
        return self.source.line_of(segment.runs[0].start)

    def units(self, other: "Parsed") -> list[Sequence[Hashable]]:
        """For each segment, what pairs it with those of the same file in another language."""
        return [[segment.key] if segment.units is None else segment.units for segment in self.segments]


class WithReferences(Parsed):
    """In XML and HTML, a letter that the file's encoding lacks becomes a character reference."""

    def encoded(self, text: str) -> bytes:
        is_ascii = re.match(r"""(?i)\s*<\?xml[^>]*encoding=["'](us-)?ascii""", text)
        encoding = "ascii" if is_ascii else self.source.decoded.encoding
        return super().encoded(text.encode(encoding, "xmlcharrefreplace").decode(encoding))


def spliced(
    text: str, edits: Iterable[Edit], moves: Iterable[Move] = (), span: tuple[int, int] | None = None
) -> str:
    """The text, or its `span`. Markup that moves takes along the changes inside it, as a footnote does."""
    changes: list[tuple[int, int, str | Token]] = [*edits, *((to.start, to.end, it) for it, to in moves)]
    changes.sort(key=lambda change: change[:2])

    def between(first: int, last: int, inside: Sequence[tuple[int, int, str | Token]]) -> str:
        pieces, position = [], first
        for start, end, new in inside:
            if start < position:  # It lies in a piece of markup, and is made where that is written.
                continue
            if isinstance(new, Token):
                ends = (bisect_left(changes, at, key=lambda each: each[0]) for at in (new.start + 1, new.end))
                new = between(new.start, new.end, changes[slice(*ends)])
            pieces += [text[position:start], new]
            position = end
        return "".join(pieces) + text[position:last]

    return between(*span or (0, len(text)), changes)


def segments_of(
    key: str, tokens: Iterable[Token], escape: Escape, flowing: str = "", origin: Any = None
) -> Iterator[Segment]:
    """A segment for each stretch of `tokens` between breaks that has text.

    Where line breaks and runs of spaces mean one space, as in HTML, pass the file's text as `flowing`.
    """
    stretches: list[list[Token]] = [[]]
    for token in tokens:
        if token.kind == "break":
            stretches.append([])
        else:
            stretches[-1].append(token)
    for stretch in stretches:
        if any(map(_belongs_to_text, stretch)):
            runs, markup = _runs_and_markup(_trimmed(stretch))
            segment = Segment(key, runs, markup, escape, origin=origin)
            if flowing:
                segment.runs = [run._replace(text=_RUN_OF_SPACES.sub(" ", run.text)) for run in runs]
                segment.trim(flowing)
            yield segment


def _trimmed(tokens: list[Token]) -> list[Token]:
    """Leave out the markup around the whole text, so that the model sees a plain sentence where it can.

    A pair that lacks one of its halves becomes a code.
    """
    partners: dict[int, int] = {}
    unclosed = []
    for index, token in enumerate(tokens):
        if token.kind == "open":
            unclosed.append(index)
        elif token.kind == "close" and unclosed:
            partners[index] = unclosed.pop()
            partners[partners[index]] = index
    words = [index for index, token in enumerate(tokens) if _belongs_to_text(token)]
    kept = [words[0], words[-1], *(partners.get(index, index) for index in range(words[0], words[-1]))]
    return [
        token._replace(kind="code") if token.kind in ("open", "close") and index not in partners else token
        for index, token in enumerate(tokens[min(kept) : max(kept) + 1], min(kept))
    ]


def _belongs_to_text(token: Token) -> bool:
    """Text that shows nothing stands for markup which a translation drops."""
    is_text = token.kind == "text" and token.start < token.end and not token.text.isspace()
    return is_text or token.kind == "value"


def _runs_and_markup(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    texts: list[list[Token]] = [[]]
    markup: list[Token] = []
    for token in tokens:
        if token.kind == "text":
            texts[-1].append(token)
        elif markup and not texts[-1] and token.kind == markup[-1].kind == "code":
            markup[-1] = markup[-1]._replace(end=token.end, text=markup[-1].text + token.text)
        else:
            markup.append(token)
            texts.append([])
    places = [tokens[0].start, *(piece.end for piece in markup)]
    runs = [
        Token("text", run[0].start, run[-1].end, "".join(each.text for each in run))
        if run
        else Token("text", place, place)
        for run, place in zip(texts, places, strict=True)
    ]
    return runs, markup
