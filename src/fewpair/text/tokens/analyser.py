"""Prepares a source for look-up in a phrase table. Unlike tokenising, this need not be reversible."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
import regex

from fewpair.common.compute import CACHED_WORDS, Ints
from fewpair.common.mapped import spooled
from fewpair.text.tokens.morphology import Morphology
from fewpair.text.tokens.tokeniser import GLUE, SPACE, Token, Tokeniser
from fewpair.text.tokens.vocabulary import RaggedIds, Vocabulary

NAME_AND_ENDING = regex.compile(r"(?P<name>\p{Lu}[\p{L}\p{M}]+)['’](?P<ending>\p{Ll}+)")


@dataclass(eq=False)
class Analyser:
    tokeniser: Tokeniser
    morphology: Morphology | None = None
    whole_words: list[str] = field(default_factory=list)
    """Compounds that the pairs have often enough to leave them whole."""
    reads_letters: bool = False
    """Tokens are the letters of an alphabet, which mean nothing by themselves."""
    stem_length: int | None = None
    """Stems are cut to so many letters, which suits a language that strings its endings together."""
    guesses_stems: bool = False
    """Whether an unknown word may be taken for a known one with the same prefix."""
    name_endings: list[str] = field(default_factory=list)
    """Endings that an apostrophe joins to a name, as in "Ankara'dan". They are tokens of their own."""

    def cut(self, text: str) -> list[Token]:
        words = self.words(text)
        return [part for word in words for part in self.parts(word)] if self.morphology else words

    def words(self, text: str) -> list[Token]:
        """The tokens before compounds are split."""
        tokens = self.tokeniser.cut(text)
        if self.reads_letters:
            return _with_word_edges(tokens)
        if self.name_endings and ("'" in text or "’" in text):
            return [part for token in tokens for part in self._name_and_ending(token)]
        return tokens

    @cached_property
    def parts(self) -> Callable[[Token], list[Token]]:
        return lru_cache(CACHED_WORDS)(self._parts) if self.morphology else lambda token: [token]

    def forms(self, text: str) -> list[str]:
        return [token.form for token in self.cut(text)]

    def recut(self, vocabulary: Vocabulary, sentences: RaggedIds) -> tuple[Vocabulary, RaggedIds]:
        """Analyse text that the tokeniser has already encoded, one distinct word at a time."""
        if not self.morphology:
            return vocabulary, sentences
        words = (Token(form, form) for form in vocabulary.tokens)
        analysed, parts = Vocabulary.learn(
            [part.form for each in self._name_and_ending(word) for part in self._parts(each)]
            for word in words
        )

        def recut(piece: RaggedIds) -> tuple[Ints, Ints]:
            ids, offsets = parts.take(piece.ids)
            return ids, np.diff(offsets[piece.offsets])

        return analysed, RaggedIds(*spooled(map(recut, sentences.pieces()), np.int32))

    @cached_property
    def stem(self) -> Callable[[str], str]:
        """What a form falls back on when the pairs say too little about it."""

        @lru_cache(CACHED_WORDS)
        def stem(form: str) -> str:
            bare = form.strip(GLUE).lower()
            return (self.morphology.stem(bare) if self.morphology else bare)[: self.stem_length]

        return stem

    @cached_property
    def _whole(self) -> frozenset[str]:
        return frozenset(self.whole_words)

    @cached_property
    def _hyphen(self) -> "regex.Pattern[str]":
        return regex.compile(f"[{regex.escape(self.tokeniser.hyphens)}]")

    def _name_and_ending(self, token: Token) -> list[Token]:
        match = NAME_AND_ENDING.fullmatch(token.written)
        if match is None or match["ending"] not in self.name_endings:
            return [token]
        name, ending = self.tokeniser.forms(f"_ {match['name']}")[-1], GLUE + "'" + match["ending"]
        return [Token(name, match["name"]), Token(ending, token.written[match.end("name") :])]

    def _parts(self, token: Token) -> list[Token]:
        assert self.morphology
        word, counts = token.form.lower(), self.morphology.counts
        if word in self._whole or not word[0].isalnum() or (word.isalpha() and not self.morphology.links):
            return [token]
        halves = [word] if word.isalpha() else self._hyphen.split(word)
        if len(halves) == 1 or min(counts.get(half, 0) for half in halves) <= counts.get(word, 0):
            halves = [word]
        parts = [part for half in halves for part in self.morphology.parts(half)]
        if len(parts) == 1:
            return [token]
        return [Token(form, form) for part in parts for form in self.tokeniser.forms(part)]


def _with_word_edges(tokens: list[Token]) -> list[Token]:
    """Spelling rules often hold only at the start or the end of a word."""
    is_edge = [True, *(token.form == SPACE for token in tokens), True]
    marked = list(tokens)
    for at, (form, written) in enumerate(tokens):
        if (is_edge[at] or is_edge[at + 2]) and not is_edge[at + 1]:
            marked[at] = Token(GLUE * is_edge[at] + form + GLUE * is_edge[at + 2], written)
    return marked
