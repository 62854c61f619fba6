"""Prepares a source for look-up in a phrase table. Unlike tokenising, this need not be reversible."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from fewpair.text.morphology import Morphology
from fewpair.text.tokeniser import GLUE, SPACE, Token, Tokeniser

_CACHED_WORDS = 1 << 17


@dataclass(eq=False)
class Analyser:
    tokeniser: Tokeniser
    morphology: Morphology | None = None
    whole_words: list[str] | None = None
    """Compounds that the pairs teach well enough as they are."""

    def cut(self, text: str) -> list[Token]:
        tokens = self.tokeniser.cut(text)
        if self.tokeniser.unit == "char" and not self.tokeniser.caseless:
            return _with_word_edges(tokens)
        return [part for token in tokens for part in self._cached_parts(token)] if self.morphology else tokens

    def forms(self, text: str) -> list[str]:
        return [token.form for token in self.cut(text)]

    @cached_property
    def stem(self) -> Callable[[str], str]:
        """What a form falls back on when the pairs say too little about it."""

        @lru_cache(_CACHED_WORDS)
        def stem(form: str) -> str:
            bare = form.strip(GLUE).lower()
            return self.morphology.stem(bare) if self.morphology else bare

        return stem

    @cached_property
    def _cached_parts(self) -> Callable[[Token], list[Token]]:
        return lru_cache(_CACHED_WORDS)(self._parts)

    @cached_property
    def _whole(self) -> frozenset[str]:
        return frozenset(self.whole_words or ())

    def _parts(self, token: Token) -> list[Token]:
        assert self.morphology and self.tokeniser.truecaser
        word, counts = token.form.lower(), self.morphology.counts
        if word in self._whole or not word[0].isalnum():
            return [token]
        halves = word.split("-")
        if len(halves) == 1 or min(counts.get(half, 0) for half in halves) <= counts.get(word, 0):
            halves = [word]
        parts = [part for half in halves for part in self.morphology.parts(half)]
        if len(parts) == 1:
            return [token]
        forms = [self.tokeniser.truecaser.usual(part, is_first=True) for part in parts]
        return [Token(form, form) for form in forms]


def _with_word_edges(tokens: list[Token]) -> list[Token]:
    """Spelling rules often hold only at the start or the end of a word."""
    is_edge = [True, *(token.form == SPACE for token in tokens), True]
    return [
        token
        if is_edge[at + 1]
        else Token(GLUE * is_edge[at] + token.form + GLUE * is_edge[at + 2], token.written)
        for at, token in enumerate(tokens)
    ]
