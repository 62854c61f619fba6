"""Cuts text into words, subwords or characters that remember their spacing, and joins them again.

Glue, space and mask marks are white space, so no text can collide with them.
"""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from typing import Literal, NamedTuple

import regex

from fewpair.common.compute import CACHED_WORDS
from fewpair.text.protected import TAG, TEMPLATE, Span, find_spans, hidden, with_enclosed_values
from fewpair.text.scripts import CASED, INVISIBLES, without_invisibles
from fewpair.text.tokens.casing import Truecaser
from fewpair.text.tokens.subwords import WordPieces

Unit = Literal["word", "subword", "char"]

GLUE = "\x1f"
"""In spaced text, marks the side of a token that has no space."""
SPACE = "\x1e"
"""In unspaced text, the token for a space."""
MASK = "\x1d"
"""Encloses the kind of a protected span, as the token that stands for all such spans."""

# A glue mark goes on the lesser of two neighbours, so that a word is one token wherever it stands.
_PUNCTUATION, _PROTECTED, _CLITIC, _WORD = range(4)
LONGEST_CLITIC = 2
_NEEDS_CARE = re.compile(rf"[<{{`\xa0\u202f{INVISIBLES}]|[\d)]\s[\d(]|\$t?\(|&lt;")
_CHUNK = regex.compile(rf"(?:{TAG}|{TEMPLATE}|[^\s\x1c-\x1f]|[\xa0\u202f])+")
_CHARACTER = regex.compile(r".[\p{M}\u200c\u200d]*", regex.DOTALL)
_CASED_RUN = regex.compile(rf"([{CASED}][{CASED}\p{{M}}\d'’-]*)")
_APOSTROPHE = regex.compile(r"['’]")
_ENCLITIC, _PROCLITIC = regex.compile(r"['’]\p{Ll}{1,2}\b"), regex.compile(r"\b\p{L}{1,2}['’]$")


class Token(NamedTuple):
    form: str
    """What the models see: in its usual case, with glue marks, or a mask."""
    written: str
    """What the text had."""


@dataclass(eq=False)
class Tokeniser:
    unit: Unit = "word"
    spaced: bool = True
    """Whether a space is the rule between tokens, or the exception."""
    caseless: bool = False
    """In a script without case, a run of cased letters is a foreign word, and stays whole."""
    letters: str = ""
    """Symbols that this language writes as letters."""
    masked: list[str] = field(default_factory=list)
    truecaser: Truecaser | None = None
    pieces: WordPieces | None = None
    presplit: bool = False
    """Spaces already separate all tokens, so what stands between two is never cut."""
    hyphens: str = "-"
    """Those that join the parts of one word."""

    def cut(self, text: str) -> list[Token]:
        tokens: list[Token] = []
        for chunk in chunks(text, self.masked):
            if tokens and not self.spaced:
                tokens.append(Token(SPACE, " "))
            tokens += self._cached_cut(chunk, not tokens)
        return tokens

    def forms(self, text: str) -> list[str]:
        first, *rest = chunks(text, self.masked) or [""]
        return [*self._forms_of_first(first), *chain.from_iterable(map(self._forms_of_later, rest))]

    def join(self, forms: Iterable[str]) -> str:
        """Joins tokens, or runs of tokens that `marked` joined."""
        text = self.marked(forms)
        if self.spaced:
            text = text.replace(f" {SPACE}", "").replace(f" {GLUE}", GLUE).replace(f"{GLUE} ", "")
        return text.replace(GLUE, "").replace(SPACE, " ").strip(" ")

    def marked(self, forms: Iterable[str]) -> str:
        return (" " if self.spaced else "").join(forms)

    def words(self, chunk: str) -> list[str]:
        return [text for text, rank in self._split(chunk, _masked(chunk, self.masked)) if rank >= _CLITIC]

    @cached_property
    def _cached_cut(self) -> Callable[[str, bool], list[Token]]:
        return lru_cache(CACHED_WORDS)(self._cut)

    @cached_property
    def _forms_of_first(self) -> Callable[[str], list[str]]:
        return lru_cache(CACHED_WORDS)(lambda chunk: [form for form, _ in self._cut(chunk, True)])

    @cached_property
    def _forms_of_later(self) -> Callable[[str], list[str]]:
        space = [] if self.spaced else [SPACE]
        return lru_cache(CACHED_WORDS)(lambda chunk: space + [form for form, _ in self._cut(chunk, False)])

    @cached_property
    def _piece(self) -> "regex.Pattern[str]":
        letters = rf"[\p{{L}}\p{{M}}\p{{N}}_\u200c\u200d{regex.escape(self.letters)}]+"
        # A word with an apostrophe inside may end in one, as "k'ab'" does.
        hyphens = regex.escape(self.hyphens)
        word = rf"{letters}(?:[{hyphens}]{letters})*(?:['’]{letters}(?:[{hyphens}'’]{letters})*['’]?)?"
        return regex.compile(rf"({word})|(\.{{2,}}|-{{2,}}|.\p{{M}}*)", regex.DOTALL)

    def _split(self, chunk: str, spans: list[Span]) -> list[tuple[str, int]]:
        if chunk.isalpha() or (self.presplit and not spans):
            return [(chunk, _WORD)]
        pieces: list[tuple[str, int]] = []
        done = 0
        for span in [*spans, None]:
            text = chunk[done : span and span.start]
            # A span takes clitics as a word does: "{name}'s", "l'%s".
            enclitic = _ENCLITIC.match(text) if done else None
            proclitic = _PROCLITIC.search(text, enclitic.end() if enclitic else 0) if span else None
            pieces += [(enclitic[0], _CLITIC)] if enclitic else []
            rest = text[enclitic and enclitic.end() : proclitic and proclitic.start()]
            for word, other in self._piece.findall(rest):
                pieces += self._split_clitics(word) if word else [(other, _PUNCTUATION)]
            pieces += [(proclitic[0], _CLITIC)] if proclitic else []
            if span:
                pieces.append((span.text, _PROTECTED))
                done = span.end
        return pieces

    def _split_clitics(self, word: str) -> list[tuple[str, int]]:
        """A clitic that the language does not have is part of its word, and the apostrophe a letter."""
        bare = word.rstrip("'’")
        quote = [(word[-1], _PUNCTUATION)] if bare != word else []
        parts = None if "'" in self.letters else clitic_and_host(bare)
        if parts is None:
            is_quoted = quote and self.truecaser and self.truecaser.knows(bare)
            return [(bare, _WORD), *quote] if is_quoted else [(word, _WORD)]
        clitic, host = parts
        if self.truecaser and not self.truecaser.knows(clitic):
            return [(word, _WORD)]
        pieces = [(clitic, _CLITIC), (host, _WORD)]
        return [*(pieces if bare.startswith(clitic) else reversed(pieces)), *quote]

    def _cut(self, chunk: str, is_first: bool) -> list[Token]:
        if self.unit == "word" and chunk.isalpha():  # By far the commonest case.
            return [Token(self.truecaser.usual(chunk, is_first) if self.truecaser else chunk, chunk)]
        if self.unit == "word" and chunk[:-1].isalpha() and chunk[-1] in ",.;!?" and not self.presplit:
            return [*self._cached_cut(chunk[:-1], is_first), Token(GLUE + chunk[-1], chunk[-1])]
        # Code stands where placeholders do, and the pairs show far more of those.
        spans = _masked(chunk, self.masked)
        kinds = (span.kind.replace("code", "placeholder") for span in spans)
        parts: list[tuple[str, str, int]] = []
        for text, rank in self._split(chunk, spans):
            if rank == _PROTECTED:
                parts.append((f"{MASK}{next(kinds)}{MASK}", text, rank))
                continue
            usual = self.truecaser.usual(text, is_first) if self.truecaser and rank >= _CLITIC else text
            is_first &= rank < _CLITIC
            written = text if len(usual) == len(text) else usual
            for form in self._segment(usual) if rank == _WORD or self.unit == "char" else [usual]:
                parts.append((form, written[: len(form)], rank))
                written = written[len(form) :]
        forms = [form for form, _, _ in parts]
        if self.spaced:
            for right, ((_, _, left_rank), (_, _, right_rank)) in enumerate(pairwise(parts), 1):
                if (left_rank < right_rank) != ({left_rank, right_rank} == {_PROTECTED, _CLITIC}):
                    forms[right - 1] += GLUE
                else:
                    forms[right] = GLUE + forms[right]
        return [Token(form, written) for form, (_, written, _) in zip(forms, parts, strict=True)]

    def _segment(self, word: str) -> list[str]:
        if self.unit == "word":
            return [word]
        split = self.pieces.segment if self.pieces else _CHARACTER.findall
        runs = _CASED_RUN.split(word) if self.caseless else [word]
        return [piece for run in runs if run for piece in ([run] if self._is_foreign(run) else split(run))]

    def _is_foreign(self, run: str) -> bool:
        return self.caseless and bool(_CASED_RUN.match(run))


def chunks(text: str, masked: Collection[str] = ()) -> list[str]:
    """The text between spaces. A no-break space, or a space inside a tag or a masked span, does not count."""
    if not _NEEDS_CARE.search(text):
        return text.split()
    text = without_invisibles(text)
    found = _CHUNK.finditer(hidden(text, find_spans(text, masked)))
    return [text[chunk.start() : chunk.end()] for chunk in found]


def _masked(chunk: str, kinds: Collection[str]) -> list[Span]:
    spans = find_spans(chunk, kinds)
    return with_enclosed_values(spans) if "placeholder" in kinds else spans


def clitic_and_host(word: str) -> tuple[str, str] | None:
    """An apostrophe goes with its shorter neighbour, as in "l'" and "'s"."""
    match = _APOSTROPHE.search(word)
    if match is None:
        return None
    left, right = word[: match.start()], word[match.end() :]
    if len(left) < len(right) and len(left) <= LONGEST_CLITIC:
        return word[: match.end()], right
    if len(right) < len(left) and len(right) <= LONGEST_CLITIC:
        return word[match.start() :], left
    return None
