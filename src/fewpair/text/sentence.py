"""The one analysis of a source: its sentences as a model reads them, with their spans, terms and markup."""

import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple, TypeVar

import regex

from fewpair.common.types import Pair, Query, Term
from fewpair.text.edits import Edit, Edited
from fewpair.text.glossary import Glossary
from fewpair.text.policy import Policy, SpelledNumbers, rewrites_code
from fewpair.text.protected import STAND_IN, Span, find_spans, hidden, is_plain
from fewpair.text.scripts import INVISIBLE, UNSPACED, has_invisibles
from fewpair.text.segmenting import layout
from fewpair.text.segmenting.accelerators import Accelerator, find_accelerator
from fewpair.text.segmenting.markup import Marker, Tag, find_markup, lift
from fewpair.text.segmenting.message import Message
from fewpair.text.segmenting.sentences import split_long
from fewpair.text.tokens.casing import Truecaser

LONGEST_TOKEN = 200
_TOKEN = regex.compile(rf"[^\s\0{UNSPACED}]++")
# French sets these marks off with a no-break space, and a model has learned them so.
_NO_BREAK_SPACE = regex.compile(r"(?<![«‹])[\xa0\u202f](?![;:!?»›%])")

Placed = TypeVar("Placed", Span, Tag)


@dataclass(slots=True)
class Sentence:
    """All offsets count in `text`."""

    written: str
    edited: Edited
    """From `written` to `text`."""
    spans: Sequence[Span] = ()
    terms: tuple[Term, ...] = ()
    markup: Sequence[Marker] = ()
    is_shouted: bool = False
    parallel: tuple[tuple[str, str], ...] = ()
    """As in a `Query`."""

    @property
    def text(self) -> str:
        """What a model reads: without markup, and in its usual case."""
        return self.edited.text

    @property
    def plain(self) -> str:
        """The text with its spans hidden."""
        return hidden(self.text, self.spans)

    @property
    def query(self) -> Query:
        return Query(self.text, self.terms)

    def apply(self, edits: Sequence[Edit]) -> None:
        """Edit the text, and move all that stands in it."""
        since = len(self.edited.steps)
        self.edited.apply(edits)

        def point(at: int) -> int:
            return self.edited.forward(at, at, since)[0]

        self.spans = [Span(*self.edited.forward(*span[:2], since), *span[2:]) for span in self.spans]
        self.terms = tuple(Term(*self.edited.forward(*term[:2], since), term.target) for term in self.terms)
        self.markup = [
            each._replace(
                start=point(each.start), end=point(each.end), partner=each.partner and point(each.partner)
            )
            for each in self.markup
        ]


class Passage(NamedTuple):
    """A whole text, or a branch of a plural in it. Offsets count in the message's text."""

    message: Message
    pieces: list[layout.Piece]
    sentences: list[Sentence]
    """One for each piece that is not empty."""
    accelerator: Accelerator | None


def normalised(text: str) -> Edited:
    """With composed accents, and without the invisible marks that only say how to set a word."""
    edited = Edited(text)
    if has_invisibles(text):
        edited.apply(Edit(*match.span()) for match in INVISIBLE.finditer(text))
    if not unicodedata.is_normalized("NFC", edited.text):
        letters = regex.finditer(r"\X", edited.text)
        edited.apply(
            Edit(match.start(), match.end(), unicodedata.normalize("NFC", match[0])) for match in letters
        )
    return edited


@dataclass(eq=False)
class Reader:
    """Analyses the sources of one direction."""

    policy: Policy
    truecaser: Truecaser
    is_spaced: bool
    pairs: Sequence[Pair]
    """A sample of those that the model was trained on."""
    splits: bool = True
    """Whether a passage is cut into sentences, where the policy does so."""

    def read(self, text: str, glossary: Glossary | None = None, is_whole: bool = False) -> list[Passage]:
        """The passages of a normalised text. If it `is_whole`, it is not taken apart."""
        if self._is_plain_sentence(text):
            pieces = [layout.Piece("", 0, len(text), "")]
            return [Passage(Message(Edited(text)), pieces, [self._sentence(text, (), (), glossary)], None)]
        if is_whole or not self.policy.is_prose:
            return [self._passage(Message(Edited(text)), glossary, is_whole)]
        return [self._passage(message, glossary, False) for message in Message.of(text).parts()]

    def _is_plain_sentence(self, text: str) -> bool:
        """A quick test for the commonest case, in which there is nothing to find."""
        is_short = len(text) <= LONGEST_TOKEN and len(split_long(text, self.policy.longest)) == 1
        return is_short and is_plain(text) and "  " not in f" {text} "

    def _passage(self, message: Message, glossary: Glossary | None, is_whole: bool) -> Passage:
        policy, accelerator = self.policy, None
        if "placeholder" in policy.copy and not is_whole:
            accelerator = find_accelerator(message.text, self.truecaser.forms)
        if accelerator:
            message.edited.apply([Edit(accelerator.at, accelerator.at + 1)])
        spans = find_spans(message.text)
        markup = find_markup(message.text, spans) if self._has_markup else []
        if policy.is_prose and not is_whole and (unseen := self._to_hide(message.text, spans, markup)):
            message.hide(unseen)
            spans = find_spans(message.text)
            markup = find_markup(message.text, spans) if self._has_markup else []
        text = message.text
        pieces = (
            [layout.whole(text)] if is_whole else layout.pieces_of(text, spans, markup, policy, self.splits)
        )
        sentences = [
            self._sentence(text[start:end], _within(spans, start, end), _within(markup, start, end), glossary)
            for _, start, end, _ in pieces
            if start < end
        ]
        return Passage(message, pieces, sentences, accelerator)

    def _to_hide(self, text: str, spans: Sequence[Span], markup: Sequence[Tag]) -> list[tuple[int, int]]:
        """Spans and tokens of hundreds of characters, and code that the model has not learned to copy."""
        ranges = [span[:2] for span in spans if span.kind == "code" and self._hides_code]
        if len(text) > LONGEST_TOKEN:
            tokens = (
                [token.span() for token in _TOKEN.finditer(hidden(text, spans))] if self.is_spaced else []
            )
            values = {span[:2] for span in spans} - {tag[:2] for tag in markup}
            ranges += [(start, end) for start, end in [*values, *tokens] if end - start > LONGEST_TOKEN]
        return sorted(set(ranges))

    def _sentence(
        self, written: str, spans: Sequence[Span], markup: Sequence[Tag], glossary: Glossary | None
    ) -> Sentence:
        sentence = Sentence(written, Edited(written), spans)
        if markup:
            sentence.markup = lift(sentence.edited, markup, self.truecaser.knows)
            sentence.spans = find_spans(sentence.text)  # Markup may have stood inside a number or an address.
        if "\xa0" in written or "\u202f" in written:
            sentence.apply(
                [Edit(space.start(), space.end(), " ") for space in _NO_BREAK_SPACE.finditer(sentence.plain)]
            )
        spans = sentence.spans
        if spans:
            sentence.spans = [s for s in spans if s.kind in self.policy.copy or STAND_IN.fullmatch(s.text)]
        if glossary:
            sentence.terms = tuple(glossary.find(sentence.text, sentence.spans))
        if spans and self._spelled_numbers:
            taken = hidden(sentence.text, sentence.terms)
            numbers = [t for t in self._spelled_numbers.unknown(spans) if "\0" not in taken[t.start : t.end]]
            sentence.terms = tuple(sorted([*sentence.terms, *numbers]))
        if self.policy.is_prose and self.truecaser.is_shouted(plain := sentence.plain):
            sentence.is_shouted = True
            sentence.apply(self.truecaser.recased(hidden(plain, sentence.terms)))
        return sentence

    @cached_property
    def _has_markup(self) -> bool:
        return "tag" in self.policy.copy

    @cached_property
    def _hides_code(self) -> bool:
        copy = self.policy.copy
        return "placeholder" in copy and "code" not in copy and not rewrites_code(self.pairs)

    @cached_property
    def _spelled_numbers(self) -> SpelledNumbers | None:
        applies = self.policy.is_prose and "number" not in self.policy.copy
        return SpelledNumbers.learn(self.pairs) if applies else None


def _within(found: Sequence[Placed], start: int, end: int) -> list[Placed]:
    """Those of a sentence, with offsets from its start."""
    if not found:
        return []
    first, past = (bisect_left(found, at, key=itemgetter(0)) for at in (start, end))
    return [each._replace(start=each.start - start, end=each.end - start) for each in found[first:past]]
