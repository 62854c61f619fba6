"""Prepares a batch of sources for the decoder: tokens, names, word order and stems."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count

import numpy as np

from fewpair.common.compute import Ints
from fewpair.common.types import Query, Range
from fewpair.phrase_based.guessing.guesser import Guesser
from fewpair.phrase_based.names.model import Names
from fewpair.phrase_based.preordering import Preorderer
from fewpair.phrase_based.table import PhraseTable
from fewpair.text.edits import Edit, Edited, located
from fewpair.text.protected import stand_in
from fewpair.text.tokens.analyser import Analyser
from fewpair.text.tokens.tokeniser import GLUE, MASK, Token
from fewpair.text.tokens.vocabulary import UNKNOWN, RaggedIds

NUMBER = f"{MASK}number"


@dataclass(frozen=True)
class Sources:
    """Sources end to end, in the order in which they are decoded. Positions count from the first token."""

    texts: list[str]
    words: list[Token]
    """In their written order, and before compounds were split."""
    first_words: list[int]
    """Of each text, and one past the last."""
    fixed: dict[int, str]
    """What some of `words` must become: a glossary's terms, and new names."""
    names: set[int]
    """Which of `words` are new names."""
    tokens: list[Token]
    word_of: Ints
    forms: RaggedIds
    stems: Ints
    is_guessed: np.ndarray
    """Whether a token is unknown, and borrows the stem of a known word with its prefix."""

    def ranges(self, sentence: int) -> dict[int, Range]:
        """Where each word of a source stands in its text."""
        first, past = self.first_words[sentence : sentence + 2]
        return dict(
            enumerate(located(self.texts[sentence], (w.written for w in self.words[first:past])), first)
        )

    def without(self, positions: Ints) -> "Sources":
        """For a single source."""
        kept = np.setdiff1d(np.arange(len(self.tokens)), positions)
        return replace(
            self,
            tokens=[self.tokens[at] for at in kept],
            word_of=self.word_of[kept],
            forms=RaggedIds(self.forms.ids[kept], np.array([0, len(kept)])),
            stems=self.stems[kept],
            is_guessed=self.is_guessed[kept],
        )


@dataclass(frozen=True)
class SourceReader:
    analyser: Analyser
    table: PhraseTable
    names: Names | None
    guesser: Guesser
    preorderer: Preorderer | None
    corrected: Container[str]
    """Stems that corrections hold. They are no longer new."""

    def read(self, queries: Sequence[Query]) -> Sources:
        words: list[Token] = []
        fixed: dict[int, str] = {}
        names, ends = [], [0]
        for query in queries:
            cut = self._words(query, fixed, len(words))
            names += [len(words) + at for at in self.names.find(cut)] if self.names else []
            words += cut
            ends.append(len(words))
        whole = {*fixed, *names}
        names = [
            at for at in names if self.analyser.stem(words[at].form) not in self.corrected and at not in fixed
        ]
        if self.names and names:
            spellings = self.names.spell([words[at].written for at in names])
            fixed |= {at: spellings[words[at].written] for at in names}

        parts = list(map(self.analyser.parts, words))
        for at in whole:
            parts[at] = [words[at]]
        tokens, word_of = (
            list(chain.from_iterable(parts)),
            np.repeat(np.arange(len(words)), list(map(len, parts))),
        )
        offsets = np.searchsorted(word_of, ends)
        if self.preorderer:
            order = self.preorderer.order([token.form for token in tokens], offsets)
            tokens, word_of = [tokens[at] for at in order.tolist()], word_of[order]

        forms = [token.form for token in tokens]
        ids = self.table.forms.encode([forms]).ids
        stems, is_guessed = self._stems(forms, ids)
        is_whole = np.isin(word_of, list(whole))
        ids[is_whole], stems[is_whole], is_guessed[is_whole] = UNKNOWN, UNKNOWN, False
        texts = [query.text for query in queries]
        return Sources(
            texts, words, ends, fixed, set(names), tokens, word_of, RaggedIds(ids, offsets), stems, is_guessed
        )

    def _words(self, query: Query, fixed: dict[int, str], offset: int) -> list[Token]:
        """Each term is one word, and its target goes into `fixed`."""
        if not query.terms:
            return self.analyser.words(query.text)
        hiding = Edited(query.text)
        names = (name for name in map(stand_in, count()) if name not in query.text)
        terms = dict(zip(names, query.terms, strict=False))
        hiding.apply(Edit(term.start, term.end, name) for name, term in terms.items())
        words = self.analyser.words(hiding.text)
        for at, (form, written) in enumerate(words):
            if term := terms.get(written):
                fixed[offset + at] = term.target
                words[at] = Token(form.replace(form.strip(GLUE), written), query.text[term.start : term.end])
        return words

    def _stems(self, forms: Sequence[str], ids: Ints) -> tuple[Ints, np.ndarray]:
        """An unseen word has a known stem only where the guesser trusts it."""
        stem, table = self.analyser.stem, self.table
        stems, is_guessed = table.stems.encode([list(map(stem, forms))]).ids, np.zeros(len(forms), bool)
        for at in np.flatnonzero(ids == UNKNOWN).tolist() if self.analyser.guesses_stems else ():
            if (form := forms[at].strip(GLUE))[:1].isalpha() and stem(form) not in self.corrected:
                relative = self.guesser.relative(form, table.sorted_words)
                # What follows a number may be a unit, which no other may stand in for.
                if at and NUMBER in forms[at - 1] and relative and stem(relative) != stem(form):
                    relative = None
                stems[at] = table.stems.ids.get(stem(relative), UNKNOWN) if relative else UNKNOWN
                is_guessed[at] = stems[at] != UNKNOWN
        return stems, is_guessed
